//! Encodes the chunks of one text, and finds the offsets of the tokens of those that are cached.

use std::ops::Range;

use super::{Bert, words};
use crate::algorithms::word_cache::WordEncoder;
use crate::algorithms::wordpiece::Shape;
use crate::model::Positions;
use crate::text::Span;

/// The cache's payload for a chunk whose tokens follow each other in their usual shapes, so that the
/// ids alone give their offsets. Most do; one with an accent stripped or an unknown word does not.
pub const REGULAR: u16 = 1;

#[derive(Default)]
pub struct Workspace {
    words: words::Workspace,
    pieces: Vec<(u32, Span)>,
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
}

impl WordEncoder for ChunkEncoder<'_> {
    fn encode(&mut self, chunk: Range<usize>, ids: &mut Vec<u32>) {
        self.encode_new(chunk, ids);
    }

    fn encode_new(&mut self, chunk: Range<usize>, ids: &mut Vec<u32>) -> Option<u16> {
        let Bert { splitter, wordpiece, .. } = self.model;
        let (mut regular, mut at) = (true, self.first_offset(chunk.clone()));
        for word in splitter.split(&self.text[chunk.clone()], chunk.start, &mut self.work.words) {
            wordpiece.cut(word, &mut self.work.pieces);
            for (index, &(id, span)) in self.work.pieces.iter().enumerate() {
                ids.push(id);
                self.positions.push(span, self.words);
                let shape = Shape::new(span.range().len(), index == 0);
                regular &= span.start == at && shape == wordpiece.shape(id);
                at = span.end;
            }
            self.words += 1;
        }
        Some(if regular { REGULAR } else { 0 })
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
