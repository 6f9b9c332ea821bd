//! The character classes of the published split patterns, in Unicode 16, as Oniguruma and tiktoken have them.

use std::sync::LazyLock;

use regex_syntax::hir::{self, HirKind};

use crate::text::CharMap;

/// A set of the flags below. A character has exactly one of the first four.
pub type Class = u8;

pub const LETTER: Class = 1 << 0;
pub const NUMBER: Class = 1 << 1;
pub const SPACE: Class = 1 << 2;
pub const OTHER: Class = 1 << 3;
pub const NEWLINE: Class = 1 << 4;
/// What o200k lets a word start with, and go on with. Marks and letters without case are both.
pub const UPPER: Class = 1 << 5;
pub const LOWER: Class = 1 << 6;

pub struct Classes {
    ascii: [Class; 128],
    all: CharMap<Class>,
}

pub static CLASSES: LazyLock<Classes> = LazyLock::new(|| {
    let mut all = CharMap::new(OTHER);
    for (class, pattern) in [(LETTER, r"\p{L}"), (NUMBER, r"\p{N}"), (SPACE, r"\s")] {
        all.update(&ranges(pattern), |known| *known = class);
    }
    for (flag, pattern) in
        [(NEWLINE, r"[\r\n]"), (UPPER, r"[\p{Lu}\p{Lt}\p{Lm}\p{Lo}\p{M}]"), (LOWER, r"[\p{Ll}\p{Lm}\p{Lo}\p{M}]")]
    {
        all.update(&ranges(pattern), |known| *known |= flag);
    }
    Classes { ascii: std::array::from_fn(|byte| all.get(char::from(byte as u8))), all }
});

fn ranges(class: &str) -> Vec<(u32, u32)> {
    match regex_syntax::parse(class).map(hir::Hir::into_kind) {
        Ok(HirKind::Class(hir::Class::Unicode(class))) => {
            class.iter().map(|range| (range.start().into(), range.end().into())).collect()
        }
        _ => unreachable!("`{class}` is a class"),
    }
}

impl Classes {
    /// The class of the character at `at`, and where it ends. The end of `text` has no class.
    #[inline(always)]
    pub fn at(&self, text: &str, at: usize) -> (Class, usize) {
        match text.as_bytes().get(at) {
            Some(&byte) if byte.is_ascii() => (self.ascii[usize::from(byte)], at + 1),
            _ => text[at..].chars().next().map_or((0, at), |c| (self.all.get(c), at + c.len_utf8())),
        }
    }
}
