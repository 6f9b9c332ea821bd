"""Compares a tokend binary with the reference libraries on seeded random texts."""

import argparse
import sys
from fnmatch import fnmatch

from scripts.common.server import serve
from scripts.parity.compare import compare
from scripts.references.case import cases_of


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("modules", nargs="+", metavar="MODULE", help="a module of scripts/references")
    parser.add_argument("--bin", default="target/release/tokend")
    parser.add_argument("--cases", default="*", metavar="PATTERN")
    parser.add_argument("--count", type=int, default=10_000, help="texts for each case")
    parser.add_argument("--seed", type=int, default=0)
    args = parser.parse_args()
    cases = [case for case in cases_of(args.modules) if case.alphabet and fnmatch(case.name, args.cases)]
    with serve(args.bin) as url:
        passed = sum(compare(url, case, case.random_texts(args.count, args.seed)) for case in cases)
    print(f"differential: {passed} passed, {len(cases) - passed} failed")
    return int(not cases or passed < len(cases))


if __name__ == "__main__":
    sys.exit(main())
