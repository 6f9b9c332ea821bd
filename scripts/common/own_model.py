"""A user's own model and corpus, as the scripts that measure them take them."""

import argparse
import json
import tempfile
import tomllib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

Row = dict[str, Any]
NAME = "model"
FILE_KEYS = {
    *("model", "vocab", "codes", "vocabulary", "file", "spm_file", "dictionary"),
    *("bpe_model_path", "sp_model_path", "vocabulary_path"),
}
FILE_LIST_KEYS = {"user_dictionaries"}


def arguments(description: str | None) -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("model", type=Path, help="a model's TOML file")
    parser.add_argument("corpus", type=Path, help="UTF-8 text, one sentence a line")
    parser.add_argument("--bin", default="target/release/tokend")
    return parser


def lines(corpus: Path) -> list[str]:
    return [line.removesuffix("\r") for line in corpus.read_bytes().decode("utf-8-sig").removesuffix("\n").split("\n")]


def local(location: str, folder: Path = Path()) -> Path:
    """The file at a path or at `hf://owner/repo[@revision]/file`."""
    if not location.startswith("hf://"):
        return (folder / location).resolve()
    from huggingface_hub import hf_hub_download

    owner, repo, file = location.removeprefix("hf://").split("/", 2)
    name, _, revision = repo.partition("@")
    return Path(hf_hub_download(f"{owner}/{name}", file, revision=revision or None))


def keys_of(model: Path) -> Row:
    """The keys that bear on a model's tokens, with each file as a `Path`."""

    def resolved(table: Row) -> Row:
        tables = {key: resolved(value) for key, value in table.items() if isinstance(value, dict)}
        files = {key: value for key, value in table.items() if key in FILE_KEYS and isinstance(value, str)}
        # A package on the hub is a repository, which each side downloads for itself.
        if "path" in table and not table["path"].startswith("hf://"):
            files["path"] = table["path"]
        lists = {key: [local(each, model.parent) for each in table[key]] for key in FILE_LIST_KEYS & table.keys()}
        return table | tables | lists | {key: local(location, model.parent) for key, location in files.items()}

    keys = tomllib.loads(model.read_text(encoding="utf-8-sig"))
    return resolved({key: value for key, value in keys.items() if key not in ("description", "optional", "examples")})


@contextmanager
def config_of(keys: Row) -> Iterator[Path]:
    """A config folder whose one model is called `NAME`."""

    def dotted(table: Row, prefix: str = "") -> Iterator[str]:
        for key, value in table.items():
            if isinstance(value, dict):
                yield from dotted(value, f"{prefix}{key}.")
            else:
                yield f"{prefix}{key} = {json.dumps(value, default=str, ensure_ascii=False)}\n"

    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "models").mkdir()
        Path(folder, "models", f"{NAME}.toml").write_text("".join(dotted(keys)), encoding="utf-8")
        yield Path(folder)
