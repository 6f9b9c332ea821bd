"""The part of a Transformers tokenizer that training scripts and data collators use, with its defaults."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from typing import TYPE_CHECKING, Any, overload

from tokend import _sources
from tokend._api import Api
from tokend._errors import from_code
from tokend._options import Direction, Numbers
from tokend._results import BatchEncoding

# The methods import it when they are called, so that the `tokend` command does not wait for NumPy.
if TYPE_CHECKING:
    from tokend._rows import Rows

_ROLES = ("bos", "eos", "unk", "sep", "pad", "cls", "mask")
# The API's field for each of Transformers' keys.
_FIELDS = {
    "input_ids": "ids",
    "token_type_ids": "type_ids",
    "attention_mask": "attention_mask",
    "special_tokens_mask": "special_tokens_mask",
    "offset_mapping": "offsets",
    "word_ids": "word_ids",
}
# What each is padded with, apart from `input_ids`.
_FILLERS = {"token_type_ids": 0, "attention_mask": 0, "special_tokens_mask": 1, "offset_mapping": 0, "word_ids": -1}
# Transformers' `model_max_length` for a model that has no limit.
_NO_LIMIT = int(1e30)


class _SpecialTokenId:
    """Keeps an attribute such as `pad_token_id` in step with `pad_token`, whichever of them is set."""

    def __set_name__(self, owner: type, name: str) -> None:
        self._token = name.removesuffix("_id")

    def __get__(self, tokenizer: TransformersApi, owner: type | None = None) -> int | None:
        token: str | None = getattr(tokenizer, self._token, None)
        return None if token is None else tokenizer.convert_tokens_to_ids(token)

    def __set__(self, tokenizer: TransformersApi, number: int | None) -> None:
        setattr(tokenizer, self._token, None if number is None else tokenizer.convert_ids_to_tokens(number))


class TransformersApi(Api):
    """The attributes can be set, as in `tok.pad_token = tok.eos_token`. They bear on this class's methods alone."""

    bos_token: str | None
    eos_token: str | None
    unk_token: str | None
    sep_token: str | None
    pad_token: str | None
    cls_token: str | None
    mask_token: str | None
    bos_token_id = _SpecialTokenId()
    eos_token_id = _SpecialTokenId()
    unk_token_id = _SpecialTokenId()
    sep_token_id = _SpecialTokenId()
    pad_token_id = _SpecialTokenId()
    cls_token_id = _SpecialTokenId()
    mask_token_id = _SpecialTokenId()

    def __init__(self, source: _sources.Source, fingerprint: str | None) -> None:
        super().__init__(source, fingerprint)
        model = self.description
        for role in _ROLES:
            setattr(self, f"{role}_token", model["special_tokens"].get(role, {}).get("token"))
        self.model_max_length: int = model["max_length"] or _NO_LIMIT
        self.model_input_names = ["input_ids", *["token_type_ids"] * model["takes_type_ids"], "attention_mask"]
        self.padding_side: Direction = model["padding_side"]
        self.truncation_side: Direction = model["truncation_side"]
        self.split_special_tokens = False
        self.src_lang: str | None = None
        self.tgt_lang: str | None = None

    def __call__(
        self,
        text: Any = None,
        text_pair: Any = None,
        text_target: Any = None,
        text_pair_target: Any = None,
        *,
        add_special_tokens: bool = True,
        padding: bool | str = False,
        truncation: bool | str | None = None,
        max_length: int | None = None,
        is_split_into_words: bool = False,
        pad_to_multiple_of: int | None = None,
        padding_side: Direction | None = None,
        return_tensors: str | None = None,
        return_token_type_ids: bool | None = None,
        return_attention_mask: bool | None = None,
        return_special_tokens_mask: bool = False,
        return_offsets_mapping: bool = False,
    ) -> BatchEncoding:
        """Gives a model's inputs for a text or a list of texts. With `text_target` too, its ids are the `labels`."""
        from tokend._rows import Rows

        wanted = {
            "input_ids": True,
            "token_type_ids": self._is_input("token_type_ids", return_token_type_ids),
            "attention_mask": self._is_input("attention_mask", return_attention_mask),
            "special_tokens_mask": return_special_tokens_mask,
            "offset_mapping": return_offsets_mapping,
            "word_ids": is_split_into_words,
        }
        options = {
            "add_special_tokens": add_special_tokens,
            "parse_special_tokens": not self.split_special_tokens,
            "lang": self.src_lang,
            "target_lang": self.tgt_lang,
        } | self._truncation_options(truncation, max_length, is_padded=padding not in (False, "do_not_pad"))

        def encode(side: str, texts: Any, pairs: Any, keys: list[str]) -> BatchEncoding:
            items, is_batch = _items(texts, pairs, is_split_into_words)
            fields = [_FIELDS[key] for key in keys]
            arrays, starts = self._model.backend.encode_flat(items, fields, options | {"side": side})
            shaped = (it.reshape(-1, 2) if field == "offsets" else it for field, it in zip(fields, arrays, strict=True))
            columns = {key: Rows(values, starts) for key, values in zip(keys, shaped, strict=True)}
            columns = self._padded(columns, padding, max_length, pad_to_multiple_of, padding_side)
            return _batch_encoding(columns, return_tensors, is_batch or return_tensors is not None)

        keys = [key for key, is_wanted in wanted.items() if is_wanted]
        if text is None and text_target is None:
            raise ValueError("give `text`, `text_target`, or both")
        if text is None:
            return encode("target", text_target, text_pair_target, keys)
        inputs = encode("source", text, text_pair, keys)
        if text_target is not None:
            inputs["labels"] = encode("target", text_target, text_pair_target, ["input_ids"])["input_ids"]
        return inputs

    def pad(
        self,
        encoded_inputs: Mapping[str, Any] | Sequence[Mapping[str, Any]],
        padding: bool | str = True,
        max_length: int | None = None,
        pad_to_multiple_of: int | None = None,
        padding_side: Direction | None = None,
        return_attention_mask: bool | None = None,
        return_tensors: str | None = None,
    ) -> BatchEncoding:
        """Pads inputs that were encoded earlier, as a data collator does. Other keys, such as labels, pass through."""
        from tokend._rows import Rows, to_tensor

        given = _by_key(encoded_inputs)
        if "input_ids" not in given:
            raise ValueError(f"`pad` needs `input_ids`, and got {list(given)}")
        lists = {key: _plain(values) for key, values in given.items()}
        is_batch = bool(lists["input_ids"]) and isinstance(lists["input_ids"][0], list | tuple)
        return_tensors = return_tensors or (_tensor_type(given["input_ids"][0]) if is_batch else None)
        keys = lists.keys() & {"input_ids", "token_type_ids", "attention_mask", "special_tokens_mask"}
        columns = {key: Rows.of(lists[key] if is_batch else [lists[key]]) for key in keys}
        if "attention_mask" not in columns and self._is_input("attention_mask", return_attention_mask):
            columns["attention_mask"] = columns["input_ids"].ones()
        columns = self._padded(columns, padding, max_length, pad_to_multiple_of, padding_side)
        if return_tensors:
            lists |= {key: to_tensor(lists[key], return_tensors) for key in lists.keys() - keys}
        return BatchEncoding(lists | _batch_encoding(columns, return_tensors, is_batch))

    def batch_decode(
        self,
        sequences: Iterable[Numbers],
        skip_special_tokens: bool = False,
        clean_up_tokenization_spaces: bool | None = None,
    ) -> list[str]:
        """As `decode_batch`, but special tokens are kept by default, and skipping them also drops the unknown one."""
        unknown = self.unk_token_id
        return self.decode_batch(
            [[row] if isinstance(row, int) else row for row in _plain(sequences)],
            skip_special_tokens=skip_special_tokens,
            clean_up_tokenization_spaces=clean_up_tokenization_spaces,
            ignore_ids=[unknown] if skip_special_tokens and unknown is not None else None,
            target_lang=self.tgt_lang,
        )

    @overload
    def convert_ids_to_tokens(self, ids: int, skip_special_tokens: bool = False) -> str: ...
    @overload
    def convert_ids_to_tokens(self, ids: Iterable[int], skip_special_tokens: bool = False) -> list[str]: ...
    def convert_ids_to_tokens(self, ids: Any, skip_special_tokens: bool = False) -> str | list[str]:
        """Looks up one id, or each of several, in the vocabulary of the source side."""
        ids, tokens = _plain(ids), self._model.tokens
        if not isinstance(ids, int):
            skipped = set(self.all_special_ids if skip_special_tokens else ())
            return [self.convert_ids_to_tokens(int(number)) for number in ids if number not in skipped]
        if not 0 <= ids < len(tokens):
            raise from_code("id_out_of_range", f"the id {ids} is not in the vocabulary, which has {len(tokens)} tokens")
        return tokens[ids]

    @overload
    def convert_tokens_to_ids(self, tokens: str) -> int | None: ...
    @overload
    def convert_tokens_to_ids(self, tokens: list[str] | tuple[str, ...]) -> list[int | None]: ...
    def convert_tokens_to_ids(self, tokens: str | Sequence[str]) -> int | list[int | None] | None:
        """Looks up one token, or each of several. One that the vocabulary lacks gets the unknown token's id."""
        if not isinstance(tokens, str):
            return [self.convert_tokens_to_ids(token) for token in tokens]
        model = self._model
        if tokens in model.special_ids:
            return model.special_ids[tokens]
        return model.ids.get(tokens, model.ids.get(self.unk_token or ""))

    def get_vocab(self) -> dict[str, int]:
        return dict(self._model.ids)

    def get_special_tokens_mask(self, token_ids_0: Numbers, *, already_has_special_tokens: bool) -> list[int]:
        """Gives 1 for each id of a special token, and 0 for any other."""
        if not already_has_special_tokens:
            raise ValueError("for a text that is not encoded yet, call the tokenizer with `return_special_tokens_mask`")
        special = set(self.all_special_ids)
        return [int(number in special) for number in _plain(token_ids_0)]

    @property
    def all_special_ids(self) -> list[int]:
        with_roles = (getattr(self, f"{role}_token_id") for role in _ROLES)
        return sorted({*self.description["special_ids"], *with_roles} - {None})

    @property
    def all_special_tokens(self) -> list[str]:
        return self.convert_ids_to_tokens(self.all_special_ids) if self.vocab_size else []

    @property
    def vocab_size(self) -> int:
        """The number of ids, with the added tokens. It is 0 for a model that has tokens but no ids."""
        return self.description["vocab_size"] or 0

    def __len__(self) -> int:
        return self.vocab_size

    def __bool__(self) -> bool:
        return True

    def _is_input(self, key: str, asked: bool | None) -> bool:
        return key in self.model_input_names if asked is None else asked

    def _truncation_options(
        self, truncation: bool | str | None, max_length: int | None, is_padded: bool
    ) -> dict[str, Any]:
        if truncation is None:
            truncation = max_length is not None and not is_padded
        limit = self.model_max_length if max_length is None else max_length
        if truncation in (False, "do_not_truncate") or limit >= _NO_LIMIT:
            return {}
        strategy = "longest_first" if truncation is True else truncation
        return {"max_length": limit, "truncation": strategy, "truncation_side": self.truncation_side}

    def _padded(
        self,
        columns: dict[str, Rows],
        padding: bool | str,
        max_length: int | None,
        multiple: int | None,
        side: Direction | None,
    ) -> dict[str, Rows]:
        if padding in (False, "do_not_pad"):
            return columns
        if padding in (True, "longest"):
            width = int(columns["input_ids"].lengths.max(initial=0))
        elif padding == "max_length":
            width = self.model_max_length if max_length is None else max_length
        else:
            raise ValueError(f"`padding` is True, False, 'longest', 'max_length' or 'do_not_pad', not {padding!r}")
        if width >= _NO_LIMIT:
            raise ValueError("this model names no limit, so `padding='max_length'` needs `max_length`")
        if (side := side or self.padding_side) not in ("left", "right"):
            raise ValueError(f"`padding_side` is 'left' or 'right', not {side!r}")
        if (pad_id := self.pad_token_id) is None:
            raise from_code(
                "no_pad_token", "this model has no padding token; set one, as in `tok.pad_token = tok.eos_token`"
            )
        width += -width % (multiple or 1)
        return {key: rows.padded(width, _FILLERS.get(key, pad_id), side) for key, rows in columns.items()}


def _items(texts: Any, pairs: Any, are_words: bool) -> tuple[list[Any], bool]:
    """The API's items for any of the forms that Transformers takes, and whether that form is a batch."""
    text_key, pair_key = ("words", "words_pair") if are_words else ("text", "pair")

    def is_one(text: Any) -> bool:
        return isinstance(text, str) or (are_words and (len(text) == 0 or isinstance(text[0], str)))

    texts, pairs = (it if it is None or isinstance(it, str) else list(it) for it in (texts, pairs))
    if is_one(texts):
        return [{text_key: texts, pair_key: pairs}], False
    if pairs is not None:
        if isinstance(pairs, str) or len(pairs) != len(texts):
            raise ValueError("a list of texts needs a list of as many pairs")
        texts = zip(texts, pairs, strict=True)

    def item(text: Any) -> Any:
        if isinstance(text, list | tuple) and len(text) == 2 and not is_one(text):
            return {text_key: text[0], pair_key: text[1]}
        return {text_key: text} if are_words else text

    return [text if isinstance(text, str) and not are_words else item(text) for text in texts], True


def _batch_encoding(columns: dict[str, Rows], tensor_type: str | None, is_batch: bool) -> BatchEncoding:
    converted = {key: rows.convert(tensor_type) for key, rows in columns.items() if key != "word_ids"}
    inputs = BatchEncoding(converted if is_batch else {key: rows[0] for key, rows in converted.items()})
    if "word_ids" in columns:
        inputs._word_ids = columns["word_ids"].to_lists()
    return inputs


def _by_key(inputs: Mapping[str, Any] | Sequence[Mapping[str, Any]]) -> Mapping[str, Any]:
    if isinstance(inputs, Mapping):
        return inputs
    return {key: [example[key] for example in inputs] for key in (inputs[0] if inputs else ())}


def _plain(values: Any) -> Any:
    """With lists in place of an array or a tensor, or of the ones in a list."""
    if isinstance(values, list | tuple):
        return [value.tolist() if hasattr(value, "tolist") else value for value in values]
    return values.tolist() if hasattr(values, "tolist") else values


def _tensor_type(row: Any) -> str | None:
    return {"numpy": "np", "torch": "pt"}.get(type(row).__module__)
