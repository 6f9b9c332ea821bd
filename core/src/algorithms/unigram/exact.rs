//! The search of the tokenizers library, which starts each word at zero and adds in `f64`.
//!
//! Where no two paths come close, the quicker search in `f32` must find the same cut.

use std::iter;

use super::{UNKNOWN, Unigram, Workspace};
use crate::algorithms::sweep::STARTS;

impl Unigram {
    /// Appends the ids of `word`.
    pub fn search_word(&self, word: &str, work: &mut Workspace, ids: &mut Vec<u32>) {
        let first = ids.len();
        if word.len() < STARTS {
            work.lattice.sweep_words(self, iter::once(word));
            if self.limit(work.lattice.search_swept(self, 0, ids)) > 0 {
                return;
            }
        }
        ids.truncate(first);
        self.search_exactly(word, work, ids);
    }

    fn search_exactly(
        &self,
        word: &str,
        Workspace { lattice, exact_paths: paths, .. }: &mut Workspace,
        ids: &mut Vec<u32>,
    ) {
        paths.clear();
        paths.resize(word.chars().count() + 1, (f64::NEG_INFINITY, UNKNOWN, 1));
        paths[0].0 = 0.0;
        lattice.for_each_piece(self, word, |start, chars, edge| {
            let total = paths[start].0 + self.scores.get(edge.id as usize).unwrap_or(&self.unknown_score);
            let rival = &mut paths[start + chars as usize];
            if total > rival.0 {
                *rival = (total, edge.id, chars as usize);
            }
        });
        let (first, mut end) = (ids.len(), paths.len() - 1);
        while end > 0 {
            let (_, id, chars) = paths[end];
            ids.push(id);
            end -= chars;
        }
        ids[first..].reverse();
    }
}
