//! Cuts a text into words at its spaces, keeping them.

use std::ops::{Range, RangeInclusive};

use super::Padded;
use super::scan::{BLOCK, Block};

/// The first bytes of the Latin, Greek, Cyrillic, Armenian and Hebrew letters that take two.
const ALPHABETS: RangeInclusive<u8> = 0xC3..=0xD7;
const PUNCTUATION: [RangeInclusive<u8>; 2] = [b'!'..=b'/', b':'..=b'@'];

/// Where a text is cut into words.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Cut {
    /// `a| b|  c`
    BeforeSpaces,
    /// `a| b|,|  c|."`: also between a letter and ASCII punctuation. English then has 40% fewer
    /// distinct words to cache.
    BeforeSpacesAndPunctuation,
    /// `a |b  |c`
    AfterSpaces,
}

impl Cut {
    /// Whether this cuts somewhere inside `text`.
    pub fn divides(self, text: &str) -> bool {
        (1..text.len()).any(|at| self.falls_at(text.as_bytes(), at))
    }

    fn falls_at(self, text: &[u8], at: usize) -> bool {
        let (left, right) = (text[at - 1], text[at]);
        match self {
            Self::BeforeSpaces => left != b' ' && right == b' ',
            Self::BeforeSpacesAndPunctuation => {
                let after_letter = left.is_ascii_alphabetic() || (at > 1 && ALPHABETS.contains(&text[at - 2]));
                let is_punctuation = PUNCTUATION.iter().any(|range| range.contains(&right));
                Self::BeforeSpaces.falls_at(text, at) || (after_letter && is_punctuation)
            }
            Self::AfterSpaces => left == b' ' && right != b' ',
        }
    }
}

/// The words of one text. They are never empty, and together they are the text.
#[derive(Default)]
pub struct Words {
    text: Padded,
    /// Word `i` is `bounds[i]..bounds[i + 1]`.
    bounds: Vec<u32>,
}

impl Words {
    pub fn cut(&mut self, text: &str, cut: Cut) {
        self.text.set(text);
        self.bounds.clear();
        self.bounds.push(0);

        // The first byte counts as its own predecessor, so that nothing is cut before it.
        let mut spaces_before = Shifter(u64::from(text.starts_with(' ')));
        let (mut letters_before, mut leads_before) = (Shifter(0), Shifter(0));
        for (index, block) in self.text.blocks().iter().enumerate() {
            let block = Block::new(block);
            let spaces = block.within([b' '..=b' ']);
            let after_space = spaces_before.shift(spaces);
            let mut cuts = match cut {
                Cut::BeforeSpaces => spaces & !after_space,
                Cut::BeforeSpacesAndPunctuation => {
                    let letters =
                        block.within([b'A'..=b'Z', b'a'..=b'z']) | leads_before.shift(block.within([ALPHABETS]));
                    (spaces & !after_space) | (block.within(PUNCTUATION) & letters_before.shift(letters))
                }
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

    pub fn text(&self) -> &Padded {
        &self.text
    }

    pub(crate) fn len(&self) -> usize {
        self.bounds.len().saturating_sub(1)
    }

    #[inline]
    pub fn iter(&self) -> impl ExactSizeIterator<Item = Range<usize>> + Clone {
        self.among(0..self.len())
    }

    /// The words at these `indexes`.
    #[inline]
    pub fn among(&self, indexes: Range<usize>) -> impl ExactSizeIterator<Item = Range<usize>> + Clone {
        self.bounds[indexes.start..=indexes.end].array_windows().map(|&[start, end]| start as usize..end as usize)
    }

    /// The byte range that the words at `indexes` cover.
    #[inline]
    pub fn extent(&self, indexes: Range<usize>) -> Range<usize> {
        self.bounds[indexes.start] as usize..self.bounds[indexes.end] as usize
    }
}

/// Moves the masks of a text's blocks on by one byte, carrying the last bit into the next.
struct Shifter(u64);

impl Shifter {
    #[inline]
    fn shift(&mut self, mask: u64) -> u64 {
        mask << 1 | std::mem::replace(&mut self.0, mask >> (BLOCK - 1))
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
        fn blocks_cut_where_single_bytes_do(text in "[aZ é«я،日,!/09:@\\[`{\0]{0,150}") {
            let mut words = Words::default();
            for cut in [Cut::BeforeSpaces, Cut::BeforeSpacesAndPunctuation, Cut::AfterSpaces] {
                words.cut(&text, cut);
                let by_blocks: Vec<_> = words.iter().map(|word| word.end).collect();
                let by_bytes = (1..=text.len()).filter(|&at| at == text.len() || cut.falls_at(text.as_bytes(), at));
                prop_assert_eq!(by_blocks, by_bytes.collect::<Vec<_>>());
            }
        }
    }
}
