"""The routes of the HTTP API as methods."""

from __future__ import annotations

import dataclasses
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from functools import cached_property
from typing import TYPE_CHECKING, Any, TypeAlias, TypeVar

from tokend import _arrow, _options, _sources
from tokend._errors import Error, from_code
from tokend._native import Encoding
from tokend._options import Numbers, Spans
from tokend._results import Document, TextWithOffsets, Translation

if TYPE_CHECKING:
    import numpy as np
    from numpy.typing import NDArray
    from typing_extensions import Unpack

T = TypeVar("T")
Items: TypeAlias = Iterable[str | Mapping[str, Any]]

_ITEM_KEYS = _options.Item.__optional_keys__


class Api:
    """Keywords are the options of the HTTP API. In a batch, the first item that fails raises its error."""

    def __init__(self, source: _sources.Source, fingerprint: str | None) -> None:
        self._source = source
        self._model = _sources.Model(source, fingerprint)
        self._fingerprint: str = self._model.description["fingerprint"]

    @cached_property
    def _model(self) -> _sources.Model:
        # Not done while unpickling, where an error would kill a pool's worker and leave the pool waiting.
        return _sources.reopen(self._source, self._fingerprint)

    def __getstate__(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if name != "_model"}

    @property
    def fingerprint(self) -> str:
        """A name for this model's tokens. It changes whenever they may."""
        return self._fingerprint

    @property
    def description(self) -> Mapping[str, Any]:
        """What the model is and can do: its `kind`, `vocab_size`, `special_tokens`, `languages`, `fields` and more."""
        return self._model.description

    def encode(
        self, text: str | None = None, pair: str | None = None, **options: Unpack[_options.EncodeItemOptions]
    ) -> Encoding:
        """Tokenizes a text, or else `words` or `messages`."""
        if pair is None and isinstance(text, str) and _ITEM_KEYS.isdisjoint(options):
            return self._model.backend.encode(text, options)
        item = {"text": text, "pair": pair} | {key: value for key, value in options.items() if key in _ITEM_KEYS}
        return self._model.backend.encode(item, {key: value for key, value in options.items() if key not in item})

    def encode_batch(self, texts: Items, **options: Unpack[_options.EncodeOptions]) -> list[Encoding]:
        """Tokenizes strings, or dicts with `text`, `words` or `messages` and what goes with those, such as `pair`."""
        return self._model.backend.encode_batch(_arrow.unwrap(texts), options)

    def encode_flat(
        self, texts: Items, **options: Unpack[_options.FlatOptions]
    ) -> tuple[NDArray[np.int32], NDArray[np.int64]]:
        """Gives `ids` and `starts`, where text `i` has `ids[starts[i] : starts[i + 1]]`. This is the fastest call.

        `texts` may be an Arrow array.
        """
        if "fields" in options or "stride" in options:
            raise TypeError(
                "`encode_flat` gives one row of ids for each text; `encode_batch` takes `fields` and `stride`"
            )
        (ids,), starts = self._model.backend.encode_flat(_arrow.unwrap(texts), ["ids"], options)
        return ids, starts

    def decode(
        self, ids: Numbers = None, *, tokens: Sequence[str] | None = None, **options: Unpack[_options.DecodeOptions]
    ) -> str:
        """Gives the text of `ids` or of `tokens`, without special tokens unless `skip_special_tokens=False`."""
        lists = None if ids is None else [ids]
        return _only(lambda: self.decode_batch(lists, tokens=None if tokens is None else [tokens], **options))

    def decode_batch(
        self,
        ids: Iterable[Numbers] | None = None,
        *,
        tokens: Iterable[Sequence[str]] | None = None,
        **options: Unpack[_options.DecodeOptions],
    ) -> list[str]:
        """Gives the text of each list of `ids` or of `tokens`."""
        lists = tokens if ids is None else ids
        if lists is None or (ids is not None and tokens is not None):
            raise from_code("invalid_request", "give exactly one of `ids` and `tokens`")
        # One call copies a tensor from its device, where iterating would copy each row.
        rows = lists.tolist() if hasattr(lists, "tolist") else lists
        decoded = self._model.backend.decode_batch(rows, ids is not None, options)
        return [text if offsets is None else _with_offsets(text, offsets) for text, offsets in decoded]

    def decode_stream(
        self, tokens: Iterable[int] | Iterable[str], **options: Unpack[_options.StreamOptions]
    ) -> Iterator[str]:
        """Yields the text of ids or tokens as they come, and never half a character. The parts make up the whole."""
        seen: list[Any] = []

        def text_from(first: int, last: bool) -> str:
            ids, texts = (None, seen) if isinstance(seen[0], str) else (seen, None)
            return self.decode(ids, tokens=texts, stream_from=first, last=last, **options)

        for token in tokens:
            seen.append(token)
            if text := text_from(len(seen) - 1, last=False):
                yield text
        if seen and (text := text_from(len(seen), last=True)):
            yield text

    def encode_document(
        self,
        text: str | None = None,
        *,
        sentences: Sequence[str] | None = None,
        spans: Spans | None = None,
        **options: Unpack[_options.DocumentOptions],
    ) -> Document:
        """Splits a document into sentences, protects what must not be translated, and tokenizes each sentence."""
        document = {"text": text, "sentences": sentences, "spans": spans, "format": options.pop("format", None)}
        return _only(lambda: self.encode_documents([document], **options))

    def encode_documents(self, documents: Items, **options: Unpack[_options.DocumentOptions]) -> list[Document]:
        """Encodes strings, or dicts with `text` or `sentences` and their own `format` and `spans`."""
        return [Document(*parts) for parts in self._model.backend.encode_documents(_arrow.unwrap(documents), options)]

    def decode_document(
        self,
        layout: Mapping[str, Any],
        ids: Sequence[Numbers] | None = None,
        *,
        tokens: Sequence[Sequence[str]] | None = None,
        texts: Sequence[str] | None = None,
        attention: Sequence[Numbers] | None = None,
        alignment: Sequence[Spans] | None = None,
        partial: bool = False,
        **options: Unpack[_options.DocumentDecodeOptions],
    ) -> Translation:
        """Puts a document together from the `ids`, `tokens` or `texts` of each segment's translation.

        With `partial`, the translation may be unfinished, and the text is then what will not change.
        """
        document = {"layout": layout, "ids": ids, "tokens": tokens, "texts": texts}
        placing = {"attention": attention, "alignment": alignment, "partial": partial}
        return _only(lambda: self.decode_documents([document | placing], **options))

    def decode_documents(
        self, documents: Iterable[Mapping[str, Any]], **options: Unpack[_options.DocumentDecodeOptions]
    ) -> list[Translation]:
        """Decodes dicts that each have a `layout`, and the other arguments of `decode_document` that go with it."""
        answers, keys = self._model.backend.decode_documents(documents, options), dataclasses.fields(Translation)
        return [Translation(*(answer[key.name] for key in keys)) for answer in answers]


def _only(call: Callable[[], list[T]]) -> T:
    """The result of a batch of one. Its error names no index, since the caller sent no batch."""
    try:
        return call()[0]
    except Error as error:
        raise type(error)(error.code, error.message) from None


def _with_offsets(text: str, offsets: list[list[int]]) -> TextWithOffsets:
    result = TextWithOffsets(text)
    result.offsets = offsets
    return result
