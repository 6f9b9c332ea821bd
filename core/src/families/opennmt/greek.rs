//! Greek capitals, as the library's ICU writes them: without accents, but with a dialytika where a
//! lost accent kept two vowels apart. ICU4X places that dialytika otherwise.

use icu_casemap::CaseMapper;
use icu_locale_core::LanguageIdentifier;
use writeable::Writeable;

use super::classes::{self, Kind};
use super::tables::GREEK;

/// What a letter is or carries.
pub const VOWEL: u8 = 1;
pub const ACCENT: u8 = 2;
pub const DIALYTIKA: u8 = 4;
pub const SUBSCRIPT: u8 = 8;
/// Unlike a dialytika that is part of its letter, this stays a combining mark.
const COMBINING_DIALYTIKA: u8 = 16;

const ROOT: &LanguageIdentifier = &LanguageIdentifier::UNKNOWN;

pub fn push_uppercase(word: &str, text: &mut String) {
    let (mut rest, mut after_accent) = (word, false);
    while let Some(c) = rest.chars().next() {
        let before = &word[..word.len() - rest.len()];
        let (letter, after) = rest.split_at(c.len_utf8());
        let Some((capital, own)) = classes::look_up(GREEK, c) else {
            CaseMapper::new().uppercase(letter, ROOT).write_to(text).expect("a string takes any text");
            (rest, after_accent) = (after, false);
            continue;
        };
        rest = after.trim_start_matches(|c| mark(c).is_some());
        let marks = after.chars().map_while(mark).chain([own]);
        let subscripts = marks.clone().filter(|flags| flags & SUBSCRIPT != 0).count();
        let parted = if after_accent && matches!(capital, 'Ι' | 'Υ') { DIALYTIKA } else { 0 };
        let flags = marks.fold(parted, |all, flags| all | flags);

        match capital {
            'Ι' if flags & DIALYTIKA != 0 => text.push('Ϊ'),
            'Υ' if flags & DIALYTIKA != 0 => text.push('Ϋ'),
            _ if flags & (DIALYTIKA | COMBINING_DIALYTIKA) != 0 => text.extend([capital, '\u{308}']),
            _ => text.push(capital),
        }
        // The word for "or" is the one that keeps its accent.
        let stands_alone = || !starts_cased(before.chars().rev()) && !starts_cased(rest.chars());
        if capital == 'Η' && flags & (ACCENT | SUBSCRIPT) == ACCENT && stands_alone() {
            text.push('\u{301}');
        }
        text.extend(std::iter::repeat_n('Ι', subscripts));
        after_accent = flags & (VOWEL | ACCENT | DIALYTIKA) == VOWEL | ACCENT;
    }
}

/// What a combining mark adds to the Greek letter before it, if that takes it in.
fn mark(c: char) -> Option<u8> {
    match c {
        '\u{300}'..='\u{303}' | '\u{311}' | '\u{342}' => Some(ACCENT),
        '\u{308}' => Some(COMBINING_DIALYTIKA),
        '\u{344}' => Some(COMBINING_DIALYTIKA | ACCENT),
        '\u{345}' => Some(SUBSCRIPT),
        '\u{304}' | '\u{306}' | '\u{313}' | '\u{314}' | '\u{343}' => Some(0),
        _ => None,
    }
}

/// Whether the first of `chars` that case rules do not look past has a case.
fn starts_cased(mut chars: impl Iterator<Item = char>) -> bool {
    // A sigma is final after such a letter, which is the one way to ask the mapper.
    let ends_cased = |start: String| CaseMapper::new().lowercase_to_string(&(start + "Σ"), ROOT).ends_with('ς');
    let verdict = chars.find_map(|c| match Kind::of(c) {
        Kind::Lower | Kind::Upper => Some(true),
        _ if ends_cased(c.into()) => Some(true),
        _ => (!ends_cased(format!("a{c}"))).then_some(false),
    });
    verdict == Some(true)
}
