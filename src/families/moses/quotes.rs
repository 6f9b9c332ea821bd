//! Tells the quotes that open from those that close, for the detokenizer.

use std::mem;

use foldhash::HashSet;

use super::detokenizer::{Lean, Place};

/// What follows the apostrophe in English contractions.
const CLITICS: [&str; 7] = ["s", "t", "d", "m", "ll", "re", "ve"];

/// As sacremoses has it: quotes that look the same take turns, and `”` and `’` are no quotes.
pub struct Quotes<'t> {
    lang: &'t str,
    open: HashSet<&'t str>,
}

impl<'t> Quotes<'t> {
    pub fn new(lang: &'t str) -> Self {
        Self { lang, open: HashSet::default() }
    }

    pub fn lean(&mut self, Place { left, word, .. }: Place<'t>) -> Option<Lean> {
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
    /// The double quote and the single quote that are open, or empty.
    double: &'t str,
    single: &'t str,
}

impl<'t> TypographicQuotes<'t> {
    pub fn new(lang: &'t str) -> Self {
        Self { lang, double: "", single: "" }
    }

    pub fn lean(&mut self, place @ Place { word, .. }: Place<'t>) -> Option<Lean> {
        let open = match word {
            "’" if self.is_inside_word(place) => return Some(Lean::Both),
            "„" | "“" | "”" => &mut self.double,
            "‚" | "‘" | "’" => &mut self.single,
            _ => return None,
        };
        let opens = match (mem::take(open), word) {
            ("„", "“") | ("‚", "‘") => false,
            // These languages open a quotation with the quote that closes it.
            ("", "”") => matches!(self.lang, "fi" | "sv"),
            _ => !matches!(word, "”" | "’"),
        };
        if opens {
            *open = word;
        }
        Some(side(opens))
    }

    /// Whether `’` is the apostrophe of `it’s` or `l’eau`. Tokens do not say, so this is a guess.
    fn is_inside_word(&self, Place { left, right, .. }: Place) -> bool {
        let is_short = |chars| left.chars().nth(chars).is_none();
        let is_likely = match self.lang {
            "en" => CLITICS.iter().any(|it| it.eq_ignore_ascii_case(right)) || self.single.is_empty() && is_short(1),
            _ => self.single.is_empty() || is_short(2),
        };
        is_likely && left.ends_with(char::is_alphanumeric) && right.starts_with(char::is_alphabetic)
    }
}

fn side(opens: bool) -> Lean {
    if opens { Lean::Right } else { Lean::Left }
}
