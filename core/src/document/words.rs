//! Finds words, for the two ends of a document to agree on how far into a segment something stands.

use super::characters::{is_mark, is_unspaced};
use super::spans;
use super::whitespace::is_space;
use crate::text::Span;

/// The percentage of a place after the last word, but before the closing punctuation.
pub const LAST_WORD: u8 = 99;

/// Where each word of `part` ends, less the punctuation after it. The `protected` spans are no
/// words, and each Chinese or Japanese character is one.
pub fn word_ends(text: &str, part: Span, protected: &[Span]) -> Vec<usize> {
    let mut ends = Vec::new();
    for stretch in spans::between(part, protected) {
        let mut end = None;
        for (at, c) in text[stretch.range()].char_indices() {
            if is_space(c) || is_unspaced(c) && c.is_alphanumeric() {
                ends.extend(end.take());
            }
            if c.is_alphanumeric() || is_mark(c) {
                end = Some(stretch.start as usize + at + c.len_utf8());
            }
        }
        ends.extend(end);
    }
    ends
}
