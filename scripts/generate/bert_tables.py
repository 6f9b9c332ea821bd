"""Writes core/src/families/bert/tables.rs by asking the reference about every code point."""

from collections.abc import Callable

import tokenizers
from tokenizers.normalizers import NFD, BertNormalizer
from tokenizers.pre_tokenizers import BertPreTokenizer

from scripts.generate.rust_tables import CHARS, char_class, write

# The marks with the lowest and the highest combining class.
OVERLAY, IOTA_SUBSCRIPT = "\u0334", "\u0345"


def stage(name: str) -> Callable[[str], str]:
    """BERT's normalizer with only one of its stages."""
    stages = dict.fromkeys(("clean_text", "handle_chinese_chars", "strip_accents", "lowercase"), False)
    normalize: Callable[[str], str] = BertNormalizer(**stages | {name: True}).normalize_str
    return normalize


def probes() -> dict[str, Callable[[str], bool]]:
    clean, chinese = stage("clean_text"), stage("handle_chinese_chars")
    strip, lower = stage("strip_accents"), stage("lowercase")
    nfd, split = NFD().normalize_str, BertPreTokenizer().pre_tokenize_str

    def combines(c: str) -> bool:
        return nfd(c) == c and any(nfd(pair) != pair for pair in (c + OVERLAY, IOTA_SUBSCRIPT + c))

    return {
        "REMOVED": lambda c: clean(c) == "",
        "SPACE": lambda c: clean(c) == " ",
        "PUNCTUATION": lambda c: len(split(f"a{c}a")) == 3,
        "CHINESE": lambda c: chinese(c) != c,
        "DECOMPOSES": lambda c: nfd(c) != c,
        "COMBINES": combines,
        "ACCENT": lambda c: strip(c) == "",
        "UPPER": lambda c: lower(c) != c,
    }


def main() -> None:
    about = f"Inclusive ranges of code points, as tokenizers {tokenizers.__version__} classes them."
    write(
        "families/bert/tables.rs", about, (char_class(name, filter(holds, CHARS)) for name, holds in probes().items())
    )


if __name__ == "__main__":
    main()
