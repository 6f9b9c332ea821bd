//! The bytes to write for each token id, laid out to be concatenated quickly.

use std::hint::select_unpredictable;
use std::ops::Range;

use prefetch_index::prefetch_index;

use crate::text::Buffer;

/// Each id has a slot of this size, whose last byte is the entry's length. A shorter entry lies in its slot, and so
/// costs one cache miss. For any other, the slot starts with two `u32`s: where the entry starts, and its length.
const SLOT: usize = 16;
/// A shorter entry is written by two copies of a slot's size, with no branch on its length.
const LONG: usize = 2 * SLOT;
/// Room is made for this many entries at a time.
const BLOCK_LEN: usize = 64;

pub struct TokenBytes {
    /// The slots, the entries that do not fit in theirs, and some spare bytes.
    bytes: Vec<u8>,
    count: usize,
}

impl TokenBytes {
    /// The entry of each source is what `write` appends for it.
    pub fn new<T>(sources: impl Iterator<Item = T>, mut write: impl FnMut(T, &mut Buffer)) -> Self {
        let sources = Vec::from_iter(sources);
        let (count, mut entry) = (sources.len(), Buffer::default());
        let mut bytes = vec![0; count * SLOT];
        for (id, source) in sources.into_iter().enumerate() {
            entry.clear();
            write(source, &mut entry);
            let (end, slot) = (bytes.len(), &mut bytes[id * SLOT..][..SLOT]);
            slot[SLOT - 1] = entry.len().min(SLOT) as u8;
            if entry.len() < SLOT {
                slot[..entry.len()].copy_from_slice(&entry);
            } else {
                slot[..8]
                    .copy_from_slice([end, entry.len()].map(|number| (number as u32).to_le_bytes()).as_flattened());
                bytes.extend_from_slice(&entry);
            }
        }
        bytes.extend([0; SLOT]);
        bytes.shrink_to_fit();
        Self { bytes, count }
    }

    #[inline]
    pub fn get(&self, id: u32) -> &[u8] {
        &self.bytes[self.range(id)]
    }

    pub fn ids(&self) -> Range<u32> {
        0..self.count as u32
    }

    /// Bytes that differ if any entry does.
    pub fn layout(&self) -> &[u8] {
        &self.bytes
    }

    /// Starts loading the entries of `ids`, which are about to be appended.
    pub fn prefetch(&self, ids: &[u32]) {
        ids.iter().for_each(|&id| prefetch_index(self.slots(), id as usize));
    }

    #[inline]
    pub fn append(&self, mut ids: &[u32], out: &mut Buffer) {
        while !ids.is_empty() {
            ids = &ids[self.append_short(&ids[..ids.len().min(BLOCK_LEN)], out)..];
            if let Some(&other) = ids.split_off_first() {
                out.extend_from_slice(self.get(other));
            }
        }
    }

    /// Appends the entries of `ids` up to the first [`LONG`] one. Returns how many that is.
    #[inline]
    fn append_short(&self, ids: &[u32], out: &mut Buffer) -> usize {
        let mut count = 0;
        out.write_with(ids.len() * LONG, |room| {
            let mut at = 0;
            for entry in ids.iter().map(|&id| self.range(id)).take_while(|entry| entry.end - entry.start < LONG) {
                let len = entry.end - entry.start;
                for part in [0, len & SLOT] {
                    room[at + part..][..SLOT].copy_from_slice(&self.bytes[entry.start + part..][..SLOT]);
                }
                (at, count) = (at + len, count + 1);
            }
            at
        });
        count
    }

    #[inline]
    fn slots(&self) -> &[[u8; SLOT]] {
        &self.bytes.as_chunks().0[..self.count]
    }

    #[inline]
    fn range(&self, id: u32) -> Range<usize> {
        let slot = &self.slots()[id as usize];
        let elsewhere = [0, 1].map(|field| u32::from_le_bytes(slot.as_chunks().0[field]) as usize);
        let len = usize::from(slot[SLOT - 1]);
        let start = select_unpredictable(len < SLOT, id as usize * SLOT, elsewhere[0]);
        start..start + select_unpredictable(len < SLOT, len, elsewhere[1])
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;
    use crate::testing;

    proptest! {
        #![proptest_config(testing::seeded(256))]

        #[test]
        fn appending_equals_concatenating(
            texts in prop::collection::vec("[a-z]{0,40}", 8),
            ids in prop::collection::vec(0u32..8, 0..150),
        ) {
            let mut out = Buffer::default();
            out.extend_from_slice(b"before");
            TokenBytes::new(texts.iter(), |text, out| out.extend_from_slice(text.as_bytes())).append(&ids, &mut out);
            prop_assert_eq!(Vec::from(out), ids.iter().fold("before".to_owned(), |all, &id| all + &texts[id as usize]).into_bytes());
        }
    }
}
