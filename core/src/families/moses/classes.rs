//! The character classes of each dialect's reference.
//!
//! sacremoses has lists of its own, from an old Perl, which leave out most of the East Asian
//! scripts. opus-fast-mosestokenizer has the general categories of Unicode 16.

use std::sync::LazyLock;

pub use crate::text::python::is_space;

use super::tables;
use crate::text::CharMap;

/// A set of the flags below.
pub type Class = u16;

pub const ALPHA: Class = 1 << 0;
pub const ALNUM: Class = 1 << 1;
pub const NUMBER: Class = 1 << 2;
pub const LOWER: Class = 1 << 3;
pub const CURRENCY: Class = 1 << 4;
/// A virama or a nukta, which is alphabetic to the tokenizer but not to the detokenizer.
pub const INDIC_SIGN: Class = 1 << 5;
pub const HAN: Class = 1 << 6;
pub const KANA: Class = 1 << 7;
pub const HANGUL: Class = 1 << 8;
/// A character of a block whose words are detokenized without spaces.
pub const CJK: Class = 1 << 9;
/// Python's `\d`.
pub const DECIMAL: Class = 1 << 10;

pub static CLASSES: LazyLock<CharMap<Class>> = LazyLock::new(|| {
    CharMap::from_flags(&[
        (ALPHA, tables::ALPHA),
        (ALNUM, tables::ALNUM),
        (NUMBER, tables::NUMBER),
        (LOWER, tables::LOWER),
        (CURRENCY, tables::CURRENCY),
        (INDIC_SIGN, tables::INDIC_SIGN),
        (HAN, tables::HAN),
        (KANA, tables::KANA),
        (HANGUL, tables::HANGUL),
        (CJK, tables::CJK),
        (DECIMAL, tables::DECIMAL),
    ])
});

/// Whether `c` has any of `flags`.
#[inline]
pub fn is(flags: Class, c: char) -> bool {
    CLASSES.get(c) & flags != 0
}

/// The general categories, as far as the fast dialect tells them apart.
#[derive(Clone, Copy, PartialEq)]
pub enum Category {
    Upper,
    Lower,
    /// Any other letter.
    Letter,
    Digit,
    /// Any other number.
    Numeral,
    Dash,
    /// Neither a dash, a connector, a bracket nor a typographic quote.
    Punctuation,
    Format,
    /// A mark, or a character for private use.
    Mark,
    EnclosingMark,
    Space,
    /// An ASCII control below the space, or the line separator.
    Break,
    /// An unassigned character, or the paragraph separator.
    Unassigned,
    /// Anything else.
    Symbol,
}

pub static CATEGORIES: LazyLock<CharMap<Category>> = LazyLock::new(|| {
    let mut categories = CharMap::new(Category::Unassigned);
    for &(category, ranges) in tables::CATEGORIES {
        categories.update(ranges, |known| *known = category);
    }
    categories
});
