"""What the methods return, beside `Encoding`."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import Any

from tokend._native import Encoding


class TextWithOffsets(str):
    """A decoded text for which `fields=["offsets"]` was given."""

    offsets: list[list[int]]
    """Each token's span in the text."""


@dataclass(frozen=True)
class Document:
    """A document as a translation model takes it."""

    segments: list[Encoding]
    """The sentences, each with its `span` in the document."""
    layout: dict[str, Any] = field(repr=False)
    """What `decode_document` needs to put the translation together. It can be stored as JSON."""
    texts: list[str] | None
    """Each segment as the model reads it, if `with_texts` was given."""


@dataclass(frozen=True)
class Translation:
    """A translated document."""

    text: str
    segments: list[dict[str, Any]]
    """For each segment, its `span` in `text`."""
    lost: list[dict[str, Any]]
    """The protected spans and tags whose place in `text` is a guess."""
    empty: list[int]
    """The numbers of the segments whose translation was empty."""
    unknown: list[int]
    """The numbers of the segments from which an unknown token was taken out."""


class BatchEncoding(dict[str, Any]):
    """A model's inputs by their names in Transformers. Each key is also an attribute."""

    _word_ids: list[list[int]] | None = None

    def __getattr__(self, name: str) -> Any:
        try:
            return self[name]
        except KeyError:
            raise AttributeError(name) from None

    def to(self, device: Any, *, non_blocking: bool = False) -> BatchEncoding:
        """Moves every PyTorch tensor to `device`."""
        self.update({key: it.to(device, non_blocking=non_blocking) for key, it in self.items() if hasattr(it, "to")})
        return self

    def word_ids(self, batch_index: int = 0) -> list[int | None]:
        """For each token, the number of its word, or `None` for a token that was added."""
        if self._word_ids is None:
            raise ValueError('word ids need `is_split_into_words=True`; or call `encode` with `fields=["word_ids"]`')
        return [None if word < 0 else word for word in self._word_ids[batch_index]]
