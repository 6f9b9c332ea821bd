"""Records what the reference libraries answer, as the models and expected values of `cargo test`."""

import argparse
import json
from pathlib import Path

from scripts import DATA
from scripts.references.case import FILES, Case, Row, cases_of, module


def toml(table: Row, prefix: str = "") -> str:
    """JSON's strings, numbers, booleans and lists are TOML's too."""

    def path(value: Path) -> str:
        return f"../files/{value.relative_to(FILES)}" if value.is_relative_to(FILES) else str(value)

    values = {key: value for key, value in table.items() if value is not None and not isinstance(value, dict)}
    text = "".join(f"{key} = {json.dumps(value, default=path, ensure_ascii=False)}\n" for key, value in values.items())
    tables = {prefix + key: value for key, value in table.items() if isinstance(value, dict)}
    return text + "".join(f"\n[{name}]\n{toml(inner, name + '.')}" for name, inner in tables.items())


def record(case: Case) -> None:
    rows = (case.row(request) for request in case.requests)
    lines = (json.dumps(row, ensure_ascii=False, separators=(",", ":")) + "\n" for row in rows if row)
    (DATA / "models" / f"{case.name}.toml").write_text(toml(case.config), encoding="utf-8")
    (DATA / "expected" / f"{case.name}.jsonl").write_text("".join(lines), encoding="utf-8")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("modules", nargs="+", metavar="MODULE", help="a module of scripts/references")
    parser.add_argument("--train", action="store_true", help="make the model files anew first")
    args = parser.parse_args()
    if args.train:
        for name in args.modules:
            module(name).train()
    for case in cases_of(args.modules):
        record(case)


if __name__ == "__main__":
    main()
