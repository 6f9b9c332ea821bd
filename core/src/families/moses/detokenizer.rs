//! Joins words as sacremoses's `MosesDetokenizer` does: each one leans on a neighbour, or on none.

use super::classes::{ALPHA, CJK, CURRENCY, INDIC_SIGN, is, is_space};
use super::quotes::{Quotes, TypographicQuotes};
use super::spacing::{Lean, Place};

/// Appends the words of `line`, with a space between those that do not lean on each other.
pub fn join(line: &str, lang: &str, pairs_typographic_quotes: bool, text: &mut String) {
    let mut words = line.split(is_space).filter(|word| !word.is_empty());
    let joins_numbers = lang == "cs" && ends_in_numbered_mark(words.clone());
    let mut quotes = Quotes::new(lang);
    let mut typographic = pairs_typographic_quotes.then(|| TypographicQuotes::new(lang));
    let mut place = Place { left: "", word: "", right: words.next().unwrap_or("") };
    let (mut count, mut previous) = (0, Lean::Right);
    while !place.right.is_empty() {
        place = Place { left: place.word, word: place.right, right: words.next().unwrap_or("") };
        let lean = lean(place, lang)
            .or_else(|| (joins_numbers && count > 1 && is_number(place.word)).then_some(Lean::Left))
            .or_else(|| typographic.as_mut()?.lean(place))
            .or_else(|| quotes.lean(place))
            .unwrap_or(Lean::Neither);
        match (previous, lean) {
            (_, Lean::Away) if count > 0 => text.push(' '),
            (Lean::Right | Lean::Both, _) | (_, Lean::Left | Lean::Both) => {}
            _ => text.push(' '),
        }
        text.push_str(place.word);
        (count, previous) = (count + 1, lean);
    }
}

/// How a word leans, where no earlier quote bears on it.
fn lean(Place { left, word, right }: Place, lang: &str) -> Option<Lean> {
    let is_cjk = |c| is(CJK, c);
    let after_apostrophe = word.strip_prefix('\'').unwrap_or("");
    let before_apostrophe = word.strip_suffix('\'').unwrap_or("");
    if word.starts_with(is_cjk) && lang != "ko" {
        Some(if left.ends_with(is_cjk) { Lean::Left } else { Lean::Neither })
    } else if word.chars().all(|c| "([{¿¡".contains(c) || is(CURRENCY, c)) {
        Some(Lean::Right)
    } else if word.chars().all(|c| ",.?!:;\\%}])".contains(c)) {
        Some(if lang == "fr" && matches!(word, "?" | "!" | ":" | ";" | "\\" | "%") { Lean::Away } else { Lean::Left })
    } else if lang == "en" && after_apostrophe.starts_with(is_letter) {
        Some(Lean::Left)
    } else if matches!(lang, "fr" | "it" | "ga") && before_apostrophe.ends_with(is_letter) {
        right.starts_with(is_letter).then_some(Lean::Right)
    } else {
        None
    }
}

/// The reference means to close up Czech decimals, but looks at the last two words of the text
/// where it should look at the two before a number.
fn ends_in_numbered_mark<'t>(mut words: impl DoubleEndedIterator<Item = &'t str>) -> bool {
    matches!(words.next_back(), Some("." | ",")) && words.next_back().is_some_and(is_number)
}

fn is_number(word: &str) -> bool {
    word.bytes().all(|byte| byte.is_ascii_digit())
}

fn is_letter(c: char) -> bool {
    is(ALPHA, c) && !is(INDIC_SIGN, c)
}
