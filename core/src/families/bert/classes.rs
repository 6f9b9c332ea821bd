//! The character classes of BERT's reference.
//!
//! The reference mixes Unicode versions, so these classes are probed from it, not taken from the
//! standard. Unicode never changes an assigned character's decomposition, combining class or case
//! pair, so for the characters flagged here any later version gives the same details.

use std::sync::LazyLock;

use super::tables;
use crate::text::CharMap;

/// A set of the flags below.
pub type Class = u8;

pub const REMOVED: Class = 1 << 0;
pub const SPACE: Class = 1 << 1;
pub const PUNCTUATION: Class = 1 << 2;
pub const CHINESE: Class = 1 << 3;
pub const DECOMPOSES: Class = 1 << 4;
/// Takes part in canonical ordering.
pub const COMBINES: Class = 1 << 5;
pub const ACCENT: Class = 1 << 6;
pub const UPPER: Class = 1 << 7;

pub static CLASSES: LazyLock<CharMap<Class>> = LazyLock::new(|| {
    CharMap::from_flags(&[
        (REMOVED, tables::REMOVED),
        (SPACE, tables::SPACE),
        (PUNCTUATION, tables::PUNCTUATION),
        (CHINESE, tables::CHINESE),
        (DECOMPOSES, tables::DECOMPOSES),
        (COMBINES, tables::COMBINES),
        (ACCENT, tables::ACCENT),
        (UPPER, tables::UPPER),
    ])
});
