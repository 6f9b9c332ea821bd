//! Cuts many words at once into their longest keys, from the left.
//!
//! As with [`Walks`](super::Walks), all take one step in turn, with no branch on what they find,
//! so that their cache misses overlap.

use std::hint::select_unpredictable;
use std::ops::Range;

use prefetch_index::prefetch_index;

use super::{Code, Node, Probe, Trie};

#[derive(Clone, Copy)]
struct Walk {
    /// The slot reached so far, and the slot to try next, for the character `at`.
    parent: u32,
    slot: u32,
    at: u32,
    /// Where the current key starts, and where the longest so far ends.
    start: u32,
    end: u32,
}

#[derive(Default)]
pub struct Greedy<V> {
    /// The words, each with [`Code::NONE`] after it.
    codes: Vec<Code>,
    words: Vec<Range<usize>>,
    walks: Vec<Walk>,
    /// At each character where a key was chosen, its end and its value. A spare last element takes unwanted writes.
    chosen: Vec<(u32, V)>,
}

impl<V: Copy + Default> Greedy<V> {
    pub fn clear(&mut self) {
        self.codes.clear();
        self.words.clear();
    }

    /// Adds a word, unless it is empty or one of its `chars` is missing. Returns whether it did.
    #[inline]
    pub fn add(&mut self, trie: &Trie<V>, mut chars: impl Iterator<Item = Option<char>>) -> bool {
        let start = self.codes.len();
        let is_whole = chars.try_for_each(|c| c.map(|c| self.codes.push(trie.code(c)))).is_some();
        if !is_whole || self.codes.len() == start {
            self.codes.truncate(start);
            return false;
        }
        self.words.push(start..self.codes.len());
        self.codes.push(Code::NONE);
        true
    }

    /// A word's first key is sought from the root, and the others from `later`.
    pub fn run(&mut self, trie: &Trie<V>, later: Node) {
        let Self { codes, words, walks, chosen } = self;
        let spare = codes.len() as u32;
        chosen.clear();
        chosen.resize(codes.len() + 1, Default::default());
        let step = |node: Node, at: u32, start: u32, end: u32| {
            let slot = trie.child(node, codes[at as usize]);
            prefetch_index(&trie.slots, slot as usize);
            Walk { parent: node.slot, slot, at, start, end }
        };
        walks.extend(words.iter().map(|word| word.start as u32).map(|start| step(trie.root(), start, start, start)));
        while !walks.is_empty() {
            let mut alive = 0;
            for index in 0..walks.len() {
                let Walk { parent, slot, at, start, end } = walks[index];
                let Probe { node, exists, is_key, value } = trie.probe(parent, slot);
                let end = select_unpredictable(is_key, at + 1, end);
                chosen[select_unpredictable(is_key, start, spare) as usize] = (end, value);
                let (node, at) = (select_unpredictable(exists, node, later), select_unpredictable(exists, at + 1, end));
                walks[alive] = step(node, at, select_unpredictable(exists, start, end), end);
                let is_stuck = !exists & (end == start);
                let is_done = (at == end) & (codes[at as usize] == Code::NONE);
                alive += usize::from(!is_stuck & !is_done);
            }
            walks.truncate(alive);
        }
    }

    /// Replaces `values` by those of the keys of the word that was added as number `index`. Returns
    /// its length in characters, if they cover it.
    #[inline]
    pub fn keys(&self, index: usize, values: &mut Vec<V>) -> Option<usize> {
        let Range { start, end } = self.words[index];
        let mut at = start;
        values.clear();
        while at < end {
            let (next, value) = Some(self.chosen[at]).filter(|&(next, _)| next > 0)?;
            values.push(value);
            at = next as usize;
        }
        Some(end - start)
    }
}
