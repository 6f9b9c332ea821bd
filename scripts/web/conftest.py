"""Servers on loopback for the tests of the pages and of the OpenAPI description."""

import json
import subprocess
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import pytest

from scripts import DATA

API_KEY = "a-key-for-tests"
ADMIN_KEY = "an-admin-key-for-tests"


def pytest_addoption(parser: pytest.Parser) -> None:
    parser.addoption("--bin", default="target/debug/tokend")
    parser.addoption("--chromium", default="chromium", help="a name on PATH, or a path")


@contextmanager
def serve(binary: str, config: Path, **variables: str) -> Iterator[str]:
    command = [binary, "serve", "--config", str(config), "--listen", "127.0.0.1:0"]
    with subprocess.Popen(
        command, stderr=subprocess.PIPE, text=True, env={"HF_HUB_OFFLINE": "1", "HOME": "/dev/null"} | variables
    ) as server:
        try:
            assert server.stderr
            events = map(json.loads, server.stderr)
            address = next(event["address"] for event in events if event["message"] == "listening")
            next(event for event in events if event["message"] == "ready")
            # Each refusal is logged, and a full pipe would stall the server.
            threading.Thread(target=server.stderr.read, daemon=True).start()
            yield f"http://{address}"
        finally:
            server.kill()


@pytest.fixture(scope="session")
def url(pytestconfig: pytest.Config) -> Iterator[str]:
    """Has every model of the tests, and needs no API key."""
    with serve(
        pytestconfig.getoption("bin"), DATA, TOKEND_ADMIN_KEY=ADMIN_KEY, TOKEND_DEFAULT_MODEL="bert-uncased"
    ) as url:
        yield url


@pytest.fixture(scope="session")
def locked_url(pytestconfig: pytest.Config, tmp_path_factory: pytest.TempPathFactory) -> Iterator[str]:
    """Needs a key. Has a model under the name that the examples use, and one that failed to load."""
    config = tmp_path_factory.mktemp("config")
    (config / "models").mkdir()
    (config / "files").symlink_to(DATA / "files")
    (config / "models/t5.toml").write_text((DATA / "models/spm-unigram-bytes.toml").read_text())
    (config / "models/broken.toml").write_text('kind = "bert"\nvocab = "missing.txt"\noptional = true\n')
    with serve(pytestconfig.getoption("bin"), config, TOKEND_API_KEYS=API_KEY, TOKEND_ADMIN_KEY=ADMIN_KEY) as url:
        yield url
