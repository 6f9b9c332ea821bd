"""Starts a tokend binary on loopback, and calls it."""

import json
import subprocess
import sys
import urllib.error
import urllib.request
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from scripts import DATA

Row = dict[str, Any]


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
