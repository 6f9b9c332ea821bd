//! ICU's five word lists, as double arrays that are read where they lie in the binary.
//!
//! A [`Trie`](crate::algorithms::Trie) would have to be built from their half a million words at every
//! start. `scripts/generate/icu_tables.py` packs these instead, as little-endian numbers:
//!
//! - the root's base, the first character with a code, and the number of codes (32 bits each);
//! - the code of each character from that one on (16 bits, 0 if it is in no word);
//! - the slots: a code (16 bits), a cost (8 bits, 0 if no word ends here) and a base (24 bits).
//!
//! The edge from a node by a character is the slot `base + code`, if that slot holds the code. No
//! two nodes have one base, so words that end alike can share their nodes.

use std::hint;
use std::num::NonZeroU8;

use prefetch_index::prefetch_index;

pub static CJ: Dictionary = Dictionary::new(include_bytes!("dictionaries/cj.bin"));
pub static THAI: Dictionary = Dictionary::new(include_bytes!("dictionaries/thai.bin"));
pub static LAO: Dictionary = Dictionary::new(include_bytes!("dictionaries/lao.bin"));
pub static KHMER: Dictionary = Dictionary::new(include_bytes!("dictionaries/khmer.bin"));
pub static BURMESE: Dictionary = Dictionary::new(include_bytes!("dictionaries/burmese.bin"));

/// A character as one dictionary numbers it.
#[derive(Clone, Copy)]
pub struct Code(u16);

/// The characters read so far, which are the start of some word while it is alive.
#[derive(Clone, Copy)]
pub struct Walk {
    base: u32,
    is_alive: bool,
}

pub struct Dictionary {
    root: u32,
    first_char: u32,
    codes: &'static [[u8; 2]],
    slots: &'static [[u8; 6]],
}

impl Dictionary {
    const fn new(bytes: &'static [u8]) -> Self {
        let (header, rest) = bytes.split_at(12);
        let &[root, first_char, codes] = header.as_chunks().0 else { unreachable!() };
        let (codes, slots) = rest.split_at(2 * u32::from_le_bytes(codes) as usize);
        Self {
            root: u32::from_le_bytes(root),
            first_char: u32::from_le_bytes(first_char),
            codes: codes.as_chunks().0,
            slots: slots.as_chunks().0,
        }
    }

    #[inline]
    pub fn code(&self, c: char) -> Code {
        let index = u32::from(c).wrapping_sub(self.first_char);
        Code(self.codes.get(index as usize).map_or(0, |&code| u16::from_le_bytes(code)))
    }

    /// The start of a walk, for [`Self::step`].
    pub fn root(&self) -> Walk {
        Walk { base: self.root, is_alive: true }
    }

    /// Takes `walk` on by one character, without a branch. Returns the cost of the word that ends there.
    #[inline]
    pub fn step(&self, walk: &mut Walk, Code(code): Code) -> Option<NonZeroU8> {
        let slot = walk.base as usize + usize::from(code);
        let is_within = walk.is_alive & (slot < self.slots.len());
        let [low, high, edge @ ..] = self.slots[hint::select_unpredictable(is_within, slot, 0)];
        let is_alive = is_within & (u16::from_le_bytes([low, high]) == code);
        let edge = hint::select_unpredictable(is_alive, u32::from_le_bytes(edge), 0);
        *walk = Walk { base: edge >> 8, is_alive };
        NonZeroU8::new(edge as u8)
    }

    /// Starts loading what that step will read.
    #[inline]
    pub fn prefetch(&self, walk: Walk, Code(code): Code) {
        prefetch_index(self.slots, walk.base as usize + usize::from(code));
    }

    /// An item for each prefix of `codes` that some word starts with: its cost, if it is a word
    /// itself. Rarer words cost more, and no word has 64 characters.
    #[inline]
    pub fn prefixes(&self, codes: &[Code]) -> impl Iterator<Item = Option<NonZeroU8>> {
        self.prefixes_from(self.root(), codes.iter().copied())
    }

    /// As [`Self::prefixes`], for the `codes` that follow a `walk`.
    #[inline]
    pub fn prefixes_from(
        &self,
        walk: Walk,
        codes: impl Iterator<Item = Code>,
    ) -> impl Iterator<Item = Option<NonZeroU8>> {
        codes.scan(walk, |walk, code| Some(self.step(walk, code)).filter(|_| walk.is_alive))
    }
}
