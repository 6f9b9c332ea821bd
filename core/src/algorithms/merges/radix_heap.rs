//! A priority queue of ranks and indexes, lowest first, for ranks that mostly rise.
//!
//! A binary heap of a million entries misses the processor's cache at every level. Here an entry
//! waits in the bucket of the highest bit in which its rank differs from the one reached, and
//! buckets are only ever read and written from end to end.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

/// A rank, and the index of a symbol.
pub type Entry = (u32, u32);

#[derive(Default)]
pub struct RadixHeap {
    reached: u32,
    /// The entries of the rank reached, descending.
    due: Vec<Entry>,
    /// The entries pushed after their rank had been reached.
    late: BinaryHeap<Reverse<Entry>>,
    buckets: [Vec<Entry>; u32::BITS as usize],
}

impl RadixHeap {
    /// Starts again with these entries.
    pub fn refill(&mut self, entries: impl Iterator<Item = Entry>) {
        self.late.clear();
        self.due.clear();
        self.buckets.iter_mut().for_each(Vec::clear);
        self.reached = 0;
        spread(entries, self.reached, &mut self.due, &mut self.buckets);
    }

    #[inline]
    pub fn push(&mut self, entry @ (rank, _): Entry) {
        if rank > self.reached {
            self.buckets[(rank ^ self.reached).ilog2() as usize].push(entry);
        } else {
            self.late.push(Reverse(entry));
        }
    }

    #[inline]
    pub fn peek(&mut self) -> Option<Entry> {
        if self.due.is_empty() && self.late.is_empty() {
            self.advance();
        }
        self.due.last().into_iter().chain(self.late.peek().map(|Reverse(entry)| entry)).min().copied()
    }

    #[inline]
    pub fn pop(&mut self) -> Option<Entry> {
        let lowest = self.peek()?;
        self.due.pop_if(|due| *due == lowest).or_else(|| self.late.pop().map(|Reverse(entry)| entry))
    }

    /// Reaches the next rank, which is in the first bucket that has any.
    fn advance(&mut self) -> Option<()> {
        let first = self.buckets.iter().position(|bucket| !bucket.is_empty())?;
        let (lower, rest) = self.buckets.split_at_mut(first);
        self.reached = rest[0].iter().map(|&(rank, _)| rank).min()?;
        spread(rest[0].drain(..), self.reached, &mut self.due, lower);
        Some(())
    }
}

/// Distributes `entries`, none of whose ranks is below `reached`, over `due` and the buckets.
fn spread(entries: impl Iterator<Item = Entry>, reached: u32, due: &mut Vec<Entry>, buckets: &mut [Vec<Entry>]) {
    for entry @ (rank, _) in entries {
        match (rank ^ reached).checked_ilog2() {
            Some(bit) => buckets[bit as usize].push(entry),
            None => due.push(entry),
        }
    }
    due.sort_unstable_by_key(|&(_, index)| Reverse(index));
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;
    use crate::testing;

    fn entry() -> impl Strategy<Value = Entry> {
        (prop_oneof![0..4u32, 0..300u32, any::<u32>()], 0..8u32)
    }

    proptest! {
        #![proptest_config(testing::seeded(256))]

        #[test]
        fn pops_as_a_binary_heap_does(
            first in prop::collection::vec(entry(), 0..40),
            pushes in prop::collection::vec(prop::option::weighted(0.3, entry()), 0..120),
        ) {
            let mut heap = RadixHeap::default();
            // The second round checks that `refill` drops what the first left.
            for _ in 0..2 {
                let mut plain: BinaryHeap<_> = first.iter().copied().map(Reverse).collect();
                heap.refill(first.iter().copied());
                for &push in &pushes {
                    if let Some(entry) = push {
                        heap.push(entry);
                        plain.push(Reverse(entry));
                    } else {
                        prop_assert_eq!(heap.pop().map(Reverse), plain.pop());
                    }
                }
            }
        }
    }
}
