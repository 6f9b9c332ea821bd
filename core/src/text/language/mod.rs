//! Languages, whose codes every model writes in its own way: `de`, `de_DE`, `deu_Latn`, `>>deu<<`.

#[rustfmt::skip]
mod aliases;
mod tag;

use tinystr::TinyAsciiStr;

pub use tag::{Tag, best_fits, shortest_names};

use super::nearest;

/// A language as one model knows it. A request's codes are resolved into these once.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Language {
    /// `None` for a word too long to be any language's code or name.
    base: Option<TinyAsciiStr<12>>,
    /// The language's index in the model's table of rules or of language tokens, if it is there.
    pub index: Option<u16>,
}

impl Language {
    pub fn new(code: &str, index: Option<u16>) -> Self {
        Self { base: Tag::parse(code).base.parse().ok(), index }
    }

    /// The shortest code, without script or region: `de` for `DE-at` and for `deu_Latn`.
    pub fn base(&self) -> &str {
        self.base.as_deref().unwrap_or_default()
    }
}

/// Whether `text` has the shape of a code: two or three small letters, and perhaps further subtags.
pub fn is_code(text: &str) -> bool {
    let mut subtags = text.split(['_', '-']);
    let is_language = |first: &str| (2..=3).contains(&first.len()) && first.bytes().all(|b| b.is_ascii_lowercase());
    subtags.next().is_some_and(is_language)
        && subtags.all(|subtag| !subtag.is_empty() && subtag.bytes().all(|byte| byte.is_ascii_alphanumeric()))
}

/// As [`nearest::hint`], but meaning goes before spelling: `sr-Latn` is near `srp_Cyrl`, not `srd_Latn`.
pub fn hint<'k>(given: &str, known: impl Iterator<Item = &'k str>) -> String {
    let base = Tag::parse(given).base;
    let (same, mut others): (Vec<_>, Vec<_>) = known.partition(|code| Tag::parse(code).base == base);
    // A two-letter code that differs is another language, not a typo.
    others.retain(|code| base.len() > 2 && code.len().abs_diff(given.len()) < 2);
    if same.is_empty() { nearest::hint(given, others) } else { nearest::hint_at_any_distance(given, same) }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_hint_names_the_same_language_or_a_typo_and_never_a_lookalike() {
        for (known, given, meant) in [
            ("srd_Latn srp_Cyrl", "sr-Latn", "srp_Cyrl"),
            ("deu_Latn est_Latn", "duu_Latn", "deu_Latn"),
            (">>deu<< >>fra<<", ">>fr<<", ">>fra<<"),
        ] {
            assert_eq!(hint(given, known.split(' ')), format!(" (did you mean `{meant}`?)"));
        }
        assert_eq!(["es", "spa_Latn", "estonian"].map(|given| hint(given, ["et", "est_Latn"].into_iter())), [""; 3]);
    }
}
