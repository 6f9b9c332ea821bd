//! Cuts a text into the units that are hidden or respelled whole: words, numbers and single marks.

use std::iter;

use super::coverage::Coverage;
use crate::document::characters::Category;
use crate::text::Span;

/// Letters of one script, a number with the symbols that touch it, or one character of any other kind.
#[derive(Clone, Copy)]
pub struct Word {
    pub span: Span,
    /// The category of its first character.
    pub category: Category,
}

/// The words of `part`, end to end.
pub fn split(text: &str, part: Span, coverage: &Coverage) -> impl Iterator<Item = Word> {
    use Category::{Digit, Joiner, Latin, Mark, OtherLetter, Punctuation, Symbol};
    let (mut start, text) = (part.start as usize, &text[..part.end as usize]);
    iter::from_fn(move || {
        let mut chars = text[start..].char_indices().map(|(at, c)| (start + at, c));
        let category = coverage.category(chars.next()?.1);
        let is_before_digit = |at: usize| text[at + 1..].starts_with(|c: char| c.is_ascii_digit());
        let continues = |&(at, c): &(usize, char)| match (category, coverage.category(c)) {
            (Punctuation | Mark | Joiner, _) => false,
            (_, Mark | Joiner) | (Latin, Latin) | (OtherLetter, OtherLetter) | (Digit | Symbol, Digit | Symbol) => true,
            (Digit | Symbol, Punctuation) => matches!(c, '.' | ',') && is_before_digit(at),
            _ => false,
        };
        let end = chars.find(|next| !continues(next)).map_or(text.len(), |(at, _)| at);
        let span = Span::new(start, end);
        start = end;
        Some(Word { span, category })
    })
}

/// The characters of a word, each with the marks after it.
pub fn characters(text: &str, word: Span, coverage: &Coverage) -> Vec<Span> {
    let is_base = |&(at, c): &(usize, char)| at == 0 || coverage.category(c) != Category::Mark;
    let starts = text[word.range()].char_indices().filter(is_base).map(|(at, _)| word.start as usize + at);
    let ends = starts.clone().skip(1).chain([word.end as usize]);
    starts.zip(ends).map(|(start, end)| Span::new(start, end)).collect()
}
