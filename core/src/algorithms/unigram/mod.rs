//! The unigram model: of all ways to cut a text into pieces, the one with the highest total score.
//!
//! SentencePiece adds scores as `f32` along the whole text. Where two cuts come within rounding error of each other,
//! as in `sooooo`, the winner depends on the total so far. So a word's ids are cached with a *limit*, the size of
//! total up to which rounding cannot change them, and past its limit a word is searched again from the exact total.

mod exact;
mod grid;
mod lattice;
mod sample;

use std::ops::Range;

use serde::{Deserialize, Serialize};

use crate::algorithms::Trie;
use crate::algorithms::word_cache::{MAX_NEW_BYTES, NewWords, REUSABLE, WordEncoder};
use grid::{Certainty, Grid, MAX_WORD_BYTES};
use lattice::Lattice;

/// In a segmentation: a character that no piece covers.
pub const UNKNOWN: u32 = u32::MAX;
/// An unknown character scores this much below the worst piece.
pub const UNKNOWN_PENALTY: f32 = 10.0;
/// Past this size, 0.2.3 takes the total so far off every open path.
const RECENTRE_AT: f32 = 100_000.0;
/// A limit is stored as a count of these, so that 16 bits reach [`RECENTRE_AT`].
const LIMIT_UNIT: f32 = 2.0;

#[inline]
pub fn has_unknown(segments: &[u32]) -> bool {
    // Not `contains`, whose early exit costs more than it saves on a sentence.
    segments.iter().fold(false, |any, &id| any | (id == UNKNOWN))
}

/// Whose arithmetic decides between cuts that score all but the same.
#[derive(Clone, Copy, Debug, Default, PartialEq, Deserialize, Serialize)]
pub enum Ties {
    /// Adds and compares in `f32`.
    #[default]
    #[serde(rename = "0.2.3")]
    Single,
    /// Adds and compares in `f64`, then stores `f32`. pyonmttok does so too.
    #[serde(rename = "0.2.1")]
    Double,
}

/// A piece as the search meets it.
#[derive(Clone, Copy, Default)]
struct Edge {
    id: u32,
    /// No float, since x86-64 cannot choose between two of those without a branch.
    score_bits: u32,
}

impl Edge {
    fn new(id: u32, score: f64) -> Self {
        Self { id, score_bits: (score as f32).to_bits() }
    }

    #[inline]
    fn score(self) -> f32 {
        f32::from_bits(self.score_bits)
    }
}

pub struct Unigram {
    trie: Trie<Edge>,
    /// By id. Only 0.2.1's user-defined pieces and the [`exact`] search need more than `f32`.
    scores: Vec<f64>,
    unknown_score: f64,
    /// More than any one piece can add to the size of a total, rounding included.
    stride: f32,
    /// In characters.
    longest_piece: usize,
    ties: Ties,
}

#[derive(Default)]
pub struct Workspace {
    lattice: Lattice,
    grid: Grid,
    ids: Vec<u32>,
    /// The best path up to each character: its total, and the id and length of its last piece.
    exact_paths: Vec<(f64, u32, usize)>,
}

impl Unigram {
    /// `pieces` are those that a text can have, each with its id.
    pub fn new<'p>(
        pieces: impl Iterator<Item = (u32, &'p str)>,
        scores: Vec<f64>,
        unknown_score: f64,
        ties: Ties,
    ) -> Self {
        let edges: Vec<_> = pieces.map(|(id, key)| (key, Edge::new(id, scores[id as usize]))).collect();
        let largest = edges.iter().fold(unknown_score.abs() as f32, |max, (_, edge)| max.max(edge.score().abs()));
        Self {
            stride: largest * 1.01 + 1.0,
            longest_piece: edges
                .iter()
                .fold(1, |max, (key, _)| if key.len() > max { max.max(key.chars().count()) } else { max }),
            trie: Trie::new(edges),
            scores,
            unknown_score,
            ties,
        }
    }

    pub fn text_encoder<'a>(&'a self, text: &'a str, work: &'a mut Workspace) -> TextEncoder<'a> {
        TextEncoder { model: self, text, work, total: 0.0, counted: 0, bound: 0.0 }
    }

    /// Searches the `new_words` of `text`, and inserts each with its limit.
    pub fn cache_words(&self, text: &str, new_words: &mut NewWords, Workspace { grid, ids, .. }: &mut Workspace) {
        const { assert!(MAX_NEW_BYTES <= MAX_WORD_BYTES) };
        let mut first = 0;
        while first < new_words.len() {
            let searched = grid.search(self, (first..new_words.len()).map(|index| &text[new_words.range(index)]));
            for index in 0..searched {
                ids.clear();
                let limit = self.limit(grid.trace(index, ids));
                new_words.insert(first + index, ids, limit);
            }
            first += searched;
        }
    }

    fn unknown(&self) -> Edge {
        Edge::new(UNKNOWN, self.unknown_score)
    }

    /// `total` with one more piece, rounded as the search rounds it.
    fn add(&self, total: f32, id: u32) -> f32 {
        if id == UNKNOWN {
            total + self.unknown_score as f32
        } else {
            (f64::from(total) + self.scores[id as usize]) as f32
        }
    }

    /// The limit of a word of `chars` characters whose best path is at least `margin` ahead of each rival.
    ///
    /// A path through the word takes at most `chars` additions, each off by at most half an epsilon
    /// of the total's size. That error counts four times: for both rivals, in the search that found
    /// the margin and in the one that is skipped. Within the word the total must not be re-centred.
    fn limit(&self, Certainty { margin, chars }: Certainty) -> u16 {
        let chars = chars as f32;
        let limit = (margin / (2.5 * f32::EPSILON * chars)).min(RECENTRE_AT) - chars * self.stride;
        (limit / LIMIT_UNIT) as u16
    }
}

/// Segments texts word by word.
///
/// Cached words do not pay for their scores. They only raise a bound on the total's size, and the exact
/// total is brought up to date when a search needs it.
pub struct TextEncoder<'a> {
    model: &'a Unigram,
    text: &'a str,
    work: &'a mut Workspace,
    /// The exact total of the first `counted` ids.
    total: f32,
    counted: usize,
    /// At least the size of the total of all ids so far.
    bound: f32,
}

impl TextEncoder<'_> {
    /// Takes `count` ids without a search, if the total stays within their limit.
    #[inline]
    fn admit(&mut self, count: usize, limit: u16) -> bool {
        let bound = self.bound + count as f32 * self.model.stride;
        let is_within = bound < f32::from(limit) * LIMIT_UNIT;
        self.bound = if is_within { bound } else { self.bound };
        is_within
    }
}

impl WordEncoder for TextEncoder<'_> {
    fn encode(&mut self, word: Range<usize>, ids: &mut Vec<u32>) {
        let total = ids[self.counted..].iter().fold(self.total, |total, &id| self.model.add(total, id));
        self.total = self.work.lattice.search(self.model, &self.text[word], total, ids);
        (self.counted, self.bound) = (ids.len(), self.total.abs());
    }

    fn encode_new(&mut self, words: &mut NewWords) {
        self.model.cache_words(self.text, words, self.work);
    }

    #[inline]
    fn start_text(&mut self) {
        (self.total, self.counted, self.bound) = (0.0, 0, 0.0);
    }

    #[inline]
    fn reuse_all(&mut self, ids: usize) -> bool {
        self.admit(ids, REUSABLE)
    }

    #[inline]
    fn reuse(&mut self, _word: Range<usize>, ids: &[u32], limit: u16) -> bool {
        self.admit(ids.len(), limit)
    }
}
