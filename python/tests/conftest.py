"""The tests run against the installed package, and its own `tokend` command is their server."""

import os
import signal
from collections.abc import Callable, Iterator

import pytest
from servers import DATA, serve

import tokend

os.environ.update(TOKENIZERS_PARALLELISM="false", NO_PROXY="127.0.0.1")


@pytest.fixture(scope="session")
def url() -> Iterator[str]:
    """A server with every model of the Rust tests."""
    with serve(DATA) as server:
        yield server.url


@pytest.fixture(params=["Tokenizer", "Client"])
def load(request: pytest.FixtureRequest) -> Callable[..., tokend.Tokenizer]:
    """Gives one of those models: once in this process, and once through the server."""
    if request.param == "Client":
        return tokend.Client(request.getfixturevalue("url")).tokenizer
    return lambda model, **options: tokend.Tokenizer(model, config=DATA, **options)


@pytest.fixture(scope="session", autouse=True)
def heed_ctrl_c():
    """A shell starts a background job with SIGINT ignored, and the processes that tests start would inherit that."""
    signal.signal(signal.SIGINT, signal.default_int_handler)
