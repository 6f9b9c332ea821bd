"""The fastest way that each library has to tokenize a batch on one thread, given its model's file."""

import os
from collections.abc import Callable
from functools import partial
from importlib import import_module as library
from itertools import pairwise
from typing import Any

Batch = Callable[[list[str]], Any]
os.environ["RAYON_NUM_THREADS"] = "1"


def each(tokenize: Callable[[str], Any]) -> Batch:
    return lambda texts: list(map(tokenize, texts))


def sentencepiece(out_type: type, file: str) -> Batch:
    return partial(library("sentencepiece").SentencePieceProcessor(file).encode, out_type=out_type, num_threads=1)


def tokenizers(file: str) -> Batch:
    library("tokenizers").set_max_threads(1)
    encode = library("tokenizers").Tokenizer.from_file(file).compile().encode_batch
    return partial(encode, add_special_tokens=False, padding=None, truncation=None)


def tokie(file: str) -> Batch:
    return partial(library("tokie").Tokenizer.from_json(file).encode_batch_flat, add_special_tokens=False)


def gigatoken(file: str) -> Batch:
    return partial(library("gigatoken").Tokenizer.from_sentencepiece(file).encode_batch, parallel=False)


def pyonmttok(codes: str) -> Any:
    tokenizer = library("pyonmttok").Tokenizer("conservative", joiner_annotate=True, bpe_model_path=codes or None)
    return tokenizer.tokenize_batch


def pyicu(_: str) -> Batch:
    icu = library("icu")
    iterator = icu.BreakIterator.createWordInstance(icu.Locale.getRoot())

    def words(text: str) -> list[str]:
        iterator.setText(text)
        return [text[start:end] for start, end in pairwise([0, *iterator])]

    return each(words)


RIVALS: dict[str, Callable[[str], Batch]] = {
    "sentencepiece": partial(sentencepiece, int),
    "sentencepiece-pieces": partial(sentencepiece, str),
    "tokenizers": tokenizers,
    "splintr": lambda file: library("splintr").from_json(file).encode_batch_flat,
    "tokie": tokie,
    "gigatoken": gigatoken,
    "fast-moses": lambda _: each(library("mosestokenizer").MosesTokenizer("en").tokenize),
    "pyonmttok": pyonmttok,
    "pyicu": pyicu,
    "fugashi": lambda _: each(library("fugashi").Tagger("-Owakati").parse),
}
