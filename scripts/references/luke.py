"""The entity logic of Transformers' LukeTokenizer, over the words and the frame of its Japanese BERT."""

import json
import tempfile
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import Any

from transformers import LukeTokenizer

from . import japanese
from .case import Case, Row, decode_keeping_unknown
from .japanese_files import FOLDER, MECAB, VOCAB

ENTITIES = FOLDER / "entity_vocab.json"
WORDS: Row = {"vocab": VOCAB, **japanese.analyzer("mecab", dictionary=MECAB)}
LIMITS = {"max_entity_length": 3, "max_mention_length": 4}
TEXT = "東京都病院に 行く。😀 山 川 new york"
# Inside words, after spaces, empty, nested, overlapping, and longer than a mention may be.
SPANS = [[0, 2], [1, 5], [7, 9], [6, 7], [3, 3], [0, len(TEXT)], [12, 15], [16, len(TEXT)]]
SHAPES: list[Row] = [{}, {"add_special_tokens": False}, {"max_length": 8}, {"max_length": 24, "padding": "max_length"}]


def train() -> None:
    names = {"[PAD]": 0, "[UNK]": 1, "[MASK]": 2, "[MASK2]": 3, "東京": 4, "Tokyo": 4, "New York": 5}
    ENTITIES.write_text(json.dumps(names, ensure_ascii=False), encoding="utf-8")


def word_tokenizer() -> Any:
    bert = japanese.reference(WORDS)
    bert.add_special_tokens({"additional_special_tokens": ["<ent>", "<ent2>"]})
    return bert


def reference(bert: Any, task: str | None) -> Any:
    class OverBert(LukeTokenizer):  # type: ignore[misc]
        additional_special_tokens_ids = bert.additional_special_tokens_ids
        pad_token_id = bert.pad_token_id

    # RoBERTa's own files must exist, and are never used.
    with tempfile.TemporaryDirectory() as folder:
        vocab, merges = Path(folder, "vocab.json"), Path(folder, "merges.txt")
        vocab.write_text("{}")
        merges.write_text("\n")
        luke = OverBert(vocab, merges, ENTITIES, task=task, **LIMITS)
    luke.tokenize = lambda text, **_: bert._tokenize(text)
    for method in ("convert_tokens_to_ids", "build_inputs_with_special_tokens"):
        setattr(luke, method, getattr(bert, method))
    return luke


def case(name: str, task: str | None, inputs: list[Row]) -> Case:
    bert = word_tokenizer()
    luke = reference(bert, task)

    def encode(request: Row) -> Row:
        keys = {"text_pair" if key == "pair" else key: value for key, value in request.items()}
        keys |= {key: [tuple(span) for span in spans] for key, spans in keys.items() if key.startswith("entity_spans")}
        out = dict(luke(**keys, truncation="max_length" in keys))
        if "pair" in request and request.get("add_special_tokens", True):
            # It counts RoBERTa's two separators before a pair, and BERT has one.
            separator = out["input_ids"].index(luke.convert_tokens_to_ids("[SEP]"))
            rows = out["entity_position_ids"]
            out["entity_position_ids"] = [[at - (at > separator) for at in row] for row in rows]
        return {"ids": out.pop("input_ids"), **out}

    table = {"vocab": ENTITIES, **LIMITS} | ({"task": task} if task else {})
    requests = [{"text": TEXT, **keys, **shape} for keys in inputs for shape in SHAPES]
    config = {"kind": "bert-japanese", **WORDS, "entities": table}
    return Case(f"luke-{name}", config, encode, {"ids": partial(decode_keeping_unknown, bert)}, requests)


def cases() -> Iterator[Case]:
    named = {"entity_spans": SPANS[:3], "entities": ["Tokyo", "どこか", "東京"]}
    pair = {"pair": "new york の川", "entity_spans_pair": [[0, 8], [10, 11]], "entities_pair": ["New York", "川"]}
    yield case("base", None, [{"entity_spans": SPANS}, {"entity_spans": []}, named, named | pair])
    yield case("entity", "entity_classification", [{"entity_spans": [span]} for span in SPANS[1:6]])
    pairs = [[SPANS[head], SPANS[tail]] for head, tail in [(0, 2), (6, 1), (0, 1), (5, 2), (2, 2)]]
    yield case("pair", "entity_pair_classification", [{"entity_spans": spans} for spans in pairs])
    yield case("spans", "entity_span_classification", [{"entity_spans": SPANS}, {"entity_spans": [[0, 0]]}])
