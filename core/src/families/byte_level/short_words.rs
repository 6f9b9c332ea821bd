//! Merges short words, several at a time, so that their waits for memory overlap.
//!
//! A token only ever comes from the merge that its own bytes end with, so all other merges are left
//! out. Each token then has one merge, and is numbered by its rank: the lowest number merges first.

use prefetch_index::prefetch_index;
use wide::f32x4;

use crate::algorithms::merges::Merge;
use crate::algorithms::perfect_map::{ABSENT, PerfectMap};

/// The longest word that is merged here.
pub const MAX_BYTES: usize = 32;
/// This many words are merged together.
pub const LANES: usize = 16;
const SYMBOL_BITS: u32 = 19;
/// Stands beyond each end of a word, and merges with nothing.
const EDGE: u32 = (1 << SYMBOL_BITS) - 1;
/// Makes a candidate a normal float. Those compare as their bits do, and SSE2 has a minimum only for them.
const EXPONENT: u32 = 1 << 30;

/// The two tokens that a merge joins, and the merge.
pub type Rule = ([u32; 2], Merge);

pub struct ShortWords {
    /// The id of each symbol. The first 256 are the bytes.
    ids: Vec<u32>,
    /// What each two bytes become.
    by_bytes: Box<[u32]>,
    by_pair: PerfectMap,
}

/// A word that is being merged. A symbol stands at the place of its first byte.
#[derive(Clone)]
pub struct Word {
    /// Those of a place are one further on, with an edge at either end.
    symbols: [u32; MAX_BYTES + 2],
    /// For each place, what its symbol would become with the next, and then that place.
    candidates: [f32; MAX_BYTES],
    /// A bit for each of `symbols` that has not merged away.
    alive: u64,
    /// The two pairs that the last merge made: each one's index in `symbols`, its key and its slot.
    pending: [(usize, u64, usize); 2],
}

impl Default for Word {
    fn default() -> Self {
        Self { symbols: [EDGE; _], candidates: [0.0; _], alive: 0, pending: Default::default() }
    }
}

impl ShortWords {
    /// `rules` has the last merge of each token that merging can make. `None` if the model is too
    /// large, or if two merges have one rank.
    pub fn new(byte_ids: &[Option<u32>; 256], mut rules: Vec<Rule>) -> Option<Self> {
        rules.sort_unstable_by_key(|(_, merge)| merge.rank);
        let bytes = byte_ids.iter().map(|id| id.unwrap_or(u32::MAX));
        let ids: Vec<u32> = bytes.chain(rules.iter().map(|(_, merge)| merge.symbol)).collect();
        if ids.len() >= EDGE as usize || rules.array_windows().any(|[(_, a), (_, b)]| a.rank == b.rank) {
            return None;
        }
        let known = || (0..).zip(&ids).filter(|&(_, &id)| id != u32::MAX);
        let mut symbols = vec![None; known().map(|(_, &id)| id as usize + 1).max()?];
        known().for_each(|(symbol, &id)| symbols[id as usize] = Some(symbol));

        let (mut by_bytes, mut entries) = (vec![ABSENT; 1 << 16], Vec::with_capacity(rules.len()));
        for (symbol, (pair, _)) in (256..).zip(rules) {
            let [left, right]: [u32; 2] = [(*symbols.get(pair[0] as usize)?)?, (*symbols.get(pair[1] as usize)?)?];
            match left.max(right) {
                ..256 => by_bytes[(left << 8 | right) as usize] = symbol,
                _ => entries.push((key(left, right), symbol)),
            }
        }
        Some(Self { ids, by_bytes: by_bytes.into(), by_pair: PerfectMap::new(&entries)? })
    }

    /// Makes `word` ready to merge `bytes`, of which there are 1 to [`MAX_BYTES`]. Each must have a token.
    #[inline]
    pub fn start(&self, bytes: &[u8], word: &mut Word) {
        word.candidates = [candidate(ABSENT, 0); _];
        for (place, &[left, right]) in bytes.array_windows().enumerate().take(MAX_BYTES) {
            word.symbols[place + 1] = left.into();
            word.candidates[place] = candidate(self.by_bytes[usize::from(left) << 8 | usize::from(right)], place);
        }
        (word.symbols[bytes.len()], word.symbols[bytes.len() + 1]) = (bytes[bytes.len() - 1].into(), EDGE);
        word.alive = (4 << bytes.len()) - 1;
    }

    /// Merges up to [`LANES`] words to their ends.
    #[inline]
    pub fn merge(&self, words: &mut [Word]) {
        let (mut active, mut count): ([usize; LANES], _) = (std::array::from_fn(|lane| lane), words.len());
        while count > 0 {
            let mut kept = 0;
            for at in 0..count {
                active[kept] = active[at];
                kept += usize::from(self.merge_best(&mut words[active[at]]));
            }
            count = kept;
            for &lane in &active[..count] {
                let Word { pending, candidates, .. } = &mut words[lane];
                // The first edge has no candidate. Its absent one lands on the last place, which never has one.
                for &(index, key, slot) in &*pending {
                    let place = index.wrapping_sub(1) % MAX_BYTES;
                    candidates[place] = candidate(self.by_pair.read(slot, key), place);
                }
            }
        }
    }

    #[inline]
    pub fn append_ids(&self, word: &Word, ids: &mut Vec<u32>) {
        let mut alive = word.alive & !1;
        ids.extend((1..alive.count_ones()).map(|_| {
            let symbol = word.symbols[alive.trailing_zeros() as usize];
            alive &= alive - 1;
            self.ids[symbol as usize]
        }));
    }

    /// Returns false if nothing merges any more.
    #[inline]
    fn merge_best(&self, word: &mut Word) -> bool {
        let lanes: [f32x4; MAX_BYTES / 4] =
            std::array::from_fn(|at| f32x4::from_array(word.candidates.as_chunks().0[at]));
        let [a, b, c, d] = [0, 2, 4, 6].map(|at| lanes[at].fast_min(lanes[at + 1]));
        let [a, b, c, d] = a.fast_min(b).fast_min(c.fast_min(d)).to_array().map(f32::to_bits);
        let best = a.min(b).min(c.min(d)) - EXPONENT;
        let (symbol, index) = (best / MAX_BYTES as u32, best as usize % MAX_BYTES + 1);
        if symbol == ABSENT {
            return false;
        }
        prefetch_index(&self.ids, symbol as usize);
        let after = |alive: u64| (alive >> index >> 1).trailing_zeros() as usize + index + 1;
        let right = after(word.alive);
        word.alive &= !(1 << right);
        let (previous, next) = ((word.alive & ((1 << index) - 1)).ilog2() as usize, after(word.alive));
        (word.symbols[index], word.candidates[(right - 1) % MAX_BYTES]) = (symbol, candidate(ABSENT, 0));
        let keys = [(previous, key(word.symbols[previous], symbol)), (index, key(symbol, word.symbols[next]))];
        word.pending = keys.map(|(index, key)| (index, key, self.by_pair.locate(key)));
        true
    }
}

#[inline]
fn key(left: u32, right: u32) -> u64 {
    u64::from(left) << SYMBOL_BITS | u64::from(right)
}

/// The least is the one to merge: the lowest symbol, and among equals the leftmost.
#[inline]
fn candidate(symbol: u32, place: usize) -> f32 {
    f32::from_bits(EXPONENT + symbol * MAX_BYTES as u32 + place as u32)
}
