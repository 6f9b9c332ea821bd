"""sentencepiece 0.2.3, on small models of every type and flag."""

import io
import random
import tempfile
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import sentencepiece

from .case import CORPUS, FILES, TEXTS, Case, Row

SYMBOLS = ["<b>", "</b>", "ﬁx", "ing", "q", "new york", "▁of▁the"]
ALPHABET = [
    *"aeoOnst.!?'-1 \t\n\0\u00a0\u00ad\u3000\ufeff▁éÉ\u0301\u0323ﬁ½…Ａｶﾞカ日本語の☃😀дом\u1112\u1161\u11ab",
    *["the", "ing", "so", "ooo", "!!!", "river", "of the", "new york", "<b>", "</b>", "x", "q", "</s>", "<unk>", "  "],
]
# Rules of each shape: a deletion, an expansion, a contraction, and spaces on either side.
RULES = {"\t": " ", "\n": " ", "\u3000": " ", "\u00ad": "", "ﬁ": "fi", "…": "...", "e\u0301": "é", "ｶﾞ": "ガ", "ｶ": "カ"}
RULES |= {"½": " 1 2 ", "\u1112\u1161\u11ab": "한"}

UNIGRAM, BPE = {"model_type": "unigram"}, {"model_type": "bpe"}
SUFFIX, KEEP_SPACES = {"treat_whitespace_as_suffix": True}, {"remove_extra_whitespaces": False}
RAW = KEEP_SPACES | {"rules": None, "normalization_rule_name": "identity", "allow_whitespace_only_pieces": True}
BYTES = {"byte_fallback": True, "vocab_size": 650}
TRAINED: dict[str, Row] = {
    "unigram": UNIGRAM | {"rules": None, "pad_id": 3, "control_symbols": ["<2de>"]},
    "unigram-bytes": UNIGRAM | BYTES,
    "unigram-no-prefix": UNIGRAM | {"add_dummy_prefix": False},
    "unigram-suffix": UNIGRAM | SUFFIX,
    "unigram-spanning": UNIGRAM | {"split_by_whitespace": False},
    "unigram-symbols": UNIGRAM | {"user_defined_symbols": SYMBOLS[:-1]},
    "unigram-raw": UNIGRAM | RAW | {"add_dummy_prefix": False},
    "unigram-ascii-rules": UNIGRAM | {"rules": {"O": "o", "st": "ſt", " .": ".", "--": " "}, "back": {"ſt": "st"}},
    "bpe": BPE | {"unk_surface": "?", "bos_id": -1},
    "bpe-bytes": BPE | BYTES | RAW,
    "bpe-suffix": BPE | SUFFIX | KEEP_SPACES,
    "bpe-spanning": BPE | {"split_by_whitespace": False},
    "bpe-symbols": BPE | {"user_defined_symbols": SYMBOLS},
    "word": {"model_type": "word"},
    "word-bytes": {"model_type": "word"} | BYTES | KEEP_SPACES,
    "char": {"model_type": "char", "user_defined_symbols": SYMBOLS},
}


def retire_every_fifth(model: Any) -> None:
    for piece in model.pieces[5::5]:
        piece.type = piece.UNUSED


def drop_letters(model: Any) -> None:
    """Leaves pieces whose parts are no pieces, and no piece for a space."""
    kept = [piece for piece in model.pieces if piece.piece not in ("▁", "e", "t")]
    del model.pieces[:]
    model.pieces.extend(kept)


def unescape(model: Any) -> None:
    model.normalizer_spec.escape_whitespaces = False
    for piece in model.pieces:
        piece.piece = piece.piece.replace("▁", " ")


# What converters and users do to a model, and the trainer never does.
EDITED: dict[str, tuple[str, Callable[[Any], None]]] = {
    "unigram-unused": ("unigram-no-prefix", retire_every_fifth),
    "unigram-gaps": ("unigram-bytes", drop_letters),
    "unigram-unescaped": ("unigram-symbols", unescape),
    "bpe-unused": ("bpe", retire_every_fifth),
    "bpe-gaps": ("bpe", drop_letters),
    "word-unused": ("word", retire_every_fifth),
}


def path(name: str) -> Path:
    return FILES / f"spm-{name}.model"


def rule_file(folder: str, name: str, rules: dict[str, str]) -> str:
    def codes(text: str) -> str:
        return " ".join(f"{ord(c):X}" for c in text)

    file = Path(folder, name)
    file.write_text("".join(f"{codes(source)}\t{codes(target)}\n" for source, target in rules.items()))
    return str(file)


def train_one(options: Row) -> bytes:
    options = {"vocab_size": 400, "hard_vocab_limit": False, "rules": RULES, "num_threads": 1, **options}
    model, lines = io.BytesIO(), CORPUS.read_text(encoding="utf-8").splitlines()
    with tempfile.TemporaryDirectory() as folder:
        for key, option in (("rules", "normalization_rule_tsv"), ("back", "denormalization_rule_tsv")):
            if rules := options.pop(key, None):
                options[option] = rule_file(folder, key, rules)
        trainer = sentencepiece.SentencePieceTrainer
        trainer.train(sentence_iterator=iter(lines), model_writer=model, minloglevel=2, **options)
    return model.getvalue()


def train() -> None:
    # Protobuf makes the class at run time.
    from sentencepiece.sentencepiece_model_pb2 import ModelProto  # type: ignore[attr-defined, unused-ignore]

    for name, options in TRAINED.items():
        model = ModelProto.FromString(train_one(options))
        for spec in ("normalizer_spec", "denormalizer_spec"):
            if model.HasField(spec):
                getattr(model, spec).ClearField("normalization_rule_tsv")
        path(name).write_bytes(model.SerializeToString())
    for name, (base, edit) in EDITED.items():
        model = ModelProto.FromString(path(base).read_bytes())
        edit(model)
        path(name).write_bytes(model.SerializeToString())


def tie_requests() -> list[Row]:
    """The same near-ties after ever more text, and a text long enough to be re-centred."""
    draw, words = random.Random(0), CORPUS.read_text(encoding="utf-8").split()
    ties = ["sooooo", "!!!!!", "nooooooo", "......", "hmmmmm", "goooood", "1000000"]
    texts = [" ".join(draw.choice(draw.choice([words, ties])) for _ in range(40)) for _ in range(15)]
    return [{"text": text} for text in [*texts, "☃" * 4000 + " " + " ".join(texts)]]


def case(name: str) -> Case:
    processor = sentencepiece.SentencePieceProcessor(model_file=str(path(name)))

    def encode(request: Row) -> Row:
        out = processor.encode_as_offset_mapping(request["text"])
        return {"ids": out["ids"], "tokens": out["pieces"], "offsets": out["offsets"]}

    decoders: dict[str, Callable[[list[Any]], str]] = {"ids": processor.decode_ids}
    # The library leaves `▁` in a piece that it does not know, and tokend does not.
    if not name.endswith(("word", "-gaps", "-unused", "-unescaped")):
        decoders["tokens"] = processor.decode_pieces
    draw = random.Random(name)
    any_ids = [draw.choices(range(draw.choice([8, len(processor)])), k=8) for _ in range(12)]
    requests: list[Row] = [*({"text": text} for text in TEXTS), *({"ids": ids} for ids in any_ids)]
    return Case(f"spm-{name}", {"kind": "sentencepiece", "model": path(name)}, encode, decoders, requests, ALPHABET)


def ids_case(name: str, model: str, requests: list[Row], config: Row, **options: Any) -> Case:
    processor = sentencepiece.SentencePieceProcessor(model_file=str(path(model)))
    config = {"kind": "sentencepiece", "model": path(model), **config, **options}

    def encode(request: Row) -> Row:
        return {"ids": processor.encode(request["text"], **options)}

    return Case(name, config, encode, {"ids": processor.decode_ids}, requests, ALPHABET)


def own_case(name: str, model: Path, **options: Any) -> Case:
    """For any model file."""
    processor = sentencepiece.SentencePieceProcessor(model_file=str(model), **options)

    def encode(request: Row) -> Row:
        return {"ids": processor.encode(request["text"]), "tokens": processor.encode(request["text"], out_type=str)}

    return Case(name, {}, encode, {"ids": processor.decode_ids})


def cases() -> Iterator[Case]:
    yield from map(case, [*TRAINED, *EDITED])
    yield ids_case("spm-framed", "unigram", [{"text": text} for text in TEXTS[:8]], {}, add_bos=True, add_eos=True)
    yield ids_case("spm-ties", "unigram-symbols", tie_requests(), {})
