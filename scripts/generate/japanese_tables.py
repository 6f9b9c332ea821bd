"""Writes core/src/families/japanese/tables.rs by asking Python and Transformers about every code point."""

import sys
import unicodedata
from collections.abc import Callable
from unicodedata import category, combining, normalize

from transformers.tokenization_utils import _is_control, _is_punctuation

from scripts.generate.rust_tables import CHARS, char_class, write


def probes() -> dict[str, Callable[[str], bool]]:
    # What follows the first part of a composed character, Korean vowels and finals included.
    composes = {part for c in CHARS for part in normalize("NFD", c)[1:]}

    def joins(c: str) -> bool:
        return any(combining(first) or first in composes for first in (normalize(f, c)[0] for f in ("NFD", "NFKD")))

    def makes_sigma_final(before: str) -> bool:
        return f"{before}Σ".lower().endswith("ς")

    return {
        "CONTROL": lambda c: _is_control(c) or c == "\ufffd",
        "PUNCTUATION": _is_punctuation,
        "ACCENT": lambda c: category(c) == "Mn",
        "DIGIT": str.isdigit,
        "UPPER": lambda c: c.lower() != c,
        "CASED": makes_sigma_final,
        "CASE_IGNORABLE": lambda c: makes_sigma_final(f"a{c}") and not makes_sigma_final(c),
        "DECOMPOSES": lambda c: normalize("NFD", c) != c,
        "FOLDS": lambda c: normalize("NFKC", c) != c,
        "JOINS": joins,
    }


def main() -> None:
    python = "Python {}.{}".format(*sys.version_info) + f" (Unicode {unicodedata.unidata_version})"
    classes = (char_class(name, filter(holds, CHARS)) for name, holds in probes().items())
    write("families/japanese/tables.rs", f"Inclusive ranges of code points, as {python} classes them.", classes)


if __name__ == "__main__":
    main()
