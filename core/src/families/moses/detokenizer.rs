//! Joins words as sacremoses's `MosesDetokenizer` does: each attaches to a neighbour, or to none.

use super::classes::{ALPHA, CJK, CURRENCY, INDIC_SIGN, is, is_space};
use super::quotes::{Quotes, TypographicQuotes};
use super::spacing::{Attachment, Window};

/// Appends the words of `line`, with a space between those that do not attach to each other. If
/// more may follow, it stops before the first word whose spelling or spacing they could change.
pub fn join(line: &str, lang: &str, pairs_typographic_quotes: bool, is_partial: bool, text: &mut String) {
    let mut words = line.split(is_space).filter(|word| !word.is_empty());
    let joins_numbers = lang == "cs" && ends_in_numbered_mark(words.clone());
    let mut quotes = Quotes::new(lang);
    let mut typographic = pairs_typographic_quotes.then(|| TypographicQuotes::new(lang));
    let mut window = Window { left: "", word: "", right: words.next().unwrap_or("") };
    let (mut count, mut previous) = (0, Attachment::Right);
    while !window.right.is_empty() {
        window = Window { left: window.word, word: window.right, right: words.next().unwrap_or("") };
        // A split dash may yet lengthen the last word, and the word after an apostrophe says what that is.
        let is_open = || window.right.is_empty() || (window.word == "’" && words.clone().next().is_none());
        if is_partial && (is_open() || (lang == "cs" && count > 1 && is_number(window.word))) {
            break;
        }
        let attachment = attachment(window, lang)
            .or_else(|| (joins_numbers && count > 1 && is_number(window.word)).then_some(Attachment::Left))
            .or_else(|| typographic.as_mut()?.attachment(window))
            .or_else(|| quotes.attachment(window))
            .unwrap_or(Attachment::Neither);
        match (previous, attachment) {
            (_, Attachment::Detached) if count > 0 => text.push(' '),
            (Attachment::Right | Attachment::Both, _) | (_, Attachment::Left | Attachment::Both) => {}
            _ => text.push(' '),
        }
        text.push_str(window.word);
        (count, previous) = (count + 1, attachment);
    }
}

/// How a word attaches, where no earlier quote bears on it.
fn attachment(Window { left, word, right }: Window, lang: &str) -> Option<Attachment> {
    let is_cjk = |c| is(CJK, c);
    let after_apostrophe = word.strip_prefix('\'').unwrap_or("");
    let before_apostrophe = word.strip_suffix('\'').unwrap_or("");
    if word.starts_with(is_cjk) && lang != "ko" {
        Some(if left.ends_with(is_cjk) { Attachment::Left } else { Attachment::Neither })
    } else if word.chars().all(|c| "([{¿¡".contains(c) || is(CURRENCY, c)) {
        Some(Attachment::Right)
    } else if word.chars().all(|c| ",.?!:;\\%}])".contains(c)) {
        let keeps_space = lang == "fr" && matches!(word, "?" | "!" | ":" | ";" | "\\" | "%");
        Some(if keeps_space { Attachment::Detached } else { Attachment::Left })
    } else if lang == "en" && after_apostrophe.starts_with(is_letter) {
        Some(Attachment::Left)
    } else if matches!(lang, "fr" | "it" | "ga") && before_apostrophe.ends_with(is_letter) {
        right.starts_with(is_letter).then_some(Attachment::Right)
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
