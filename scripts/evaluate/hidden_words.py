"""Counts the words of a text that default protection hides from a model, and the unknown tokens that it saves.

It lists the hidden words, since only a reader can tell an ordinary word from a name.
"""

import argparse
import json
import re
import urllib.request
from collections import Counter
from pathlib import Path

from scripts.common.server import post, serve

# Python counts fractions as letters.
WORD = re.compile(r"[^\W\d_¼½¾]+")


def report(url: str, model: str, file: Path) -> None:
    with urllib.request.urlopen(f"{url}/v1/models/{model}") as response:
        unknown = json.load(response)["special_tokens"].get("unk", {}).get("id")
    text = file.read_text(encoding="utf-8-sig")
    default = post(url, "documents/encode", {"model": model, "text": text})
    plain = post(url, "documents/encode", {"model": model, "text": text, "protect": []})
    spans = [span["text"] for segment in default["layout"]["segments"] for span in segment.get("protected", [])]
    hidden, words = Counter(WORD.findall(" ".join(spans))), len(WORD.findall(text))
    after, before = (sum(it.get("ids", []).count(unknown) for it in one["segments"]) for one in (default, plain))
    print(f"{file.name}: {hidden.total()} of {words} words hidden ({hidden.total() / words:.3%}): {dict(hidden)}")
    print(f"{file.name}: {after} unknown tokens, and {before} with `protect: []`")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("files", nargs="+", type=Path, metavar="FILE")
    parser.add_argument("--bin", default="target/release/tokend")
    parser.add_argument("--config", type=Path, default=Path("config"))
    parser.add_argument("--model", default="t5")
    args = parser.parse_args()
    with serve(args.bin, args.config) as url:
        for file in args.files:
            report(url, args.model, file)


if __name__ == "__main__":
    main()
