"""Holds the `icu` kind to Unicode's WordBreakTest.txt, and to ICU where that departs from it."""

import argparse
import sys
from itertools import accumulate
from pathlib import Path

from scripts.common.server import batch, serve
from scripts.references.icu_words import words


def read(suite: Path) -> list[list[str]]:
    """The words of each test. A line such as `÷ 0061 × 0062 ÷ 0020 ÷` has two."""
    lines = (line.partition("#")[0].replace("×", "") for line in suite.read_text("utf-8-sig").splitlines())
    tests = ([word.split() for word in line.split("÷")] for line in lines if line.strip())
    return [["".join(chr(int(code, 16)) for code in word) for word in test if word] for test in tests]


def spans(parts: list[str]) -> list[list[int]]:
    """The offsets of their tokens. A line feed makes none."""
    ends = accumulate(map(len, parts))
    return [[end - len(part), end] for part, end in zip(parts, ends, strict=True) if part != "\n"]


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("suite", type=Path, help="WordBreakTest.txt of Unicode 16.0")
    parser.add_argument("--bin", default="target/release/tokend")
    args = parser.parse_args()
    tests = read(args.suite)
    texts = ["".join(test) for test in tests]
    with serve(args.bin) as url:
        results = batch(url, "encode", {"model": "icu-words", "texts": texts, "fields": ["offsets"]})
    departures = failures = 0
    for test, text, result in zip(tests, texts, results, strict=True):
        expected = words(text, "en")
        departures += expected != test
        if result.get("offsets") != spans(expected):
            failures += 1
            print(f"FAIL {text!a}: want {spans(expected)}, got {result}")
    print(f"word break: {len(tests) - failures} passed, {failures} failed; ICU departs from the suite on {departures}")
    # A file that ICU mostly disagrees with is some other suite.
    return int(failures > 0 or departures >= len(tests) / 10)


if __name__ == "__main__":
    sys.exit(main())
