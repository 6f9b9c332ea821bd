"""Scores the sentence boundaries of tokend and of pysbd on files of one sentence a line.

The lines that end in terminal punctuation (a closing quote may follow) are joined in fives. The
end of such a paragraph does not count. A file is named for its language, as in `de.txt`.
"""

import argparse
import re
import sys
from collections.abc import Iterable
from itertools import accumulate
from pathlib import Path
from statistics import mean

import pysbd

from scripts.common.server import post, serve

FINISHED = re.compile(r"[.!?。！？]\s?[\"'”’“»«」』]?$")
UNSPACED = {"zh", "ja"}


def paragraphs(file: Path) -> list[list[str]]:
    lines = [line.strip() for line in file.read_text(encoding="utf-8-sig").split("\n")]
    finished = [line for line in lines if FINISHED.search(line)]
    return [finished[start : start + 5] for start in range(0, len(finished) - 4, 5)]


def boundaries(sentences: Iterable[str]) -> set[int]:
    """Where each but the last ends, in characters that are not white space."""
    return set(list(accumulate(len("".join(sentence.split())) for sentence in sentences))[:-1])


def f1(truths: list[list[str]], guesses: list[list[str]]) -> float:
    pairs = [(boundaries(truth), boundaries(guess)) for truth, guess in zip(truths, guesses, strict=True)]
    return 200 * sum(len(truth & guess) for truth, guess in pairs) / sum(len(a) + len(b) for a, b in pairs)


def split(url: str, text: str, lang: str) -> list[str]:
    answer = post(url, "documents/encode", {"model": "bert-cased", "text": text, "lang": lang, "fields": []})
    return [text[slice(*segment["span"])] for segment in answer["segments"]]


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("files", nargs="+", type=Path, metavar="FILE")
    parser.add_argument("--bin", default="target/release/tokend")
    args = parser.parse_args()
    scores = []
    print("lang  boundaries  tokend  pysbd")
    with serve(args.bin) as url:
        for file in args.files:
            lang, truths = file.stem, paragraphs(file)
            texts = [("" if lang in UNSPACED else " ").join(truth) for truth in truths]
            rival = pysbd.Segmenter(language=lang, clean=False)
            ours = f1(truths, [split(url, text, lang) for text in texts])
            theirs = f1(truths, [rival.segment(text) for text in texts])
            scores.append((ours, theirs))
            print(f"{lang:4}  {4 * len(truths):10}  {ours:6.1f}  {theirs:5.1f}", flush=True)
    ours, theirs = map(mean, zip(*scores, strict=True))
    print(f"mean  {'':10}  {ours:6.1f}  {theirs:5.1f}")
    return int(ours <= theirs)


if __name__ == "__main__":
    sys.exit(main())
