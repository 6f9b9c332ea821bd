//! A rewritten text that knows where each of its bytes came from.
//!
//! Every byte has a span of the *original* text, however many rewritings lie between. The spans stay
//! in order, and all that a rewriting puts in stands for all that it took out:
//!
//! ```text
//! original    a    …               rewritten   a     .     .     .
//! bytes       0    1..4            spans       0..1  1..4  1..4  1..4
//! ```
//!
//! Where offsets are not wanted there are no spans, and they cost nothing. A text is written from
//! left to right (here), edited in [`passes`] or by a [`rewriter`], or made from a [`slice`] of another.

mod passes;
mod rewriter;
mod slice;

use std::iter;

pub use passes::Edit;
pub use rewriter::Rewriter;
pub use slice::{AlignedStr, match_range};

use super::Span;

#[derive(Default)]
pub struct AlignedString {
    text: String,
    /// The original span of each byte of `text`. Empty without `tracking`.
    spans: Vec<Span>,
    /// Where the text ends in the original, once it is [finished](Self::finish).
    end: u32,
    tracking: bool,
    /// The buffers that the next edit pass writes into.
    spare: (String, Vec<Span>),
}

impl AlignedString {
    /// Clears the text. Spans are recorded only with `tracking`.
    pub fn reset(&mut self, tracking: bool) {
        self.text.clear();
        self.spans.clear();
        self.tracking = tracking;
    }

    /// Replaces the text by a copy of `original`.
    pub fn set(&mut self, original: &str, tracking: bool) {
        self.reset(tracking);
        self.copy(original, 0);
    }

    pub fn is_tracking(&self) -> bool {
        self.tracking
    }

    pub fn as_str(&self) -> &str {
        &self.text
    }

    /// Appends `text`, which stands unchanged in the original at `origin`.
    #[inline]
    pub fn copy(&mut self, text: &str, origin: usize) {
        self.text.push_str(text);
        if self.tracking {
            let starts = origin as u32..(origin + text.len()) as u32;
            self.spans.extend(starts.map(|start| Span { start, end: start + 1 }));
        }
    }

    /// Appends `c` in place of whatever starts at `origin`. Only that start is recorded.
    #[inline]
    pub fn put(&mut self, c: char, origin: usize) {
        self.put_for(c, Span::new(origin, origin));
    }

    /// Appends `c`, which stands for `span` of the original.
    #[inline]
    pub fn put_for(&mut self, c: char, span: Span) {
        self.text.push(c);
        if self.tracking {
            self.spans.extend(iter::repeat_n(span, c.len_utf8()));
        }
    }

    /// Removes the trailing spaces. Returns the origin of the first one, if that is recorded.
    pub fn trim_end_spaces(&mut self) -> Option<usize> {
        let kept = self.text.trim_end_matches(' ').len();
        let origin = self.spans.get(kept).map(|span| span.start as usize);
        self.text.truncate(kept);
        self.spans.truncate(kept);
        origin
    }

    /// Records where the text ends in the original.
    pub fn finish(&mut self, origin: usize) {
        self.end = origin as u32;
    }

    /// Where the character at `at`, or the end of the finished text, starts in the original.
    #[inline]
    pub fn origin(&self, at: usize) -> u32 {
        self.spans.get(at).map_or(self.end, |span| span.start)
    }

    /// The part of the original that `span` stands for. It is empty for an empty `span`, and without
    /// tracking.
    #[inline]
    pub fn source(&self, span: Span) -> Span {
        let end_of_all = || self.spans.last().map_or(0, |last| last.end);
        let start = self.spans.get(span.start as usize).map_or_else(end_of_all, |first| first.start);
        Span { start, end: self.spans.get(span.range()).and_then(<[_]>::last).map_or(start, |last| last.end) }
    }
}
