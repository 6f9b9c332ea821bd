//! The texts of tokens that no vocabulary gives.
//!
//! Most such tokens are a part of their input. So the input is copied once, as a [`StoredText`], and
//! each of them only points into it.

use std::ops::Range;

use crate::text::Span;

#[derive(Debug, Default, PartialEq)]
pub struct TokenTexts {
    /// The rows that have a text, in ascending order.
    rows: Vec<u32>,
    /// For each of `rows`, its part of `text`.
    parts: Vec<Span>,
    text: String,
}

/// Where a copy of some text starts.
#[derive(Clone, Copy, Default)]
pub struct StoredText(usize);

impl TokenTexts {
    pub fn len(&self) -> usize {
        self.rows.len()
    }

    pub fn is_empty(&self) -> bool {
        self.rows.is_empty()
    }

    /// The memory in use.
    pub fn bytes(&self) -> usize {
        size_of_val(&*self.rows) + size_of_val(&*self.parts) + self.text.len()
    }

    pub fn reserve(&mut self, rows: usize, bytes: usize) {
        self.rows.reserve(rows);
        self.parts.reserve(rows);
        self.text.reserve(bytes);
    }

    /// Each of `rows` that has a text here, with that text.
    pub fn among(&self, rows: Range<usize>) -> impl Iterator<Item = (usize, &str)> {
        let indexes = self.index(rows.start)..self.index(rows.end);
        indexes.map(|index| (self.rows[index] as usize, &self.text[self.parts[index].range()]))
    }

    /// A text, and the parts of it that are the tokens.
    pub fn parts(&self) -> (&str, &[Span]) {
        (&self.text, &self.parts)
    }

    pub fn store(&mut self, text: &str) -> StoredText {
        self.text.push_str(text);
        StoredText(self.text.len() - text.len())
    }

    #[inline]
    pub fn push_stored(&mut self, row: usize, StoredText(start): StoredText, part: Range<usize>) {
        self.rows.push(row as u32);
        self.parts.push(Span::new(start + part.start, start + part.end));
    }

    /// [`Self::push_stored`] for the rows from `first` on.
    #[inline]
    pub fn push_parts(
        &mut self,
        first: usize,
        StoredText(offset): StoredText,
        parts: impl ExactSizeIterator<Item = Span>,
    ) {
        self.rows.extend(first as u32..(first + parts.len()) as u32);
        self.parts.extend(parts.map(|part| Span::new(offset + part.start as usize, offset + part.end as usize)));
    }

    /// Gives `row` the text that `write` appends.
    #[inline]
    pub fn push(&mut self, row: usize, write: impl FnOnce(&mut String)) {
        let start = self.text.len();
        write(&mut self.text);
        self.push_stored(row, StoredText(0), start..self.text.len());
    }

    /// Puts `before` and `after` around the text of the row that is this many `back` from the end.
    #[inline]
    pub fn surround(&mut self, back: usize, before: &str, after: &str) {
        let (index, start) = (self.parts.len() - back, self.text.len());
        if !before.is_empty() {
            self.text.push_str(before);
        }
        self.text.extend_from_within(self.parts[index].range());
        if !after.is_empty() {
            self.text.push_str(after);
        }
        self.parts[index] = Span::new(start, self.text.len());
    }

    /// Makes way for a token that is put before `row`.
    pub fn shift_from(&mut self, row: usize) {
        let first = self.index(row);
        self.rows[first..].iter_mut().for_each(|row| *row += 1);
    }

    /// Drops the rows from `row` on, which is the first of some input.
    pub fn truncate(&mut self, row: usize) {
        let kept = self.index(row);
        let first_dropped = self.parts.drain(kept..).map(|part| part.start as usize).min();
        self.text.truncate(if kept == 0 { 0 } else { first_dropped.unwrap_or(self.text.len()) });
        self.rows.truncate(kept);
    }

    fn index(&self, row: usize) -> usize {
        self.rows.partition_point(|&stored| (stored as usize) < row)
    }
}
