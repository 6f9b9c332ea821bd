//! Walks down a trie from many starts side by side.
//!
//! Walking from one start after another, each step waits for its load and then mispredicts whether
//! the walk goes on. Here all walks take one step in turn, with no branch on what they find, so that
//! their cache misses overlap.

use prefetch_index::prefetch_index;

use super::{Code, Probe, Trie};

#[derive(Clone, Copy)]
struct Walk {
    /// The slot reached so far, and the slot to try next.
    parent: u32,
    slot: u32,
    start: u32,
}

/// The walks that are still going.
#[derive(Default)]
pub struct Walks(Vec<Walk>);

impl Walks {
    /// Starts a walk for each of `codes`, with that as its first character. Its index is the walk's start.
    #[inline]
    pub fn start<V: Copy + Default>(&mut self, trie: &Trie<V>, codes: &[Code]) {
        let root = trie.root();
        self.0.clear();
        self.0.extend(codes.iter().enumerate().map(|(start, &code)| Walk {
            parent: root.slot,
            slot: trie.child(root, code),
            start: start as u32,
        }));
    }

    #[inline]
    pub fn alive(&self) -> usize {
        self.0.len()
    }

    /// Takes each walk on by a character. `visit` gets its start, whether it has reached a key, and if so that key's
    /// value. It returns the character after the one just taken.
    // By itself, the loop has registers enough.
    #[inline(never)]
    pub fn step<V: Copy + Default>(&mut self, trie: &Trie<V>, mut visit: impl FnMut(usize, bool, V) -> Code) {
        let (walks, mut alive) = (self.0.as_mut_slice(), 0);
        for index in 0..walks.len() {
            let Walk { parent, slot, start } = walks[index];
            let Probe { node, exists, is_key, value } = trie.probe(parent, slot);
            let next = trie.child(node, visit(start as usize, is_key, value));
            prefetch_index(&trie.slots, next as usize);
            walks[alive] = Walk { parent: slot, slot: next, start };
            alive += usize::from(exists);
        }
        self.0.truncate(alive);
    }
}
