"""Writes the tables and dictionaries in core/src/algorithms/word_breaks from the ICU that pyicu-wheels carries."""

import struct
from collections import Counter
from collections.abc import Iterator
from itertools import groupby

import icu

from scripts.generate.rust_tables import SOURCE, char_class, table, write
from scripts.references import icu_data
from scripts.references.icu_data import Rules

FOLDER = "algorithms/word_breaks"
POSIX = "en_US_POSIX"
DICTIONARIES = ["cj", "thai", "lao", "khmer", "burmese"]
CJ = "[[:Han:][:Hiragana:][:Katakana:]\u30fc\uff70\uff9e\uff9f]"
SETS = {
    "COMMON": "[:Common:]",
    "CJ": f"[{CJ}-[:Common:]]",
    "COMMON_CJ": f"[{CJ}&[:Common:]]",
    "THAI": "[[:Thai:]&[:LineBreak=SA:]]",
    "LAO": "[[:Laoo:]&[:LineBreak=SA:]]",
    "KHMER": "[[:Khmr:]&[:LineBreak=SA:]]",
    "BURMESE": "[[:Mymr:]&[:LineBreak=SA:]]",
    "VARIANTS": f"[{CJ}&[:NFKC_QC=No:]]",
    "MARKS": f"[[[:LineBreak=SA:]&[:M:]][{CJ}&[:^lccc=0:]]\uff9e\uff9f]",
}

# What can follow a prefix: for each character its code, the cost of the word that it ends (or 0),
# and the number of the node that it leads to. Node 0 has no edges.
Node = tuple[tuple[int, int, int], ...]


def category_ranges(rules: Rules, default: int) -> Iterator[str]:
    for category, run in groupby(range(len(rules.categories)), rules.categories.__getitem__):
        codes = list(run)
        if category != default:
            yield f"(0x{codes[0]:X}, 0x{codes[-1]:X}, {category})"


def tailoring(root: Rules, other: Rules) -> dict[int, int]:
    """The characters that must change category for `root` to act as `other`."""
    # Each of `other`'s categories stands for the one of `root` that most of its members have.
    pairs = Counter(zip(other.categories, root.categories, strict=True))
    same = dict(pair for pair, _ in reversed(pairs.most_common()))
    states = [(1, 1)]
    for theirs, ours in states:
        assert other.accepts[theirs] == root.accepts[ours] and bool(theirs) == bool(ours), "the automata differ"
        states += {(other.transitions[theirs][a], root.transitions[ours][b]) for a, b in same.items()} - set(states)
    return {code: same[kind] for code, kind in enumerate(other.categories) if same[kind] != root.categories[code]}


def members(pattern: str) -> Iterator[str]:
    return (chr(code) for first, last in icu.UnicodeSet(pattern).ranges() for code in range(ord(first), ord(last) + 1))


def tables() -> Iterator[str]:
    root = icu_data.rules("")
    locales = icu.Locale.getAvailableLocales()
    assert [name for name in locales if icu_data.compiled_rules(name) != icu_data.compiled_rules("")] == [POSIX]
    posix = [f"(b'{code:c}', {category})" for code, category in tailoring(root, icu_data.rules(POSIX)).items()]
    default = root.categories[0]
    rows = ["[" + ",".join(f"{state:2}" for state in row) + "]" for row in root.transitions]
    yield f"pub const DEFAULT_CATEGORY: u8 = {default};"
    yield f"pub const FIRST_DICTIONARY_CATEGORY: u8 = {root.first_dictionary_category};"
    yield table("TRANSITIONS", f"[u8; {len(root.transitions[0])}]", rows)
    yield table("ACCEPTS", "bool", (str(accepts).lower() for accepts in root.accepts))
    yield table("CATEGORIES", "(u32, u32, u8)", category_ranges(root, default))
    yield table("POSIX_CATEGORIES", "(u8, u8)", posix)
    yield from (char_class(name, members(pattern)) for name, pattern in SETS.items())


def graph(words: dict[str, int], codes: dict[str, int]) -> list[Node]:
    """A trie in which equal subtrees are one. The root comes last."""
    numbers: dict[Node, int] = {(): 0}

    def number(under: list[str], depth: int) -> int:
        groups = ((c, list(group)) for c, group in groupby(under, lambda word: word[depth : depth + 1]) if c)
        node = tuple((codes[c], words.get(group[0][: depth + 1], 0), number(group, depth + 1)) for c, group in groups)
        return numbers.setdefault(node, len(numbers))

    number(sorted(words), 0)
    return list(numbers)


def place(nodes: list[Node]) -> list[int]:
    """A base of its own for each node, such that no two edges share the slot `base + code`."""
    cheapest = [256]
    for node in nodes[1:]:
        cheapest.append(min(min(cost or 256, cheapest[child]) for _, cost, child in node))
    bases, taken_bases, taken_slots = [0] * len(nodes), 0, 0
    # Narrow nodes fill the holes that wide ones leave, and frequent words come to share cache lines.
    for index in sorted(range(len(nodes)), key=lambda index: (index > 0, -len(nodes[index]), cheapest[index])):
        clashes = taken_bases
        for code, _, _ in nodes[index]:
            clashes |= taken_slots >> code
        bases[index] = base = (clashes ^ (clashes + 1)).bit_length() - 1
        taken_bases |= 1 << base
        taken_slots |= sum(1 << code for code, _, _ in nodes[index]) << base
    return bases


def packed(words: dict[str, int]) -> bytes:
    """The format that `dictionary.rs` describes."""
    words = {word: max(cost, 1) for word, cost in words.items()}
    by_frequency = [c for c, _ in Counter("".join(sorted(words))).most_common()]
    assert not any("\ud800" <= c <= "\udfff" for c in by_frequency) and max(map(len, words)) < 64
    codes = {c: code for code, c in enumerate(by_frequency, 1)}
    nodes = graph(words, codes)
    bases = place(nodes)
    slots = {
        base + code: struct.pack("<HI", code, bases[child] << 8 | cost)
        for base, node in zip(bases, nodes, strict=True)
        for code, cost, child in node
    }
    span = range(ord(min(codes)), ord(max(codes)) + 1)
    vacant = struct.pack("<HI", 0xFFFF, 0)
    header = struct.pack(f"<3I{len(span)}H", bases[-1], span.start, len(span), *(codes.get(chr(c), 0) for c in span))
    return header + b"".join(slots.get(index, vacant) for index in range(max(slots) + 1))


def main() -> None:
    about = f"The word rules of ICU {icu.ICU_VERSION}, and its classes as inclusive ranges of code points."
    write(f"{FOLDER}/tables.rs", about, tables())
    for name in DICTIONARIES:
        (SOURCE / FOLDER / f"dictionaries/{name}.bin").write_bytes(packed(icu_data.dictionary(f"{name}dict")))


if __name__ == "__main__":
    main()
