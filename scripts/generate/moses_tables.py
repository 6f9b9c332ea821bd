"""Writes the character classes and the abbreviations of core/src/families/moses from its two references."""

import ctypes
import json
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from importlib.metadata import version
from pathlib import Path

import mosestokenizer
from sacremoses import MosesDetokenizer, MosesTokenizer
from sacremoses.corpus import NonbreakingPrefixes, Perluniprops
from sacremoses.util import is_cjk

from scripts.generate.rust_tables import CHARS, char_class, ranges, slice_of, table, words, write

FAST = Path(mosestokenizer.__file__).parent
SOURCES = " and ".join(f"{name} {version(name)}" for name in ("sacremoses", "opus-fast-mosestokenizer"))
# GLib's `GUnicodeType`, in its order.
GLIB_TYPES = "Cc Cf Cn Co Cs Ll Lm Lo Lt Lu Mc Me Mn Nd Nl No Pc Pd Pe Pf Pi Po Ps Sc Sk Sm So Zl Zp Zs"
# The library deletes a spacing mark (Mc). Here it stays in its word, as other marks do.
CATEGORIES = {
    "Upper": "Lu",
    "Lower": "Ll",
    "Letter": "Lm Lo Lt",
    "Digit": "Nd",
    "Numeral": "Nl No",
    "Dash": "Pd",
    "Punctuation": "Po",
    "Format": "Cf",
    "Mark": "Mn Mc Co",
    "EnclosingMark": "Me",
    "Space": "Zs",
    "Break": "Zl",
    "Symbol": "Cc Pc Pe Pf Pi Ps Sc Sk Sm So",
}

Usages = dict[str, str]


def classes() -> dict[str, Iterable[str]]:
    perl = Perluniprops().chars
    return {
        "ALPHA": MosesTokenizer.IsAlpha,
        "ALNUM": MosesTokenizer.IsAlnum,
        "NUMBER": MosesTokenizer.IsN,
        "LOWER": MosesTokenizer.IsLower,
        "CURRENCY": MosesDetokenizer.IsSc,
        "INDIC_SIGN": set(MosesTokenizer.IsAlpha) - set(MosesDetokenizer.IsAlpha),
        "HAN": perl("Han"),
        "KANA": [*perl("Hiragana"), *perl("Katakana")],
        "HANGUL": perl("Hangul"),
        "CJK": filter(is_cjk, CHARS),
        "DECIMAL": re.findall(r"\d", "".join(CHARS)),
    }


def categories() -> Iterator[tuple[str, list[str]]]:
    """Asks the copy of GLib inside opus-fast-mosestokenizer."""
    glib, types = ctypes.CDLL(str(next(FAST.glob("lib/_mosestokenizer*")))), GLIB_TYPES.split()
    members = defaultdict(list)
    for c in CHARS:
        members["Zl" if c < " " else types[glib.g_unichar_type(ord(c))]].append(c)
    for name, included in CATEGORIES.items():
        yield name, [c for each in included.split() for c in members[each]]


def tables() -> Iterator[str]:
    yield "use super::classes::Category::{self, *};"
    yield from (char_class(name, chars) for name, chars in classes().items())
    cells = (f"({name}, {slice_of(ranges(chars), 1)})" for name, chars in categories())
    yield table("CATEGORIES", "(Category, &[(u32, u32)])", cells)


def marked(entries: Iterable[str], usage: str) -> Usages:
    """An entry with a space in it can match no word."""
    return {word: usage for word in entries if word.split() == [word]}


def usages(code: str) -> Usages:
    tokenizer = MosesTokenizer(code)
    return marked(tokenizer.NONBREAKING_PREFIXES, "Anywhere") | marked(tokenizer.NUMERIC_ONLY_PREFIXES, "BeforeNumber")


def fast_exceptions(code: str, usual: Usages) -> str:
    """That library does not trim its lines, and lets a word that is listed both ways stand anywhere."""
    path = FAST / f"share/nonbreaking_prefixes/nonbreaking_prefix.{code}"
    if not path.exists():
        return "None"
    lines = [line for line in path.read_bytes().decode().split("\n") if not line.startswith("#")]
    numeric = (found[1] for line in lines if (found := re.match(r"(.*)\s#NUMERIC_ONLY#", line)))
    fast = marked(numeric, "BeforeNumber") | marked(lines, "Anywhere")
    differing = sorted(word for word in usual | fast if usual.get(word) != fast.get(word))
    cells = (f'("{word}", {f"Some({fast[word]})" if word in fast else None})' for word in differing)
    return f"Some(&[{', '.join(cells)}])"


def literal(listed: Usages, usage: str) -> str:
    return words(json.dumps(" ".join(word for word in listed if listed[word] == usage), ensure_ascii=False), 3)


def lists() -> Iterator[str]:
    for code, name in sorted((code, name) for name, code in NonbreakingPrefixes().available_langs.items()):
        if name != code:
            listed = usages(code)
            yield f"""List {{
        code: "{code}",
        name: "{name}",
        anywhere:
            {literal(listed, "Anywhere")},
        before_number: {literal(listed, "BeforeNumber")},
        fast: {fast_exceptions(code, listed)},
    }}"""


def main() -> None:
    write("families/moses/tables.rs", f"Inclusive ranges of code points in the classes of {SOURCES}.", tables())
    prefixes = ["use super::List;\nuse super::Usage::Anywhere;", table("LISTS", "List", lists())]
    write("families/moses/abbreviations/lists.rs", f"The nonbreaking prefixes of {SOURCES}.", prefixes)


if __name__ == "__main__":
    main()
