//! A text that is written from another, with the way from a span of it back to that other.
//!
//! Only the changes are listed, and what lies between two of them is a copy. For `a&amp;b` read as
//! `a&b`, the one change has the place 1..2 and the origin 1..6.

use std::ops::Range;

use super::position_index::PositionIndex;
use crate::text::Span;

#[derive(Default)]
pub struct Rewritten {
    pub text: String,
    pub map: OffsetMap,
}

/// Without changes, it maps each span to itself.
#[derive(Default)]
pub struct OffsetMap {
    changes: Vec<Change>,
    index: PositionIndex,
}

#[derive(Clone, Copy, Default)]
struct Change {
    place: Span,
    origin: Span,
}

impl Rewritten {
    /// `source` with each range replaced. The ranges are in order, and none overlap.
    pub fn edit<'e>(source: &str, edits: impl IntoIterator<Item = (Range<usize>, &'e str)>) -> Self {
        let (mut edited, mut done) = (Self::default(), 0);
        for (range, form) in edits {
            edited.copy(source, done..range.start);
            done = range.end;
            edited.write(range, form);
        }
        edited.copy(source, done..source.len());
        edited
    }

    /// Appends a part of `source` as it is.
    pub fn copy(&mut self, source: &str, part: Range<usize>) {
        let Change { place, origin } = self.map.changes.last().copied().unwrap_or_default();
        if !part.is_empty() && origin.end as usize + (self.text.len() - place.end as usize) != part.start {
            self.write(part.start..part.start, "");
        }
        self.text.push_str(&source[part]);
    }

    /// Appends `form` in place of `origin`, and returns its place.
    pub fn write(&mut self, origin: Range<usize>, form: &str) -> Span {
        let place = Span::new(self.text.len(), self.text.len() + form.len());
        self.map.changes.push(Change { place, origin: Span::new(origin.start, origin.end) });
        self.text.push_str(form);
        place
    }

    pub fn truncate(&mut self, len: usize) {
        self.text.truncate(len);
        while self.map.changes.pop_if(|change| change.place.start as usize >= len).is_some() {}
    }
}

impl OffsetMap {
    /// For a map that is finished, and will be asked often.
    pub fn indexed(self) -> Self {
        Self { index: PositionIndex::new(self.changes.iter().map(|change| change.place.start)), ..self }
    }

    pub fn is_identity(&self) -> bool {
        self.changes.is_empty()
    }

    /// Where `span` came from. Any part of a change is all that it replaced, and what was left out
    /// at either end of the span is not part of it.
    pub fn origin(&self, span: Span) -> Span {
        let at = |at: u32, changes_before: usize, within: fn(Span) -> u32| match self.changes[..changes_before].last() {
            None => at,
            Some(change) if at < change.place.end => within(change.origin),
            Some(change) => change.origin.end + (at - change.place.end),
        };
        let before = |at| self.index.count_before(&self.changes, at, |change| change.place.start);
        let start = at(span.start, before(span.start.saturating_add(1)), |origin| origin.start);
        let end = at(span.end, before(span.end), |origin| origin.end);
        Span { start, end: if span.start == span.end { start } else { end.max(start) } }
    }

    /// The map the other way, for a text that was written in order and with nothing skipped.
    pub fn inverse(mut self) -> Self {
        self.changes.iter_mut().for_each(|change| std::mem::swap(&mut change.place, &mut change.origin));
        self
    }

    /// All the places, in a text of `len` bytes, of the `origins`. These are in order, and none overlap.
    pub fn places(&self, len: usize, origins: &[Span]) -> Vec<Span> {
        let overlapping = |part: Span| {
            let rest = &origins[origins.partition_point(|origin| origin.end <= part.start)..];
            rest.iter().take_while(move |origin| origin.start < part.end)
        };
        let mut places = Vec::new();
        let ends = self.changes.iter().map(|change| change.place.start).chain([len as u32]);
        for (&Change { place, origin }, end) in [Change::default()].iter().chain(&self.changes).zip(ends) {
            places.extend(overlapping(origin).next().map(|_| place));
            let copied = Span { start: origin.end, end: origin.end + (end - place.end) };
            let moved = |at: u32| place.end + (at.clamp(copied.start, copied.end) - copied.start);
            places.extend(overlapping(copied).map(|it| Span { start: moved(it.start), end: moved(it.end) }));
        }
        places.retain(|place| place.start < place.end);
        places
    }
}
