"""A test model, and what its reference library answers for it."""

import importlib
import json
import random
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from types import ModuleType
from typing import Any

from scripts import DATA

Row = dict[str, Any]

FILES = DATA / "files"
CORPUS = DATA / "corpus.txt"
# An answer has these unasked, where a translation must start with a certain token.
PREFIX_KEYS = ("target_prefix", "target_prefix_ids")
TEXTS: list[str] = json.loads((DATA / "texts.json").read_text(encoding="utf-8"))


@dataclass
class Case:
    name: str
    config: Row
    """The model's TOML. A `Path` is one under `FILES`."""
    encode: Callable[[Row], Row | None]
    """The answer to a request, or `None` where the reference has none or tokend differs on purpose."""
    decoders: dict[str, Callable[[list[Any]], str]] = field(default_factory=dict)
    """By the key that holds their input: `ids` or `tokens`."""
    requests: Sequence[Row] = field(default_factory=lambda: [{"text": text} for text in TEXTS])
    """What is recorded: bodies for /v1/encode, or with `ids` or `tokens` for /v1/decode."""
    alphabet: Sequence[str] = ()
    """The strings that the reference's rules mention, of which random texts are made."""
    options: Row = field(default_factory=dict)
    """What a request for a random text carries beside it, such as a language that the model needs."""
    library: str = ""
    """Which class answers, where a package has a choice of them."""

    def row(self, request: Row) -> Row | None:
        """One line of an `expected` file."""
        for key, decode in self.decoders.items():
            if key in request:
                return {"request": request, "answer": {"text": decode(request[key])}}
        if (answer := self.encode(request)) is None:
            return None
        decoded = {key: decode(answer[key]) for key, decode in self.decoders.items() if key in answer}
        return {"request": request, "answer": answer, "decoded": decoded}

    def random_texts(self, count: int, seed: int) -> Iterator[str]:
        draw = random.Random(f"{self.name} {seed}")
        for _ in range(count):
            # A few strings at a time meet each other far more often than all of them would.
            few = draw.choices(self.alphabet, k=draw.randint(2, 12))
            yield "".join(draw.choices([*few, " "], k=draw.randint(1, 24)))


def decode_keeping_unknown(tokenizer: Any, ids: list[int]) -> str:
    """A Transformers tokenizer's text for `ids`. Its own `skip_special_tokens` would drop the unknown token too."""
    skipped = set(tokenizer.all_special_ids) - {tokenizer.unk_token_id}
    return str(tokenizer.decode([each for each in ids if each not in skipped], clean_up_tokenization_spaces=False))


def module(name: str) -> ModuleType:
    return importlib.import_module(f"{__package__}.{name}")


def cases_of(names: Iterable[str]) -> Iterator[Case]:
    for name in names:
        yield from module(name).cases()
