"""Where a model comes from. A tokenizer pickles as its source and its fingerprint, and not as the model itself."""

from __future__ import annotations

import json
import os
from dataclasses import dataclass, field
from functools import cached_property, lru_cache
from typing import Any, TypeAlias
from weakref import WeakValueDictionary

from tokend._errors import from_code
from tokend._native import Backend, Connection, is_configured

StrPath: TypeAlias = str | os.PathLike[str]


@dataclass(frozen=True)
class Local:
    """Its paths are absolute, since another process may have another working directory."""

    model: str
    config: str | None
    download_dir: str | None
    threads: int | None

    @classmethod
    def find(cls, model: StrPath, config: StrPath | None, download_dir: StrPath | None, threads: int | None) -> Local:
        # Many projects have a `config` folder that is not tokend's.
        nearby = "config" if os.path.isdir("config/models") else None
        folder = _absolute(config or os.environ.get("TOKEND_CONFIG") or nearby)
        is_name = isinstance(model, str) and (not os.path.exists(model) or is_configured(model, folder))
        downloads = _absolute(download_dir or os.environ.get("TOKEND_DOWNLOAD_DIR"))
        return cls(os.fspath(model) if is_name else os.path.abspath(model), folder, downloads, threads)

    def open(self) -> Backend:
        return Backend.load(self.model, self.config, self.download_dir, self.threads)


@dataclass(frozen=True)
class Server:
    urls: tuple[str, ...]
    # A key from the environment is not kept here, so that no pickle holds it.
    key: str | None = field(repr=False)
    connections: int
    timeout: float
    retry_seconds: float

    def connect(self) -> Connection:
        return _connect(self, self.key or os.environ.get("TOKEND_API_KEY", "").strip() or None)


@dataclass(frozen=True)
class Remote:
    server: Server
    model: str

    def open(self) -> Backend:
        return Backend.look_up(self.server.connect(), self.model)


Source: TypeAlias = Local | Remote


class Model:
    """A source that has been opened."""

    def __init__(self, source: Source, fingerprint: str | None) -> None:
        self.backend = source.open()
        self.description: dict[str, Any] = json.loads(self.backend.description())
        if "special_ids" not in self.description:
            raise from_code("bad_answer", "this server is older than the Python package; upgrade the server")
        found = self.description["fingerprint"]
        if fingerprint is not None and fingerprint.lower() != found:
            raise from_code("fingerprint_mismatch", f"`{source.model}` has the fingerprint {found}, not {fingerprint}")
        _OPEN[source, found] = self

    @cached_property
    def tokens(self) -> list[str]:
        tokens: list[str] = json.loads(self.backend.vocabulary())["tokens"]
        return tokens

    @cached_property
    def ids(self) -> dict[str, int]:
        # The empty token only fills the gaps between ids.
        return {token: number for number, token in enumerate(self.tokens) if token} | self.special_ids

    @cached_property
    def special_ids(self) -> dict[str, int]:
        """Those of the tokens with a role, which are known without the whole vocabulary."""
        return {it["token"]: it["id"] for it in self.description["special_tokens"].values()}


# A forked worker finds its parent's models here.
_OPEN: WeakValueDictionary[tuple[Source, str], Model] = WeakValueDictionary()


@lru_cache(maxsize=8)
def reopen(source: Source, fingerprint: str) -> Model:
    """Process pools, Ray and Spark unpickle a tokenizer for each task, and a worker should load its model once."""
    return _OPEN.get((source, fingerprint)) or Model(source, fingerprint)


@lru_cache(maxsize=8)
def _connect(server: Server, key: str | None) -> Connection:
    return Connection(server.urls, key, server.connections, server.timeout, server.retry_seconds)


def _absolute(path: StrPath | None) -> str | None:
    return os.path.abspath(path) if path else None
