//! Which symbols stand side by side in some token. Merging never crosses any other pair, so a text can be cut there.

const BITS: u32 = 19;

/// A bit for each pair. A bit that two pairs share only forgoes a cut.
pub struct Neighbours(Box<[u64]>);

impl Default for Neighbours {
    fn default() -> Self {
        Self(vec![0; 1 << BITS >> 6].into())
    }
}

impl Neighbours {
    pub fn insert(&mut self, before: impl Into<u32>, after: impl Into<u32>) {
        let (word, bit) = place(before.into(), after.into());
        self.0[word] |= bit;
    }

    #[inline]
    pub fn may_contain(&self, before: impl Into<u32>, after: impl Into<u32>) -> bool {
        let (word, bit) = place(before.into(), after.into());
        self.0[word] & bit != 0
    }
}

#[inline]
fn place(before: u32, after: u32) -> (usize, u64) {
    let pair = u64::from(before) << 32 | u64::from(after);
    let hash = pair.wrapping_mul(0x9E37_79B9_7F4A_7C15) >> (u64::BITS - BITS);
    (hash as usize / 64, 1 << (hash % 64))
}
