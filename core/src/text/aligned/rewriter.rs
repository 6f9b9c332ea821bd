//! Rewrites an aligned text with a say in which character each new one stands for.

use std::mem;
use std::ops::Range;

use super::AlignedString;
use crate::text::Span;

/// The new text, as it is being written. Its ranges are bytes of the old one.
pub struct Rewriter<'a> {
    old: &'a str,
    old_spans: &'a [Span],
    text: &'a mut String,
    spans: &'a mut Vec<Span>,
}

impl Rewriter<'_> {
    #[inline]
    pub fn keep(&mut self, range: Range<usize>) {
        self.spans.extend_from_slice(self.old_spans.get(range.clone()).unwrap_or_default());
        self.text.push_str(&self.old[range]);
    }

    /// Appends `new`, all of which stands for `range`. An empty range stands for nothing, just before its start.
    #[inline]
    pub fn put(&mut self, new: impl IntoIterator<Item = char>, range: Range<usize>) {
        self.text.extend(new);
        if let Some(&Span { start, .. }) = self.old_spans.get(range.start) {
            let end = self.old_spans[range].last().map_or(start, |last| last.end);
            self.spans.resize(self.text.len(), Span { start, end });
        }
    }
}

impl AlignedString {
    /// Replaces the text by what `write` makes of it.
    #[inline]
    pub fn rewrite_with(&mut self, write: impl FnOnce(&str, &mut Rewriter)) {
        let Self { text, spans, spare: (new_text, new_spans), .. } = self;
        new_text.clear();
        new_spans.clear();
        write(text, &mut Rewriter { old: text, old_spans: spans, text: new_text, spans: new_spans });
        mem::swap(text, new_text);
        mem::swap(spans, new_spans);
    }

    /// Replaces each character by those that `map` gives for it.
    pub fn map_chars<I: IntoIterator<Item = char>>(&mut self, map: impl Fn(char) -> I) {
        self.rewrite_with(|old, new| old.char_indices().for_each(|(at, c)| new.put(map(c), at..at + c.len_utf8())));
    }

    /// Lowercases a character at a time, so a final sigma gets no form of its own.
    pub fn lowercase(&mut self) {
        self.map_chars(char::to_lowercase);
    }

    /// Puts `c` before the text. It stands for none of the original.
    pub fn prepend(&mut self, c: char) {
        self.rewrite_with(|old, new| {
            new.put([c], 0..0);
            new.keep(0..old.len());
        });
    }
}
