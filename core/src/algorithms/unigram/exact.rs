//! The search of the tokenizers library, which starts each word at zero and adds in `f64`.
//!
//! Where no two paths come close, the quicker search in `f32` must find the same cut.

use std::iter;

use super::{MAX_WORD_BYTES, UNKNOWN, Unigram, Workspace};

impl Unigram {
    /// Appends the ids of `word`.
    pub fn search_word(&self, word: &str, work: &mut Workspace, ids: &mut Vec<u32>) {
        let first = ids.len();
        if word.len() <= MAX_WORD_BYTES {
            work.grid.search(self, iter::once(word));
            if self.limit(work.grid.trace(0, ids)) > 0 {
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

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::super::Ties;
    use super::*;
    use crate::testing;

    proptest! {
        #![proptest_config(testing::seeded(512))]

        #[test]
        fn the_grid_finds_the_exact_cut_of_each_word_that_it_is_sure_of(
            pieces in prop::collection::btree_map("[abé]{1,4}|a{5,40}", prop_oneof![-20.0..0.0, Just(-3.0)], 1..60),
            words in prop::collection::vec("[abé日]{1,12}|a{30,90}", 1..30),
        ) {
            let keys = (0..).zip(pieces.keys().map(String::as_str));
            let model = Unigram::new(keys, pieces.values().copied().collect(), -30.0, Ties::Double);
            let (mut work, mut words) = (Workspace::default(), words.as_slice());
            work.grid.search(&model, iter::once("日"));
            prop_assert!(model.limit(work.grid.trace(0, &mut Vec::new())) > 0);
            while !words.is_empty() {
                let searched = work.grid.search(&model, words.iter().map(String::as_str));
                for (index, word) in words.split_off(..searched).unwrap().iter().enumerate() {
                    let (mut fast, mut plain) = (Vec::new(), Vec::new());
                    let is_sure = model.limit(work.grid.trace(index, &mut fast)) > 0;
                    model.search_exactly(word, &mut work, &mut plain);
                    prop_assert!(!is_sure || fast == plain, "{}: {:?}, not {:?}", word, fast, plain);
                }
            }
        }
    }
}
