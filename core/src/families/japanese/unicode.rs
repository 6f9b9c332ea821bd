//! Python 3.11's view of characters, and its string methods over aligned text.
//!
//! The classes are probed from Python. Unicode never changes an assigned character's decomposition,
//! combining class or case pair, so for the characters flagged here any later version gives the
//! same details. A function that changes nothing returns its input, and leaves its buffer alone.

use std::iter;
use std::sync::LazyLock;

use icu_normalizer::{ComposingNormalizerBorrowed as Composing, DecomposingNormalizerBorrowed as Decomposing};

pub use crate::text::python::is_space;

use super::tables;
use crate::text::{AlignedStr, AlignedString, CharMap, match_range};

/// A set of the flags below.
pub type Class = u16;

/// Includes what is private or unassigned. No normal form touches these.
pub const CONTROL: Class = 1 << 0;
pub const PUNCTUATION: Class = 1 << 1;
pub const ACCENT: Class = 1 << 2;
pub const DIGIT: Class = 1 << 3;
const UPPER: Class = 1 << 4;
const CASED: Class = 1 << 5;
const CASE_IGNORABLE: Class = 1 << 6;
/// Changed by NFD.
const DECOMPOSES: Class = 1 << 7;
/// Changed by NFKC, as all are that NFC changes.
const FOLDS: Class = 1 << 8;
/// May be composed or reordered with what is before it.
const JOINS: Class = 1 << 9;

static CLASSES: LazyLock<CharMap<Class>> = LazyLock::new(|| {
    CharMap::from_flags(&[
        (CONTROL, tables::CONTROL),
        (PUNCTUATION, tables::PUNCTUATION),
        (ACCENT, tables::ACCENT),
        (DIGIT, tables::DIGIT),
        (UPPER, tables::UPPER),
        (CASED, tables::CASED),
        (CASE_IGNORABLE, tables::CASE_IGNORABLE),
        (DECOMPOSES, tables::DECOMPOSES),
        (FOLDS, tables::FOLDS),
        (JOINS, tables::JOINS),
    ])
});

#[inline]
pub fn is(c: char, class: Class) -> bool {
    CLASSES.get(c) & class != 0
}

/// `str.strip`
pub fn strip(source: AlignedStr) -> AlignedStr {
    source.part(source.text.trim_matches(is_space))
}

/// `str.split`
#[inline]
pub fn split(source: AlignedStr) -> impl Iterator<Item = AlignedStr> {
    source.text.split(is_space).filter(|part| !part.is_empty()).map(move |part| source.part(part))
}

/// `str.lower`
pub fn lower<'a>(source: AlignedStr<'a>, buffer: &'a mut AlignedString) -> AlignedStr<'a> {
    lower_with(source, buffer, |at| {
        let (before, after) = (&source.text[..at], &source.text[at + 'Σ'.len_utf8()..]);
        starts_cased(before.chars().rev()) && !starts_cased(after.chars())
    })
}

/// `str.lower` of each character by itself.
pub fn lower_each<'a>(source: AlignedStr<'a>, buffer: &'a mut AlignedString) -> AlignedStr<'a> {
    lower_with(source, buffer, |_| false)
}

fn lower_with<'a>(
    source: AlignedStr<'a>,
    buffer: &'a mut AlignedString,
    is_final: impl Fn(usize) -> bool,
) -> AlignedStr<'a> {
    let capitals = source.text.match_indices(|c| is(c, UPPER)).map(match_range);
    buffer.rewrite(source, capitals, |capital, text| match &source.text[capital.clone()] {
        "Σ" if is_final(capital.start) => text.push('ς'),
        capital => text.extend(capital.chars().flat_map(char::to_lowercase)),
    })
}

fn starts_cased(mut chars: impl Iterator<Item = char>) -> bool {
    chars.find(|&c| !is(c, CASE_IGNORABLE)).is_some_and(|c| is(c, CASED))
}

#[derive(Clone, Copy)]
pub enum Form {
    Nfc,
    Nfd,
    Nfkc,
}

/// `unicodedata.normalize`, a character with its marks at a time.
pub fn normalize<'a>(form: Form, source: AlignedStr<'a>, buffer: &'a mut AlignedString) -> AlignedStr<'a> {
    let unstable = JOINS | if matches!(form, Form::Nfd) { DECOMPOSES } else { FOLDS };
    let (classes, text, mut end) = (&*CLASSES, source.text, 0);
    let clusters = iter::from_fn(|| {
        let (at, c) = text[end..].char_indices().find(|&(_, c)| classes.get(c) & unstable != 0)?;
        let base = text[end..end + at].chars().next_back().filter(|&base| is(c, JOINS) && !is(base, CONTROL));
        let start = end + at - base.map_or(0, char::len_utf8);
        end = text.len() - text[end + at + c.len_utf8()..].trim_start_matches(|c| is(c, JOINS)).len();
        Some(start..end)
    });
    buffer.rewrite(source, clusters, |cluster, normalized| {
        let written = match form {
            Form::Nfc => Composing::new_nfc().normalize_to(&text[cluster], normalized),
            Form::Nfd => Decomposing::new_nfd().normalize_to(&text[cluster], normalized),
            Form::Nfkc => Composing::new_nfkc().normalize_to(&text[cluster], normalized),
        };
        written.expect("a string takes any text");
    })
}
