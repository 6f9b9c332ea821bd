"""A server on loopback with one real model, for other servers' clients."""

from collections.abc import Iterator

import pytest

from scripts.common.server import serve

REPOSITORY = "HuggingFaceTB/SmolLM2-135M-Instruct"


def pytest_addoption(parser: pytest.Parser) -> None:
    parser.addoption("--bin", default="target/debug/tokend")


@pytest.fixture(scope="session")
def url(pytestconfig: pytest.Config, tmp_path_factory: pytest.TempPathFactory) -> Iterator[str]:
    config = tmp_path_factory.mktemp("config")
    (config / "models").mkdir()
    (config / "models/smol.toml").write_text(f"path = 'hf://{REPOSITORY}'")
    with serve(pytestconfig.getoption("bin"), config) as url:
        yield url
