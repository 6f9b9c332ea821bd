"""Ids from a `vocab` file, for the kinds whose libraries give only tokens. It shares no code with tokend."""

import json
from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path
from typing import Any

import yaml

from .case import Case, Row

KEYS = ("vocab", "unk_token", "bos_token", "eos_token", "pad_token", "add_bos", "add_eos")
# What each field holds for a token that is added around the text.
ADDED: Row = {"offsets": (0, 0), "word_ids": None}


def read(file: Path) -> list[tuple[str, int]]:
    """Each token with its id, in the format that the file's extension names."""
    text, extension = file.read_bytes().decode("utf-8-sig"), file.suffix.lower()
    if extension in (".yml", ".yaml"):
        # Nodes hold keys as written, where loading would make False of `no`.
        return [(token.value, int(number.value)) for token, number in yaml.compose(text, yaml.BaseLoader).value]
    if extension == ".json":
        tokens = json.loads(text)
    else:
        tokens = [line.removesuffix("\r").strip(" ") for line in text.split("\n")]
    entries = tokens.items() if isinstance(tokens, dict) else ((token, index) for index, token in enumerate(tokens))
    return [(token, number) for token, number in entries if token]


def lowest_ids(entries: Iterable[tuple[str, int]]) -> dict[str, int]:
    return dict(sorted(entries, key=lambda entry: -entry[1]))


def with_ids(plain: Case, **keys: Any) -> Case:
    """Looks each token up, and adds the start and end tokens that `keys` ask for."""
    entries = read(keys["vocab"])
    ids, by_id = lowest_ids(entries), {number: token for token, number in entries}
    defaults = {"unk_token": "<unk>", "bos_token": "<s>", "eos_token": "</s>", "pad_token": "<pad>"}
    unk, bos, eos, pad = (keys.get(key, default) for key, default in defaults.items())
    before, after = [bos] if keys.get("add_bos") else [], [eos] if keys.get("add_eos") else []
    skipped = ({bos, eos, pad} & ids.keys()) - {unk}

    def encode(request: Row) -> Row | None:
        if (answer := plain.encode(request)) is None:
            return None
        tokens = [*before, *answer["tokens"], *after]
        places = {
            key: [added] * len(before) + answer[key] + [added] * len(after)
            for key, added in ADDED.items()
            if key in answer
        }
        return {"ids": [ids.get(token, ids[unk]) for token in tokens], "tokens": tokens, **places}

    def decode_tokens(tokens: list[str]) -> str:
        return plain.decoders["tokens"]([token for token in tokens if token not in skipped])

    def decode_ids(numbers: list[int]) -> str:
        return decode_tokens([by_id[number] for number in numbers])

    decoders: Row = {"tokens": decode_tokens}
    # pyonmttok cannot decode the unknown token where each must have a case feature.
    if not plain.config.get("case_feature"):
        decoders["ids"] = decode_ids
    return replace(plain, config=plain.config | keys, encode=encode, decoders=decoders)
