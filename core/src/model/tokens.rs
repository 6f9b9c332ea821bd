//! Tokens in flat columns.

use std::mem;
use std::ops::Range;

use super::field::{Field, Fields};
use super::token_texts::{StoredText, TokenTexts};
use crate::text::{AlignedString, OffsetUnit, Span};

/// The tokens of many texts, end to end. Token `i` is row `i` of each column, and a column that
/// nobody wants does not exist.
///
/// A token's text is its id's entry in the vocabulary, unless it has a text of its own.
/// SentencePiece gives `a ☃` the ids of `▁a`, `▁` and `<unk>`, and row 2 the text `☃`.
#[derive(Debug, PartialEq)]
pub struct Tokens {
    pub ids: Vec<u32>,
    pub positions: Positions,
    texts: Option<TokenTexts>,
}

/// Where tokens stand in their text.
#[derive(Debug, PartialEq)]
pub struct Positions {
    pub offsets: Option<Vec<Span>>,
    pub word_ids: Option<Vec<u32>>,
}

impl Tokens {
    /// The id of each token of a kind without a vocabulary.
    pub const NO_ID: u32 = u32::MAX;
    /// The word id of a marker.
    pub const NO_WORD: u32 = u32::MAX;

    pub fn new(fields: Fields) -> Self {
        Self {
            ids: Vec::new(),
            positions: Positions {
                offsets: (fields.contains(Field::Offsets) || fields.contains(Field::Unknown)).then(Vec::new),
                word_ids: fields.contains(Field::WordIds).then(Vec::new),
            },
            texts: fields.contains(Field::Tokens).then(TokenTexts::default),
        }
    }

    #[expect(clippy::len_without_is_empty, reason = "`is_empty` would have no caller")]
    pub fn len(&self) -> usize {
        self.ids.len()
    }

    pub fn held_bytes(&self) -> usize {
        let Positions { offsets, word_ids } = &self.positions;
        let positions = offsets.as_deref().map_or(0, size_of_val) + word_ids.as_deref().map_or(0, size_of_val);
        size_of_val(&*self.ids) + positions + self.texts.as_ref().map_or(0, TokenTexts::bytes)
    }

    /// Makes room for the tokens of texts of this many `bytes`.
    pub fn reserve(&mut self, bytes: usize, all_have_texts: bool) {
        let rows = bytes / 3 + 8;
        self.ids.reserve(rows);
        if let Some(texts) = self.texts.as_mut().filter(|_| all_have_texts) {
            texts.reserve(rows, bytes + bytes / 2);
        }
    }

    /// Drops every row, and keeps the columns.
    pub fn clear(&mut self) {
        self.truncate(0);
    }

    /// Drops the rows from `len` on, where some input starts.
    pub fn truncate(&mut self, len: usize) {
        self.ids.truncate(len);
        self.positions.offsets.iter_mut().for_each(|offsets| offsets.truncate(len));
        self.positions.word_ids.iter_mut().for_each(|word_ids| word_ids.truncate(len));
        self.texts.iter_mut().for_each(|texts| texts.truncate(len));
    }

    #[inline]
    pub fn push(&mut self, id: u32, span: Span, word: u32) {
        self.ids.push(id);
        self.positions.push(span, word);
    }

    /// Adds a token of a kind without a vocabulary, with the text that `write` appends.
    #[inline]
    pub fn push_text(&mut self, span: Span, word: u32, write: impl FnOnce(&mut String)) {
        self.push(Self::NO_ID, span, word);
        self.set_last_text(write);
    }

    /// Keeps a copy of `text`, for the tokens that are parts of it.
    #[inline]
    pub fn store(&mut self, text: &str) -> StoredText {
        self.texts.as_mut().map(|texts| texts.store(text)).unwrap_or_default()
    }

    /// Adds a token of a kind without a vocabulary, whose text is this `part` of a stored text.
    #[inline(always)]
    pub fn push_stored(&mut self, span: Span, word: u32, stored: StoredText, part: Range<usize>) {
        if let Some(texts) = &mut self.texts {
            texts.push_stored(self.ids.len(), stored, part);
        }
        self.push(Self::NO_ID, span, word);
    }

    /// [`Self::push_stored`] for each of `parts`, where no positions are wanted.
    #[inline]
    pub fn push_parts(&mut self, stored: StoredText, parts: impl ExactSizeIterator<Item = Span>) {
        let first = self.len();
        self.ids.resize(first + parts.len(), Self::NO_ID);
        if let Some(texts) = &mut self.texts {
            texts.push_parts(first, stored, parts);
        }
    }

    /// Puts `before` and `after` around the text of `row`, which is one of the last [parts](Self::push_parts).
    #[inline]
    pub fn surround(&mut self, row: usize, before: &str, after: &str) {
        if let Some(texts) = &mut self.texts {
            texts.surround(self.ids.len() - row, before, after);
        }
    }

    /// Puts a marker, which stands for no text, before the token at `row`.
    pub fn insert(&mut self, row: usize, id: u32) {
        self.ids.insert(row, id);
        self.positions.offsets.iter_mut().for_each(|offsets| offsets.insert(row, Span::default()));
        self.positions.word_ids.iter_mut().for_each(|words| words.insert(row, Self::NO_WORD));
        self.texts.iter_mut().for_each(|texts| texts.shift_from(row));
    }

    /// Gives the last token the text that `write` appends.
    #[inline]
    pub fn set_last_text(&mut self, write: impl FnOnce(&mut String)) {
        if let Some(texts) = &mut self.texts {
            texts.push(self.ids.len() - 1, write);
        }
    }

    /// Lets `segment` add tokens, and puts their texts in `aside`, whether or not any are wanted.
    pub(super) fn with_texts_in<T>(&mut self, aside: &mut TokenTexts, segment: impl FnOnce(&mut Self) -> T) -> T {
        aside.truncate(0);
        let own = self.texts.replace(mem::take(aside));
        let result = segment(self);
        *aside = mem::replace(&mut self.texts, own).unwrap_or_default();
        result
    }

    /// Gives a token its `id`, or else keeps its `text` under the `unknown` one. Rows must ascend.
    #[inline]
    pub(super) fn set_id(&mut self, row: usize, text: &str, id: Option<u32>, unknown: u32) {
        self.ids[row] = id.unwrap_or(unknown);
        if let (None, Some(texts)) = (id, &mut self.texts) {
            texts.push(row, |own| own.push_str(text));
        }
    }

    /// Whether no token's text has to be looked up by its id.
    pub fn all_have_texts(&self) -> bool {
        self.texts.as_ref().is_some_and(|texts| texts.len() == self.len())
    }

    /// The tokens among `rows` that have a text of their own: each one's row and text.
    pub fn texts(&self, rows: Range<usize>) -> impl Iterator<Item = (usize, &str)> {
        self.texts.iter().flat_map(move |texts| texts.among(rows.clone()))
    }

    /// Visits the texts of `rows` in order, as many at a time as come from one source.
    #[inline]
    pub fn for_each_text<'t>(&'t self, rows: Range<usize>, mut visit: impl FnMut(TextRun<'t>)) {
        if let Some((text, parts)) = self.texts.as_ref().filter(|_| self.all_have_texts()).map(TokenTexts::parts) {
            return visit(TextRun::Parts(text, &parts[rows]));
        }
        let mut next = rows.start;
        for (row, text) in self.texts(rows.clone()) {
            visit(TextRun::Ids(&self.ids[next..row]));
            visit(TextRun::One(text));
            next = row + 1;
        }
        visit(TextRun::Ids(&self.ids[next..rows.end]));
    }
}

/// The texts of neighbouring tokens.
pub enum TextRun<'t> {
    /// The vocabulary's texts for these ids.
    Ids(&'t [u32]),
    One(&'t str),
    /// These parts of one string.
    Parts(&'t str, &'t [Span]),
}

impl Positions {
    #[inline]
    pub fn are_wanted(&self) -> bool {
        self.offsets.is_some() || self.word_ids.is_some()
    }

    #[inline]
    pub fn wants_offsets(&self) -> bool {
        self.offsets.is_some()
    }

    #[inline]
    pub fn push(&mut self, span: Span, word: u32) {
        if let Some(offsets) = &mut self.offsets {
            offsets.push(span);
        }
        if let Some(word_ids) = &mut self.word_ids {
            word_ids.push(word);
        }
    }

    /// Converts the offsets from the row `first` on, which are bytes of `text`.
    pub fn convert(&mut self, first: usize, text: &str, unit: OffsetUnit) {
        if let Some(offsets) = &mut self.offsets {
            unit.convert(text, &mut offsets[first..]);
        }
    }

    /// Takes the offsets from the row `first` on from a `rewritten` text back to its original.
    pub fn align(&mut self, first: usize, rewritten: &AlignedString) {
        if let Some(offsets) = &mut self.offsets {
            offsets[first..].iter_mut().for_each(|span| *span = rewritten.source(*span));
        }
    }

    /// Moves the rows from `first` on into a longer text, which has `bytes` and `words` before
    /// them. Returns the number of words up to their end.
    pub fn relocate(&mut self, first: usize, bytes: usize, words: u32) -> u32 {
        if let Some(offsets) = &mut self.offsets {
            offsets[first..].iter_mut().for_each(|span| span.shift(bytes));
        }
        let moved = self.word_ids.as_mut().map_or(&mut [][..], |word_ids| &mut word_ids[first..]);
        moved.iter_mut().for_each(|word| *word += words);
        moved.last().map_or(words, |last| last + 1)
    }
}
