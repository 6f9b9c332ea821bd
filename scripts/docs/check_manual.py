"""Runs each example of the manual, and compares what it prints with the line below it.

It names each example that it cannot run, and fails unless it knows why.
"""

import argparse
import os
import re
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import unidic_lite

from scripts import ROOT
from scripts.common.server import serve
from scripts.docs.check_guides import GUIDES

EXAMPLE = re.compile(r"^((?:curl|echo) (?:.*\\\n)*.*)\n(?:(?!```|curl |echo )(.+)$)?", re.MULTILINE)
MODEL = re.compile(r'(?:"model": ?"|--model )([\w.-]+)')
SERVER = "localhost:8080"
ADMIN_KEY = "an-admin-key-for-the-manual"

# The models that examples name beside the shipped ones. `{models}` is the folder of --models.
MORE_MODELS = {
    "gpt2": 'kind = "huggingface"\nfile = "hf://openai-community/gpt2/tokenizer.json"',
    "bpe-en": 'kind = "bpe"\ncodes = "{models}/bpe/parabank-en.v02.codes"',
    "de-en": 'path = "{models}/bergamot/vocab.deen.spm"\nadd_eos = true',
    "zh-en": 'path = "{models}/opus-mt-zh-en"',
    "tohoku": 'kind = "bert-japanese"\nvocab = "{models}/bert-base-japanese-v3/vocab.txt"\n'
    'word_tokenizer_type = "mecab"\nmecab.dictionary = "{unidic}"',
}
UNAVAILABLE = {"mbart50": "the parity kit has no copy of mBART-50, and CI cannot download it"}


@dataclass
class Example:
    page: Path
    command: str
    promised: str

    def __str__(self) -> str:
        return f"{self.page.relative_to(ROOT)}: {self.command}"


def examples() -> Iterator[Example]:
    """Leaves out the guides, whose steps depend on each other. `check_guides` runs those."""
    pages = [page for page in sorted((ROOT / "docs").rglob("*.md")) if page.parent != GUIDES]
    for page in [ROOT / "README.md", *pages]:
        yield from (Example(page, *found) for found in EXAMPLE.findall(page.read_text(encoding="utf-8")))


def write_config(folder: Path, models: Path | None) -> dict[str, str]:
    """Returns why each model that it leaves out is missing."""
    missing = dict(UNAVAILABLE)
    shutil.copytree(ROOT / "config", folder, dirs_exist_ok=True)
    for name, toml in MORE_MODELS.items():
        if "{models}" in toml and not models:
            missing[name] = f"`{name}` needs --models"
        else:
            toml = toml.format(models=models and models.resolve(), unidic=unidic_lite.DICDIR)
            (folder / f"models/{name}.toml").write_text(toml, encoding="utf-8")
    return missing


def run(example: Example, binary: Path, url: str) -> str:
    env = os.environ | {"PATH": f"{binary.parent}{os.pathsep}{os.environ['PATH']}"}
    script = example.command.replace(SERVER, url.removeprefix("http://"))
    return subprocess.run(["sh", "-c", script], capture_output=True, text=True, env=env, cwd=ROOT).stdout.strip()


def run_reload(example: Example, binary: Path) -> str:
    """The example of a reload has a server of its own, in which one model has changed and another is broken."""
    with tempfile.TemporaryDirectory() as folder:
        models = Path(folder, "models")
        models.mkdir()
        (models / "de-en.toml").write_text('kind = "moses"')
        with serve(str(binary), Path(folder)) as url:
            (models / "de-en.toml").write_text('kind = "moses"\nlang = "de"')
            (models / "en-de.toml").write_text('kind = "bert"\nvocab = "missing.txt"')
            return run(example, binary, url)


def matches(promised: str, printed: str) -> bool:
    """In the manual, `"…"` stands for any string."""
    return bool(re.fullmatch(re.escape(promised).replace('"…"', r'"(?:[^"\\]|\\.)*"'), printed))


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--bin", default="target/release/tokend", type=Path)
    parser.add_argument("--models", type=Path, metavar="FOLDER", help="the parity kit's data/models")
    args = parser.parse_args()
    os.environ["TOKEND_ADMIN_KEY"] = ADMIN_KEY
    passed = failed = skipped = 0
    with tempfile.TemporaryDirectory() as folder:
        # The examples call it `tokend`, whatever its file's name.
        binary, config = Path(folder, "tokend"), Path(folder, "config")
        binary.symlink_to(args.bin.resolve())
        missing = write_config(config, args.models)
        with serve(str(binary), config) as url:
            for example in examples():
                if reasons := [missing[name] for name in MODEL.findall(example.command) if name in missing]:
                    skipped += 1
                    print(f"SKIP {example}\n  because {reasons[0]}")
                    continue
                if not example.promised:
                    problem = "not run: the manual does not show what it prints"
                elif "curl " in example.command and SERVER not in example.command:
                    problem = f"not run: it does not call {SERVER}"
                else:
                    is_reload = "/admin/reload" in example.command
                    printed = run_reload(example, binary) if is_reload else run(example, binary, url)
                    if matches(example.promised, printed):
                        passed += 1
                        continue
                    problem = f"promised {example.promised}\n  printed  {printed}"
                failed += 1
                print(f"FAIL {example}\n  {problem}")
    print(f"manual: {passed} examples passed, {failed} failed, {skipped} skipped")
    return int(failed > 0 or passed == 0)


if __name__ == "__main__":
    sys.exit(main())
