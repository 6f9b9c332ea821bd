"""tokenizers' BertWordPieceTokenizer."""

import hashlib
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

from tokenizers import BertWordPieceTokenizer

from .case import CORPUS, FILES, TEXTS, Case, Row

VOCAB = FILES / "bert-vocab.txt"
SPECIAL = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]"]
# Marks that survive the stripping of accents, so that their order shows.
MARKS = "\U0001d165\U0001d16d\u302e"
ALPHABET = [
    *"aeOnsİßΣς.!'#[]1 \t\n\0\x0b\x85\u00a0\u200b\u3000\ufffdéÉ\u0301\u0323\u0344≠;日本\uf900の☃😀Дд한",
    *MARKS,
    *["\U0001d15e", "the", "ing", "River", "[SEP]", "##", "n't", "a" * 50],
]
KEYS = {"do_lower_case": "lowercase", "tokenize_chinese_chars": "handle_chinese_chars"}


def train() -> None:
    tokenizer = BertWordPieceTokenizer(lowercase=False, strip_accents=False)
    letters = [*"ßσςдi\u0307\u0301\u1112\u1161\u11ab\U0001d157豈", *MARKS]
    tokenizer.train([str(CORPUS)], vocab_size=600, special_tokens=SPECIAL, show_progress=False)
    known = tokenizer.get_vocab()
    extra = [prefix + letter for letter in letters for prefix in ("", "##")]
    extra += ["[X]", "e.g.", "n't", "'s", "do not", "a . b", "##.", "##]"]
    tokens = [*SPECIAL, *sorted((known.keys() | extra) - set(SPECIAL))]
    VOCAB.write_text("".join(f"{token}\n" for token in tokens), encoding="utf-8")
    digests = (every_character(lower, strip) for lower, strip in [(True, True), (True, False), (False, False)])
    (FILES / "bert-every-character.sha256").write_text("".join(f"{digest}\n" for digest in digests))


def every_character(lowercase: bool, strip_accents: bool) -> str:
    """A digest of the words that each code point gives between two marks that it may be sorted with."""
    tokenizer = BertWordPieceTokenizer(lowercase=lowercase, strip_accents=strip_accents)
    normalize, split = tokenizer.normalizer.normalize_str, tokenizer.pre_tokenizer.pre_tokenize_str
    digest = hashlib.sha256()
    for code in (*range(0xD800), *range(0xE000, 0x110000)):
        for word, _ in split(normalize(f"a\U0001d16d{chr(code)}\U0001d165")):
            digest.update(f"{word} ".encode())
    return digest.hexdigest()


def case(
    name: str, requests: Sequence[Row] = (), max_chars: int | None = None, vocab: Path = VOCAB, **config: Any
) -> Case:
    wrapper = BertWordPieceTokenizer(str(vocab), **{KEYS.get(key, key): value for key, value in config.items()})
    tokenizer = wrapper._tokenizer
    tokenizer.model.max_input_chars_per_word = max_chars or 100
    masks = ("type_ids", "attention_mask", "special_tokens_mask") if requests else ()

    def encode(request: Row) -> Row:
        tokenizer.encode_special_tokens = not request.get("parse_special_tokens")
        tokenizer.no_truncation()
        tokenizer.no_padding()
        if "max_length" in request:
            tokenizer.enable_truncation(request["max_length"])
        if "padding" in request:
            tokenizer.enable_padding(length=request["max_length"])
        out = tokenizer.encode(request["text"], request.get("pair"), False, request.get("add_special_tokens", True))
        return {key: getattr(out, key) for key in ("ids", "tokens", "offsets", "word_ids", *masks)}

    def decode_tokens(tokens: list[str]) -> str:
        return str(tokenizer.decoder.decode([token for token in tokens if token not in SPECIAL or token == "[UNK]"]))

    def decode_ids(ids: list[int]) -> str:
        return decode_tokens([tokenizer.id_to_token(each) for each in ids])

    config = {"kind": "bert", "vocab": vocab, "max_input_chars_per_word": max_chars, **config}
    requests = requests or [{"text": text} for text in TEXTS]
    return Case(name, config, encode, {"ids": decode_ids, "tokens": decode_tokens}, requests, ALPHABET)


def option_requests() -> Iterator[Row]:
    for first, second in [(0, 0), (1, 6), (6, 1), (4, 4), (5, 6), (6, 5), (3, 0)]:
        pair = {"text": "a " * first, "pair": "i " * second}
        yield pair
        yield pair | {"add_special_tokens": False, "max_length": 5}
        yield from (pair | {"max_length": length} for length in (3, 4, 8, 9, 10))
        yield pair | {"max_length": 10, "padding": "max_length"}
    yield from ({"text": "the café", "max_length": length, "padding": "max_length"} for length in (2, 3, 12))
    for text in ("[CLS] the[MASK]river é [SEP]", "[UNK][UNK]", "[mask] [MAS", ""):
        yield {"text": text, "pair": text, "parse_special_tokens": True}
    yield {"tokens": ["##ing", "do", "n't", "'", "s", "'s", "do not", "a . b", "x ' y", "##", ".", ",5", "[PAD]", "?"]}


def cases() -> Iterator[Case]:
    yield case("bert-uncased")
    yield case("bert-cased", do_lower_case=False)
    yield case("bert-keep-accents", strip_accents=False)
    yield case("bert-strip-only", do_lower_case=False, strip_accents=True)
    yield case("bert-short-words", max_chars=5, tokenize_chinese_chars=False)
    yield case("bert-options", list(option_requests()))
