"""The HTTP API's options as types, for editors and type checkers. The engine checks the values itself."""

from collections.abc import Mapping, Sequence
from typing import Any, Literal, TypeAlias, TypedDict

Direction: TypeAlias = Literal["left", "right"]
Format: TypeAlias = Literal["text", "html", "xml", "markdown", "icu", "srt", "vtt"]
Spans: TypeAlias = Sequence[Sequence[int]]
# A list, or an array of NumPy or PyTorch.
Numbers: TypeAlias = Any


class _Common(TypedDict, total=False):
    lang: str | None
    target_lang: str | None
    side: Literal["source", "target"] | None
    offset_unit: Literal["char", "byte", "utf16"] | None


class _Tokenizing(_Common, total=False):
    add_special_tokens: bool | None
    parse_special_tokens: bool | None
    max_length: int | None
    padding: Literal["longest", "max_length"] | None
    padding_side: Direction | None
    sample: Mapping[str, float | None] | None


class FlatOptions(_Tokenizing, total=False):
    truncation: Literal["longest_first", "only_first", "only_second"] | None
    truncation_side: Direction | None
    add_generation_prompt: bool | None
    tools: Sequence[Mapping[str, Any]] | None
    chat_template: str | None
    chat_template_kwargs: Mapping[str, Any] | None


class EncodeOptions(FlatOptions, total=False):
    fields: Sequence[str] | None
    stride: int | None


class Item(TypedDict, total=False):
    """The keys that go with one text, and not with its whole batch."""

    words: Sequence[str] | None
    words_pair: Sequence[str] | None
    messages: Sequence[Mapping[str, Any]] | None
    entities: Sequence[str] | None
    entities_pair: Sequence[str] | None
    entity_spans: Spans | None
    entity_spans_pair: Spans | None


class EncodeItemOptions(EncodeOptions, Item, total=False):
    pass


class DocumentDecodeOptions(_Common, total=False):
    skip_special_tokens: bool | None


class StreamOptions(DocumentDecodeOptions, total=False):
    clean_up_tokenization_spaces: bool | None
    ignore_ids: Sequence[int] | None


class DecodeOptions(StreamOptions, total=False):
    fields: Sequence[str] | None
    stream_from: int | None
    last: bool | None


class DocumentOptions(_Tokenizing, total=False):
    fields: Sequence[str] | None
    format: Format | None
    markup: Literal["stand_ins", "alignment"] | None
    ignore_tags: Sequence[str] | None
    splitting_tags: Sequence[str] | None
    non_splitting_tags: Sequence[str] | None
    join_lines: bool | None
    protect: Sequence[str] | None
    terms: Sequence[str] | None
    glossary: Sequence[Mapping[str, str]] | None
    prefix: str | None
    with_texts: bool | None
