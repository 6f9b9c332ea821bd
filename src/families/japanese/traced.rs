//! Text that knows where each of its characters came from.
//!
//! Spans always point into the original text, so any number of rewritings can follow each other.
//! Rewriting `㍿` as `株式会社` gives all four characters the span of the one. Where offsets are not
//! wanted there are no spans, and they cost nothing.

use std::iter;
use std::ops::Range;

use crate::text::Span;

/// A part of the original text, or of a rewriting of it.
#[derive(Clone, Copy)]
pub struct Traced<'a> {
    pub text: &'a str,
    /// One for each byte. An empty part keeps a neighbour's, so that it has a place too.
    spans: &'a [Span],
}

impl<'a> Traced<'a> {
    #[inline]
    pub fn slice(self, range: Range<usize>) -> Self {
        let first = range.start.min(self.spans.len().saturating_sub(1));
        let spans = self.spans.get(first..range.end.max(first + 1)).unwrap_or_default();
        Self { text: &self.text[range], spans }
    }

    pub fn split_at(self, at: usize) -> (Self, Self) {
        (self.slice(0..at), self.slice(at..self.text.len()))
    }

    /// The same as a slice, for a `part` that was cut from `text`.
    #[inline]
    pub fn part(self, part: &str) -> Self {
        let start = part.as_ptr().addr() - self.text.as_ptr().addr();
        self.slice(start..start + part.len())
    }

    /// Each character, and the part that it is.
    #[inline]
    pub fn chars(self) -> impl Iterator<Item = (char, Self)> {
        self.text.char_indices().map(move |(at, c)| (c, self.slice(at..at + c.len_utf8())))
    }

    pub fn has_spans(self) -> bool {
        !self.spans.is_empty()
    }

    /// What it came from in the original.
    #[inline]
    pub fn span(self) -> Span {
        let ends = self.spans.first().zip(self.spans.last());
        ends.map_or(Span::default(), |(first, last)| Span { start: first.start, end: last.end })
    }
}

/// The spans of an original text.
#[derive(Default)]
pub struct Origins(Vec<Span>);

impl Origins {
    pub fn trace<'a>(&'a mut self, text: &'a str, with_spans: bool) -> Traced<'a> {
        self.0.clear();
        if with_spans {
            for (at, c) in text.char_indices() {
                self.0.extend(iter::repeat_n(Span::new(at, at + c.len_utf8()), c.len_utf8()));
            }
        }
        Traced { text, spans: &self.0 }
    }
}

/// Room for one rewriting at a time.
#[derive(Default)]
pub struct Draft {
    text: String,
    spans: Vec<Span>,
}

impl Draft {
    /// `source`, with each of `ranges` replaced by what `write` appends for it. They are in order.
    #[inline]
    pub fn edit<'a>(
        &'a mut self,
        source: Traced<'a>,
        ranges: impl IntoIterator<Item = Range<usize>>,
        mut write: impl FnMut(Range<usize>, &mut String),
    ) -> Traced<'a> {
        let mut ranges = ranges.into_iter().peekable();
        if ranges.peek().is_none() {
            return source;
        }
        self.text.clear();
        self.spans.clear();
        let mut done = 0;
        for range in ranges {
            self.push(source.slice(done..range.start), |text| text.push_str(&source.text[done..range.start]));
            done = range.end;
            self.push(source.slice(range.clone()), |text| write(range, text));
        }
        self.push(source.slice(done..source.text.len()), |text| text.push_str(&source.text[done..]));
        if self.text.is_empty() { source.slice(0..0) } else { Traced { text: &self.text, spans: &self.spans } }
    }

    /// `text` in place of all of `source`.
    pub fn replace<'a>(&'a mut self, source: Traced<'a>, text: &str) -> Traced<'a> {
        self.edit(source, iter::once(0..source.text.len()), |_, draft| draft.push_str(text))
    }

    /// `source` less its `unwanted` characters.
    pub fn without<'a>(&'a mut self, source: Traced<'a>, unwanted: impl Fn(char) -> bool) -> Traced<'a> {
        self.edit(source, source.text.match_indices(unwanted).map(range), |_, _| {})
    }

    /// Adds what `write` appends for `source`. If that is the same text, it keeps the same spans.
    #[inline]
    fn push(&mut self, source: Traced, write: impl FnOnce(&mut String)) {
        let start = self.text.len();
        write(&mut self.text);
        match source.has_spans() {
            true if self.text[start..] == *source.text => self.spans.extend(&source.spans[..source.text.len()]),
            true => self.spans.resize(self.text.len(), source.span()),
            false => {}
        }
    }
}

/// The range of a match.
pub fn range((at, found): (usize, &str)) -> Range<usize> {
    at..at + found.len()
}
