//! Tells the quotes that open from those that close, for the detokenizer.

use std::mem;

use foldhash::HashSet;

use super::spacing::{Attachment, Window};

/// What follows the apostrophe in English contractions, and in `rock’n’roll`.
const CLITICS: [&str; 8] = ["s", "t", "d", "m", "n", "ll", "re", "ve"];
/// English words that start with an apostrophe.
const ELISIONS: [&str; 5] = ["tis", "twas", "em", "til", "cause"];

/// As sacremoses has it: quotes that look the same take turns, and `”` and `’` are no quotes.
pub struct Quotes<'t> {
    lang: &'t str,
    open: HashSet<&'t str>,
}

impl<'t> Quotes<'t> {
    pub fn new(lang: &'t str) -> Self {
        Self { lang, open: HashSet::default() }
    }

    pub fn attachment(&mut self, Window { left, word, .. }: Window<'t>) -> Option<Attachment> {
        if !word.chars().all(|c| "'\"„“`".contains(c)) {
            return None;
        }
        let quote = if word.chars().all(|c| "„“".contains(c)) { "\"" } else { word };
        let was_open = self.open.remove(quote);
        let opens = match (self.lang, word) {
            ("cs", "„") => true,
            ("cs", "“") => false,
            ("en", "'") if left.ends_with('s') => false,
            _ => !was_open,
        };
        self.open.extend(opens.then_some(quote));
        Some(side(opens))
    }
}

/// A curly quote's shape says what it does, unless it answers a low one, as in `„Halt!“`.
pub struct TypographicQuotes<'t> {
    lang: &'t str,
    /// The quote of each sort that is open, or empty.
    double: &'t str,
    single: &'t str,
    guillemet: &'t str,
}

impl<'t> TypographicQuotes<'t> {
    pub fn new(lang: &'t str) -> Self {
        Self { lang, double: "", single: "", guillemet: "" }
    }

    pub fn attachment(&mut self, window @ Window { word, .. }: Window<'t>) -> Option<Attachment> {
        let open = match word {
            "’" if self.starts_word(window) => return Some(Attachment::Right),
            "’" if self.is_inside_word(window) => return Some(Attachment::Both),
            "„" | "“" | "”" => &mut self.double,
            "‚" | "‘" | "’" => &mut self.single,
            // French has spaces inside guillemets, and English has them only in what it quotes.
            "«" | "»" if !matches!(self.lang, "en" | "fr") => &mut self.guillemet,
            _ => return self.attachment_of_part(window),
        };
        let opens = match (mem::take(open), word) {
            ("„", "“") | ("‚", "‘") | ("»", "«") => false,
            // These languages open a quotation with the quote that closes it.
            ("", "”") => matches!(self.lang, "fi" | "sv"),
            ("", "»") => matches!(self.lang, "cs" | "de" | "fi" | "hu" | "sl" | "sv"),
            _ => !matches!(word, "”" | "’" | "»"),
        };
        if opens {
            *open = word;
        }
        Some(side(opens))
    }

    /// For a token that has its apostrophe on it, as other tokenizers leave `’s` and `l’`.
    fn attachment_of_part(&self, Window { left, word, right }: Window) -> Option<Attachment> {
        // In Dutch, `’s` and `’t` are words.
        if word.strip_prefix('’').is_some_and(|rest| is_one_of(&CLITICS, rest)) && self.lang != "nl" {
            return left.ends_with(|c: char| c.is_alphanumeric() || c == '.').then_some(Attachment::Left);
        }
        let is_elided = word.strip_suffix('’').is_some_and(|rest| rest.ends_with(char::is_alphabetic));
        let elides = matches!(self.lang, "ca" | "fr" | "ga" | "it");
        (is_elided && elides && right.starts_with(char::is_alphabetic)).then_some(Attachment::Right)
    }

    /// Whether `’` is the apostrophe of `’tis` or `’90s`.
    fn starts_word(&self, Window { left, right, .. }: Window) -> bool {
        let is_decade = matches!(right.as_bytes(), [b'0'..=b'9', b'0', b's']);
        self.lang == "en"
            && self.single.is_empty()
            && !left.ends_with('s')
            && (is_decade || is_one_of(&ELISIONS, right))
    }

    /// Whether `’` is the apostrophe of `it’s` or `l’eau`. Tokens do not say, so this is a guess.
    fn is_inside_word(&self, Window { left, right, .. }: Window) -> bool {
        let may_end_word = || left.ends_with(['s', 'S']) || left.ends_with("in");
        let is_likely = match self.lang {
            "en" => is_one_of(&CLITICS, right) || self.single.is_empty() && !may_end_word(),
            _ => self.single.is_empty() || left.chars().nth(2).is_none(),
        };
        is_likely && left.ends_with(char::is_alphanumeric) && right.starts_with(char::is_alphabetic)
    }
}

fn is_one_of(words: &[&str], word: &str) -> bool {
    words.iter().any(|known| known.eq_ignore_ascii_case(word))
}

fn side(opens: bool) -> Attachment {
    if opens { Attachment::Right } else { Attachment::Left }
}
