//! Encodes the chunks of texts, and finds the offsets of the tokens of those that are cached.

use std::ops::Range;

use super::{Bert, words};
use crate::algorithms::word_cache::{NewWords, REUSABLE, WordEncoder};
use crate::algorithms::wordpiece::{self, Shape};
use crate::model::Positions;
use crate::text::Span;

/// The cache's payload for a chunk whose tokens follow each other in their usual shapes, so that the
/// ids alone give their offsets. Most do; one with an accent stripped or an unknown word does not.
const REGULAR: u16 = REUSABLE + 1;

#[derive(Default)]
pub struct Workspace {
    words: words::Workspace,
    pieces: Vec<(u32, Span)>,
    wordpiece: wordpiece::Workspace,
}

pub struct ChunkEncoder<'a> {
    model: &'a Bert,
    text: &'a str,
    work: &'a mut Workspace,
    positions: &'a mut Positions,
    words: u32,
}

impl<'a> ChunkEncoder<'a> {
    pub fn new(model: &'a Bert, text: &'a str, work: &'a mut Workspace, positions: &'a mut Positions) -> Self {
        Self { model, text, work, positions, words: 0 }
    }

    /// Where the first token of a regular chunk starts.
    fn first_offset(&self, chunk: Range<usize>) -> u32 {
        (chunk.end - self.text[chunk].trim_start_matches(' ').len()) as u32
    }

    /// Visits each token of `chunk`: its id, its span, and whether it starts a word.
    #[inline]
    fn cut(
        model: &Bert,
        text: &str,
        chunk: Range<usize>,
        work: &mut Workspace,
        mut visit: impl FnMut(u32, Span, bool),
    ) {
        for word in model.splitter.split(&text[chunk.clone()], chunk.start, &mut work.words) {
            model.wordpiece.cut(word, &mut work.pieces);
            work.pieces.iter().enumerate().for_each(|(index, &(id, span))| visit(id, span, index == 0));
        }
    }
}

impl WordEncoder for ChunkEncoder<'_> {
    fn encode(&mut self, chunk: Range<usize>, ids: &mut Vec<u32>) {
        Self::cut(self.model, self.text, chunk, self.work, |id, span, starts_word| {
            ids.push(id);
            self.words += u32::from(starts_word);
            self.positions.push(span, self.words - 1);
        });
    }

    fn encode_new(&mut self, chunks: &mut NewWords) {
        let Bert { splitter, wordpiece, .. } = self.model;
        wordpiece.cache_words(self.text, chunks, splitter.plain_letter(), REGULAR, &mut self.work.wordpiece);
        chunks.insert_rest(|chunk, ids| {
            let (mut is_regular, mut at) = (true, self.first_offset(chunk.clone()));
            Self::cut(self.model, self.text, chunk, self.work, |id, span, starts_word| {
                ids.push(id);
                is_regular &= span.start == at && Shape::new(span.range().len(), starts_word) == wordpiece.shape(id);
                at = span.end;
            });
            if is_regular { REGULAR } else { REUSABLE }
        });
    }

    #[inline]
    fn reuse_all(&mut self, _ids: usize) -> bool {
        !self.positions.are_wanted()
    }

    #[inline]
    fn reuse(&mut self, chunk: Range<usize>, ids: &[u32], payload: u16) -> bool {
        if !self.positions.are_wanted() {
            return true;
        }
        if payload == REGULAR {
            let mut start = self.first_offset(chunk);
            for shape in ids.iter().map(|&id| self.model.wordpiece.shape(id)) {
                self.words += u32::from(shape.starts_word);
                let end = start + u32::from(shape.bytes);
                self.positions.push(Span { start, end }, self.words - 1);
                start = end;
            }
        }
        payload == REGULAR
    }
}
