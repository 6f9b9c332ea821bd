//! Cuts a text where sacremoses's `MosesTokenizer` does.
//!
//! The reference rewrites a text with a chain of regular expressions, which only put in spaces. What
//! they do to a mark follows from its two neighbours, so here one pass skips the letters and digits and
//! decides each mark where it stands. One thing carries over: a match uses up the neighbours, which
//! hides a mark close by from the same expression.

use super::abbreviations::Usage;
use super::classes::{ALNUM, ALPHA, CLASSES, Class, LOWER, NUMBER, is_space};
use super::language::Rules;
use super::words::{Cuts, Cutter, Word};
use crate::text::scan::{self, Block};
use crate::text::{AlignedString, CharMap, Edit};

/// Stands for each byte of a protected match. A [`clean`] text has none of its own.
pub const MASK: u8 = 1;
/// The reference's stand-in for a match starts with a capital, and ends with a digit.
const MASK_FROM_THE_LEFT: Class = ALNUM | ALPHA;
const MASK_FROM_THE_RIGHT: Class = ALNUM | NUMBER;

/// Makes each run of white space one space, and removes the other ASCII controls below it.
pub fn clean(edited: &mut AlignedString) {
    edited.edit(|text| {
        let mut at = 0;
        loop {
            at += scan::clean_ascii_len(&text.as_bytes()[at..]);
            match text[at..].chars().next()? {
                c if is_space(c) => {
                    let start = text[..at].trim_end_matches(' ').len();
                    return Some(Edit::new(start..text.len() - text[at..].trim_start_matches(is_space).len(), " "));
                }
                ..' ' => return Some(Edit::new(at..at + 1, "")),
                c => at += c.len_utf8(),
            }
        }
    });
}

/// Finds the words of a [`clean`] text.
pub fn split(text: &str, rules: &Rules, splits_dashes: bool, words: &mut Vec<Word>) {
    let mut words = Cutter::new(words);
    let text = text.trim_end_matches(' ');
    words.start = text.len() - text.trim_start_matches(' ').len();
    let first = words.start;
    Splitter { text, first, rules, splits_dashes, classes: &CLASSES, words, past_comma: None, past_apostrophe: None }
        .run();
}

struct Splitter<'a> {
    text: &'a str,
    /// Where the first word starts.
    first: usize,
    rules: &'a Rules,
    splits_dashes: bool,
    classes: &'a CharMap<Class>,
    words: Cutter<'a>,
    /// The end of what the last comma's match used up, and of what the last apostrophe's did.
    past_comma: Option<usize>,
    past_apostrophe: Option<usize>,
}

impl Splitter<'_> {
    fn run(mut self) {
        let (text, mut next) = (self.text, self.first);
        let others = |block: &Block| !(block.letters() | block.within([b'0'..=b'9']) | block.continuations());
        for at in scan::positions(text.as_bytes(), others) {
            match text.as_bytes()[at] {
                _ if at < next => {}
                b' ' => {
                    self.end_word(at);
                    self.words.start = at + 1;
                }
                _ => next = self.cut_around(text[at..].chars().next().expect("it starts here"), at),
            }
        }
        self.end_word(text.len());
    }

    /// Cuts around the character at `at` as far as the rules say, and returns where to go on.
    fn cut_around(&mut self, c: char, at: usize) -> usize {
        let mut end = at + c.len_utf8();
        let cuts = match c {
            '.' => {
                end = self.text.len() - self.text[at..].trim_start_matches('.').len();
                Cuts::around(end > at + 1)
            }
            '-' if self.splits_dashes && [self.left(at), self.right(end)].map(has(ALNUM)) == [true; 2] => {
                self.end_word(at);
                self.words.cut_split_dash(end);
                Cuts::NONE
            }
            ',' => self.comma(at),
            '\'' => self.apostrophe(at),
            _ => Cuts::around(self.stands_alone(c)),
        };
        if cuts.before {
            self.end_word(at);
        }
        if cuts.after {
            self.words.cut(end);
        }
        end
    }

    /// A comma stays only before a digit, and only if nothing but a digit is seen before it.
    fn comma(&mut self, at: usize) -> Cuts {
        if self.past_comma != Some(at) && self.left(at).is_some_and(|left| left & NUMBER == 0) {
            self.past_comma = Some(at + 1);
            return Cuts::AROUND;
        }
        Cuts::around(!has(NUMBER)(self.right(at + 1)))
    }

    fn apostrophe(&mut self, at: usize) -> Cuts {
        let is_english = match self.rules.code {
            "en" => true,
            "fr" | "it" => false,
            _ => return Cuts::AROUND,
        };
        let (Some(left), Some(right)) = (self.left(at), self.right(at + 1)) else {
            // At either end of the text an apostrophe stays in its word, unless a dot is before it.
            if self.text[self.words.start..at].ends_with('.') {
                self.words.cut(at - 1);
                self.words.cut(at);
            }
            return Cuts::NONE;
        };
        let is_seen = self.past_apostrophe.is_none_or(|past| past < at);
        let cuts = match [left, right].map(|side| side & ALPHA != 0) {
            [false, false] if is_seen => Cuts::AROUND,
            [true, true] if is_seen && is_english => Cuts::BEFORE,
            [true, true] if is_seen => Cuts::AFTER,
            [_, true] if is_english && left & NUMBER != 0 => {
                return Cuts { before: self.text[at + 1..].starts_with('s'), after: false };
            }
            [left, right] => return Cuts::around(left != right),
        };
        // A neighbour that stands alone has a space put before it, which is used up in its place.
        let used = self.text[at + 1..].chars().next().filter(|&c| c != ',' && !self.stands_alone(c));
        self.past_apostrophe = used.map(|c| at + 1 + c.len_utf8());
        cuts
    }

    /// Ends the open word at `end`. A dot at its end is cut off, unless it marks an abbreviation.
    #[inline(always)]
    fn end_word(&mut self, end: usize) {
        if self.text.as_bytes()[..end].ends_with(b".") && self.words.start + 1 < end && !self.keeps_dot(end) {
            self.words.cut(end - 1);
        }
        self.words.cut(end);
    }

    #[inline(never)]
    fn keeps_dot(&self, end: usize) -> bool {
        let stem = &self.text[self.words.start..end - 1];
        let next = self.text[end..].trim_start_matches(' ');
        let is_letter = |c| is_mask(c) || self.classes.get(c) & (ALPHA | self.rules.scripts) != 0;
        next.starts_with(|c| self.classes.get(c) & LOWER != 0)
            || stem.contains('.') && stem.contains(is_letter)
            || self.rules.abbreviations.get(stem).is_some_and(|usage| match usage {
                Usage::Anywhere => true,
                Usage::BeforeNumber => next.starts_with(|c: char| c.is_ascii_digit()),
            })
    }

    /// Whether `c` is a token wherever it stands.
    #[inline]
    fn stands_alone(&self, c: char) -> bool {
        self.class(c) == 0 && !matches!(c, ' ' | '.' | ',' | '\'' | '`' | '-') && !is_mask(c)
    }

    /// The class of the character that ends at `at`, if there is one.
    fn left(&self, at: usize) -> Option<Class> {
        let c = self.text[self.first..at].chars().next_back()?;
        Some(if is_mask(c) { MASK_FROM_THE_RIGHT } else { self.class(c) })
    }

    /// The class of the character that starts at `at`, if there is one.
    fn right(&self, at: usize) -> Option<Class> {
        let c = self.text[at..].chars().next()?;
        Some(if is_mask(c) { MASK_FROM_THE_LEFT } else { self.class(c) })
    }

    /// The class of a character that makes words. Any other looks like a space to its neighbours,
    /// so `²` is no digit to a comma.
    #[inline]
    fn class(&self, c: char) -> Class {
        let class = self.classes.get(c);
        if class & (ALNUM | self.rules.scripts) != 0 { class | ALNUM } else { 0 }
    }
}

fn has(flag: Class) -> impl Fn(Option<Class>) -> bool {
    move |neighbour| neighbour.is_some_and(|class| class & flag != 0)
}

fn is_mask(c: char) -> bool {
    c == char::from(MASK)
}
