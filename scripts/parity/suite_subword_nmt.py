"""Checks that a tokend binary reproduces the expected output of subword-nmt's own tests."""

import argparse
import sys
import tempfile
from pathlib import Path

from scripts.common.server import batch, serve
from scripts.parity.record import toml


def lines(path: Path) -> list[str]:
    return path.read_text(encoding="utf-8").removesuffix("\n").split("\n")


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("suite", type=Path, help="the folder subword_nmt/tests/data of subword-nmt's repository")
    parser.add_argument("--bin", default="target/release/tokend")
    args = parser.parse_args()
    texts, expected = lines(args.suite / "corpus.en"), lines(args.suite / "corpus.bpe.ref.en")

    with tempfile.TemporaryDirectory() as config:
        model = Path(config, "models/suite.toml")
        model.parent.mkdir()
        model.write_text(toml({"kind": "bpe", "codes": str(args.suite.resolve() / "bpe.ref")}), encoding="utf-8")
        with serve(args.bin, Path(config)) as url:
            results = batch(url, "encode", {"model": model.stem, "texts": texts})

    pairs = enumerate(zip(expected, results, strict=True), 1)
    wrong = [(number, line, result) for number, (line, result) in pairs if result.get("tokens") != line.split(" ")]
    for number, line, result in wrong[:3]:
        print(f"line {number}: want {line!r}, got {result}")
    print(f"subword-nmt suite: {len(texts) - len(wrong)} passed, {len(wrong)} failed")
    return int(bool(wrong))


if __name__ == "__main__":
    sys.exit(main())
