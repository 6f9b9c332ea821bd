"""Runs the parity kit's cases through the Python package, with `Tokenizer` and with `Client`.

The kit compares as it does over HTTP, but each of its requests becomes a call of the package.
"""

import argparse
import sys
import tempfile
from itertools import pairwise
from pathlib import Path
from typing import Any

import tokend

from scripts.common import kit

Row = dict[str, Any]


class AsServer:
    def __init__(self, tokenizer: tokend.Tokenizer) -> None:
        self.tokenizer = tokenizer

    def call(self, path: str, body: Row) -> tuple[int, Row]:
        arguments = {key: value for key, value in body.items() if key != "model"}
        if path == "/v1/encode":
            return 200, self.tokenizer.encode(**arguments).to_dict()
        if path == "/v1/batch/decode":
            return 200, {"results": [{"text": text} for text in self.tokenizer.decode_batch(**arguments)]}
        if arguments["fields"] == ["ids"]:
            del arguments["fields"]
            ids, starts = self.tokenizer.encode_flat(**arguments)
            return 200, {"results": [{"ids": ids[start:end].tolist()} for start, end in pairwise(starts)]}
        return 200, {"results": [encoding.to_dict() for encoding in self.tokenizer.encode_batch(**arguments)]}


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("kit", type=Path)
    parser.add_argument("patterns", nargs="*", default=["*"], metavar="CASE")
    args = parser.parse_args()
    check, failed = kit.module(args.kit, "check"), 0
    names = check.select(args.patterns)
    for name in names:
        case = check.CASES[name]
        reference = case.build()
        rows, models = check.expected(case, reference), {name: reference.config}
        with tempfile.TemporaryDirectory() as config, check.serve(kit.COMMAND, models) as server:
            check.write_config(Path(config), models)
            client = tokend.Client(f"127.0.0.1:{server.port}")
            for label, tokenizer in {
                "Tokenizer": tokend.Tokenizer(name, config=config),
                "Client": client[name],
            }.items():
                wrong = check.compare(AsServer(tokenizer), name, reference, rows)
                agree = len(rows) - len(wrong)
                holds = agree >= case.floor * len(rows)
                failed += not holds
                print(f"{'ok  ' if holds else 'FAIL'} {name}, {label}: {agree}/{len(rows)} inputs agree", flush=True)
                if not holds:
                    print(f"    {min(wrong.values(), key=len)}")
    print(f"package: {2 * len(names) - failed} passed, {failed} failed")
    return int(failed > 0)


if __name__ == "__main__":
    sys.exit(main())
