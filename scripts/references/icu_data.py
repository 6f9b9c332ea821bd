"""Reads the word rules and the dictionaries out of the ICU libraries that pyicu-wheels carries."""

import ctypes
import struct
from collections.abc import Iterator, Sequence
from ctypes import byref, c_char_p, c_int32, c_void_p
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import icu

COMMON = ctypes.CDLL(str(next((Path(icu.__file__).parent.parent / "pyicu_wheels.libs").glob("libicuuc*"))))
MAJOR = icu.ICU_VERSION.split(".")[0]
# A word's code units, and its value.
Entries = Iterator[tuple[tuple[int, ...], int]]


def call(name: str, returns: Any, *arguments: Any) -> Any:
    function = getattr(COMMON, f"{name}_{MAJOR}")
    function.restype = returns
    return function(*arguments)


def checked(name: str, returns: Any, *arguments: Any) -> Any:
    """Calls a function whose last argument is a status."""
    status = c_int32()
    result = call(name, returns, *arguments, byref(status))
    assert status.value <= 0, f"{name} failed with status {status.value}"
    return result


@dataclass
class Rules:
    """An automaton over categories of characters. It stops in state 0 and starts in state 1."""

    accepts: list[bool]
    transitions: list[bytes]
    categories: list[int]
    """By code point."""
    first_dictionary_category: int


def compiled_rules(locale: str) -> bytes:
    by_word = 1
    breaker = c_void_p(checked("ubrk_open", c_void_p, by_word, locale.encode(), None, 0))
    size = checked("ubrk_getBinaryRules", c_int32, breaker, None, 0)
    buffer = ctypes.create_string_buffer(size)
    checked("ubrk_getBinaryRules", c_int32, breaker, buffer, size)
    call("ubrk_close", None, breaker)
    return buffer.raw


def rules(locale: str) -> Rules:
    data = compiled_rules(locale)
    table_at, _, _, _, trie_at, trie_size = struct.unpack_from("<6I", data, 16)
    states, row_size, first_dictionary_category, lookaheads, flags = struct.unpack_from("<5I", data, table_at)
    rows = [data[table_at + 20 + state * row_size :][:row_size] for state in range(states)]
    only_8_bit_rows, end_of_text = 4, 1
    assert flags == only_8_bit_rows and lookaheads == 0 and not any(row[3 + end_of_text] for row in rows)
    serialized = data[trie_at:][:trie_size]
    trie = c_void_p(checked("ucptrie_openFromBinary", c_void_p, -1, -1, c_char_p(serialized), trie_size, None))
    categories = [call("ucptrie_get", c_int32, trie, code) for code in range(0x110000)]
    return Rules([row[0] == 1 for row in rows], [row[3:] for row in rows], categories, first_dictionary_category)


@dataclass
class Trie:
    """A serialized `BytesTrie` or `UCharsTrie`. The two differ in how they write numbers."""

    units: Sequence[int]

    def number(self, at: int, lead: int, steps: Sequence[int], bits: int) -> tuple[int, int]:
        """Each step that `lead` reaches adds a unit. Returns the number and where it ends."""
        more = sum(lead >= step for step in steps[1:])
        value = lead - steps[more]
        for unit in self.units[at + 1 : at + 1 + more]:
            value = value << bits | unit
        return value, at + 1 + more

    def node(self, at: int, key: tuple[int, ...]) -> Entries:
        raise NotImplementedError

    def value(self, at: int) -> tuple[int, bool, int]:
        """A value, whether no longer key follows it, and where it ends."""
        raise NotImplementedError

    def jump(self, at: int) -> tuple[int, int]:
        raise NotImplementedError

    def body(self, at: int, key: tuple[int, ...], kind: int, first_linear: int) -> Entries:
        if kind >= first_linear:
            end = at + kind - first_linear + 1
            return self.node(end, (*key, *self.units[at:end]))
        return self.branch(at, key, kind + 1) if kind else self.branch(at + 1, key, self.units[at] + 1)

    def branch(self, at: int, key: tuple[int, ...], width: int) -> Entries:
        while width > 5:
            distance, at = self.jump(at + 1)
            yield from self.branch(at + distance, key, width // 2)
            width -= width // 2
        for _ in range(width - 1):
            longer = (*key, self.units[at])
            value, is_final, at = self.value(at + 1)
            yield from [(longer, value)] if is_final else self.node(at + value, longer)
        yield from self.node(at + 1, (*key, self.units[at]))


class BytesTrie(Trie):
    def value(self, at: int) -> tuple[int, bool, int]:
        value, end = self.number(at, self.units[at] >> 1, (0x10, 0x51, 0x6C, 0x7E, 0x7F), 8)
        return value, bool(self.units[at] & 1), end

    def jump(self, at: int) -> tuple[int, int]:
        return self.number(at, self.units[at], (0, 0xC0, 0xF0, 0xFE, 0xFF), 8)

    def node(self, at: int, key: tuple[int, ...]) -> Entries:
        if self.units[at] >= 0x20:
            value, is_final, at = self.value(at)
            yield key, value
            if is_final:
                return
        yield from self.body(at + 1, key, self.units[at], 0x10)


class UCharsTrie(Trie):
    def value(self, at: int) -> tuple[int, bool, int]:
        value, end = self.number(at, self.units[at] & 0x7FFF, (0, 0x4000, 0x7FFF), 16)
        return value, self.units[at] >= 0x8000, end

    def jump(self, at: int) -> tuple[int, int]:
        return self.number(at, self.units[at], (0, 0xFC00, 0xFFFF), 16)

    def node(self, at: int, key: tuple[int, ...]) -> Entries:
        lead = self.units[at]
        if lead >= 0x8000:
            yield key, self.value(at)[0]
            return
        if lead >= 0x40:
            assert lead < 0x4040, "a value above 255"
            yield key, (lead >> 6) - 1
        yield from self.body(at + 1, key, lead & 0x3F, 0x30)


def dictionary(name: str) -> dict[str, int]:
    """Each word and its cost."""
    file = c_void_p(checked("udata_open", c_void_p, b"ICUDATA-brkitr", b"dict", name.encode()))
    address = call("udata_getMemory", c_void_p, file)
    start, _, _, end, kind, transform = struct.unpack("<6I", ctypes.string_at(address, 24))
    data = ctypes.string_at(address + start, end - start)
    if kind & 1:
        return {"".join(map(chr, key)): cost for key, cost in UCharsTrie(memoryview(data).cast("H")).node(0, ())}
    letters = [chr((transform & 0x1FFFFF) + byte) for byte in range(0xFE)] + ["\u200c", "\u200d"]
    return {"".join(letters[byte] for byte in key): cost for key, cost in BytesTrie(data).node(0, ())}
