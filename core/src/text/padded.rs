//! A text that can be read a block at a time up to its very end.

use super::scan::BLOCK;

/// A copy of a text, and a block of zeros after it.
#[derive(Default)]
pub struct Padded(Vec<u8>);

impl Padded {
    #[inline]
    pub fn set(&mut self, text: &str) {
        self.0.clear();
        self.0.extend_from_slice(text.as_bytes());
        self.0.extend_from_slice(&[0; BLOCK]);
    }

    /// The blocks that cover the text.
    #[inline]
    pub fn blocks(&self) -> &[[u8; BLOCK]] {
        self.0.as_chunks().0
    }

    /// The `N` bytes from `start` on.
    #[inline]
    pub fn window<const N: usize>(&self, start: usize) -> &[u8; N] {
        const { assert!(N <= BLOCK) };
        self.0[start..start + N].try_into().expect("it has that length")
    }
}
