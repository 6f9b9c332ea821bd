//! The words that an element may begin and end with.

use std::ops::Range;

use crate::document::characters::{is_mark, is_spaced_letter};
use crate::document::whitespace::is_space;
use crate::text::Span;

/// A token is shared among at most this many words.
pub const MAX_WORDS_IN_TOKEN: usize = 8;

pub struct Words<'a> {
    pub text: &'a str,
    pub spans: Vec<Span>,
}

impl<'a> Words<'a> {
    /// `well-known` and `3.5` are one word, a mark of punctuation is one, and so is each letter of a
    /// script without spaces. The number of a footnote is not part of the word before it.
    pub fn new(text: &'a str) -> Self {
        let (mut spans, mut previous) = (Vec::<Span>::new(), ' ');
        let mut is_in_word = false;
        for (at, c) in text.char_indices() {
            let end = at + c.len_utf8();
            let is_link = matches!(c, '-' | '.' | ',') && is_in_word && text[end..].starts_with(is_spaced_letter);
            let goes_on =
                is_in_word && (is_link || is_spaced_letter(c) && !(previous.is_lowercase() && c.is_ascii_digit()));
            match spans.last_mut() {
                _ if is_space(c) => {}
                Some(last) if goes_on || is_mark(c) && !is_space(previous) => last.end = end as u32,
                _ => spans.push(Span::new(at, end)),
            }
            (is_in_word, previous) = (is_link || is_spaced_letter(c) || is_in_word && is_mark(c), c);
        }
        Self { text, spans }
    }

    pub fn overlapping(&self, span: Span) -> Range<usize> {
        let start = self.spans.partition_point(|word| word.end <= span.start);
        start..self.spans.partition_point(|word| word.start < span.end).max(start)
    }

    /// A token that is only a space belongs to the word after it, and an added one to none.
    pub fn of_token(&self, token: Span) -> Range<usize> {
        match self.overlapping(token) {
            _ if token.start >= token.end => 0..0,
            words => {
                words.start..words.end.clamp(words.start + 1, words.start + MAX_WORDS_IN_TOKEN).min(self.spans.len())
            }
        }
    }

    pub fn span(&self, words: &Range<usize>) -> Option<Span> {
        let words = self.spans.get(words.clone())?;
        Some(Span { start: words.first()?.start, end: words.last()?.end })
    }

    pub fn is_mark(&self, word: usize) -> bool {
        !self.text[self.spans[word].range()].starts_with(char::is_alphanumeric)
    }
}
