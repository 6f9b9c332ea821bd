//! The Viterbi search, with SentencePiece's arithmetic to the last bit.

use std::hint::select_unpredictable;
use std::ops::Range;

use super::{Edge, RECENTRE_AT, Ties, UNKNOWN, Unigram};
use crate::algorithms::Code;
use crate::algorithms::sweep::{Match, STARTS, Sweep};

/// The best path so far that ends after some character: its total, and its last piece.
#[derive(Clone, Copy)]
struct Path {
    total: f32,
    /// The total of the best path that ends there with another piece.
    runner_up: f32,
    id: u32,
    chars: u32,
}

#[derive(Default)]
pub struct Lattice {
    codes: Vec<Code>,
    paths: Vec<Path>,
    sweep: Sweep<Edge>,
    /// Which of `codes` each word of the last sweep is.
    words: Vec<Range<usize>>,
}

/// How sure a word's best path is.
pub struct Certainty {
    /// Its smallest lead over a path that ends where one of its pieces does.
    pub margin: f32,
    pub chars: usize,
}

impl Lattice {
    /// Appends the best ids for `text`, given the `total` of what came before it. Returns the new total.
    pub fn search(&mut self, model: &Unigram, text: &str, total: f32, ids: &mut Vec<u32>) -> f32 {
        self.codes.clear();
        let chars = self.read(model, text).len();
        self.start(0..chars, total);
        for first in (0..chars).step_by(STARTS) {
            self.sweep.run(&model.trie, &self.codes[first..], model.unknown());
            self.relax(model, first, 0..STARTS.min(chars - first));
        }
        self.trace(0..chars, ids);
        self.paths[chars].total
    }

    /// Finds the pieces in as many of `words` as one sweep takes, and returns how many that is. Each
    /// word is no longer than a sweep.
    pub fn sweep_words<'w>(&mut self, model: &Unigram, words: impl Iterator<Item = &'w str>) -> usize {
        self.codes.clear();
        self.words.clear();
        for word in words {
            if self.codes.len() + word.len() > STARTS {
                break;
            }
            let chars = self.read(model, word);
            self.words.push(chars);
            self.codes.push(Code::NONE);
        }
        self.sweep.run(&model.trie, &self.codes, model.unknown());
        self.words.len()
    }

    /// Appends the best ids for a word of the last sweep, as if nothing came before it.
    pub fn search_swept(&mut self, model: &Unigram, index: usize, ids: &mut Vec<u32>) -> Certainty {
        let word = self.words[index].clone();
        self.start(word.clone(), 0.0);
        self.relax(model, 0, word.clone());
        Certainty { margin: self.trace(word.clone(), ids), chars: word.len() }
    }

    /// Visits each piece in `text` with its start and its length, in characters, by start.
    pub(super) fn for_each_piece(&mut self, model: &Unigram, text: &str, mut visit: impl FnMut(usize, u32, Edge)) {
        self.codes.clear();
        let count = self.read(model, text).len();
        for first in (0..count).step_by(STARTS) {
            self.sweep.run(&model.trie, &self.codes[first..], model.unknown());
            for Match { start, chars, value } in self.sweep.matches(0..STARTS.min(count - first)) {
                visit(first + start as usize, chars, value);
            }
        }
    }

    /// Appends the codes of `text`, and says which they are.
    #[inline]
    fn read(&mut self, model: &Unigram, text: &str) -> Range<usize> {
        let first = self.codes.len();
        self.codes.resize(first + text.len(), Code::NONE);
        let end = self.codes[first..].iter_mut().zip(text.chars()).fold(first, |end, (code, c)| {
            *code = model.trie.code(c);
            end + 1
        });
        self.codes.truncate(end);
        first..end
    }

    #[inline]
    fn start(&mut self, chars: Range<usize>, total: f32) {
        self.paths.truncate(chars.start);
        let none = f32::NEG_INFINITY;
        self.paths.resize(chars.end + 1, Path { total: none, runner_up: none, id: UNKNOWN, chars: 1 });
        self.paths[chars.start].total = total;
    }

    /// Offers each piece that begins at `starts` of the sweep, which began at the character `first`.
    #[inline]
    fn relax(&mut self, model: &Unigram, first: usize, starts: Range<usize>) {
        let (paths, pieces) = (&mut self.paths[first..], self.sweep.matches(starts));
        match model.ties {
            Ties::Single => relax(model, paths, pieces, RECENTRE_AT, |total, edge, rival| {
                let total = total + edge.score;
                (total, total > rival)
            }),
            Ties::Double => relax(model, paths, pieces, f32::INFINITY, |total, edge, rival| {
                let total = match model.scores.get(edge.id as usize) {
                    Some(score) => f64::from(total) + score,
                    None => f64::from(total + edge.score),
                };
                (total as f32, total > f64::from(rival))
            }),
        }
    }

    /// Appends the ids of the best path, and returns its margin.
    #[inline]
    fn trace(&self, chars: Range<usize>, ids: &mut Vec<u32>) -> f32 {
        let (first, mut end, mut margin) = (ids.len(), chars.end, f32::INFINITY);
        while end > chars.start {
            let Path { total, runner_up, id, chars } = self.paths[end];
            ids.push(id);
            margin = lesser(total - runner_up, margin);
            end -= chars as usize;
        }
        ids[first..].reverse();
        margin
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
        rival.runner_up = greater(lesser(total, rival.total), rival.runner_up);
        rival.total = greater(total, rival.total);
        rival.id = select_unpredictable(wins, edge.id, rival.id);
        rival.chars = select_unpredictable(wins, chars, rival.chars);
    }
}

// Unlike `f32::min` and `f32::max`, these are one instruction each.
#[inline]
fn lesser(a: f32, b: f32) -> f32 {
    if a < b { a } else { b }
}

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
