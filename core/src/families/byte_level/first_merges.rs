//! Merges at once the pairs of bytes that nothing can come before, such as those of most Cyrillic letters.

use std::hint::select_unpredictable;

use foldhash::HashMap;

use crate::algorithms::TokenBytes;
use crate::algorithms::merges::{Merge, Merges};

const NEVER: u32 = u32::MAX;

/// By two neighbouring bytes.
pub struct FirstMerges(Box<[Pair]>);

#[derive(Clone, Copy)]
struct Pair {
    /// Their merge, if each merge of its result has a higher rank.
    merge: Merge,
    /// The lowest rank of a merge across them that takes the left byte by itself, and the right one.
    takes_left: u32,
    takes_right: u32,
}

impl FirstMerges {
    /// Each of the `merges` must make the token that its two parts spell.
    pub fn new(merges: &Merges, bytes: &TokenBytes, byte_ids: &[Option<u32>; 256]) -> Self {
        let none = Pair { merge: Merge { rank: NEVER, symbol: 0 }, takes_left: NEVER, takes_right: NEVER };
        let (mut pairs, mut first_use) = (vec![none; 1 << 16], HashMap::default());
        for (ids, merge) in merges.iter() {
            let [left, right] = ids.map(|id| bytes.get(id));
            let Some((&before, &after)) = left.last().zip(right.first()) else { continue };
            let pair = &mut pairs[index(before, after)];
            if left.len() == 1 {
                pair.takes_left = pair.takes_left.min(merge.rank);
            }
            if right.len() == 1 {
                pair.takes_right = pair.takes_right.min(merge.rank);
            }
            if ids.map(Some) == [before, after].map(|byte| byte_ids[usize::from(byte)]) {
                pair.merge = merge;
            }
            for id in ids.into_iter().filter(|&id| bytes.get(id).len() == 2) {
                first_use.entry(id).and_modify(|rank: &mut u32| *rank = merge.rank.min(*rank)).or_insert(merge.rank);
            }
        }
        for Pair { merge, .. } in &mut pairs {
            if first_use.get(&merge.symbol).is_some_and(|&rank| rank <= merge.rank) {
                merge.rank = NEVER;
            }
        }
        Self(pairs.into())
    }

    /// `symbols` are those of the bytes of `word`.
    #[inline]
    pub fn apply(&self, word: &[u8], symbols: &mut Vec<u32>) {
        let mut pairs = word.array_windows().map(|&[left, right]| self.0[index(left, right)]);
        let Some(mut pair) = pairs.next() else { return };
        let (mut kept, mut rival, mut is_taken) = (0, NEVER, false);
        for at in 0..word.len() - 1 {
            let next = pairs.next().unwrap_or(Pair { takes_left: NEVER, ..pair });
            // Two pairs that overlap are each other's rivals, so at most one of them merges.
            let merges = pair.merge.rank < rival.min(next.takes_left);
            symbols[kept] = select_unpredictable(merges, pair.merge.symbol, symbols[at]);
            kept += usize::from(!is_taken);
            (rival, is_taken, pair) = (pair.takes_right, merges, next);
        }
        symbols[kept] = symbols[word.len() - 1];
        symbols.truncate(kept + usize::from(!is_taken));
    }
}

#[inline]
fn index(left: u8, right: u8) -> usize {
    usize::from(left) << 8 | usize::from(right)
}
