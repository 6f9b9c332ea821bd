"""Compares a running server's answers with a reference's."""

import json
from collections.abc import Iterable, Iterator

from scripts.common.server import batch
from scripts.references.case import PREFIX_KEYS, Case, Row

BATCH = 2000


def differences(url: str, case: Case, rows: list[Row]) -> Iterator[tuple[str, str]]:
    """Each text for which some answer differs, and how."""
    texts = [row["request"]["text"] for row in rows]
    fields = [key for key in rows[0]["answer"] if key not in PREFIX_KEYS]
    # Asking for one field may take a faster path than asking for all.
    for asked in (fields, fields[:1]):
        results = batch(url, "encode", {"model": case.name, "texts": texts, "fields": asked, **case.options})
        for text, row, result in zip(texts, rows, results, strict=True):
            for key in [*(PREFIX_KEYS if "ids" in asked else PREFIX_KEYS[:1]), *asked]:
                if result.get(key) != (wanted := row["answer"].get(key)):
                    yield text, f"{key}: want {wanted}, got {result.get(key, result)}"
    for key in rows[0]["decoded"]:
        results = batch(url, "decode", {"model": case.name, key: [row["answer"][key] for row in rows]})
        for text, row, result in zip(texts, rows, results, strict=True):
            if result.get("text") != row["decoded"][key]:
                yield text, f"decoding {row['answer'][key]}: want {row['decoded'][key]!r}, got {result}"


def tally(url: str, case: Case, texts: Iterable[str]) -> tuple[dict[str, str], int]:
    """The texts that differ, and the number that the reference has an answer for."""
    answered = (case.row({"text": text, **case.options}) for text in texts)
    rows = json.loads(json.dumps([row for row in answered if row]))
    wrong: dict[str, str] = {}
    for start in range(0, len(rows), BATCH):
        wrong.update(differences(url, case, rows[start : start + BATCH]))
    return wrong, len(rows)


def compare(url: str, case: Case, texts: Iterable[str]) -> bool:
    wrong, compared = tally(url, case, texts)
    agrees = compared > 0 and not wrong
    source = f" from {case.library}" if case.library else ""
    print(f"{'ok  ' if agrees else 'FAIL'} {case.name}: {len(wrong)} of {compared} texts differ{source}", flush=True)
    for text in sorted(wrong, key=len)[:3]:
        print(f"    {text!a}\n      {wrong[text]}")
    return agrees
