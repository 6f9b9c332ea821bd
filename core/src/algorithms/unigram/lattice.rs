//! The Viterbi search, with SentencePiece's arithmetic to the last bit.

use std::hint::select_unpredictable;

use super::{Edge, RECENTRE_AT, Ties, UNKNOWN, Unigram};
use crate::algorithms::Code;
use crate::algorithms::sweep::{Match, STARTS, Sweep};

/// The best path so far that ends after some character: its total, and its last piece.
#[derive(Clone, Copy)]
struct Path {
    total: f32,
    id: u32,
    chars: u32,
}

#[derive(Default)]
pub struct Lattice {
    codes: Vec<Code>,
    paths: Vec<Path>,
    sweep: Sweep<Edge>,
}

impl Lattice {
    /// Appends the best ids for `text`, given the `total` of what came before it. Returns the new total.
    pub fn search(&mut self, model: &Unigram, text: &str, total: f32, ids: &mut Vec<u32>) -> f32 {
        let chars = self.read(model, text);
        self.paths.clear();
        self.paths.resize(chars + 1, Path { total: f32::NEG_INFINITY, id: UNKNOWN, chars: 1 });
        self.paths[0].total = total;
        for first in (0..chars).step_by(STARTS) {
            self.sweep.run(&model.trie, &self.codes[first..], model.unknown());
            self.relax(model, first, STARTS.min(chars - first));
        }
        self.trace(ids);
        self.paths[chars].total
    }

    /// Visits each piece in `text` with its start and its length, in characters, by start.
    pub(super) fn for_each_piece(&mut self, model: &Unigram, text: &str, mut visit: impl FnMut(usize, u32, Edge)) {
        let count = self.read(model, text);
        for first in (0..count).step_by(STARTS) {
            self.sweep.run(&model.trie, &self.codes[first..], model.unknown());
            for Match { start, chars, value } in self.sweep.matches(0..STARTS.min(count - first)) {
                visit(first + start as usize, chars, value);
            }
        }
    }

    /// Finds the codes of `text`, and returns their number.
    #[inline]
    fn read(&mut self, model: &Unigram, text: &str) -> usize {
        self.codes.clear();
        self.codes.extend(text.chars().map(|c| model.trie.code(c)));
        self.codes.len()
    }

    /// Offers each piece at the first `starts` of the sweep, which began at the character `first`.
    #[inline]
    fn relax(&mut self, model: &Unigram, first: usize, starts: usize) {
        let (paths, pieces) = (&mut self.paths[first..], self.sweep.matches(0..starts));
        match model.ties {
            Ties::Single => relax(model, paths, pieces, RECENTRE_AT, |total, edge, rival| {
                let total = total + edge.score();
                (total, total > rival)
            }),
            Ties::Double => relax(model, paths, pieces, f32::INFINITY, |total, edge, rival| {
                let total = match model.scores.get(edge.id as usize) {
                    Some(score) => f64::from(total) + score,
                    None => f64::from(total + edge.score()),
                };
                (total as f32, total > f64::from(rival))
            }),
        }
    }

    /// Appends the ids of the best path.
    #[inline]
    fn trace(&self, ids: &mut Vec<u32>) {
        let (first, mut end) = (ids.len(), self.codes.len());
        while end > 0 {
            ids.push(self.paths[end].id);
            end -= self.paths[end].chars as usize;
        }
        ids[first..].reverse();
    }
}

/// `extend` adds an edge to a total, and says whether the sum beats a rival's; on a tie the longer
/// last piece stays.
#[inline]
fn relax(
    model: &Unigram,
    paths: &mut [Path],
    pieces: impl Iterator<Item = Match<Edge>>,
    recentre_at: f32,
    extend: impl Fn(f32, Edge, f32) -> (f32, bool),
) {
    for Match { start, chars, value: edge } in pieces {
        let start = start as usize;
        if paths[start].total.abs() > recentre_at {
            recentre(&mut paths[start..], model.longest_piece);
        }
        let (so_far, rival) = (paths[start].total, &mut paths[start + chars as usize]);
        let (total, wins) = extend(so_far, edge, rival.total);
        rival.total = greater(total, rival.total);
        rival.id = select_unpredictable(wins, edge.id, rival.id);
        rival.chars = select_unpredictable(wins, chars, rival.chars);
    }
}

/// Unlike `f32::max`, this is one instruction.
#[inline]
fn greater(a: f32, b: f32) -> f32 {
    if a > b { a } else { b }
}

/// Takes the first path's total off every path that is open.
#[cold]
fn recentre(paths: &mut [Path], longest_piece: usize) {
    let centre = paths[0].total;
    paths.iter_mut().take(longest_piece + 1).for_each(|path| path.total -= centre);
}
