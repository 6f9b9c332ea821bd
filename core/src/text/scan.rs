//! Looks at bytes a block at a time, with the vector instructions that every x86-64 and aarch64
//! processor has. Bit `i` of a mask describes byte `i` of the block.

use std::iter;
use std::ops::RangeInclusive;

use wide::i8x16;

const LANES: usize = 16;
pub const BLOCK: usize = 64;

#[inline]
fn load(bytes: &[u8; LANES]) -> i8x16 {
    i8x16::from_array(bytes.map(u8::cast_signed))
}

#[inline]
fn equal(lanes: i8x16, byte: u8) -> u32 {
    lanes.simd_eq(i8x16::splat(byte.cast_signed())).to_bitmask()
}

pub struct Block([i8x16; BLOCK / LANES]);

impl Block {
    #[inline]
    pub fn new(bytes: &[u8; BLOCK]) -> Self {
        Self(std::array::from_fn(|i| load(&bytes.as_chunks().0[i])))
    }

    #[inline]
    fn padded(bytes: &[u8]) -> Self {
        let mut block = [0; BLOCK];
        block[..bytes.len()].copy_from_slice(bytes);
        Self::new(&block)
    }

    /// The mask of the bytes that continue a character.
    #[inline]
    pub fn continuations(&self) -> u64 {
        self.within([0x80..=0xBF])
    }

    /// The mask of the bytes in any of `ranges`, of which none reaches 255.
    #[inline]
    pub fn within<const N: usize>(&self, ranges: [RangeInclusive<u8>; N]) -> u64 {
        let splat = |byte: u8| i8x16::splat(byte.cast_signed());
        let mask = |lanes: i8x16| {
            // Moved to start at the lowest signed byte, a range takes one comparison.
            let inside = |range: &RangeInclusive<u8>| {
                (lanes - splat(range.start() ^ 0x80)).simd_lt(splat((range.end() + 1 - range.start()) ^ 0x80))
            };
            ranges.iter().fold(splat(0), |any, range| any | inside(range)).to_bitmask()
        };
        self.0.iter().enumerate().fold(0, |bits, (i, &lanes)| bits | u64::from(mask(lanes)) << (i * LANES))
    }

    /// The mask of the ASCII letters.
    #[inline]
    pub fn letters(&self) -> u64 {
        Self(self.0.map(|lanes| lanes | i8x16::splat(0x20))).within([b'a'..=b'z'])
    }
}

/// Moves the masks of a text's blocks on by one byte, carrying the last bit into the next.
#[derive(Clone, Copy, Default)]
pub struct Shifter(u64);

impl Shifter {
    #[inline]
    pub fn shift(&mut self, mask: u64) -> u64 {
        mask << 1 | std::mem::replace(&mut self.0, mask >> (BLOCK - 1))
    }
}

/// The positions in `bytes` whose bits `mask` sets. It is given each block in turn, the last with zeros after it.
#[inline]
pub fn positions(bytes: &[u8], mut mask: impl FnMut(&Block) -> u64) -> impl Iterator<Item = usize> {
    let (mut end, mut bits) = (0, 0u64);
    iter::from_fn(move || {
        while bits == 0 {
            let rest = bytes.get(end..).filter(|rest| !rest.is_empty())?;
            let block = rest.first_chunk().map_or_else(|| Block::padded(rest), Block::new);
            bits = mask(&block) & u64::MAX >> BLOCK.saturating_sub(rest.len());
            end += BLOCK;
        }
        let at = end - BLOCK + bits.trailing_zeros() as usize;
        bits &= bits - 1;
        Some(at)
    })
}

/// Appends the position of each bit of `mask`, whose block is at `offset`.
#[inline]
pub fn push_positions(mut mask: u64, offset: u32, positions: &mut Vec<u32>) {
    let len = positions.len() + mask.count_ones() as usize;
    while mask != 0 {
        // So many are written whether or not there are so many, which is quicker than a branch on each.
        positions.extend((0..16).map(|_| {
            let position = offset + mask.trailing_zeros();
            mask &= mask.wrapping_sub(1);
            position
        }));
    }
    positions.truncate(len);
}

/// How many of the next 16 bytes from `at` on are small ASCII letters, or capitals too. In a shorter text none are.
#[inline]
pub fn ascii_letters_len(bytes: &[u8], at: usize, takes_capitals: bool) -> usize {
    let Some(last) = bytes.len().checked_sub(LANES) else { return 0 };
    let start = at.min(last);
    let lanes = load(bytes[start..].first_chunk().expect("it is not past the last block"));
    let small = lanes | i8x16::splat(if takes_capitals { 0x20 } else { 0 });
    let letters =
        (small - i8x16::splat((b'a' ^ 0x80).cast_signed())).simd_lt(i8x16::splat((26u8 ^ 0x80).cast_signed()));
    (letters.to_bitmask() >> (at - start)).trailing_ones() as usize
}

/// The length of the prefix of `bytes` that is printable ASCII without two spaces in a row.
#[inline]
pub fn clean_ascii_len(bytes: &[u8]) -> usize {
    let Some(last) = bytes.len().checked_sub(LANES) else { return clean_ascii_len_scalar(bytes) };
    let mut at = 0;
    loop {
        let lanes = load(bytes[at..].first_chunk().expect("it is not past the last block"));
        let spaces = equal(lanes, b' ');
        // As signed numbers, the bytes of other characters are below a space too.
        let unprintable = lanes.simd_lt(i8x16::splat(0x20)).to_bitmask() | equal(lanes, 0x7F);
        let stops = unprintable | (spaces & spaces << 1);
        if stops != 0 || at == last {
            return at + (stops | 1 << LANES).trailing_zeros() as usize;
        }
        // Blocks overlap, so that any two neighbours share one.
        at = last.min(at + LANES - 1);
    }
}

fn clean_ascii_len_scalar(bytes: &[u8]) -> usize {
    let (mut at, mut previous) = (0, 0);
    while let Some(&byte) = bytes.get(at) {
        if !(b' '..=b'~').contains(&byte) || [previous, byte] == *b"  " {
            break;
        }
        previous = byte;
        at += 1;
    }
    at
}

/// The length of the prefix of `block` that JSON writes as it is.
#[inline]
pub fn unescaped_len(block: &[u8; LANES]) -> usize {
    let lanes = load(block);
    let controls = (lanes & i8x16::splat(!0x1F)).simd_eq(i8x16::splat(0));
    ((controls | any_of(lanes, *b"\"\\")).to_bitmask() | 1 << LANES).trailing_zeros() as usize
}

/// The length of the prefix of `bytes` that has none of `stops`.
#[inline]
pub fn len_before<const N: usize>(bytes: &[u8], stops: [u8; N]) -> usize {
    prefix_len(bytes, |lanes| !any_of(lanes, stops), |byte| !stops.contains(byte))
}

#[inline]
fn any_of<const N: usize>(lanes: i8x16, bytes: [u8; N]) -> i8x16 {
    bytes.iter().fold(i8x16::splat(0), |any, byte| any | lanes.simd_eq(i8x16::splat(byte.cast_signed())))
}

/// The length of the prefix of `bytes` that is `a` to `z`.
#[inline]
pub fn lowercase_ascii_len(bytes: &[u8]) -> usize {
    prefix_len(bytes, |lanes| within(lanes, b'a', b'z'), u8::is_ascii_lowercase)
}

#[inline]
fn within(lanes: i8x16, first: u8, last: u8) -> i8x16 {
    lanes.simd_gt(i8x16::splat(first.cast_signed() - 1)) & lanes.simd_lt(i8x16::splat(last.cast_signed() + 1))
}

/// `wanted` is the vector form of `is_wanted`.
#[inline]
fn prefix_len(bytes: &[u8], wanted: impl Fn(i8x16) -> i8x16, is_wanted: impl Fn(&u8) -> bool) -> usize {
    let mut at = 0;
    while let Some(part) = bytes[at..].first_chunk() {
        let len = wanted(load(part)).to_bitmask().trailing_ones() as usize;
        if len < LANES {
            return at + len;
        }
        at += LANES;
    }
    at + bytes[at..].iter().take_while(|byte| is_wanted(byte)).count()
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;
    use crate::testing;

    proptest! {
        #![proptest_config(testing::seeded(2048))]

        #[test]
        fn blocks_stop_where_single_bytes_do(text in "([!-~]{1,6} ){0,12}[ \t\u{1f}\u{7f}é]?[ -~]{0,20}") {
            prop_assert_eq!(clean_ascii_len(text.as_bytes()), clean_ascii_len_scalar(text.as_bytes()));
        }

        #[test]
        fn blocks_find_the_positions_that_single_bytes_do(text in "[\0-\u{ff}]{0,150}") {
            let plain = text.char_indices().filter(|(_, c)| !c.is_ascii_alphabetic()).map(|(at, _)| at);
            let fast = positions(text.as_bytes(), |block| !(block.letters() | block.continuations()));
            prop_assert_eq!(Vec::from_iter(fast), Vec::from_iter(plain));
        }

        #[test]
        fn blocks_find_the_first_stop(text in "[a-zé]{0,40}[&|]?[ -~]{0,20}") {
            prop_assert_eq!(len_before(text.as_bytes(), *b"&|"), text.find(['&', '|']).unwrap_or(text.len()));
        }

        #[test]
        fn lowercase_ends_at_the_first_other_byte(word in "[a-z]{0,40}", rest in "([`{ Aé][a-z]{0,20})?") {
            prop_assert_eq!(lowercase_ascii_len(format!("{word}{rest}").as_bytes()), word.len());
        }
    }
}
