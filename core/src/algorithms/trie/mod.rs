//! A double-array trie over characters.
//!
//! A step is one addition and one comparison: the child of `node` by `c` sits in the slot
//! `base(node) + code(c)`, if that slot names `node` as its parent. Stepping by characters rather
//! than bytes takes a third of the dependent loads on CJK text, and half on Cyrillic.

mod build;
mod greedy;
pub mod sweep;
mod walks;

pub use greedy::Greedy;
pub use walks::Walks;

use crate::text::CharMap;

/// Marks, in a slot's `base`, that a key ends there.
const IS_KEY: u32 = 1 << 31;
const NO_PARENT: u32 = u32::MAX;

/// A character as one trie numbers it. Frequent characters have small codes, which packs well.
#[derive(Clone, Copy, PartialEq)]
pub struct Code(u32);

impl Code {
    /// The code of a character that is in no key.
    pub const NONE: Self = Self(0);
}

/// A node of a trie: the prefix walked so far.
#[derive(Clone, Copy)]
pub struct Node {
    slot: u32,
    base: u32,
}

#[derive(Clone, Copy)]
struct Slot<V> {
    base: u32,
    parent: u32,
    value: V,
}

/// Where a step leads. `node` means something only if it `exists`, and `value` only if it `is_key`.
struct Probe<V> {
    node: Node,
    exists: bool,
    is_key: bool,
    value: V,
}

pub struct Trie<V> {
    /// Zero for a character in no key. No child has that code, so such a step fails by itself.
    codes: CharMap<u32>,
    slots: Vec<Slot<V>>,
}

impl<V: Copy + Default> Trie<V> {
    /// Empty keys are left out, and a repeated key keeps its last value.
    pub fn new<'k>(entries: impl IntoIterator<Item = (&'k str, V)>) -> Self
    where
        V: Sync,
    {
        build::build(entries.into_iter().filter(|(key, _)| !key.is_empty()).collect())
    }

    #[inline]
    pub fn root(&self) -> Node {
        Node { slot: 0, base: self.slots[0].base }
    }

    #[inline]
    pub fn code(&self, c: char) -> Code {
        Code(self.codes.get(c))
    }

    /// The child of `node` by `code`, and the value of the key that ends there.
    #[inline]
    fn step(&self, node: Node, code: Code) -> Option<(Node, Option<V>)> {
        let Probe { node, exists, is_key, value } = self.probe(node.slot, self.child(node, code));
        exists.then_some((node, is_key.then_some(value)))
    }

    /// The slot of the child of `node` by `code`, if it has one. The last slot is nobody's child.
    #[inline]
    fn child(&self, node: Node, code: Code) -> u32 {
        (node.base + code.0).min(self.slots.len() as u32 - 1)
    }

    /// The rest of a step from the slot `from`, without a branch.
    #[inline]
    fn probe(&self, from: u32, slot: u32) -> Probe<V> {
        let Slot { base, parent, value } = self.slots[slot as usize];
        let exists = parent == from;
        Probe { node: Node { slot, base: base & !IS_KEY }, exists, is_key: exists & (base & IS_KEY != 0), value }
    }

    /// The node after `prefix`, if a key starts with it, and the value if it is one.
    pub fn walk(&self, prefix: &str) -> Option<(Node, Option<V>)> {
        prefix.chars().try_fold((self.root(), None), |(node, _), c| self.step(node, self.code(c)))
    }

    pub fn get(&self, key: &str) -> Option<V> {
        self.walk(key)?.1
    }

    /// The longest key that `chars` completes from `node`: how many it takes, and its value.
    #[inline]
    pub fn longest_from(&self, mut node: Node, chars: impl Iterator<Item = char>) -> Option<(usize, V)> {
        let mut longest = None;
        for (taken, c) in (1..).zip(chars) {
            let Some((child, value)) = self.step(node, self.code(c)) else { break };
            longest = value.map(|value| (taken, value)).or(longest);
            node = child;
        }
        longest
    }

    /// The longest key that `text` starts with, and its value.
    #[inline]
    pub fn longest_prefix<'t>(&self, text: &'t str) -> Option<(&'t str, V)> {
        let (chars, value) = self.longest_from(self.root(), text.chars())?;
        let len = text.chars().take(chars).map(char::len_utf8).sum();
        Some((&text[..len], value))
    }
}

#[cfg(test)]
mod tests {
    use std::collections::HashMap;

    use proptest::prelude::*;

    use super::*;
    use crate::testing;

    proptest! {
        #![proptest_config(testing::seeded(256))]

        #[test]
        fn finds_what_a_hash_map_finds(
            keys in prop::collection::vec("[a-dé😀\0]{0,4}|[一-丿]{1,2}", 0..300),
            texts in prop::collection::vec("[a-eé😀\0]{0,6}|[一-丿]{1,3}", 50),
        ) {
            let entries = || keys.iter().map(String::as_str).zip(0u32..);
            let trie = Trie::new(entries());
            let map: HashMap<&str, u32> = entries().filter(|(key, _)| !key.is_empty()).collect();
            for text in keys.iter().chain(&texts) {
                let mut prefixes = (1..=text.len()).rev().filter_map(|len| text.get(..len));
                let longest = prefixes.find_map(|prefix| Some((prefix, *map.get(prefix)?)));
                prop_assert_eq!(trie.longest_prefix(text), longest);
                prop_assert_eq!(trie.get(text), map.get(text.as_str()).copied());
            }
        }
    }
}
