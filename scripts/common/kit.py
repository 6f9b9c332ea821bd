"""The parity kit: a folder with real models, real text and the reference libraries' answers."""

import os
import sys
from importlib import import_module
from pathlib import Path
from typing import Any

import tokend

# `scripts/measure-package` installs the package with its command beside it.
COMMAND = str(Path(tokend.__file__).parents[1] / "bin/tokend")


def module(kit: Path, name: str) -> Any:
    """One of the kit's modules. It needs the kit's own Python, in `venv` under its cache."""
    os.environ.setdefault("PARITY_CACHE", str(Path.home() / ".cache/tokend-parity"))
    os.environ.update(TRANSFORMERS_VERBOSITY="error", TOKENIZERS_PARALLELISM="false")
    sys.path.insert(0, str(kit.resolve()))
    return import_module(name)
