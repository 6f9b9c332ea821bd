//! A borrowed part of an aligned text, and rewritings of it that copy nothing if nothing changes.

use std::iter;
use std::ops::Range;

use super::AlignedString;
use crate::text::Span;

/// A part of the original text, or of a rewriting of it.
#[derive(Clone, Copy)]
pub struct AlignedStr<'a> {
    pub text: &'a str,
    /// The original span of each byte. An empty slice keeps a neighbouring character's, so that it has an offset.
    spans: &'a [Span],
}

impl<'a> AlignedStr<'a> {
    #[inline]
    pub fn slice(self, range: Range<usize>) -> Self {
        let spans = if self.spans.is_empty() || self.text.is_empty() {
            self.spans
        } else if range.is_empty() {
            let start = self.text.floor_char_boundary(range.start.min(self.text.len() - 1));
            &self.spans[start..self.text.ceil_char_boundary(start + 1)]
        } else {
            &self.spans[range.clone()]
        };
        Self { text: &self.text[range], spans }
    }

    pub fn split_at(self, at: usize) -> (Self, Self) {
        (self.slice(0..at), self.slice(at..self.text.len()))
    }

    /// The slice for `part`, which must be a substring of `text`.
    #[inline]
    pub fn part(self, part: &str) -> Self {
        let start = part.as_ptr().addr() - self.text.as_ptr().addr();
        self.slice(start..start + part.len())
    }

    /// Each character with its slice.
    #[inline]
    pub fn chars(self) -> impl Iterator<Item = (char, Self)> {
        self.text.char_indices().map(move |(at, c)| (c, self.slice(at..at + c.len_utf8())))
    }

    pub fn has_spans(self) -> bool {
        !self.spans.is_empty()
    }

    /// The slice's span in the original.
    #[inline]
    pub fn span(self) -> Span {
        let ends = self.spans.first().zip(self.spans.last());
        ends.map_or(Span::default(), |(first, last)| Span { start: first.start, end: last.end })
    }
}

impl AlignedString {
    pub fn as_aligned(&self) -> AlignedStr<'_> {
        AlignedStr { text: &self.text, spans: &self.spans }
    }

    /// `source`, with each of `ranges` replaced by what `write` appends for it. The ranges must ascend.
    /// `self` is the buffer for the result.
    #[inline]
    pub fn rewrite<'a>(
        &'a mut self,
        source: AlignedStr<'a>,
        ranges: impl IntoIterator<Item = Range<usize>>,
        mut write: impl FnMut(Range<usize>, &mut String),
    ) -> AlignedStr<'a> {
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
        if self.text.is_empty() { source.slice(0..0) } else { self.as_aligned() }
    }

    /// `text` in place of all of `source`.
    pub fn rewrite_all<'a>(&'a mut self, source: AlignedStr<'a>, text: &str) -> AlignedStr<'a> {
        self.rewrite(source, iter::once(0..source.text.len()), |_, new| new.push_str(text))
    }

    /// `source` less its `unwanted` characters.
    pub fn without<'a>(&'a mut self, source: AlignedStr<'a>, unwanted: impl Fn(char) -> bool) -> AlignedStr<'a> {
        self.rewrite(source, source.text.match_indices(unwanted).map(match_range), |_, _| {})
    }

    /// Adds what `write` appends for `source`. If that is the same text, it keeps the same spans.
    #[inline]
    fn push(&mut self, source: AlignedStr, write: impl FnOnce(&mut String)) {
        let start = self.text.len();
        write(&mut self.text);
        match source.has_spans() {
            true if self.text[start..] == *source.text => self.spans.extend(&source.spans[..source.text.len()]),
            true => self.spans.resize(self.text.len(), source.span()),
            false => {}
        }
    }
}

/// The range of an item of `str::match_indices`.
pub fn match_range((at, found): (usize, &str)) -> Range<usize> {
    at..at + found.len()
}
