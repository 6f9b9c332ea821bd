//! A hypothesis on its way to the reader. Its tokens and its stand-ins keep their places through each edit.

use std::ops::Range;

use crate::document::offset_map::Rewritten;
use crate::text::Span;

#[derive(Default)]
pub struct Draft {
    pub text: String,
    /// Empty unless alignment needs them.
    pub tokens: Vec<Span>,
    /// For each protected span, the place of its stand-in, if that is there.
    pub stand_ins: Vec<Option<Span>>,
}

impl Draft {
    /// Replaces ranges of the text. They are in order, and none overlap.
    pub fn edit(&mut self, edits: Vec<(Range<usize>, &str)>) {
        if !edits.is_empty() {
            self.replace(Rewritten::edit(&self.text, edits));
        }
    }

    /// Takes a text that was written from this one, in order and with nothing skipped.
    pub fn replace(&mut self, Rewritten { text, map }: Rewritten) {
        let map = map.inverse();
        for span in self.tokens.iter_mut().chain(self.stand_ins.iter_mut().flatten()) {
            *span = map.origin(*span);
        }
        self.text = text;
    }

    /// The stand-ins from left to right, each with the index of its span.
    pub fn stand_ins_in_order(&self) -> Vec<(Span, usize)> {
        let mut found: Vec<_> =
            self.stand_ins.iter().zip(0..).filter_map(|(span, index)| Some(((*span)?, index))).collect();
        found.sort_by_key(|&(span, _)| (span.start, span.end));
        found
    }
}
