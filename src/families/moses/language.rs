//! What a language changes in the tokenizer.
//!
//! As in sacremoses, a code is taken letter for letter. One that is not known (`EN`, `pt-BR`) gets
//! English abbreviations, and no other language's rules.

use std::sync::LazyLock;

use super::abbreviations::Abbreviations;
use super::classes::{Class, HAN, HANGUL, KANA};
use super::punctuation::Normalizer;
use crate::model::Language;

/// The codes that have rules, but no abbreviations.
const WITHOUT_LIST: [&str; 4] = ["cjk", "cz", "ja", "ko"];
/// Stands for every code that is not known.
const OTHER: &str = "";

pub struct Rules {
    pub code: &'static str,
    pub abbreviations: &'static Abbreviations,
    pub fast_abbreviations: &'static Abbreviations,
    /// The scripts that make words. In other languages each of their characters is a token.
    pub scripts: Class,
    pub normalizer: Normalizer,
}

/// By [`Language`].
static ALL: LazyLock<Vec<Rules>> = LazyLock::new(|| {
    [OTHER].into_iter().chain(WITHOUT_LIST).chain(Abbreviations::languages().flatten()).map(Rules::new).collect()
});

pub fn codes() -> Vec<&'static str> {
    let mut codes: Vec<_> = Abbreviations::languages().map(|[code, _]| code).chain(WITHOUT_LIST).collect();
    codes.sort_unstable();
    codes
}

pub fn find(code: &str) -> Language {
    Language(ALL.iter().position(|rules| rules.code == code).unwrap_or(0) as u16)
}

impl Rules {
    pub fn of(language: Language) -> &'static Self {
        &ALL[usize::from(language.0)]
    }

    fn new(code: &'static str) -> Self {
        Self {
            code,
            abbreviations: Abbreviations::of(code),
            fast_abbreviations: Abbreviations::of_fast_dialect(code),
            scripts: match code {
                "zh" => HAN,
                "ja" => HAN | KANA,
                "ko" => HANGUL,
                "cjk" => HAN | KANA | HANGUL,
                _ => 0,
            },
            normalizer: Normalizer::new(code),
        }
    }
}
