//! Finds every key that starts in a stretch of text.

use std::ops::Range;
use std::{hint, iter, mem};

use super::{Code, Trie, Walks};

/// How many starts one sweep takes. Its last few steps wait for memory with little to overlap, so it takes many.
pub const STARTS: usize = if cfg!(test) { 255 } else { 511 };

/// A key, `chars` long, at the character `start`.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Match<V> {
    pub start: u32,
    pub chars: u32,
    pub value: V,
}

#[derive(Default)]
pub struct Sweep<V> {
    walks: Walks,
    /// Match `i` is the single character at `i`, and after one spare element come the longer ones.
    matches: Vec<Match<V>>,
    /// The match that comes after each one in the order of their starts.
    next: Vec<u32>,
}

impl<V: Copy + Default> Sweep<V> {
    /// Finds the keys at the first [`STARTS`] characters of `codes`. A character that is no key
    /// matches with the value `fallback`, so there is always a way through the text.
    pub fn run(&mut self, trie: &Trie<V>, codes: &[Code], fallback: V) {
        let (starts, found) = (codes.len().min(STARTS), self.walk(trie, codes, fallback));
        let next = make_room(&mut self.next, found);
        next[..starts].iter_mut().zip(1..).for_each(|(next, after)| *next = after);
        for (index, longer) in self.matches[..found].iter().enumerate().skip(starts + 1) {
            next[index] = mem::replace(&mut next[longer.start as usize], index as u32);
        }
    }

    /// The matches of the last run that begin at `starts`, by start.
    #[inline]
    pub fn matches(&self, starts: Range<usize>) -> impl Iterator<Item = Match<V>> {
        let (matches, next, mut at) = (self.matches.as_slice(), self.next.as_slice(), starts.start);
        iter::from_fn(move || {
            (at != starts.end).then(|| {
                let after = next[at] as usize;
                matches[mem::replace(&mut at, after)]
            })
        })
    }

    /// Returns the number of matches. What a step finds is always written, and kept by counting it.
    #[inline]
    fn walk(&mut self, trie: &Trie<V>, codes: &[Code], fallback: V) -> usize {
        let (starts, code) = (codes.len().min(STARTS), |at: usize| codes.get(at).copied().unwrap_or(Code::NONE));
        let singles = make_room(&mut self.matches, starts + 1);
        self.walks.start(trie, &codes[..starts]);
        self.walks.step(trie, |start, is_key, value| {
            let value = hint::select_unpredictable(is_key, value, fallback);
            singles[start] = Match { start: start as u32, chars: 1, value };
            code(start + 1)
        });
        let (mut found, mut chars) = (starts + 1, 1);
        while self.walks.alive() > 0 {
            let matches = make_room(&mut self.matches, found + self.walks.alive());
            chars += 1;
            self.walks.step(trie, |start, is_key, value| {
                matches[found] = Match { start: start as u32, chars, value };
                found += usize::from(is_key);
                code(start + chars as usize)
            });
        }
        found
    }
}

#[inline]
fn make_room<T: Copy + Default>(list: &mut Vec<T>, len: usize) -> &mut [T] {
    if list.len() < len {
        list.resize(len, T::default());
    }
    list
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;
    use crate::testing;

    proptest! {
        #![proptest_config(testing::seeded(256))]

        #[test]
        fn a_sweep_finds_what_a_lookup_of_every_substring_finds(
            keys in prop::collection::vec("[a-cé]{1,5}", 0..200),
            texts in prop::collection::vec("[a-dé]{0,12}|[a-c]{250,270}", 3),
        ) {
            let (trie, mut sweep) = (Trie::new(keys.iter().map(String::as_str).zip(1u32..)), Sweep::default());
            for text in texts.iter().map(|text| text.chars().collect::<Vec<_>>()) {
                let codes: Vec<_> = text.iter().map(|&c| trie.code(c)).collect();
                sweep.run(&trie, &codes, 0);
                let mut fast: Vec<_> = sweep.matches(0..codes.len().min(STARTS)).collect();
                prop_assert!(fast.is_sorted_by_key(|found| found.start));
                fast.sort_by_key(|found| (found.start, found.chars));
                let substrings = (0..text.len().min(STARTS)).flat_map(|start| (1..=5).map(move |chars| (start, chars)));
                let plain = substrings.filter_map(|(start, chars)| {
                    let value = trie.get(&String::from_iter(text.get(start..start + chars)?));
                    Some(Match { start: start as u32, chars: chars as u32, value: value.or((chars == 1).then_some(0))? })
                });
                prop_assert_eq!(fast, plain.collect::<Vec<_>>());
            }
        }
    }
}
