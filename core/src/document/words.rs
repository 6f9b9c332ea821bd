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
    let mut ends = Vec::with_capacity(part.range().len() / 4);
    for stretch in spans::between(part, protected) {
        let mut end = None;
        if text[stretch.range()].is_ascii() {
            let mut start = stretch.start as usize;
            for word in text.as_bytes()[stretch.range()].split(|&byte| matches!(byte, b' ' | b'\t'..=b'\r')) {
                ends.extend(word.iter().rposition(u8::is_ascii_alphanumeric).map(|last| start + last + 1));
                start += word.len() + 1;
            }
            continue;
        }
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
