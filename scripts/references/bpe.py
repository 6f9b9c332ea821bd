"""subword-nmt."""

import io
import json
import re
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from subword_nmt.apply_bpe import BPE, read_vocabulary
from subword_nmt.learn_bpe import learn_bpe

from .case import CORPUS, FILES, TEXTS, Case, Row
from .vocab import with_ids

V01, V02, FAST, TANGLED = (FILES / f"bpe-{name}.codes" for name in ("v01", "v02", "fast", "tangled"))
VOCABULARY, IDS = FILES / "bpe-vocabulary.txt", FILES / "bpe-ids.json"
# Merges that come before those of their own parts, pieces that two pairs make, a pair that is
# listed twice, and the mark of a word's end as ordinary text.
TANGLED_CODES = """#version: 0.2
ab a
a a
b c
a bc
a b
ab c
a bc
aa aa
abc abc</w>
ab c</w>
b c</w>
a bc</w>
é 日
é日 😀</w>
< /
w >
</ w>
a </w>
"""
ALPHABET = [
    *"abcehinorst.,!01٣  \t\n\r\u00a0\u2028\0é\u0301日😀@",
    *["ab", "abc", "a" * 20, "ab" * 20, "é日", "the", "ing", "river", "mill", "er", "@@", "</w>", "<b>", "</b>"],
]
REQUESTS: list[Row] = [
    *({"text": text} for text in TEXTS),
    {"text": f"abab ababc abcabc abcb aaaaa {'ab' * 20} é日😀 a</w>b a</w>"},
    {"text": "rivermill12\nthe 1934river, river\n mills themill x<b>the</b>s inning"},
    {"tokens": ["a@@", "@@", "b", "@@@@", "c", "", "d@@"]},
]


def train() -> None:
    corpus, learned = CORPUS.read_text(encoding="utf-8"), io.StringIO()
    learn_bpe(io.StringIO(corpus), learned, 250)
    V02.write_text(learned.getvalue(), encoding="utf-8")
    pairs = learned.getvalue().splitlines()[1:]
    FAST.write_text("".join(f"{pair} {len(pairs) - rank}\n" for rank, pair in enumerate(pairs)), encoding="utf-8")
    # Version 0.1 has to merge a last letter with the word's end first.
    endings = sorted({f"{pair[-5]} </w>" for pair in pairs if pair.endswith("</w>")})
    V01.write_text("".join(f"{pair}\n" for pair in endings + pairs), encoding="utf-8")
    TANGLED.write_text(TANGLED_CODES, encoding="utf-8")
    counts = Counter(BPE(learned).segment_tokens(corpus.split()))
    VOCABULARY.write_text("".join(f"{token} {count}\n" for token, count in counts.most_common()), encoding="utf-8")
    tokens = ["</s>", "<unk>", *(token for token, _ in counts.most_common(200))]
    IDS.write_text(json.dumps({token: id for id, token in enumerate(tokens)}, ensure_ascii=False), encoding="utf-8")


def reference(codes: Path, vocabulary: Path | None = None, vocabulary_threshold: int = 0, **options: Any) -> Any:
    """subword-nmt under the keys of a `bpe` model."""
    lines = vocabulary.read_text(encoding="utf-8").splitlines() if vocabulary else []
    with (V02 if codes == FAST else codes).open(encoding="utf-8") as file:
        return BPE(file, vocab=read_vocabulary(lines, vocabulary_threshold), **options)


def case(name: str, codes: Path, **config: Any) -> Case:
    bpe = reference(codes, **config)

    def encode(request: Row) -> Row | None:
        words = filter(None, request["text"].strip("\r\n ").split(" "))
        try:
            pieces = [(token, index) for index, word in enumerate(words) for token in bpe.segment_tokens([word])]
        except IndexError:  # Nothing but line breaks follows a glossary.
            return None
        return {"tokens": [token for token, _ in pieces], "word_ids": [index for _, index in pieces]}

    def decode(tokens: list[str]) -> str:
        """The `sed` command of subword-nmt's manual."""
        return re.sub(rf"{re.escape(bpe.separator)}( |\Z)", "", " ".join(tokens))

    return Case(name, {"kind": "bpe", "codes": codes, **config}, encode, {"tokens": decode}, REQUESTS, ALPHABET)


def cases() -> Iterator[Case]:
    yield case("bpe-v02", V02)
    yield case("bpe-v01", V01)
    yield with_ids(case("bpe-ids", V02), vocab=IDS, add_eos=True)
    yield case("bpe-fast", FAST, merges=100, separator="￭")
    yield case("bpe-tangled", TANGLED)
    yield case("bpe-vocabulary", V02, vocabulary=VOCABULARY, vocabulary_threshold=3)
    yield case("bpe-vocabulary-v01", V01, vocabulary=VOCABULARY, vocabulary_threshold=2)
    yield case("bpe-vocabulary-tangled", TANGLED, vocabulary=VOCABULARY)
    yield case("bpe-glossaries", V02, glossaries=["river", r"\d+", "mill|the", r"<b>\w*</b>", "(?<=n)ing"])
    yield case("bpe-glossary-groups", V01, glossaries=[r"(ab)(c)?", r"\b\d\b", r"er$", "(?=s)"])
