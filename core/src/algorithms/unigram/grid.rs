//! Searches many words at once, four at a time in the lanes of a vector.
//!
//! The words lie end to end in four lanes, with a gap after each. A *cell* is a character of a lane, and
//! row `n` holds, for each cell, the piece of `n + 1` characters that starts there:
//!
//! ```text
//! lane 0   ▁  c  a  t  ·  ▁  a  ·      row 0   ▁     c    a   t
//! lane 1   ▁  d  o  g  s  ·  ·  ·      row 1   ▁c    ca   at  -
//! ```
//!
//! The search runs backwards, so it rounds otherwise than any library. Its result counts only as far as
//! its [`Certainty`] allows.

use std::hint::select_unpredictable;
use std::ops::Range;

use bytemuck::{cast, cast_slice};
use wide::{f32x4, i32x4};

use super::{Edge, Unigram};
use crate::algorithms::{Code, Walks};

const LANES: usize = 4;
/// A lane takes words until it is this long, which keeps the rows in the processor's cache.
const FULL: usize = if cfg!(test) { 16 } else { 128 };
const MAX_LANE_LEN: usize = 512;
const CELLS: usize = LANES * MAX_LANE_LEN;
/// The longest word that any lane has room for.
pub const MAX_WORD_BYTES: usize = MAX_LANE_LEN - FULL;
/// Few models have longer pieces.
const KEPT_ROWS: usize = 32;
const NO_PIECE: u32 = f32::NEG_INFINITY.to_bits();

pub struct Grid {
    /// Cell `LANES * i + lane` is character `i` of that lane.
    codes: Box<[Code; CELLS]>,
    /// All ones for a cell in a word, and zero for a gap.
    in_word: Box<[i32; CELLS]>,
    /// The cells of each word, which are every fourth of a range.
    words: Vec<Range<usize>>,
    walks: Walks,
    rows: Vec<Row>,
    /// For each cell, the best path from there to the end of its word: its total, its lead over the best
    /// that starts with another piece, and the row of its first piece.
    totals: Vec<f32x4>,
    leads: Vec<f32x4>,
    first_rows: Vec<i32x4>,
}

struct Row {
    /// As an [`Edge`] has them.
    scores: [u32; CELLS],
    /// The surplus keeps one cell of all rows from competing for one place in the processor's cache.
    ids: [u32; CELLS + 16],
}

/// How sure a word's best path is.
pub struct Certainty {
    /// Its lead over the next best path.
    pub margin: f32,
    pub chars: usize,
}

impl Default for Grid {
    fn default() -> Self {
        let (words, walks, rows, totals, leads, first_rows) = Default::default();
        Self { codes: [Code::NONE; _].into(), in_word: [0; _].into(), words, walks, rows, totals, leads, first_rows }
    }
}

impl Grid {
    /// Searches as many of `words` as it has room for, and returns how many that is. None has more than
    /// [`MAX_WORD_BYTES`].
    pub fn search<'w>(&mut self, model: &Unigram, words: impl Iterator<Item = &'w str>) -> usize {
        self.rows.truncate(KEPT_ROWS);
        self.rows.shrink_to(KEPT_ROWS);
        let len = self.lay_out(model, words);
        let rows = self.find_pieces(model, LANES * len);
        self.choose(len, rows);
        self.words.len()
    }

    /// Appends the best ids for a word of the last search.
    #[inline]
    pub fn trace(&self, index: usize, ids: &mut Vec<u32>) -> Certainty {
        let (leads, first_rows): (&[f32], &[u32]) = (cast_slice(&self.leads), cast_slice(&self.first_rows));
        let (word, mut margin) = (&self.words[index], f32::INFINITY);
        let mut cell = word.start;
        while cell < word.end {
            let row = first_rows[cell] as usize;
            ids.push(self.rows[row].ids[cell]);
            margin = margin.min(leads[cell]);
            cell += LANES * (row + 1);
        }
        Certainty { margin, chars: word.len() / LANES }
    }

    /// Puts each word in the shortest lane. Returns the length of the longest.
    #[inline]
    fn lay_out<'w>(&mut self, model: &Unigram, words: impl Iterator<Item = &'w str>) -> usize {
        let (codes, in_word) = (&mut *self.codes, &mut *self.in_word);
        let used = LANES * self.leads.len();
        codes[..used].fill(Code::NONE);
        in_word[..used].fill(0);
        self.words.clear();
        let mut next_cells: [usize; LANES] = std::array::from_fn(|lane| lane);
        for word in words {
            let start = next_cells.into_iter().fold(usize::MAX, usize::min);
            if start >= LANES * FULL {
                break;
            }
            let end = word.chars().fold(start, |cell, c| {
                (codes[cell % CELLS], in_word[cell % CELLS]) = (model.trie.code(c), -1);
                cell + LANES
            });
            self.words.push(start..end);
            next_cells[start % LANES] = end + LANES;
        }
        next_cells.into_iter().fold(0, usize::max) / LANES
    }

    /// Fills in the first `cells` of as many rows as have a piece, and returns that number.
    #[inline]
    fn find_pieces(&mut self, model: &Unigram, cells: usize) -> usize {
        let (codes, mut count) = (&*self.codes, 0);
        self.walks.start(&model.trie, &codes[..cells]);
        while self.walks.alive() > 0 {
            if self.rows.len() == count {
                self.rows.push(Row { scores: [NO_PIECE; _], ids: [0; _] });
            }
            let row = &mut self.rows[count];
            count += 1;
            if count == 1 {
                let unknown = model.unknown();
                self.walks.step(&model.trie, move |cell, is_piece, Edge { id, score_bits }| {
                    row.scores[cell % CELLS] = select_unpredictable(is_piece, score_bits, unknown.score_bits);
                    row.ids[cell % CELLS] = select_unpredictable(is_piece, id, unknown.id);
                    codes[(cell + LANES) % CELLS]
                });
                continue;
            }
            row.scores[..cells].fill(NO_PIECE);
            self.walks.step(&model.trie, move |cell, is_piece, Edge { id, score_bits }| {
                (row.scores[cell % CELLS], row.ids[cell % CELLS]) =
                    (select_unpredictable(is_piece, score_bits, NO_PIECE), id);
                codes[(cell + LANES * count) % CELLS]
            });
        }
        // In the last row every walk failed, unless that is the first.
        count.saturating_sub(1).max(count.min(1))
    }

    /// Finds the best path from each of the first `len` characters of the lanes.
    #[inline]
    fn choose(&mut self, len: usize, rows: usize) {
        let Self { in_word, totals, leads, first_rows, .. } = self;
        totals.resize(len, f32x4::ZERO);
        totals.push(f32x4::ZERO);
        leads.resize(len, f32x4::ZERO);
        first_rows.resize(len, i32x4::ZERO);
        for at in (0..len.min(MAX_LANE_LEN)).rev() {
            let (mut best, mut second, mut row_of_best) = (f32x4::NEG_INFINITY, f32x4::NEG_INFINITY, -i32x4::ONE);
            // The shortest piece comes last, since it has to wait for the previous character's total.
            for (row, &rest) in self.rows[..rows].iter().zip(&totals[at + 1..]).rev() {
                let total = cast::<[u32; LANES], f32x4>(row.scores.as_chunks().0[at]) + rest;
                row_of_best = (row_of_best + i32x4::ONE) & !cast::<_, i32x4>(total.simd_gt(best));
                (best, second) = (best.fast_max(total), second.fast_max(best.fast_min(total)));
            }
            totals[at] = best & cast::<[i32; LANES], f32x4>(in_word.as_chunks().0[at]);
            (leads[at], first_rows[at]) = (best - second, row_of_best);
        }
    }
}
