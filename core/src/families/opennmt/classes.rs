//! pyonmttok's character classes: each character's kind, its script and its other case.

use std::iter;
use std::ops::Range;
use std::sync::LazyLock;

use super::tables::{self, INHERITED};
use crate::text::CharMap;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Kind {
    Lower,
    Upper,
    /// Any other letter, titlecase ones included.
    Caseless,
    Mark,
    Number,
    Separator,
    Other,
}

impl Kind {
    #[inline]
    pub fn of(c: char) -> Self {
        CLASSES.get(c).kind
    }

    pub fn is_letter(self) -> bool {
        matches!(self, Self::Lower | Self::Upper | Self::Caseless)
    }
}

/// A script, as ICU numbers them.
pub type Script = u8;

#[derive(Clone, Copy)]
struct Class {
    kind: Kind,
    script: Script,
    /// Whether the character is in [`tables::SHARED`].
    shared: bool,
    has_other_case: bool,
}

static CLASSES: LazyLock<CharMap<Class>> = LazyLock::new(|| {
    let mut classes =
        CharMap::new(Class { kind: Kind::Other, script: tables::UNKNOWN, shared: false, has_other_case: false });
    characters(tables::KINDS, Kind::Other).for_each(|(c, kind)| classes.get_mut(c).kind = kind);
    characters(tables::SCRIPTS, tables::UNKNOWN).for_each(|(c, script)| classes.get_mut(c).script = script);
    tables::SHARED.iter().filter_map(|&(code, _)| char::from_u32(code)).for_each(|c| classes.get_mut(c).shared = true);
    let cased = tables::LOWER.iter().chain(tables::UPPER).filter_map(|&(code, _)| char::from_u32(code));
    cased.for_each(|c| classes.get_mut(c).has_other_case = true);
    classes
});

/// The characters of `runs` whose value is not `default`, which the last run has.
fn characters<T: Copy + PartialEq>(runs: &[(u32, T)], default: T) -> impl Iterator<Item = (char, T)> {
    let runs = runs.array_windows().filter(move |[(_, value), _]| *value != default);
    runs.flat_map(|&[(start, value), (end, _)]| (start..end).filter_map(char::from_u32).zip(iter::repeat(value)))
}

pub fn look_up<T: Copy>(table: &[(u32, T)], c: char) -> Option<T> {
    table.binary_search_by_key(&c.into(), |&(code, _)| code).ok().map(|index| table[index].1)
}

pub fn lower(c: char) -> char {
    if c.is_ascii() { c.to_ascii_lowercase() } else { look_up(tables::LOWER, c).and_then(char::from_u32).unwrap_or(c) }
}

pub fn upper(c: char) -> char {
    if c.is_ascii() { c.to_ascii_uppercase() } else { look_up(tables::UPPER, c).and_then(char::from_u32).unwrap_or(c) }
}

pub fn has_other_case(c: char) -> bool {
    CLASSES.get(c).has_other_case
}

/// Whether `c` has no script: it is newer than the library's Unicode, or for private use.
pub fn is_unknown(c: char) -> bool {
    CLASSES.get(c).script == tables::UNKNOWN
}

/// Whether capitalizing a word passes over `c` to find its first letter.
pub fn precedes_title(c: char) -> bool {
    tables::TITLE_EDGES.partition_point(|&edge| edge <= c.into()) % 2 == 1
}

/// Lowercases only a capital letter: not `Ⅷ` or `ǅ`.
pub fn lower_letter(c: char) -> char {
    if Kind::of(c) == Kind::Upper { lower(c) } else { c }
}

/// Finds a script as ICU does, whatever the case and the punctuation of its name.
pub fn script_named(name: &str) -> Option<Script> {
    let name = name.replace(['_', '-', ' '], "").to_ascii_lowercase();
    tables::SCRIPT_NAMES.iter().find(|(known, _)| *known == name).map(|&(_, script)| script)
}

/// A character with its offset in a text.
#[derive(Clone, Copy)]
pub struct Char {
    pub value: char,
    pub start: usize,
    pub kind: Kind,
    pub script: Script,
}

impl Char {
    pub fn range(self) -> Range<usize> {
        self.start..self.start + self.value.len_utf8()
    }
}

/// Reads the characters of a text. A character with no script of its own takes that of the character before it.
pub struct Cursor<'t> {
    text: &'t str,
    classes: &'static CharMap<Class>,
    at: usize,
    script: Script,
}

impl<'t> Cursor<'t> {
    pub fn new(text: &'t str) -> Self {
        Self { text, classes: &CLASSES, at: 0, script: INHERITED }
    }

    pub fn position(&self) -> usize {
        self.at
    }

    /// Moves to `at`, after a character of `script`.
    pub fn jump(&mut self, at: usize, script: Script) {
        (self.at, self.script) = (at, script);
    }

    #[inline(always)]
    pub fn peek(&self) -> Option<Char> {
        let value = self.text[self.at..].chars().next()?;
        let Class { kind, script, shared, .. } = self.classes.get(value);
        let script =
            if script == INHERITED || (shared && is_shared_with(self.script, value)) { self.script } else { script };
        Some(Char { value, start: self.at, kind, script })
    }

    #[inline]
    pub fn next_if(&mut self, wanted: impl FnOnce(&Char) -> bool) -> Option<Char> {
        self.peek().filter(wanted).inspect(|c| self.jump(c.range().end, c.script))
    }
}

#[cold]
fn is_shared_with(script: Script, c: char) -> bool {
    look_up(tables::SHARED, c).is_some_and(|scripts| scripts.contains(&script))
}

impl Iterator for Cursor<'_> {
    type Item = Char;

    #[inline]
    fn next(&mut self) -> Option<Char> {
        self.next_if(|_| true)
    }
}
