"""torchtext's BERTTokenizer, which defines `never_split`. Needs requirements/old.txt."""

from collections.abc import Iterator

from tokenizers.decoders import WordPiece
from torchtext.transforms import BERTTokenizer

from .case import FILES, Case

KEPT = ["[X]", "e.g.", "Café", "The日本", "zz.zz"]
TEXTS = ["[X]", "a [X]  e.g. b", "[X], [x] a[X] E.G.", "[X]\ne.g.\tb", "Café café", "The日本 The", "zz.zz zz.", " [X] "]


def cases() -> Iterator[Case]:
    vocab = FILES / "bert-vocab.txt"
    tokenizer = BERTTokenizer(str(vocab), return_tokens=True, never_split=KEPT)
    config = {"kind": "bert", "vocab": vocab, "never_split": KEPT}
    requests = [{"text": text, "add_special_tokens": False} for text in TEXTS]
    # torchtext does not decode.
    decoders = {"tokens": WordPiece().decode}
    yield Case("bert-never-split", config, lambda request: {"tokens": tokenizer(request["text"])}, decoders, requests)
