"""Puts a few words of each English sentence in bold, has t5-small translate it, and counts what stays English.

A span stays untranslated if its element comes back with the same words, even where German has those too.
It fails if that is so for more than 5% with `alignment`.
"""

import argparse
import html
import random
import re
import runpy
import sys
from pathlib import Path

import ctranslate2
import tokend

from scripts import ROOT

EXAMPLE = runpy.run_path(str(ROOT / "examples/translate.py"))


def tagged(sentence: str, draw: random.Random) -> tuple[str, str] | None:
    """One to three neighbouring small words, and the sentence as a paragraph with those in bold."""
    runs = list(re.finditer(rf"(?<= )[a-z]{{4,}}(?: [a-z]+){{{draw.randrange(3)}}}(?=[ ,.])", sentence))
    if not runs or not 40 < len(sentence) < 200:
        return None
    run = draw.choice(runs)
    before, after = (html.escape(part) for part in (sentence[: run.start()], sentence[run.end() :]))
    return run[0], f"<p>{before}<b>{run[0]}</b>{after}</p>"


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("model", type=Path, help="what examples/convert_t5.py wrote")
    parser.add_argument("english", type=Path, help="one sentence a line")
    parser.add_argument("--spans", type=int, default=200)
    parser.add_argument("--show", type=int, default=0, help="spans to print")
    args = parser.parse_args()
    draw, lines = random.Random(0), args.english.read_text(encoding="utf-8-sig").splitlines()
    samples = draw.sample([sample for line in lines if (sample := tagged(line, draw))], args.spans)
    page, translator, shares = "\n".join(line for _, line in samples), ctranslate2.Translator(str(args.model)), {}
    for markup in ["alignment", "stand_ins"]:
        answer = EXAMPLE["translate"](page, translator, tokend.Tokenizer("t5"), format="html", markup=markup)
        pairs = list(zip((span for span, _ in samples), re.findall("<b>(.*?)</b>", answer.text), strict=True))
        same = [english for english, german in pairs if english == german.lower()]
        shares[markup] = len(same) / len(pairs)
        print(f"{markup}: {len(same)} of {len(pairs)} untranslated {same}; {len(answer.lost)} tags in `lost`")
        print(*(f"  {english}: {german}\n" for english, german in pairs[: args.show]), sep="", end="")
    return int(shares["alignment"] > 0.05)


if __name__ == "__main__":
    sys.exit(main())
