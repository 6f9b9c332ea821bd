"""tokenizers, on a small tokenizer.json for each of its models and frames."""

import json
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from tokenizers import AddedToken, Tokenizer, decoders, models, normalizers, pre_tokenizers, processors, trainers

from .case import CORPUS, FILES, TEXTS, Case, Row

ALPHABET = [*"aeOst.'1 \t\n\u00a0\u3000éﬁ\u0301☃😀日本д", "the", "ing", "<mask>", "</s>", "[SEP]", "<b>", "  "]
FIELDS = ["ids", "tokens", "offsets", "word_ids"]
PAIR_FIELDS = [*FIELDS, "type_ids", "attention_mask", "special_tokens_mask"]


def save(name: str, model: Any, trainer: Any, **stages: Any) -> None:
    tokenizer = Tokenizer(model)
    for stage, value in stages.items():
        setattr(tokenizer, stage, value)
    tokenizer.train([str(CORPUS)], trainer)
    tokenizer.add_tokens(["<b>"])
    # Neither may apply unasked.
    tokenizer.enable_truncation(5)
    tokenizer.enable_padding(length=7, pad_id=1, pad_token=tokenizer.id_to_token(1))
    tokenizer.save(str(FILES / f"huggingface-{name}.json"), pretty=False)


def train() -> None:
    special = ["<s>", "<pad>", "</s>", "<unk>", AddedToken("<mask>", lstrip=True, special=True)]
    common = {"vocab_size": 350, "show_progress": False}
    save(
        "bytes",
        models.BPE(),
        trainers.BpeTrainer(special_tokens=special, initial_alphabet=pre_tokenizers.ByteLevel.alphabet(), **common),
        pre_tokenizer=pre_tokenizers.ByteLevel(add_prefix_space=False),
        post_processor=processors.RobertaProcessing(("</s>", 2), ("<s>", 0), add_prefix_space=False),
        decoder=decoders.ByteLevel(),
    )
    save(
        "unigram",
        models.Unigram(),
        trainers.UnigramTrainer(special_tokens=special, unk_token="<unk>", **common),
        normalizer=normalizers.NFKC(),
        pre_tokenizer=pre_tokenizers.Metaspace(prepend_scheme="first"),
        post_processor=processors.TemplateProcessing("$A </s>", "<s> $A </s> <s>:1 $B:1", [("<s>", 0), ("</s>", 2)]),
        decoder=decoders.Metaspace(prepend_scheme="first"),
    )
    save(
        "words",
        models.WordLevel(unk_token="?!"),
        trainers.WordLevelTrainer(special_tokens=["?!", "_", "[SEP]"], **common),
        pre_tokenizer=pre_tokenizers.Whitespace(),
    )


def unknown_id(tokenizer: Any) -> int | None:
    """The one that the file's model names, or else that of a token with the usual name."""
    model = json.loads(tokenizer.to_str())["model"]
    by_name = (tokenizer.token_to_id(name) for name in (model.get("unk_token"), "<unk>", "[UNK]") if name)
    return next((each for each in (model.get("unk_id"), *by_name) if each is not None), None)


def case(name: str, file: Path) -> Case:
    tokenizer = Tokenizer.from_file(str(file))
    # The library would skip the unknown token too.
    skipped = {each for each, token in tokenizer.get_added_tokens_decoder().items() if token.special}
    skipped -= {unknown_id(tokenizer)}
    # With a unigram model, it would also find a special token among the pieces.
    model = json.loads(tokenizer.to_str())["model"]
    if model["type"] == "Unigram":
        special = skipped | {model["unk_id"]}
        pieces = [("" if each in special else piece, score) for each, (piece, score) in enumerate(model["vocab"])]
        tokenizer.model = models.Unigram(pieces, model["unk_id"], model["byte_fallback"])

    def encode(request: Row) -> Row:
        tokenizer.encode_special_tokens = not request.get("parse_special_tokens")
        tokenizer.no_truncation()
        tokenizer.no_padding()
        if "max_length" in request:
            tokenizer.enable_truncation(request["max_length"])
            tokenizer.enable_padding(length=request["max_length"], pad_id=1, pad_token=tokenizer.id_to_token(1))
        out = tokenizer.encode(request["text"], request.get("pair"), False, request.get("add_special_tokens", True))
        return {key: getattr(out, key) for key in (PAIR_FIELDS if "pair" in request else FIELDS)}

    def decode(ids: list[int]) -> str:
        return str(tokenizer.decode([each for each in ids if each not in skipped], skip_special_tokens=False))

    pair = {"text": "the river ran", "pair": "so é"}
    requests: list[Row] = [{"text": text} for text in [*TEXTS[::2], "a <b> <mask></s>"]]
    requests += [pair, pair | {"add_special_tokens": False}]
    requests += [pair | {"max_length": length, "padding": "max_length"} for length in (7, 20)]
    requests += [{"text": "é\u3000 <mask>the</s> a[SEP]", "parse_special_tokens": True}]
    config = {"kind": "huggingface", "file": file}
    return Case(name, config, encode, {"ids": decode}, requests, ALPHABET)


def cases() -> Iterator[Case]:
    for name in ("huggingface-bytes", "huggingface-unigram", "huggingface-words"):
        yield case(name, FILES / f"{name}.json")
