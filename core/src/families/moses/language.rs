//! What a language changes in the tokenizer.
//!
//! sacremoses takes a code letter for letter. Here `FR`, `fr-FR` and `fra_Latn` all mean `fr`. As there, a
//! language that is not known gets English abbreviations, and no other language's rules.

use std::sync::LazyLock;

use super::abbreviations::Abbreviations;
use super::classes::{Class, HAN, HANGUL, KANA};
use super::punctuation::Normalizer;
use crate::text::Language;
use crate::text::language::Tag;

/// The codes that have rules, but no abbreviations.
const WITHOUT_LIST: [&str; 4] = ["cjk", "cz", "ja", "ko"];
pub const DEFAULT: &str = "en";
/// Stands for every code that is not known.
const OTHER: &str = "";

pub struct Rules {
    pub code: &'static str,
    pub abbreviations: &'static Abbreviations,
    pub fast_abbreviations: &'static Abbreviations,
    /// The scripts that make words. In other languages each of their characters is a token.
    pub scripts: Class,
    pub normalizer: Normalizer,
    pub perl_normalizer: Normalizer,
}

/// By the index of a [`Language`]. The first two are for an unknown one, and for none.
static ALL: LazyLock<Vec<Rules>> = LazyLock::new(|| {
    [OTHER, DEFAULT]
        .into_iter()
        .chain(WITHOUT_LIST)
        .chain(Abbreviations::languages().flatten())
        .map(Rules::new)
        .collect()
});

pub fn codes() -> Vec<&'static str> {
    let mut codes: Vec<_> = Abbreviations::languages().map(|[code, _]| code).chain(WITHOUT_LIST).collect();
    codes.sort_unstable();
    codes
}

/// The index of the rules for `code`.
pub fn find(code: &str) -> u16 {
    let position = |code: &str| ALL.iter().position(|rules| rules.code.eq_ignore_ascii_case(code));
    // In NLLB's `cjk_Latn`, that is Chokwe.
    let of_base = || position(Some(&Tag::parse(code).base).filter(|base| *base != "cjk")?);
    position(code).or_else(of_base).unwrap_or(0) as u16
}

/// The code that sacremoses would need for the rules that `code` gets here.
pub fn code_of_rules(code: &str) -> &str {
    Some(Rules::for_code(code).code).filter(|&known| known != OTHER).unwrap_or(code)
}

impl Rules {
    pub fn of(language: Option<Language>) -> &'static Self {
        &ALL[language.and_then(|language| language.index).map_or(1, usize::from)]
    }

    pub fn for_code(code: &str) -> &'static Self {
        &ALL[usize::from(find(code))]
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
            perl_normalizer: Normalizer::perl(code),
        }
    }
}
