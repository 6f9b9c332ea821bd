"""Real servers and stand-ins for failing ones, all on loopback."""

import json
import os
import socket
import subprocess
import sys
import threading
import urllib.request
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from typing import Any

ROOT = Path(__file__).resolve().parents[2]
DATA = ROOT / "tests/data"
COMMAND = str(Path(sys.executable).with_name("tokend"))

# A status, headers and a body.
Answer = tuple[int, dict[str, str], bytes]


@dataclass
class Server:
    url: str
    process: subprocess.Popen[str]


@contextmanager
def serve(config: Path, *flags: str, **variables: str) -> Iterator[Server]:
    command = [COMMAND, "serve", "--config", str(config), "--listen", "127.0.0.1:0", *flags]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True, env=os.environ | variables) as process:
        try:
            events = map(json.loads, process.stderr)
            address = next(event["address"] for event in events if event["message"] == "listening")
            next(event for event in events if event["message"] == "ready")
            # Each refusal is logged, and a full pipe would stall the server.
            reader = threading.Thread(target=process.stderr.read)
            reader.start()
            yield Server(f"http://{address}", process)
        finally:
            process.kill()
        reader.join()


def post(url: str, route: str, key: str | None = None, **body: Any) -> Any:
    headers = {"authorization": f"Bearer {key}"} if key else {}
    request = urllib.request.Request(f"{url}/v1/{route}", json.dumps(body).encode(), headers)
    with urllib.request.urlopen(request) as response:
        return json.load(response)


@contextmanager
def proxy(
    url: str, intercept: Callable[[dict[str, Any], int], Answer | None], get: Answer | None = None
) -> Iterator[str]:
    """Shows `intercept` each POST's body and its client's port, and passes on those that it does not answer.

    `get` answers every GET, if it is given.
    """

    class Handler(BaseHTTPRequestHandler):
        protocol_version = "HTTP/1.1"

        def do_GET(self) -> None:
            self.answer(*get or self.forward(None))

        def do_POST(self) -> None:
            body = self.rfile.read(int(self.headers["content-length"]))
            self.answer(*intercept(json.loads(body), self.client_address[1]) or self.forward(body))

        def forward(self, body: bytes | None) -> Answer:
            with urllib.request.urlopen(url + self.path, body) as response:
                return 200, {}, response.read()

        def answer(self, status: int, headers: dict[str, str], body: bytes) -> None:
            self.send_response_only(status)
            for name, value in {**headers, "content-length": str(len(body))}.items():
                self.send_header(name, value)
            self.end_headers()
            self.wfile.write(body)

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.02,)).start()
        try:
            yield f"http://127.0.0.1:{server.server_port}"
        finally:
            server.shutdown()


@contextmanager
def refusing() -> Iterator[str]:
    """An address of our own at which nothing listens."""
    with socket.socket() as bound:
        bound.bind(("127.0.0.1", 0))
        yield f"http://127.0.0.1:{bound.getsockname()[1]}"
