"""What the checks of deploy/ share: real programs, on loopback, that end with the check."""

import argparse
import json
import socket
import subprocess
import sys
import tempfile
import time
import urllib.error
import urllib.request
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from scripts import ROOT

DEPLOY = ROOT / "deploy"
CORPUS = ROOT / "tests/data/corpus.txt"
DIRECT = urllib.request.build_opener(urllib.request.ProxyHandler({}))

Process = subprocess.Popen[bytes]


@dataclass
class Bench:
    """The binary under test, and a folder for one check."""

    tokend: Path
    folder: Path
    cleanup: ExitStack

    def write(self, name: str, text: str) -> Path:
        path = self.folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text)
        return path

    def start(self, *command: str | Path, env: dict[str, str] | None = None) -> Process:
        log = self.cleanup.enter_context((self.folder / f"{Path(command[0]).name}.log").open("a"))
        process = subprocess.Popen(command, cwd=self.folder, env=env, stdout=log, stderr=log)
        self.cleanup.enter_context(process)
        self.cleanup.callback(process.kill)
        return process


@contextmanager
def open_bench(description: str) -> Iterator[Bench]:
    """Reads the command line. If the check fails, it shows the end of each program's log."""
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("--bin", type=Path, default=ROOT / "target/debug/tokend")
    tokend = parser.parse_args().bin.resolve()
    with tempfile.TemporaryDirectory() as folder, ExitStack() as cleanup:
        try:
            yield Bench(tokend, Path(folder), cleanup)
        except BaseException:
            for log in Path(folder).glob("*.log"):
                print(f"-- {log.name}", *log.read_text().splitlines()[-10:], sep="\n", file=sys.stderr)
            raise


def run(*command: str | Path, cwd: Path | None = None, env: dict[str, str] | None = None) -> str:
    return subprocess.run(command, cwd=cwd, env=env, check=True, stdout=subprocess.PIPE, text=True).stdout


def free_address() -> str:
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return f"127.0.0.1:{listener.getsockname()[1]}"


def call(url: str, body: Any = None) -> tuple[int, str]:
    """The status and the text of the answer. The status is 0 if nothing listens."""
    try:
        with DIRECT.open(f"http://{url}", None if body is None else json.dumps(body).encode(), timeout=30) as answer:
            return answer.status, answer.read().decode()
    except urllib.error.HTTPError as refusal:
        return refusal.code, refusal.read().decode()
    except urllib.error.URLError:
        return 0, ""


def expect(what: str, holds: object) -> None:
    if not holds:
        sys.exit(f"FAILED: {what}")
    print(f"ok: {what}", flush=True)


def eventually(what: str, holds: Callable[[], object]) -> None:
    deadline = time.monotonic() + 120
    while not (held := holds()) and time.monotonic() < deadline:
        time.sleep(0.2)
    expect(what, held)


def expect_time_to_stop(env: dict[str, str], grace_seconds: int) -> None:
    needed = int(env["TOKEND_DRAIN_SECONDS"]) + int(env["TOKEND_STOP_SECONDS"])
    expect(f"a grace period of {grace_seconds} s outlasts a stop of {needed} s", grace_seconds > needed)
