//! Edits an aligned text in place, one pass from left to right at a time.

use std::ops::Range;
use std::{iter, mem};

use super::AlignedString;
use crate::text::Span;

/// The replacement of a non-empty range of a text.
pub struct Edit<'t> {
    pub range: Range<usize>,
    /// The new text, in two parts so that an edit can swap them.
    pub new: [&'t str; 2],
    /// How many bytes after `range` this pass leaves unseen.
    pub skip: usize,
}

impl<'t> Edit<'t> {
    pub fn new(range: Range<usize>, new: &'t str) -> Self {
        Self { range, new: [new, ""], skip: 0 }
    }
}

impl AlignedString {
    /// Makes one pass, calling `first_edit` on the rest of the text until it finds no edit. Returns
    /// whether there was any.
    #[inline]
    pub fn edit(&mut self, mut first_edit: impl FnMut(&str) -> Option<Edit>) -> bool {
        self.edit_with("", |rest, _| first_edit(rest))
    }

    /// Puts `new` in place of each range that `first_range` finds in the rest of the text.
    pub fn replace_ranges(&mut self, new: &str, mut first_range: impl FnMut(&str) -> Option<Range<usize>>) -> bool {
        self.edit_with(new, |rest, new| Some(Edit::new(first_range(rest)?, new)))
    }

    /// `first_edit` is handed `lent` too, since an edit can borrow only from its arguments.
    #[inline]
    fn edit_with(
        &mut self,
        lent: &str,
        mut first_edit: impl for<'t> FnMut(&'t str, &'t str) -> Option<Edit<'t>>,
    ) -> bool {
        let Self { text, spans, spare: (new_text, new_spans), .. } = self;
        let (mut copied, mut seen) = (0, 0);
        new_text.clear();
        new_spans.clear();
        while let Some(Edit { range, new, skip }) = first_edit(&text[seen..], lent) {
            let range = seen + range.start..seen + range.end;
            new_text.push_str(&text[copied..range.start]);
            let start = new_text.len();
            new_text.extend(new);
            if let Some(replaced) = spans.get(range.clone()) {
                new_spans.extend_from_slice(&spans[copied..range.start]);
                align(&text[range.clone()], replaced, &new_text[start..], new_spans);
            }
            (copied, seen) = (range.end, range.end + skip);
        }
        if copied > 0 {
            new_text.push_str(&text[copied..]);
            new_spans.extend_from_slice(spans.get(copied..).unwrap_or_default());
            mem::swap(text, new_text);
            mem::swap(spans, new_spans);
        }
        copied > 0
    }

    /// Replaces each `old`, which is not empty. Returns whether there was one.
    pub fn replace(&mut self, old: &str, new: &'static str) -> bool {
        // For needles as short as these, `str::find` spends most of its time on preparing.
        let last = old.as_bytes()[old.len() - 1];
        self.edit(|rest| {
            let mut ends = memchr::memchr_iter(last, rest.as_bytes()).map(|at| at + 1);
            let end = ends.find(|&end| rest.as_bytes()[..end].ends_with(old.as_bytes()))?;
            Some(Edit::new(end - old.len()..end, new))
        })
    }

    /// Removes the `unwanted` characters at both ends.
    pub fn trim(&mut self, unwanted: fn(char) -> bool) {
        let Self { text, spans, .. } = self;
        text.truncate(text.trim_end_matches(unwanted).len());
        spans.truncate(text.len());
        let leading = text.len() - text.trim_start_matches(unwanted).len();
        text.drain(..leading);
        spans.drain(..leading.min(spans.len()));
    }
}

/// Appends the spans of `new`, which replaces `old`.
fn align(old: &str, old_spans: &[Span], new: &str, spans: &mut Vec<Span>) {
    let (head, tail) = unchanged_ends(old, new);
    let whole = Span { start: old_spans[head].start, end: old_spans[old.len() - tail - 1].end };
    spans.extend_from_slice(&old_spans[..head]);
    spans.extend(iter::repeat_n(whole, new.len() - head - tail));
    spans.extend_from_slice(&old_spans[old.len() - tail..]);
}

/// How many bytes at the start and at the end of `old` keep their own spans in `new`. Something
/// of `old` is left between them, for what is new to stand for.
fn unchanged_ends(old: &str, new: &str) -> (usize, usize) {
    let shared = |(old, new): (char, char)| (old == new).then_some(old.len_utf8());
    let head: usize = old.chars().zip(new.chars()).map_while(shared).sum();
    let tail: usize = old[head..].chars().rev().zip(new[head..].chars().rev()).map_while(shared).sum();
    if head + tail < old.len() { (head, tail) } else { (0, 0) }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_character_points_at_what_it_stands_for_after_several_passes() {
        let source = " é ; (a)…''\n";
        let mut text = AlignedString::default();
        text.set(source, true);
        for (old, new) in [(" ;", ";"), (")", ") "), ("…", ".."), ("''", "\""), (" (", "("), ("x", "y")] {
            assert_eq!(text.replace(old, new), old != "x");
        }
        text.trim(char::is_whitespace);
        assert_eq!(text.as_str(), "é;(a) ..\"");
        let spans = text.as_str().char_indices().map(|(at, c)| text.source(Span::new(at, at + c.len_utf8())));
        let parts: Vec<_> = spans.map(|span| &source[span.range()]).collect();
        assert_eq!(parts, ["é", ";", "(", "a", ")", ")", "…", "…", "''"]);
        assert_eq!([0, 10].map(|at| text.source(Span::new(at, at))), [Span::new(1, 1), Span::new(14, 14)]);
    }
}
