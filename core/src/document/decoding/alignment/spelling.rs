//! Compares the spellings of two words, in constant time.

use crate::document::characters::is_mark;

/// Words that are spelled alike are mostly names, numbers and cognates. Their link counts this many times more.
const SPELLING_BONUS: f32 = 4.0;
/// Shorter words, and words with a smaller share of equal letter pairs, are alike by chance.
const MIN_ALIKE: (usize, f32) = (4, 0.4);

/// A word without its case and its accents.
pub struct Spelling {
    len: usize,
    hash: u64,
    /// A bit for each pair of neighbouring letters.
    pairs: u128,
}

impl Spelling {
    pub fn new(word: &str) -> Self {
        let (mut spelling, mut previous) = (Self { len: 0, hash: 0, pairs: 0 }, None);
        for c in word.chars().filter(|&c| !is_mark(c)).flat_map(char::to_lowercase) {
            let mut base = None;
            unicode_normalization_alignments::char::decompose_canonical(c, |part| base = base.or(Some(part)));
            let (letter, mix) = (u64::from(base.unwrap_or(c)), |value: u64| value.wrapping_mul(0x9E37_79B9_7F4A_7C15));
            spelling.pairs |=
                previous.replace(letter).map_or(0, |previous| 1 << (mix(mix(previous) >> 32 ^ letter) >> 57));
            (spelling.len, spelling.hash) = (spelling.len + 1, mix(spelling.hash.rotate_left(5) ^ letter));
        }
        spelling
    }

    /// How much likelier the two are to translate each other for their letters and their lengths.
    pub fn affinity(&self, other: &Self) -> f32 {
        let (shorter, longer) = (self.len.min(other.len), self.len.max(other.len));
        let shared = 2.0 * (self.pairs & other.pairs).count_ones() as f32
            / (self.pairs.count_ones() + other.pairs.count_ones()).max(1) as f32;
        let likeness = match (shorter, shared) {
            _ if self.hash == other.hash => 1.0,
            (len, shared) if len >= MIN_ALIKE.0 && shared >= MIN_ALIKE.1 => shared,
            _ => 0.0,
        };
        (1.0 + SPELLING_BONUS * likeness) * (shorter + 2) as f32 / (longer + 2) as f32
    }
}
