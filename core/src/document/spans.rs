//! The protected spans of a document, sorted so that a binary search finds those of any part.

use super::whitespace::trim;
use crate::text::Span;

/// Spans in order, none of which overlap, or start or end with white space.
#[derive(Default)]
pub struct Spans(Vec<Span>);

impl Spans {
    /// Adds the spans of a part of the text that comes after all the earlier ones. Those that
    /// overlap or touch become one, since a model would take `XYZ101XYZ102` for one word.
    pub fn append(&mut self, spans: impl Iterator<Item = Span>) {
        let mut spans: Vec<Span> = spans.collect();
        // They come as a few sorted runs, which a stable sort merges in linear time.
        spans.sort_by_key(|span| span.start);
        spans.dedup_by(|next, kept| {
            let joins = next.start <= kept.end;
            kept.end = if joins { kept.end.max(next.end) } else { kept.end };
            joins
        });
        self.0.append(&mut spans);
    }

    pub fn all(&self) -> &[Span] {
        &self.0
    }

    /// With more spans, from anywhere in the text.
    pub fn union(self, others: impl Iterator<Item = Span>) -> Self {
        let mut all = Self::default();
        all.append(self.0.into_iter().chain(others));
        all
    }

    /// With spans that overlap none of these. Those that touch stay apart.
    pub fn with(mut self, others: impl Iterator<Item = Span>) -> Self {
        self.0.extend(others);
        self.0.sort_by_key(|span| span.start);
        self
    }

    /// Less the `cuts`, and the white space of `text` that is then at their ends. No cut crosses the
    /// end of a span.
    pub fn without(self, cuts: &[Span], text: &str) -> Self {
        let parts = self.0.into_iter().flat_map(|span| between(span, within(cuts, span)));
        Self(parts.filter_map(|part| trim(text, part.range())).collect())
    }

    /// The spans that have a byte of `part`.
    pub fn overlapping(&self, part: Span) -> &[Span] {
        let rest = &self.0[self.0.partition_point(|span| span.end <= part.start)..];
        &rest[..rest.partition_point(|span| span.start < part.end)]
    }

    /// The spans in `part`, which must not start or end inside one.
    pub fn within(&self, part: Span) -> &[Span] {
        within(&self.0, part)
    }

    /// The span that holds the byte `at`.
    pub fn around(&self, at: usize) -> Option<Span> {
        let index = self.0.partition_point(|span| span.end as usize <= at);
        self.0.get(index).copied().filter(|span| span.range().contains(&at))
    }
}

/// Those of the sorted `spans` that start in `part`.
pub fn within(spans: &[Span], part: Span) -> &[Span] {
    let rest = &spans[spans.partition_point(|span| span.start < part.start)..];
    &rest[..rest.partition_point(|span| span.start < part.end)]
}

/// The stretches of `part` before, between and after the `spans` in it. Some may be empty.
pub fn between(part: Span, spans: &[Span]) -> impl Iterator<Item = Span> {
    let starts = [part.start].into_iter().chain(spans.iter().map(|span| span.end));
    let ends = spans.iter().map(|span| span.start).chain([part.end]);
    starts.zip(ends).map(|(start, end)| Span { start, end })
}
