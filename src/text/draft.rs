//! A text that is edited in passes, with the way back to what it was.

use std::ops::Range;
use std::{iter, mem};

use super::Span;

/// When asked to, it knows for each of its bytes the part of the source that it stands for. Those
/// parts stay in order: all that an edit writes stands for all that it replaced.
///
/// Replacing `…` with `...` in `a…` gives the parts `0..1`, and three times `1..4`.
#[derive(Default)]
pub struct Draft {
    now: Version,
    next: Version,
}

#[derive(Default)]
struct Version {
    text: String,
    /// Empty unless they are tracked.
    sources: Vec<Span>,
}

/// Replaces a part of a text, which is not empty.
pub struct Edit<'t> {
    pub range: Range<usize>,
    /// In two parts, so that an edit can exchange them.
    pub new: [&'t str; 2],
    /// How many bytes after `range` this pass leaves unseen.
    pub skip: usize,
}

impl<'t> Edit<'t> {
    pub fn new(range: Range<usize>, new: &'t str) -> Self {
        Self { range, new: [new, ""], skip: 0 }
    }
}

impl Draft {
    /// Starts from `source`. The way back is recorded only with `tracking`.
    pub fn reset(&mut self, source: &str, tracking: bool) {
        self.now.clear();
        self.now.text.push_str(source);
        if tracking {
            self.now.sources.extend((0..source.len()).map(|at| Span::new(at, at + 1)));
        }
    }

    pub fn as_str(&self) -> &str {
        &self.now.text
    }

    /// Makes one pass. `first_edit` is given what the pass has yet to see, until it finds nothing.
    /// Returns whether it found anything.
    #[inline]
    pub fn edit(&mut self, mut first_edit: impl FnMut(&str) -> Option<Edit>) -> bool {
        let Self { now, next } = self;
        let (mut copied, mut seen) = (0, 0);
        next.clear();
        while let Some(Edit { range, new, skip }) = first_edit(&now.text[seen..]) {
            let range = seen + range.start..seen + range.end;
            next.copy(now, copied..range.start);
            (copied, seen) = (range.end, range.end + skip);
            next.replace(now, range, new);
        }
        if copied > 0 {
            next.copy(now, copied..now.text.len());
            mem::swap(now, next);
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
        let Version { text, sources } = &mut self.now;
        text.truncate(text.trim_end_matches(unwanted).len());
        sources.truncate(text.len());
        let leading = text.len() - text.trim_start_matches(unwanted).len();
        text.drain(..leading);
        sources.drain(..leading.min(sources.len()));
    }

    /// The part of the source that `span` stands for. It is empty for an empty `span`, and without
    /// tracking.
    #[inline]
    pub fn source(&self, span: Span) -> Span {
        let sources = &self.now.sources;
        let end_of_all = || sources.last().map_or(0, |last| last.end);
        let start = sources.get(span.start as usize).map_or_else(end_of_all, |first| first.start);
        Span { start, end: sources.get(span.range()).and_then(<[_]>::last).map_or(start, |last| last.end) }
    }
}

impl Version {
    fn clear(&mut self) {
        self.text.clear();
        self.sources.clear();
    }

    fn copy(&mut self, from: &Self, range: Range<usize>) {
        self.text.push_str(&from.text[range.clone()]);
        self.sources.extend_from_slice(from.sources.get(range).unwrap_or_default());
    }

    fn replace(&mut self, from: &Self, range: Range<usize>, new: [&str; 2]) {
        let start = self.text.len();
        self.text.extend(new);
        let Some(sources) = from.sources.get(range.clone()) else { return };
        let (old, new) = (&from.text[range], &self.text[start..]);
        let (head, tail) = unchanged_ends(old, new);
        let whole = Span { start: sources[head].start, end: sources[old.len() - tail - 1].end };
        self.sources.extend_from_slice(&sources[..head]);
        self.sources.extend(iter::repeat_n(whole, new.len() - head - tail));
        self.sources.extend_from_slice(&sources[old.len() - tail..]);
    }
}

/// How many bytes at the start and at the end of `old` keep their own sources in `new`. Something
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
        let mut draft = Draft::default();
        draft.reset(source, true);
        for (old, new) in [(" ;", ";"), (")", ") "), ("…", ".."), ("''", "\""), (" (", "("), ("x", "y")] {
            assert_eq!(draft.replace(old, new), old != "x");
        }
        draft.trim(char::is_whitespace);
        assert_eq!(draft.as_str(), "é;(a) ..\"");
        let spans = draft.as_str().char_indices().map(|(at, c)| draft.source(Span::new(at, at + c.len_utf8())));
        let parts: Vec<_> = spans.map(|span| &source[span.range()]).collect();
        assert_eq!(parts, ["é", ";", "(", "a", ")", ")", "…", "…", "''"]);
        assert_eq!([0, 10].map(|at| draft.source(Span::new(at, at))), [Span::new(1, 1), Span::new(14, 14)]);
    }
}
