//! The case of a word: naming it, taking it off and putting it back.
//!
//! Without a language, each character has one other case. With one, whole words are mapped, by the
//! rules of that language.

use icu_casemap::options::{LeadingAdjustment, TitlecaseOptions};
use icu_casemap::{CaseMapper, CaseMapperBorrowed};
use icu_locale_core::{LanguageIdentifier, langid};
use writeable::Writeable;

use super::classes::{self, Kind};
use super::tables::LANGUAGES;
use crate::model::Language;

const MAPPER: CaseMapperBorrowed = CaseMapper::new();

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub enum Casing {
    #[default]
    None,
    Lower,
    Upper,
    Capital,
    Mixed,
}

impl Casing {
    pub fn of(word: &str) -> Self {
        let letters = word.chars().map(Kind::of).filter(|kind| kind.is_letter());
        letters.enumerate().fold(Self::None, |casing, (index, kind)| casing.then(kind, index))
    }

    /// The case of a word after one more letter, which is its `index`th.
    #[inline]
    pub fn then(self, kind: Kind, index: usize) -> Self {
        match (self, kind, index) {
            (Self::None, Kind::Lower, 0) => Self::Lower,
            (Self::None, Kind::Upper, 0) => Self::Capital,
            (Self::Capital, Kind::Upper, 1) => Self::Upper,
            (Self::None, Kind::Lower | Kind::Upper, _) => Self::Mixed,
            (Self::None, ..) | (Self::Capital, _, 1) => self,
            (Self::Lower | Self::Capital, Kind::Lower, _) | (Self::Upper, Kind::Upper, _) => self,
            _ => Self::Mixed,
        }
    }

    pub fn letter(self) -> char {
        match self {
            Self::None => 'N',
            Self::Lower => 'L',
            Self::Upper => 'U',
            Self::Capital => 'C',
            Self::Mixed => 'M',
        }
    }

    /// The case whose letter starts `name`.
    pub fn named(name: &str) -> Self {
        let cases = [Self::Lower, Self::Upper, Self::Capital, Self::Mixed];
        cases.into_iter().find(|casing| name.starts_with(casing.letter())).unwrap_or_default()
    }
}

/// The languages with case rules of their own, by both their codes. Any other is numbered after them.
static SPECIAL: [([&str; 2], LanguageIdentifier); 6] = [
    (["az", "aze"], langid!("az")),
    (["el", "ell"], langid!("el")),
    (["hy", "hye"], langid!("hy")),
    (["lt", "lit"], langid!("lt")),
    (["nl", "nld"], langid!("nl")),
    (["tr", "tur"], langid!("tr")),
];

pub fn special_languages() -> Vec<&'static str> {
    SPECIAL.iter().map(|&([code, _], _)| code).collect()
}

/// `None` unless `tag` starts with an ISO 639 code.
pub fn language(tag: &str) -> Option<Language> {
    let code = tag.split(['-', '_']).next()?.to_ascii_lowercase();
    LANGUAGES.binary_search(&code.as_str()).ok()?;
    Some(Language(SPECIAL.iter().take_while(|(codes, _)| !codes.contains(&code.as_str())).count() as u16))
}

fn identifier(lang: Language) -> &'static LanguageIdentifier {
    static OTHER: LanguageIdentifier = LanguageIdentifier::UNKNOWN;
    SPECIAL.get(usize::from(lang.0)).map_or(&OTHER, |(_, identifier)| identifier)
}

/// Appends `word` as `map` changes it, apart from the characters that got their other case from a
/// later Unicode than the library's.
fn push_mapped<'w, W: Writeable>(word: &'w str, map: impl Fn(&'w str) -> W, text: &mut String) {
    for part in word.split_inclusive(is_newly_cased) {
        let (known, newer) = part.split_at(part.trim_end_matches(is_newly_cased).len());
        map(known).write_to(text).expect("a string takes any text");
        text.push_str(newer);
    }
}

fn is_newly_cased(c: char) -> bool {
    !classes::has_other_case(c) && [MAPPER.simple_lowercase(c), MAPPER.simple_uppercase(c)] != [c; 2]
}

pub fn push_lowercase(word: &str, lang: Option<Language>, text: &mut String) {
    match lang.map(identifier) {
        Some(lang) => push_mapped(word, |part| MAPPER.lowercase(part, lang), text),
        None => text.extend(word.chars().map(classes::lower_letter)),
    }
}

/// Appends `word` in the case that it had. Mixed case cannot be restored.
pub fn push_restored(word: &str, casing: Casing, lang: Option<Language>, text: &mut String) {
    match (casing, lang.map(identifier)) {
        (Casing::None | Casing::Lower | Casing::Mixed, _) => text.push_str(word),
        (Casing::Upper, Some(lang)) => push_uppercase(word, lang, text),
        (Casing::Capital, Some(lang)) => push_titlecase(word, lang, text),
        (Casing::Upper, None) => text.extend(word.chars().map(classes::upper)),
        (Casing::Capital, None) => {
            let mut chars = word.chars();
            text.extend(chars.next().map(classes::upper));
            text.push_str(chars.as_str());
        }
    }
}

fn push_uppercase(word: &str, lang: &LanguageIdentifier, text: &mut String) {
    let start = text.len();
    push_mapped(word, |part| MAPPER.uppercase(part, lang), text);
    // The Greek for "or" is the one word that keeps its accent, which the library writes apart.
    if *lang == langid!("el") && text[start..].contains('\u{389}') {
        let decomposed = text[start..].replace('\u{389}', "\u{397}\u{301}");
        text.replace_range(start.., &decomposed);
    }
}

fn push_titlecase(word: &str, lang: &LanguageIdentifier, text: &mut String) {
    let title = word.trim_start_matches(classes::precedes_title);
    let (head, rest) = title.split_at(title.find(is_newly_cased).unwrap_or(title.len()));
    let mut options = TitlecaseOptions::default();
    options.leading_adjustment = Some(LeadingAdjustment::None);
    text.push_str(&word[..word.len() - title.len()]);
    push_mapped(head, |head| MAPPER.titlecase_segment_with_only_case_data(head, lang, options), text);
    push_mapped(rest, |part| MAPPER.lowercase(part, lang), text);
}
