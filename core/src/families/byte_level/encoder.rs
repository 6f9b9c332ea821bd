//! Encodes what the word cache lacks.

use std::ops::Range;

use super::bpe::{self, ByteBpe};
use crate::algorithms::sampler::Sampler;
use crate::algorithms::split::Scanner;
use crate::algorithms::word_cache::{NOT_REUSABLE, NewWords, REUSABLE, WordEncoder};
use crate::text::Span;

/// What the cache takes for a word.
#[derive(Clone, Copy)]
pub enum Unit<'a> {
    /// Some whole words, which this scanner finds.
    Chunk(Scanner),
    /// One of these words, or a part of one.
    Part { words: &'a [Span] },
}

#[derive(Default)]
pub struct Workspace {
    /// What is merged for the new units, and how many of those each unit ends after.
    words: Vec<Span>,
    ends: Vec<usize>,
    ids: Vec<u32>,
    bpe: bpe::Workspace,
}

pub struct Encoder<'a> {
    pub bpe: &'a ByteBpe,
    pub text: &'a str,
    pub unit: Unit<'a>,
    pub work: &'a mut Workspace,
}

impl Encoder<'_> {
    pub fn sample(&mut self, word: Span, sampler: &mut Sampler, ids: &mut Vec<u32>) {
        self.bpe.sample(&self.text.as_bytes()[word.range()], sampler, &mut self.work.bpe, ids);
    }

    #[inline]
    fn push_words(&mut self, unit: Range<usize>) {
        let mut start = unit.start;
        let mut end_word = |end| self.work.words.push(Span::new(std::mem::replace(&mut start, end), end));
        match self.unit {
            Unit::Chunk(scanner) => scanner.for_each_end(&self.text[unit.clone()], |end| end_word(unit.start + end)),
            Unit::Part { .. } => end_word(unit.end),
        }
    }
}

impl WordEncoder for Encoder<'_> {
    fn encode(&mut self, unit: Range<usize>, ids: &mut Vec<u32>) {
        let (text, span) = (self.text.as_bytes(), [unit.start as u32, unit.end as u32]);
        if let Unit::Part { words } = self.unit
            && words.binary_search_by_key(&span, |&word| word.into()).is_err()
        {
            return ids.extend_from_slice(self.bpe.merge(&text[unit], None, &mut self.work.bpe));
        }
        self.work.words.clear();
        self.push_words(unit);
        self.bpe.encode_words(text, &self.work.words, &mut self.work.bpe, |_, found| ids.extend_from_slice(found));
    }

    fn encode_new(&mut self, units: &mut NewWords) {
        self.work.words.clear();
        self.work.ends.clear();
        for index in 0..units.len() {
            self.push_words(units.range(index));
            self.work.ends.push(self.work.words.len());
        }
        let (text, Workspace { words, ends, ids, bpe }) = (self.text.as_bytes(), &mut *self.work);
        let mut index = 0;
        ids.clear();
        self.bpe.encode_words(text, words, bpe, |word, found| {
            ids.extend_from_slice(found);
            if word + 1 == ends[index] {
                // Such a token is taken only for all of a word.
                let varies =
                    matches!(self.unit, Unit::Part { .. }) && self.bpe.is_whole_word(&text[units.range(index)]);
                units.insert(index, ids, if varies { NOT_REUSABLE } else { REUSABLE });
                ids.clear();
                index += 1;
            }
        });
    }
}
