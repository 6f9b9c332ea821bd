"""Writes core/src/families/opennmt/tables.rs by asking pyonmttok's own copy of ICU about every code point."""

import ctypes
import itertools
import string
from collections.abc import Callable, Iterator
from importlib.metadata import version
from pathlib import Path

import pyonmttok

from scripts.generate.rust_tables import table, write

CODES, SURROGATES = range(0x110000), range(0xD800, 0xE000)
LIBRARY = ctypes.CDLL(str(next(Path(pyonmttok.__file__).parent.parent.glob("pyonmttok.libs/libOpenNMTTokenizer*"))))
# The library's enums, in their order.
CHAR_TYPES, CASES = ("Letter", "Mark", "Number", "Other", "Separator"), ("Lower", "Upper", "Caseless")
UCHAR_SCRIPT = 0x100A
# Two ranges that the library takes for scripts.
OWN_SCRIPTS = ("Kangxi", "Kanbun")
NAMED_SCRIPTS = ("Common", "Latin", "Unknown")
INHERITED = 0xFF
# With the ohm sign.
GREEK_BLOCKS = (*range(0x370, 0x400), *range(0x1F00, 0x2000), 0x2126)


def onmt(name: str, mangled_arguments: str) -> Callable[..., int]:
    return LIBRARY[f"_ZN4onmt7unicode{len(name)}{name}E{mangled_arguments}"]


char_type, case, lower, upper = (onmt(f"get_{name}", "i") for name in ("char_type", "case_v2", "lower", "upper"))
script, script_code = onmt("get_script", "ii"), onmt("get_script_code", "PKc")


def kind(code: int) -> str:
    name = CHAR_TYPES[char_type(code)]
    return CASES[case(code)] if name == "Letter" else name


def own_script(code: int) -> str:
    return str(script(code, -1) & INHERITED)


def runs(value: Callable[[int], str]) -> Iterator[str]:
    return (f"(0x{next(codes):X}, {shared})" for shared, codes in itertools.groupby(CODES, value))


def pairs(convert: Callable[[int], int]) -> Iterator[str]:
    return (f"(0x{code:X}, 0x{convert(code):X})" for code in CODES if convert(code) != code)


def shared_scripts() -> Iterator[str]:
    extensions = (ctypes.c_int * 256)()
    for code in CODES:
        count = LIBRARY.uscript_getScriptExtensions_73(code, extensions, 256, ctypes.byref(ctypes.c_int()))
        kept = [each for each in extensions[:count] if script(code, each) == each]
        if len(kept) > 1 and script(code, -1) >= 0:
            yield f"(0x{code:X}, &{kept})"


def script_names() -> Iterator[str]:
    name_of = LIBRARY.u_getPropertyValueName_73
    name_of.restype = ctypes.c_char_p
    names = {name_of(UCHAR_SCRIPT, code, alias) for code in range(INHERITED) for alias in range(4)} - {None}
    for name in sorted(names | {name.encode() for name in OWN_SCRIPTS}):
        yield f'("{name.decode().replace("_", "").lower()}", {script_code(name)})'


def title_edges() -> Iterator[str]:
    tokenizer = pyonmttok.Tokenizer("conservative", case_feature=True, lang="en")

    def is_passed_over(code: int) -> bool:
        return code not in SURROGATES and tokenizer.detokenize([f"!{chr(code)}q"], [["C"]]).endswith("Q")

    return (f"0x{next(codes):X}" for _, codes in itertools.groupby(CODES, is_passed_over))


def greek_letters() -> Iterator[str]:
    tokenizer = pyonmttok.Tokenizer("space", case_feature=True, lang="el")

    def capitals(text: str) -> str:
        """After a letter, so that an eta is not the word for "or"."""
        return str(tokenizer.detokenize([f"a{text}"], [["U"]]))[1:]

    for c in map(chr, GREEK_BLOCKS):
        # Only a Greek letter takes in a breathing.
        if (written := capitals(f"{c}\u0313")).endswith("\u0313"):
            continue
        capital = {"Ϊ": "Ι", "Ϋ": "Υ"}.get(written[0], written[0])
        flags = {
            "VOWEL": capitals(f"{c}\u0301ι").endswith("Ϊ"),
            "ACCENT": capitals(f"{c}ι").endswith("Ϊ"),
            "DIALYTIKA": capital != written[0] or "\u0308" in written,
            "SUBSCRIPT": "Ι" in written[1:],
        }
        yield f"(0x{ord(c):X}, ('{capital}', {' | '.join(name for name in flags if flags[name]) or 0}))"


def languages() -> Iterator[str]:
    codes = ("".join(each) for size in (2, 3) for each in itertools.product(string.ascii_lowercase, repeat=size))
    return (f'"{code}"' for code in sorted(codes) if pyonmttok.is_valid_language(code))


def main() -> None:
    named = "".join(f"\npub const {name.upper()}: u8 = {script_code(name.encode())};" for name in NAMED_SCRIPTS)
    parts = [
        "use super::classes::Kind::{self, *};\nuse super::greek::{ACCENT, DIALYTIKA, SUBSCRIPT, VOWEL};",
        "/// The script of a character that takes the script of the one before it.\n"
        f"pub const INHERITED: u8 = {INHERITED};{named}",
        table("KINDS", "(u32, Kind)", runs(kind), "Where each run of one kind starts."),
        table("SCRIPTS", "(u32, u8)", runs(own_script), "Where each run of one script starts."),
        table("SHARED", "(u32, &[u8])", shared_scripts(), "Characters that continue any of several scripts."),
        table("SCRIPT_NAMES", "(&str, u8)", script_names(), "In lowercase, without underscores."),
        table("LOWER", "(u32, u32)", pairs(lower), "Characters and their simple lowercase."),
        table("UPPER", "(u32, u32)", pairs(upper), "Characters and their simple uppercase."),
        table("TITLE_EDGES", "u32", title_edges(), "Where each run that capitalizing passes over starts and ends."),
        table("GREEK", "(u32, (char, u8))", greek_letters(), "Greek letters, their bare capitals and their flags."),
        table("LANGUAGES", "&str", languages(), "ISO 639 codes, in order."),
    ]
    about = f"Characters, scripts and languages, as pyonmttok {version('pyonmttok')} knows them."
    write("families/opennmt/tables.rs", about, parts)


if __name__ == "__main__":
    main()
