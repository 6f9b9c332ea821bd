//! BPE over characters, by a list of merges.

use crate::algorithms::Neighbours;
use crate::algorithms::merges::{self, Merges};
use crate::algorithms::sampler::Sampler;
use crate::algorithms::unigram::UNKNOWN;
use crate::text::CharMap;

/// The symbol of a character that is no piece. Merging keeps [`UNKNOWN`] for itself.
const NO_PIECE: u32 = UNKNOWN - 1;

pub struct Bpe {
    symbols: CharMap<u32>,
    merges: Merges,
    neighbours: Neighbours,
}

#[derive(Default)]
pub struct Workspace {
    symbols: Vec<u32>,
    merges: merges::Workspace,
}

impl Bpe {
    pub fn new(pieces: &[(u32, String)], merges: Merges) -> Self {
        let (mut symbols, mut neighbours) = (CharMap::new(NO_PIECE), Neighbours::default());
        for (id, piece) in pieces {
            piece.parse().into_iter().for_each(|c| *symbols.get_mut(c) = *id);
            piece.chars().zip(piece.chars().skip(1)).for_each(|(before, after)| neighbours.insert(before, after));
        }
        Self { symbols, merges, neighbours }
    }

    /// Merges each stretch that a piece could span by itself, since time grows faster than length.
    pub fn encode(&self, word: &str, work: &mut Workspace, ids: &mut Vec<u32>) {
        let mut previous = ' ';
        for c in word.chars() {
            if !self.neighbours.may_contain(previous, c) {
                self.flush(None, work, ids);
            }
            work.symbols.push(self.symbols.get(c));
            previous = c;
        }
        self.flush(None, work, ids);
    }

    pub fn sample(&self, word: &str, sampler: &mut Sampler, work: &mut Workspace, ids: &mut Vec<u32>) {
        work.symbols.extend(word.chars().map(|c| self.symbols.get(c)));
        self.flush(Some(sampler), work, ids);
    }

    #[inline]
    fn flush(&self, sampler: Option<&mut Sampler>, work: &mut Workspace, ids: &mut Vec<u32>) {
        if work.symbols.len() > 1 {
            self.merges.apply_resampling(&mut work.symbols, &mut work.merges, sampler);
        }
        ids.extend(work.symbols.drain(..).map(|symbol| if symbol == NO_PIECE { UNKNOWN } else { symbol }));
    }
}
