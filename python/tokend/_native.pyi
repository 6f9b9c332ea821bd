from collections.abc import Iterable, Sequence
from typing import Any, ClassVar, final

import numpy as np
from numpy.typing import NDArray

__all__ = ["VERSION", "ArrowStrings", "Backend", "Connection", "Encoding", "is_configured", "run_command"]

VERSION: str

def run_command(arguments: Sequence[str]) -> bool: ...
def is_configured(name: str, config: str | None) -> bool: ...

@final
class Encoding:
    """The tokens of one text. Its attributes are the keys of the HTTP API's answer, and each use makes a new list."""

    def __new__(cls, answer: dict[str, Any]) -> Encoding: ...
    @property
    def ids(self) -> list[int]: ...
    @property
    def tokens(self) -> list[str]: ...
    @property
    def count(self) -> int: ...

    # Each of these is there if `fields` asked for it.
    offsets: list[list[int]]
    word_ids: list[int | None]
    type_ids: list[int]
    attention_mask: list[int]
    special_tokens_mask: list[int]
    unknown: list[list[int]]
    unknown_pair: list[list[int]]
    entity_ids: list[int]
    entity_position_ids: list[list[int]]
    entity_attention_mask: list[int]
    entity_start_positions: list[int]
    entity_end_positions: list[int]
    truncated_entities: int

    # Each of these is `None` where it does not apply.
    truncated: int | None
    overflowing: list[Encoding] | None
    target_prefix: list[str] | None
    target_prefix_ids: list[int] | None
    span: list[int] | None
    sentence: int | None

    def to_dict(self) -> dict[str, Any]:
        """The HTTP API's answer for this text."""

    def __len__(self) -> int: ...
    def __eq__(self, other: object, /) -> bool: ...
    __hash__: ClassVar[None]  # type: ignore[assignment]

@final
class ArrowStrings:
    def __new__(cls, chunks: Sequence[tuple[NDArray[np.uint8], NDArray[np.int64]]]) -> ArrowStrings: ...

@final
class Connection:
    def __new__(
        cls, urls: Sequence[str], key: str | None, connections: int, timeout: float, retry_seconds: float
    ) -> Connection: ...
    def get(self, path: str) -> bytes: ...

@final
class Backend:
    @staticmethod
    def load(model: str, config: str | None, download_dir: str | None, threads: int | None) -> Backend: ...
    @staticmethod
    def look_up(connection: Connection, name: str) -> Backend: ...
    def description(self) -> bytes: ...
    def vocabulary(self) -> bytes: ...
    def encode(self, item: object, options: object) -> Encoding: ...
    def encode_batch(self, items: Iterable[object] | ArrowStrings, options: object) -> list[Encoding]: ...
    def encode_flat(
        self, items: Iterable[object] | ArrowStrings, fields: Sequence[str], options: object
    ) -> tuple[list[NDArray[np.int32]], NDArray[np.int64]]: ...
    def decode_batch(
        self, lists: Iterable[object], are_ids: bool, options: object
    ) -> list[tuple[str, list[list[int]] | None]]: ...
    def encode_documents(
        self, items: Iterable[object] | ArrowStrings, options: object
    ) -> list[tuple[list[Encoding], dict[str, Any], list[str] | None]]: ...
    def decode_documents(self, items: Iterable[object], options: object) -> list[dict[str, Any]]: ...
