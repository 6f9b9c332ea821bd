"""Records what a release answers and stores, for `tests/api/release` to hold every later commit to.

Run it with a build of the release, in a checkout whose `tests/data/models` are the release's.
"""

import argparse
import base64
import gzip
import json
import os
import shutil
import subprocess
import tempfile
import threading
import urllib.error
import urllib.request
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from typing import Any

from scripts import DATA
from scripts.release.requests import Exchange, exchanges

RELEASE = DATA / "release"
DIRECT = urllib.request.build_opener(urllib.request.ProxyHandler({}))
HEADERS = ["content-type", "retry-after", "x-cache", "x-model-fingerprint"]
KEYS = {"TOKEND_API_KEYS": "user-key", "TOKEND_ADMIN_KEY": "admin-key"}
HUB_FILES = {
    "org/bert/resolve/main/vocab.txt": "bert-vocab.txt",
    "org/t5/resolve/v1/spiece.model": "packages/t5/spiece.model",
    "org/t5/resolve/v1/tokenizer_config.json": "packages/t5/tokenizer_config.json",
}
JOBS = {
    "ids.txt": "encode --model spm-unigram --format ids",
    "sampled.gz": "encode --model spm-unigram --alpha 0.5",
    "moses.zst": "encode --model moses --lang fr",
    "m2m100.jsonl": "encode --model pkg-m2m100 --lang de --format jsonl",
}

Row = dict[str, Any]


def lay_out(folder: Path) -> None:
    """The stored config, beside the test models and their files."""
    shutil.copytree(RELEASE / "config", folder, symlinks=True, dirs_exist_ok=True)
    shutil.copytree(DATA / "models", folder / "models", dirs_exist_ok=True)
    (folder / "files").symlink_to(DATA / "files")
    (folder / "downloads").symlink_to(RELEASE / "downloads")


def pull(binary: Path, folder: Path) -> None:
    for address, file in HUB_FILES.items():
        (folder / "hub" / address).parent.mkdir(parents=True, exist_ok=True)
        shutil.copy(DATA / "files" / file, folder / "hub" / address)
    with ThreadingHTTPServer(("127.0.0.1", 0), partial(SimpleHTTPRequestHandler, directory=folder / "hub")) as hub:
        threading.Thread(target=hub.serve_forever, daemon=True).start()
        env = {"HF_ENDPOINT": f"http://127.0.0.1:{hub.server_port}"}
        subprocess.run([binary, "pull", "--config", folder], env=env, check=True)
        hub.shutdown()


@contextmanager
def serve(binary: Path, folder: Path, env: dict[str, str]) -> Iterator[str]:
    command: list[str | Path] = [binary, "serve", "--config", folder, "--listen", "127.0.0.1:0"]
    with subprocess.Popen(command, env={"HF_HUB_OFFLINE": "1", **env}, stderr=subprocess.PIPE, text=True) as server:
        try:
            events = map(json.loads, server.stderr or ())
            address = next(event["address"] for event in events if event["message"] == "listening")
            next(event for event in events if event["message"] == "ready")
            yield f"http://{address}"
        finally:
            server.kill()


def ask(url: str, exchange: Exchange) -> Row:
    body = exchange.body if isinstance(exchange.body, str | None) else json.dumps(exchange.body)
    request = urllib.request.Request(url + exchange.path, None if body is None else body.encode(), exchange.headers)
    try:
        reply = DIRECT.open(request)
    except urllib.error.HTTPError as error:
        reply = error
    headers = {name: reply.headers[name] for name in HEADERS if name in reply.headers}
    text = reply.read().decode()
    answer = json.loads(text) if headers["content-type"] == "application/json" else None
    if exchange.path == "/metrics":
        answer = {line.split()[2]: line.split()[3] for line in text.splitlines() if line.startswith("# TYPE")}
    if exchange.path == "/openapi.json" and answer:
        answer = {"paths": {path: {method: {} for method in item} for path, item in answer["paths"].items()}}
    return {"status": reply.status, "headers": headers, "answer": without_prose(answer)}


def without_prose(value: Any) -> Any:
    """Messages are for people, and may be reworded."""
    if isinstance(value, list):
        return [without_prose(item) for item in value]
    if not isinstance(value, dict):
        return value
    kept = ((key, item) for key, item in value.items() if key not in ("message", "error") or isinstance(item, dict))
    return {key: without_prose(item) for key, item in kept}


def record_exchanges(binary: Path, folder: Path) -> None:
    rows, fingerprints = [], {}
    with serve(binary, folder, {}) as url, serve(binary, folder, KEYS) as keyed_url:

        def record(exchange: Exchange) -> Any:
            reply = ask(keyed_url if exchange.keyed else url, exchange)
            rows.append(
                {"request": {key: value for key, value in vars(exchange).items() if value is not None}, **reply}
            )
            return reply["answer"]

        models = ask(url, Exchange("models", "/v1/models"))["answer"]["models"]
        fingerprints = {model["name"]: model["fingerprint"] for model in models if "fingerprint" in model}
        exchanges(record, [path.stem for path in sorted((DATA / "models").iterdir())], fingerprints)
    write_lines("exchanges.jsonl", rows)
    tomls = {path.stem: path.read_text(encoding="utf-8") for path in (DATA / "models").iterdir()}
    listed = [{"name": name, "fingerprint": known, "toml": tomls.get(name)} for name, known in fingerprints.items()]
    write_lines("models.jsonl", listed)


def record_jobs(binary: Path, folder: Path) -> None:
    """Each job stops at a line that is not UTF-8, and is then finished with that line left blank."""
    lines = (DATA / "corpus.txt").read_bytes().splitlines(keepends=True)
    text, rows = b"".join([*lines[:4], b"\xff\n", *lines[4:8]]), []
    (folder / "input").write_bytes(text)
    os.utime(folder / "input", (1_700_000_000, 1_700_000_000))
    for output, flags in JOBS.items():
        arguments = [*flags.split(), "--config", ".", "--input", "input", "--output", output, "--chunk-bytes", "256"]
        run = partial(subprocess.run, cwd=folder, env={"HF_HUB_OFFLINE": "1"}, stderr=subprocess.DEVNULL)
        assert run([binary, *arguments]).returncode == 1
        part, checkpoint = (folder / f"{output}.part").read_bytes(), (folder / f"{output}.checkpoint").read_text()
        assert json.loads(checkpoint)["done"]["counts"]["lines"] > 0
        run([binary, *arguments, "--resume", "--on-error", "blank"]).check_returncode()
        whole = (folder / output).read_bytes()
        if output.endswith(".zst"):
            whole = subprocess.run(["zstd", "-d"], input=whole, stdout=subprocess.PIPE, check=True).stdout
        whole = gzip.decompress(whole) if output.endswith(".gz") else whole
        files = {"input": base64.b16encode(text).decode(), "part": base64.b16encode(part).decode()}
        rows.append(
            {"arguments": arguments, "output": output, **files, "checkpoint": checkpoint, "whole": whole.decode()}
        )
    write_lines("jobs.jsonl", rows)


def write_lines(name: str, rows: list[Row]) -> None:
    lines = (json.dumps(row, ensure_ascii=False, separators=(",", ":")) + "\n" for row in rows)
    (RELEASE / name).write_text("".join(lines), encoding="utf-8")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--bin", type=Path, required=True)
    binary = parser.parse_args().bin.resolve()
    shutil.rmtree(RELEASE / "downloads", ignore_errors=True)
    (RELEASE / "downloads").mkdir()
    with tempfile.TemporaryDirectory() as temporary:
        folder = Path(temporary)
        lay_out(folder)
        pull(binary, folder)
        record_exchanges(binary, folder)
        record_jobs(binary, folder)


if __name__ == "__main__":
    main()
