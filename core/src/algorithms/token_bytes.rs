//! The bytes to write for each token id, laid out to be concatenated quickly.

use std::ops::Range;

use prefetch_index::prefetch_index;

/// A copy of this fixed size has no branch on an entry's length, and nearly all fit in one.
const COPY: usize = 32;

pub struct TokenBytes {
    /// All entries end to end, and [`COPY`] spare bytes.
    bytes: Vec<u8>,
    /// Entry `id` is `bounds[id]..bounds[id + 1]`.
    bounds: Vec<u32>,
}

impl TokenBytes {
    /// The entry of each source is what `write` appends for it.
    pub fn new<T>(sources: impl Iterator<Item = T>, mut write: impl FnMut(T, &mut Vec<u8>)) -> Self {
        let (mut bytes, mut bounds) = (Vec::new(), vec![0]);
        for source in sources {
            write(source, &mut bytes);
            bounds.push(bytes.len() as u32);
        }
        bytes.extend([0; COPY]);
        bytes.shrink_to_fit();
        Self { bytes, bounds }
    }

    pub fn get(&self, id: u32) -> &[u8] {
        &self.bytes[self.range(id)]
    }

    /// Every entry, in the order of their ids.
    pub fn all(&self) -> &[u8] {
        &self.bytes[..self.bytes.len() - COPY]
    }

    /// Starts loading the entries of `ids`, which are about to be appended.
    pub fn prefetch(&self, ids: &[u32]) {
        ids.iter()
            .filter_map(|&id| self.bounds.get(id as usize))
            .for_each(|&at| prefetch_index(&self.bytes, at as usize));
    }

    #[inline]
    pub fn append(&self, ids: &[u32], out: &mut Vec<u8>) {
        let mut at = out.len();
        let len = at + ids.iter().map(|&id| self.range(id).len()).sum::<usize>();
        out.resize(len + COPY, 0);
        let room = out.as_mut_slice();
        for range in ids.iter().map(|&id| self.range(id)) {
            let (to, from) = (&mut room[at..], &self.bytes[range.start..]);
            match range.len() {
                ..=COPY => to[..COPY].copy_from_slice(&from[..COPY]),
                long => to[..long].copy_from_slice(&from[..long]),
            }
            at += range.len();
        }
        out.truncate(len);
    }

    #[inline]
    fn range(&self, id: u32) -> Range<usize> {
        let bounds = &self.bounds[id as usize..][..2];
        bounds[0] as usize..bounds[1] as usize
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
            ids in prop::collection::vec(0u32..8, 0..20),
        ) {
            let mut out = b"before".to_vec();
            TokenBytes::new(texts.iter(), |text, out| out.extend(text.bytes())).append(&ids, &mut out);
            prop_assert_eq!(out, ids.iter().fold("before".to_owned(), |all, &id| all + &texts[id as usize]).into_bytes());
        }
    }
}
