//! Cuts a text at its spaces, keeping them.

use std::ops::Range;

use super::scan::{self, BLOCK};

/// Which word a run of spaces belongs to.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Cut {
    /// `a| b|  c`
    BeforeSpaces,
    /// `a |b  |c`
    AfterSpaces,
}

impl Cut {
    /// Whether this cuts somewhere inside `text`.
    pub fn divides(self, text: &str) -> bool {
        text.as_bytes().windows(2).any(|pair| self.between(pair[0], pair[1]))
    }

    fn between(self, left: u8, right: u8) -> bool {
        match self {
            Self::BeforeSpaces => left != b' ' && right == b' ',
            Self::AfterSpaces => left == b' ' && right != b' ',
        }
    }
}

/// The words of one text. They are never empty, and together they are the text.
#[derive(Default)]
pub struct Words {
    /// The text and a block of zeros, so that a read of fixed size can start at any word.
    padded: Vec<u8>,
    /// Word `i` is `bounds[i]..bounds[i + 1]`.
    bounds: Vec<u32>,
}

impl Words {
    pub fn cut(&mut self, text: &str, cut: Cut) {
        self.padded.clear();
        self.padded.extend_from_slice(text.as_bytes());
        self.padded.extend_from_slice(&[0; BLOCK]);
        self.bounds.clear();
        self.bounds.push(0);

        // The first byte counts as its own predecessor, so that nothing is cut before it.
        let mut carry = u64::from(text.starts_with(' '));
        for (index, block) in self.padded.as_chunks().0.iter().enumerate() {
            let spaces = scan::spaces(block);
            let after_space = spaces << 1 | carry;
            carry = spaces >> (BLOCK - 1);
            let mut cuts = match cut {
                Cut::BeforeSpaces => spaces & !after_space,
                Cut::AfterSpaces => after_space & !spaces,
            };
            self.bounds.extend((0..cuts.count_ones()).map(|_| {
                let bit = cuts.trailing_zeros();
                cuts &= cuts - 1;
                (index * BLOCK) as u32 + bit
            }));
        }
        if self.bounds.last() != Some(&(text.len() as u32)) {
            self.bounds.push(text.len() as u32);
        }
    }

    #[inline]
    pub fn iter(&self) -> impl ExactSizeIterator<Item = Range<usize>> + Clone {
        self.bounds.array_windows().map(|&[start, end]| start as usize..end as usize)
    }

    /// The `N` bytes from `start` on, with zeros past the end of the text.
    #[inline]
    pub fn bytes_at<const N: usize>(&self, start: usize) -> &[u8; N] {
        const { assert!(N <= BLOCK) };
        self.padded[start..].first_chunk().expect("the text is padded")
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;
    use crate::testing;

    proptest! {
        #![proptest_config(testing::seeded(1024))]

        #[test]
        fn blocks_cut_where_single_bytes_do(text in "[ab é\0]{0,150}") {
            let mut words = Words::default();
            for cut in [Cut::BeforeSpaces, Cut::AfterSpaces] {
                words.cut(&text, cut);
                let by_blocks: Vec<_> = words.iter().map(|word| &text.as_bytes()[word]).collect();
                let by_bytes: Vec<_> = text.as_bytes().chunk_by(|&a, &b| !cut.between(a, b)).collect();
                prop_assert_eq!(by_blocks, by_bytes);
            }
        }
    }
}
