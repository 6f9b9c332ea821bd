//! Packs sorted keys into a double array, depth first, so that a key's slots lie close together.

use std::cmp::Reverse;
use std::ops::Range;

use super::{IS_KEY, NO_PARENT, Slot, Trie};
use crate::algorithms::side_by_side;
use crate::text::CharMap;

/// Fewer are not worth a second thread.
const MANY_KEYS: usize = 100_000;

/// A node whose children are still to be placed: the keys under it, and their shared length.
struct Pending {
    slot: usize,
    keys: Range<usize>,
    depth: usize,
}

pub fn build<V: Copy + Default + Sync>(entries: Vec<(&str, V)>) -> Trie<V> {
    let (sort, number) = (|| sorted(&entries), || number_by_frequency(entries.iter().flat_map(|(key, _)| key.chars())));
    let (entries, codes) = if entries.len() < MANY_KEYS { (sort(), number()) } else { side_by_side(sort, number) };
    let vacant = Slot { base: 0, parent: NO_PARENT, value: V::default() };
    let mut slots = vec![vacant];
    let mut space = Space::new();
    let mut stack = vec![Pending { slot: 0, keys: 0..entries.len(), depth: 0 }];
    let mut child_codes = Vec::new();

    while let Some(Pending { slot, mut keys, depth }) = stack.pop() {
        while let Some(&(_, value)) = entries[keys.clone()].first().filter(|(key, _)| key.len() == depth) {
            slots[slot].base = IS_KEY;
            slots[slot].value = value;
            keys.start += 1;
        }
        let first_child = stack.len();
        let next_char = |entry: &(&str, V)| entry.0[depth..].chars().next().expect("shorter keys sort first");
        child_codes.clear();
        for group in entries[keys.clone()].chunk_by(|a, b| next_char(a) == next_char(b)) {
            let c = next_char(&group[0]);
            child_codes.push(codes.get(c) as usize);
            stack.push(Pending { slot: 0, keys: keys.start..keys.start + group.len(), depth: depth + c.len_utf8() });
            keys.start += group.len();
        }
        if child_codes.is_empty() {
            continue;
        }
        let base = space.claim(&child_codes);
        slots[slot].base |= base as u32;
        for (child, code) in stack[first_child..].iter_mut().zip(&child_codes) {
            child.slot = base + code;
            slots.resize(slots.len().max(child.slot + 1), vacant);
            slots[child.slot].parent = slot as u32;
        }
    }
    slots.reserve_exact(1);
    slots.push(vacant);
    slots.shrink_to_fit();
    Trie { codes, slots }
}

/// Equal keys keep their order. Most comparisons are decided by a number made of a key's first bytes.
fn sorted<'k, V: Copy>(entries: &[(&'k str, V)]) -> Vec<(&'k str, V)> {
    let prefix =
        |key: &str| (0..8).fold(0, |prefix, at| prefix << 8 | u64::from(*key.as_bytes().get(at).unwrap_or(&0)));
    let mut order = Vec::from_iter(entries.iter().zip(0u32..).map(|((key, _), index)| (prefix(key), index)));
    order.sort_unstable_by_key(|&(prefix, _)| prefix);
    for alike in order.chunk_by_mut(|one, next| one.0 == next.0) {
        alike.sort_unstable_by_key(|&(_, index)| (entries[index as usize].0, index));
    }
    order.iter().map(|&(_, index)| entries[index as usize]).collect()
}

/// Codes from 1 up, the most frequent character first.
fn number_by_frequency(chars: impl Iterator<Item = char>) -> CharMap<u32> {
    let mut table = CharMap::new(0);
    let mut seen = Vec::new();
    for c in chars {
        let count = table.get_mut(c);
        if *count == 0 {
            seen.push(c);
        }
        *count += 1;
    }
    seen.sort_by_key(|&c| Reverse(table.get(c)));
    for (code, c) in (1..).zip(seen) {
        *table.get_mut(c) = code;
    }
    table
}

/// Which slots are taken, a bit each, so that 64 bases are tried at once.
struct Space {
    taken: Vec<u64>,
    /// Where the last search ended, by the logarithm of the number of children. A region too full for one node's
    /// children is too full for as many of another's, and skipping it keeps the build linear.
    resume: [usize; usize::BITS as usize],
}

impl Space {
    fn new() -> Self {
        Self { taken: vec![1], resume: [0; usize::BITS as usize] }
    }

    /// Finds a base at which the slots for all `codes` are free, and takes them.
    fn claim(&mut self, codes: &[usize]) -> usize {
        let class = codes.len().ilog2() as usize;
        let lowest = codes.iter().copied().min().unwrap_or(0);
        let mut from = self.resume[class].saturating_sub(lowest);
        let base = loop {
            let fits = codes
                .iter()
                .try_fold(u64::MAX, |fits, code| Some(fits & !self.taken_from(from + code)).filter(|&fits| fits != 0));
            match fits {
                Some(fits) => break from + fits.trailing_zeros() as usize,
                None => from += 64,
            }
        };
        // A rare character cannot reach the early slots, which says nothing about their room.
        if lowest <= self.resume[class].max(64) {
            self.resume[class] = base + lowest;
        }
        for slot in codes.iter().map(|code| base + code) {
            self.taken.resize(self.taken.len().max(slot / 64 + 1), 0);
            self.taken[slot / 64] |= 1 << (slot % 64);
        }
        base
    }

    /// The bits of the 64 slots from `slot` on.
    fn taken_from(&self, slot: usize) -> u64 {
        let word = |index: usize| u128::from(self.taken.get(index).copied().unwrap_or(0));
        ((word(slot / 64 + 1) << 64 | word(slot / 64)) >> (slot % 64)) as u64
    }
}
