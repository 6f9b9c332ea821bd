//! The case of a word: naming it, taking it off and putting it back.
//!
//! Without a language, each character has one other case. With one, whole words are mapped, by the
//! rules of that language.

use icu_casemap::options::{LeadingAdjustment, TitlecaseOptions};
use icu_casemap::{CaseMapper, CaseMapperBorrowed};
use icu_locale_core::{LanguageIdentifier, langid};
use writeable::Writeable;

use super::classes::{self, Kind};
use super::greek;
use super::tables::LANGUAGES;
use crate::text::Language;
use crate::text::language::Tag;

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

/// The languages with case rules of their own, by the index of a [`Language`]. Any other is numbered after them.
static SPECIAL: [(&str, LanguageIdentifier); 6] = [
    ("az", langid!("az")),
    ("el", langid!("el")),
    ("hy", langid!("hy")),
    ("lt", langid!("lt")),
    ("nl", langid!("nl")),
    ("tr", langid!("tr")),
];

pub fn special_languages() -> Vec<&'static str> {
    SPECIAL.iter().map(|&(code, _)| code).collect()
}

/// The index of the rules for `code`, if it starts with an ISO 639 code.
pub fn find(code: &str) -> Option<u16> {
    let (written, base) = (code.split(['-', '_']).next()?.to_ascii_lowercase(), Tag::parse(code).base);
    LANGUAGES.binary_search(&written.as_str()).or_else(|_| LANGUAGES.binary_search(&base.as_str())).ok()?;
    Some(SPECIAL.iter().take_while(|(known, _)| *known != base).count() as u16)
}

fn identifier(lang: Language) -> &'static LanguageIdentifier {
    static OTHER: LanguageIdentifier = LanguageIdentifier::UNKNOWN;
    lang.index.and_then(|index| SPECIAL.get(usize::from(index))).map_or(&OTHER, |(_, identifier)| identifier)
}

/// Characters that no mapping changes or makes, one for each thing that a neighbour can be to a
/// rule such as that of the final sigma: a cased letter, something to look past, or the end of a word.
const STAND_INS: [char; 3] = ['ĸ', '\'', '\0'];

/// Appends `word` as `map` writes it. [`MAPPER`] knows a later Unicode than the library, so it is
/// shown a stand-in for each character that has changed since.
fn push_mapped(word: &str, text: &mut String, map: impl Fn(&str, &mut String)) {
    if word.is_ascii() || !word.contains(has_changed) {
        return map(word, text);
    }
    let mut mapped = String::new();
    map(&word.chars().map(|c| stand_in(c).unwrap_or(c)).collect::<String>(), &mut mapped);
    let mut hidden = word.chars().filter(|&c| stand_in(c).is_some());
    text.extend(mapped.chars().filter_map(|c| if STAND_INS.contains(&c) { hidden.next() } else { Some(c) }));
}

fn stand_in(c: char) -> Option<char> {
    let [cased, ignored, other] = STAND_INS;
    match Kind::of(c) {
        _ if STAND_INS.contains(&c) => Some(c),
        _ if !has_changed(c) => None,
        Kind::Lower => Some(cased),
        Kind::Mark => Some(ignored),
        _ => Some(other),
    }
}

fn has_changed(c: char) -> bool {
    let has_gained_a_case = || [MAPPER.simple_lowercase(c), MAPPER.simple_uppercase(c)] != [c; 2];
    // The first is no longer a lowercase letter, and the second no longer a nonspacing mark.
    !classes::has_other_case(c) && (matches!(c, 'ʕ' | '\u{1171E}') || classes::is_unknown(c) || has_gained_a_case())
}

fn push(mapped: impl Writeable, text: &mut String) {
    mapped.write_to(text).expect("a string takes any text");
}

pub fn push_lowercase(word: &str, lang: Option<Language>, text: &mut String) {
    match lang.map(identifier) {
        Some(lang) => push_mapped(word, text, |word, text| push(MAPPER.lowercase(word, lang), text)),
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
    if *lang == langid!("el") {
        push_mapped(word, text, greek::push_uppercase);
    } else {
        push_mapped(word, text, |word, text| push(MAPPER.uppercase(word, lang), text));
    }
}

fn push_titlecase(word: &str, lang: &LanguageIdentifier, text: &mut String) {
    let title = word.trim_start_matches(classes::precedes_title);
    let mut options = TitlecaseOptions::default();
    options.leading_adjustment = Some(LeadingAdjustment::None);
    text.push_str(&word[..word.len() - title.len()]);
    push_mapped(title, text, |title, text| {
        push(MAPPER.titlecase_segment_with_only_case_data(title, lang, options), text)
    });
}
