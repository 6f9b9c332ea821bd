//! Decides where a text has its `▁`s, and writes each as a space.

use super::MARKER;
use crate::text::{AlignedString, Span, scan};

/// The first byte of [`MARKER`].
const MARKER_LEAD: u8 = 0xE2;

#[derive(Clone, Copy)]
pub struct Spacing {
    /// Whether white space only separates words, each of which then gets its own prefix.
    pub splits_whitespace: bool,
    pub prefix: Prefix,
    /// Whether each `▁` starts a word. If not, a text is one word.
    pub splits_words: bool,
}

/// Where a `▁` goes before a text that starts without one.
#[derive(Clone, Copy, PartialEq)]
pub enum Prefix {
    Always,
    /// Not after an added token.
    AtStart,
    Never,
}

impl Spacing {
    #[inline]
    pub(super) fn write(self, text: &str, follows_token: bool, spaced: &mut AlignedString) {
        let has_prefix = self.prefix == Prefix::Always || (self.prefix == Prefix::AtStart && !follows_token);
        // The library drops the spaces between words and makes new ones, which only offsets can tell apart.
        if !self.splits_whitespace || (!spaced.is_tracking() && is_tidy(text)) {
            return write_word(text, 0, has_prefix, spaced);
        }
        for word in text.split_whitespace() {
            write_word(word, word.as_ptr().addr() - text.as_ptr().addr(), has_prefix, spaced);
        }
    }
}

/// A prefix stands for the first character.
#[inline]
fn write_word(word: &str, origin: usize, has_prefix: bool, spaced: &mut AlignedString) {
    if let Some(first) = word.chars().next().filter(|&first| has_prefix && first != ' ' && first != MARKER) {
        spaced.put_for(' ', Span::new(origin, origin + first.len_utf8()));
    }
    let mut start = 0;
    let leads = memchr::memchr_iter(MARKER_LEAD, word.as_bytes());
    for at in leads.filter(|&at| word[at..].starts_with(MARKER)) {
        spaced.copy(&word[start..at], origin + start);
        start = at + MARKER.len_utf8();
        spaced.put_for(' ', Span::new(origin + at, origin + start));
    }
    spaced.copy(&word[start..], origin + start);
}

/// Whether `text` is words with single spaces between them, and has no `▁`.
#[inline]
fn is_tidy(text: &str) -> bool {
    let mut spaces_before = scan::Shifter::default();
    let mut doubtful = scan::positions(text.as_bytes(), |block| {
        let spaces = block.within([b' '..=b' ']);
        // These are the first bytes of all other white space, and of the marker.
        block.within([b'\t'..=b'\r', 0xC2..=0xC2, 0xE1..=0xE3]) | (spaces & spaces_before.shift(spaces))
    });
    !text.ends_with(' ') && !doubtful.any(|at| text[at..].starts_with(|c: char| c == MARKER || c.is_whitespace()))
}
