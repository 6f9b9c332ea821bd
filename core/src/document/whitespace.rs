//! What counts as white space in a document. Splitting, wrapping and layouts all use this definition.

use std::ops::Range;

use crate::text::Span;

/// White space, or a byte order mark.
pub fn is_space(c: char) -> bool {
    c.is_whitespace() || c == '\u{FEFF}'
}

/// A line break or a tab.
pub fn is_hard_break(c: char) -> bool {
    matches!(c, '\t'..='\r' | '\u{85}' | '\u{2028}' | '\u{2029}')
}

/// `range` without the white space at its ends, unless that leaves nothing.
pub fn trim(text: &str, range: Range<usize>) -> Option<Span> {
    let rest = text[range.clone()].trim_start_matches(is_space);
    let (start, len) = (range.end - rest.len(), rest.trim_end_matches(is_space).len());
    (len > 0).then(|| Span::new(start, start + len))
}
