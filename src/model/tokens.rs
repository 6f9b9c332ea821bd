//! Tokens in flat columns.

use std::mem;
use std::ops::Range;

use super::spellings::{Quote, Spellings};
use super::{Field, Fields, Refusal};
use crate::text::{OffsetUnit, Span};

/// The tokens of many texts, end to end. Token `i` is row `i` of each column, and a column that
/// nobody wants does not exist.
///
/// A token's text is its id's entry in the vocabulary, unless it is *spelled*. SentencePiece gives
/// `a ☃` the ids of `▁a`, `▁` and `<unk>`, and spells row 2 as `☃`.
#[derive(Debug, PartialEq)]
pub struct Tokens {
    pub ids: Vec<u32>,
    pub places: Places,
    spellings: Option<Spellings>,
    failure: Option<Refusal>,
}

/// Where tokens stand in their text.
#[derive(Debug, PartialEq)]
pub struct Places {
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
            places: Places {
                offsets: fields.contains(Field::Offsets).then(Vec::new),
                word_ids: fields.contains(Field::WordIds).then(Vec::new),
            },
            spellings: fields.contains(Field::Tokens).then(Spellings::default),
            failure: None,
        }
    }

    pub fn len(&self) -> usize {
        self.ids.len()
    }

    pub(super) fn held_bytes(&self) -> usize {
        let Places { offsets, word_ids } = &self.places;
        let places = offsets.as_deref().map_or(0, size_of_val) + word_ids.as_deref().map_or(0, size_of_val);
        size_of_val(&*self.ids) + places + self.spellings.as_ref().map_or(0, Spellings::bytes)
    }

    /// Makes room for the tokens of texts of this many `bytes`.
    pub(super) fn reserve(&mut self, bytes: usize, all_spelled: bool) {
        let rows = bytes / 3 + 8;
        self.ids.reserve(rows);
        if let Some(spellings) = self.spellings.as_mut().filter(|_| all_spelled) {
            spellings.reserve(rows, bytes + bytes / 2);
        }
    }

    /// Drops every row, and keeps the columns.
    pub fn clear(&mut self) {
        self.truncate(0);
    }

    /// Drops the rows from `len` on, where some input starts.
    pub(super) fn truncate(&mut self, len: usize) {
        self.ids.truncate(len);
        self.places.offsets.iter_mut().for_each(|offsets| offsets.truncate(len));
        self.places.word_ids.iter_mut().for_each(|word_ids| word_ids.truncate(len));
        self.spellings.iter_mut().for_each(|spellings| spellings.truncate(len));
    }

    #[inline]
    pub fn push(&mut self, id: u32, span: Span, word: u32) {
        self.ids.push(id);
        self.places.push(span, word);
    }

    /// Adds a token of a kind without a vocabulary, with the text that `write` appends.
    #[inline]
    pub fn push_spelled(&mut self, span: Span, word: u32, write: impl FnOnce(&mut String)) {
        self.push(Self::NO_ID, span, word);
        self.spell_last(write);
    }

    /// Keeps a copy of `text`, for the tokens that are parts of it.
    #[inline]
    pub fn quote(&mut self, text: &str) -> Quote {
        self.spellings.as_mut().map(|spellings| spellings.quote(text)).unwrap_or_default()
    }

    /// Adds a token of a kind without a vocabulary, whose text is this `part` of a quote.
    #[inline(always)]
    pub fn push_quoted(&mut self, span: Span, word: u32, quote: Quote, part: Range<usize>) {
        if let Some(spellings) = &mut self.spellings {
            spellings.push_quoted(self.ids.len(), quote, part);
        }
        self.push(Self::NO_ID, span, word);
    }

    /// Puts a marker, which stands for no text, before the token at `row`.
    pub(super) fn insert(&mut self, row: usize, id: u32) {
        self.ids.insert(row, id);
        self.places.offsets.iter_mut().for_each(|offsets| offsets.insert(row, Span::default()));
        self.places.word_ids.iter_mut().for_each(|words| words.insert(row, Self::NO_WORD));
        self.spellings.iter_mut().for_each(|spellings| spellings.shift_from(row));
    }

    /// Gives the last token the text that `write` appends.
    #[inline]
    pub fn spell_last(&mut self, write: impl FnOnce(&mut String)) {
        if let Some(spellings) = &mut self.spellings {
            spellings.push(self.ids.len() - 1, write);
        }
    }

    /// Lets `encode` add tokens, and puts their texts in `aside`, whether or not any are wanted.
    pub(super) fn spell_into(&mut self, aside: &mut Spellings, encode: impl FnOnce(&mut Self)) {
        aside.truncate(0);
        let own = self.spellings.replace(mem::take(aside));
        encode(self);
        *aside = mem::replace(&mut self.spellings, own).unwrap_or_default();
    }

    /// Gives a token its `id`, or else keeps its `text` under the `unknown` one. Rows must ascend.
    #[inline]
    pub(super) fn number(&mut self, row: usize, text: &str, id: Option<u32>, unknown: u32) {
        self.ids[row] = id.unwrap_or(unknown);
        if let (None, Some(spellings)) = (id, &mut self.spellings) {
            spellings.push(row, |spelling| spelling.push_str(text));
        }
    }

    /// A text and the part of it for each row, if every row is spelled.
    pub fn all_spelled(&self) -> Option<(&str, &[Span])> {
        self.spellings.as_ref().filter(|spellings| spellings.len() == self.len()).map(Spellings::parts)
    }

    /// Gives up on the text being encoded. Its item gets an error with `cause`, whatever rows it has.
    pub fn fail(&mut self, cause: String) {
        self.refuse(Refusal::TokenizerFailed(cause));
    }

    /// The same, where the fault is the text's.
    pub fn refuse(&mut self, refusal: Refusal) {
        self.failure = Some(refusal);
    }

    pub fn has_failed(&self) -> bool {
        self.failure.is_some()
    }

    pub(super) fn take_failure(&mut self) -> Result<(), Refusal> {
        self.failure.take().map_or(Ok(()), Err)
    }

    /// The spelled tokens among `rows`: each one's row and text.
    pub fn spelled(&self, rows: Range<usize>) -> impl Iterator<Item = (usize, &str)> {
        self.spellings.iter().flat_map(move |spellings| spellings.among(rows.clone()))
    }
}

impl Places {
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
    pub(super) fn convert(&mut self, first: usize, text: &str, unit: OffsetUnit) {
        if let Some(offsets) = &mut self.offsets {
            unit.convert(text, &mut offsets[first..]);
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
