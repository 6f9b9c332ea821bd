"""How often the libraries draw each cut of a text when they sample."""

import json
import random
from collections import Counter
from collections.abc import Callable, Iterator

import pyonmttok
import sentencepiece
from subword_nmt.apply_bpe import BPE

from .case import FILES, Case, Row

DRAWS = 100_000
TEXT = "there aaaa"
CODES = FILES / "bpe-v02.codes"


def by_sentencepiece(name: str, alpha: float, nbest_size: int = -1) -> tuple[Row, Callable[[], list[str]]]:
    processor = sentencepiece.SentencePieceProcessor(model_file=str(FILES / name))
    options: Row = {"out_type": str, "enable_sampling": True, "alpha": alpha, "nbest_size": nbest_size}
    return {"kind": "sentencepiece", "model": f"../files/{name}"}, lambda: processor.encode(TEXT, **options)


def samplers() -> Iterator[tuple[Row, Row, Callable[[], list[str]]]]:
    """The keys of `sample`, a model's keys, and one draw of its library."""
    yield {"alpha": 0.2}, *by_sentencepiece("spm-unigram.model", 0.2)
    yield {"alpha": 0.1, "nbest_size": 4}, *by_sentencepiece("spm-unigram.model", 0.1, 4)
    yield {"dropout": 0.3}, *by_sentencepiece("spm-bpe.model", 0.3)
    codes = f"../files/{CODES.name}"
    with CODES.open(encoding="utf-8") as file:
        bpe = BPE(file)
    yield {"dropout": 0.3}, {"kind": "bpe", "codes": codes}, lambda: bpe.segment(TEXT, dropout=0.3).split()
    onmt = pyonmttok.Tokenizer("aggressive", bpe_model_path=str(CODES), bpe_dropout=0.3)
    yield {"dropout": 0.3}, {"kind": "opennmt", "mode": "aggressive", "bpe_model_path": codes}, lambda: onmt(TEXT)


def train() -> None:
    random.seed(0)
    rows = []
    for sample, model, draw in samplers():
        counts = Counter(" ".join(draw()) for _ in range(DRAWS))
        shares = {cut: count / DRAWS for cut, count in counts.most_common()}
        rows.append(json.dumps({"model": model, "text": TEXT, "sample": sample, "shares": shares}, ensure_ascii=False))
    (FILES / "sampling.jsonl").write_text("".join(f"{row}\n" for row in rows), encoding="utf-8")


def cases() -> Iterator[Case]:
    yield from ()
