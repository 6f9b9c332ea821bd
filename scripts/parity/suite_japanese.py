"""Compares tokend with Transformers on seeded random texts, over real dictionaries and every pairing."""

import argparse
import os
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path

import ipadic
import sudachidict_core
import unidic_lite

from scripts.common.server import serve
from scripts.parity.compare import compare
from scripts.parity.record import toml
from scripts.references import japanese
from scripts.references.case import FILES, Row


def configs(more_mecab: list[Path]) -> Iterator[Row]:
    sudachi = Path(sudachidict_core.__file__).parent / "resources/system.dic"
    yield from japanese.pairings(Path(unidic_lite.DICDIR), sudachi)
    for dictionary in [Path(ipadic.DICDIR), *more_mecab]:
        yield japanese.SUBWORDS[-1] | japanese.analyzer("mecab", dictionary=dictionary.absolute())


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("mecab", nargs="*", type=Path, metavar="FOLDER", help="a further MeCab dictionary")
    parser.add_argument("--bin", default="target/release/tokend")
    parser.add_argument("--count", type=int, default=2000, help="texts for each model")
    parser.add_argument("--seed", type=int, default=0)
    args = parser.parse_args()
    cases = [
        japanese.case(f"{index}-{config.get('word_tokenizer_type', 'basic')}", config)
        for index, config in enumerate(configs(args.mecab))
    ]
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        os.symlink(FILES, folder / "files")
        (folder / "models").mkdir()
        for case in cases:
            (folder / "models" / f"{case.name}.toml").write_text(toml(case.config), encoding="utf-8")
        with serve(args.bin, folder) as url:
            passed = sum(compare(url, case, case.random_texts(args.count, args.seed)) for case in cases)
    print(f"japanese: {passed} passed, {len(cases) - passed} failed")
    return int(passed < len(cases))


if __name__ == "__main__":
    sys.exit(main())
