"""Compares a tokend binary with the reference libraries on seeded random texts."""

import argparse
import json
import subprocess
import sys
import urllib.error
import urllib.request
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from fnmatch import fnmatch
from pathlib import Path

from references.case import DATA, PREFIX_KEYS, Case, Row, cases_of

BATCH = 2000


@contextmanager
def serve(binary: str, config: Path = DATA) -> Iterator[str]:
    """Serves the models of `config` on loopback, and yields the server's URL."""
    command = [binary, "serve", "--config", str(config), "--listen", "127.0.0.1:0", "--log-format", "json"]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as server:
        try:
            url = ""
            for line in server.stderr or ():
                event = json.loads(line) if line.startswith("{") else sys.exit(line)
                if event["message"] == "listening":
                    url = f"http://{event['address']}"
                if event["message"] == "ready":
                    break
            yield url
        finally:
            server.kill()


def post(url: str, route: str, body: Row) -> Row:
    try:
        with urllib.request.urlopen(f"{url}/v1/{route}", json.dumps(body).encode()) as response:
            answer: Row = json.load(response)
    except urllib.error.HTTPError as error:
        sys.exit(f"/v1/{route} answered {error.code}: {error.read().decode()}")
    return answer


def batch(url: str, operation: str, body: Row) -> list[Row]:
    results: list[Row] = post(url, f"batch/{operation}", body)["results"]
    return results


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
