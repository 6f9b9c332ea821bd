//! The protected spans of a document, sorted so that a binary search finds those of any part.

use super::position_index::PositionIndex;
use super::whitespace::trim;
use crate::text::Span;

/// Spans in order, none of which overlap, or start or end with white space.
#[derive(Default)]
pub struct Spans {
    all: Vec<Span>,
    /// Unset while spans are appended.
    index: PositionIndex,
}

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
        self.all.append(&mut spans);
        self.index = PositionIndex::default();
    }

    pub fn all(&self) -> &[Span] {
        &self.all
    }

    /// With more spans, from anywhere in the text.
    pub fn union(self, others: impl Iterator<Item = Span>) -> Self {
        let mut all = Self::default();
        all.append(self.all.into_iter().chain(others));
        Self::indexed(all.all)
    }

    /// With spans that overlap none of these. Those that touch stay apart.
    pub fn with(mut self, others: impl Iterator<Item = Span>) -> Self {
        self.all.extend(others);
        self.all.sort_by_key(|span| span.start);
        Self::indexed(self.all)
    }

    /// Less the `cuts`, and the white space of `text` that is then at their ends. No cut crosses the
    /// end of a span.
    pub fn without(self, cuts: &[Span], text: &str) -> Self {
        let mut cuts = cuts;
        let parts = self.all.into_iter().flat_map(|span| {
            cuts = &cuts[cuts.iter().take_while(|cut| cut.start < span.start).count()..];
            between(span, &cuts[..cuts.iter().take_while(|cut| cut.start < span.end).count()])
        });
        Self::indexed(parts.filter_map(|part| trim(text, part.range())).collect())
    }

    /// The spans that have a byte of `part`.
    pub fn overlapping(&self, part: Span) -> &[Span] {
        let first = self.count_before(part.start);
        let reaches_in = self.all[..first].last().is_some_and(|span| span.end > part.start);
        &self.all[first - usize::from(reaches_in)..self.count_before(part.end)]
    }

    /// The spans in `part`, which must not start or end inside one.
    pub fn within(&self, part: Span) -> &[Span] {
        &self.all[self.count_before(part.start)..self.count_before(part.end)]
    }

    /// The span that holds the byte `at`.
    pub fn around(&self, at: usize) -> Option<Span> {
        self.all[..self.count_before(at as u32 + 1)].last().copied().filter(|span| span.range().contains(&at))
    }

    fn count_before(&self, at: u32) -> usize {
        self.index.count_before(&self.all, at, |span| span.start)
    }

    fn indexed(all: Vec<Span>) -> Self {
        Self { index: PositionIndex::new(all.iter().map(|span| span.start)), all }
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
