//! The ways to cut a text into words at its spaces, keeping them.

use std::ops::RangeInclusive;

use super::scan::{BLOCK, Block, Shifter};

/// The first bytes of the Latin, Greek, Cyrillic, Armenian and Hebrew letters that take two.
const ALPHABETS: RangeInclusive<u8> = 0xC3..=0xD7;
const PUNCTUATION: [RangeInclusive<u8>; 2] = [b'!'..=b'/', b':'..=b'@'];
const RUSSIAN: RangeInclusive<u8> = 0xD0..=0xD1;
/// The first bytes of all white space that takes two, and of all that takes three.
const SPACE_LEADS: [RangeInclusive<u8>; 2] = [0xC2..=0xC2, 0xE1..=0xE3];

/// Where a text is cut into words.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Cut {
    /// `a| b|  c`
    BeforeSpaces,
    /// `a| (|b|),|  c|."`: also wherever a letter and ASCII punctuation meet. English then has far fewer
    /// distinct words to cache.
    BeforeSpacesAndPunctuation,
    /// `a |b  |c`
    AfterSpaces,
    /// `a| b's|,|  c\n d`: before a space that follows no white space, and between a Latin or Russian
    /// letter and ASCII punctuation, an apostrophe aside. Each published split pattern cuts there too.
    AfterWords,
}

impl Cut {
    /// Whether this cuts somewhere inside `text`.
    pub fn divides(self, text: &str) -> bool {
        (1..text.len()).any(|at| self.falls_at(text.as_bytes(), at))
    }

    fn falls_at(self, text: &[u8], at: usize) -> bool {
        let (left, right) = (text[at - 1], text[at]);
        let is_behind = |back: usize, leads: &RangeInclusive<u8>| at >= back && leads.contains(&text[at - back]);
        let is_punctuation = |byte| PUNCTUATION.iter().any(|range| range.contains(&byte));
        let ends_word = |leads| is_punctuation(right) && (left.is_ascii_alphabetic() || is_behind(2, leads));
        match self {
            Self::BeforeSpaces => left != b' ' && right == b' ',
            Self::BeforeSpacesAndPunctuation => {
                let starts_word = is_punctuation(left) && (right.is_ascii_alphabetic() || ALPHABETS.contains(&right));
                Self::BeforeSpaces.falls_at(text, at) || ends_word(&ALPHABETS) || starts_word
            }
            Self::AfterSpaces => left == b' ' && right != b' ',
            Self::AfterWords => {
                let may_follow_space = left <= b' ' || is_behind(2, &SPACE_LEADS[0]) || is_behind(3, &SPACE_LEADS[1]);
                (right == b' ' && !may_follow_space) || (right != b'\'' && ends_word(&RUSSIAN))
            }
        }
    }

    /// [`Self::falls_at`] for every byte of `blocks`.
    pub(super) fn push_masks(self, blocks: &[[u8; BLOCK]], masks: &mut Vec<u64>) {
        let [
            mut spaces_before,
            mut letters_before,
            mut leads_before,
            mut marks_before,
            mut twos_before,
            mut threes_before,
        ] = [Shifter::default(); _];
        masks.extend(blocks.iter().map(Block::new).map(|block| {
            let spaces = block.within([b' '..=b' ']);
            let mut word_ends = |leads| {
                let letters = block.letters() | leads_before.shift(block.within([leads]));
                block.within(PUNCTUATION) & letters_before.shift(letters)
            };
            match self {
                Self::BeforeSpaces => spaces & !spaces_before.shift(spaces),
                Self::BeforeSpacesAndPunctuation => {
                    let word_starts =
                        marks_before.shift(block.within(PUNCTUATION)) & (block.letters() | block.within([ALPHABETS]));
                    (spaces & !spaces_before.shift(spaces)) | word_ends(ALPHABETS) | word_starts
                }
                Self::AfterSpaces => spaces_before.shift(spaces) & !spaces,
                Self::AfterWords => {
                    let [twos, threes] = SPACE_LEADS;
                    let last_but_one = block.within([twos]) | threes_before.shift(block.within([threes]));
                    let may_be_space = block.within([0..=b' ']) | twos_before.shift(last_but_one);
                    (spaces & !spaces_before.shift(may_be_space))
                        | (word_ends(RUSSIAN) & !block.within([b'\''..=b'\'']))
                }
            }
        }));
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;
    use crate::testing;
    use crate::text::Words;

    proptest! {
        #![proptest_config(testing::seeded(1024))]

        #[test]
        fn blocks_cut_where_single_bytes_do(texts in prop::collection::vec("[aZ \n'é«я—،日,!/09:@\\[`{\0]{0,150}|[a ]{0,2}", 0..5)) {
            let mut words = Words::default();
            for cut in [Cut::BeforeSpaces, Cut::BeforeSpacesAndPunctuation, Cut::AfterSpaces, Cut::AfterWords] {
                words.set_texts(&texts, |text, all| all.push_str(text));
                words.cut(cut);
                let by_bytes = texts.iter().map(|text| {
                    let cuts = (0..=text.len()).filter(|&at| at == 0 || at == text.len() || cut.falls_at(text.as_bytes(), at));
                    Vec::from_iter(Vec::from_iter(cuts).array_windows().map(|&[start, end]| &text[start..end]))
                });
                prop_assert_eq!(words.to_vecs(), Vec::from_iter(by_bytes));
            }
        }
    }
}
