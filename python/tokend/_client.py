import json
from collections.abc import Iterator, Sequence
from typing import Any

from tokend import _sources
from tokend._tokenizer import Tokenizer


class Client:
    """A tokend server, or several replicas of one. `client[name]` is a `Tokenizer` that runs there."""

    def __init__(
        self,
        url: str | Sequence[str],
        *,
        key: str | None = None,
        connections: int = 4,
        timeout: float = 60,
        retry_seconds: float = 10,
    ) -> None:
        """Opens no connection yet.

        Args:
            url: The server's address, or a list with that of each replica. Replicas take turns.
            key: An API key. By default it is `TOKEND_API_KEY`, which each process reads for itself.
            connections: How many requests may be under way at once, for each replica.
            timeout: The seconds after which one attempt at a request has failed.
            retry_seconds: How long a request is tried again while the servers are busy or cannot be reached.
        """
        urls = (url,) if isinstance(url, str) else tuple(url)
        self._server = _sources.Server(urls, key, connections, timeout, retry_seconds)
        # This checks the settings.
        self._server.connect()

    def tokenizer(self, model: str, *, fingerprint: str | None = None) -> Tokenizer:
        """Looks up a model, which must have this `fingerprint` if one is given.

        The tokenizer stays with the version that it found, and raises `FingerprintMismatchError` once that is replaced.
        """
        return Tokenizer._on_server(_sources.Remote(self._server, model), fingerprint)

    def models(self) -> list[dict[str, Any]]:
        """The description of each of the server's models."""
        models: list[dict[str, Any]] = json.loads(self._server.connect().get("/v1/models"))["models"]
        return models

    def __getitem__(self, model: str) -> Tokenizer:
        return self.tokenizer(model)

    def __iter__(self) -> Iterator[str]:
        """The names of the server's models."""
        return (model["name"] for model in self.models())
