"""What the reference libraries answered for the test models, as `scripts.parity.record` wrote it down."""

import json
from typing import Any

from servers import DATA

MODELS = sorted(path.stem for path in (DATA / "expected").glob("*.jsonl"))


def rows(model: str) -> list[dict[str, Any]]:
    return [json.loads(line) for line in (DATA / f"expected/{model}.jsonl").read_bytes().splitlines()]


def plain(model: str, bytes_at_least: int = 0) -> tuple[list[str], list[list[int]]]:
    """The texts that were encoded with no option, and their ids, repeated until they are this long."""
    kept = [row for row in rows(model) if row["request"].keys() == {"text"}]
    texts, ids = [row["request"]["text"] for row in kept], [row["answer"]["ids"] for row in kept]
    copies = 1 + bytes_at_least // sum(map(len, texts))
    return texts * copies, ids * copies
