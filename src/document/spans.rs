//! The protected spans of a document, sorted so that a binary search finds those of any part.

use crate::text::Span;

/// Spans in order, none of which overlap, or start or end with white space.
#[derive(Default)]
pub struct Spans(pub Vec<Span>);

impl Spans {
    /// The spans in `part`, which must not start or end inside one.
    pub fn within(&self, part: Span) -> &[Span] {
        let index = |at| self.0.partition_point(|span| span.start < at);
        &self.0[index(part.start)..index(part.end)]
    }

    /// The span that holds the byte `at`.
    pub fn around(&self, at: usize) -> Option<Span> {
        let index = self.0.partition_point(|span| span.end as usize <= at);
        self.0.get(index).copied().filter(|span| span.range().contains(&at))
    }
}
