//! Merges short words, several at a time, so that their waits for memory overlap.
//!
//! A token only ever comes from the merge that its own spelling ends with, so all other merges are left
//! out. Each token then has one merge, and is numbered by its rank: the lowest number merges first.

use prefetch_index::prefetch_index;
use wide::f32x4;

use super::Merge;
use super::perfect_map::{ABSENT, PerfectMap};

/// The most symbols of a word that is merged here.
const MAX_LEN: usize = 32;
/// This many words are merged together.
pub const LANES: usize = 32;
const SYMBOL_BITS: u32 = 19;
/// Stands beyond each end of a word, and merges with nothing.
const EDGE: u32 = (1 << SYMBOL_BITS) - 1;
/// Makes a candidate a normal float. Those compare as their bits do, and SSE2 has a minimum only for them.
const EXPONENT: u32 = 1 << 30;
/// Stands for a token whose rank another has too. No numbering can say which merges first.
const TIED: u32 = u32::MAX;

pub struct ShortWords {
    /// For each symbol here the caller's, and back. One that takes part in no merge is not numbered.
    originals: Vec<u32>,
    numbers: Vec<Option<u32>>,
    by_pair: PerfectMap,
}

/// A word that is being merged. A symbol stands at the place of the first one that it was made of.
pub struct Word {
    /// Those of a place are one further on, with an edge at either end.
    symbols: [u32; MAX_LEN + 2],
    /// For each place, what its symbol would become with the next, and then that place.
    candidates: [f32; MAX_LEN],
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
    /// `rules` has the last merge of each token that merging can make. `None` if the model is too large.
    pub fn new(mut rules: Vec<([u32; 2], Merge)>) -> Option<Self> {
        rules.sort_unstable_by_key(|(_, merge)| merge.rank);
        let by_rank = rules.chunk_by(|one, next| one.1.rank == next.1.rank);
        let results =
            by_rank.flat_map(|alike| alike.iter().map(|(_, it)| if alike.len() > 1 { TIED } else { it.symbol }));
        let mut originals = Vec::from_iter(results);
        let highest = rules.iter().map(|&([left, right], merge)| merge.symbol.max(left).max(right)).max();
        let mut numbers = vec![None; highest.map_or(0, |highest| highest as usize + 1)];
        for (number, &original) in (0..).zip(&originals).filter(|&(_, &original)| original != TIED) {
            numbers[original as usize] = Some(number);
        }
        let mut number = |original: u32| {
            *numbers[original as usize].get_or_insert_with(|| {
                originals.push(original);
                originals.len() as u32 - 1
            })
        };
        let entries =
            Vec::from_iter(rules.iter().zip(0..).map(|(&([a, b], _), result)| (key(number(a), number(b)), result)));
        let by_pair = (originals.len() < EDGE as usize).then(|| PerfectMap::new(&entries))??;
        Some(Self { originals, numbers, by_pair })
    }

    /// Merges in place those of up to [`LANES`] `words` that it can, and returns a bit for each of those.
    #[inline]
    pub fn merge(&self, words: &mut [Vec<u32>], lanes: &mut [Word]) -> u64 {
        let (mut active, mut count, mut merged) = ([0; LANES], 0, 0);
        for (lane, (symbols, word)) in words.iter().zip(&mut *lanes).enumerate() {
            active[count] = lane;
            count += usize::from(self.start(symbols, word).is_some());
        }
        let started = active;
        self.merge_to_the_end(lanes, &mut active[..count]);
        for &lane in &started[..count] {
            merged |= u64::from(self.finish(&lanes[lane], &mut words[lane])) << lane;
        }
        merged
    }

    #[inline]
    fn start(&self, symbols: &[u32], word: &mut Word) -> Option<()> {
        let len = Some(symbols.len()).filter(|len| (2..=MAX_LEN).contains(len))?;
        word.candidates = [candidate(ABSENT, 0); _];
        let mut left = (*self.numbers.get(symbols[0] as usize)?)?;
        word.symbols[1] = left;
        for (place, &original) in symbols[1..].iter().enumerate() {
            let right = (*self.numbers.get(original as usize)?)?;
            let key = key(left, right);
            word.candidates[place] = candidate(self.by_pair.read(self.by_pair.locate(key), key), place);
            (word.symbols[place + 2], left) = (right, right);
        }
        (word.symbols[len + 1], word.alive) = (EDGE, (4 << len) - 1);
        Some(())
    }

    #[inline]
    fn merge_to_the_end(&self, words: &mut [Word], mut active: &mut [usize]) {
        while !active.is_empty() {
            let mut kept = 0;
            for at in 0..active.len() {
                active[kept] = active[at];
                kept += usize::from(self.merge_best(&mut words[active[at]]));
            }
            active = &mut active[..kept];
            for &lane in &*active {
                let Word { pending, candidates, .. } = &mut words[lane];
                // The first edge has no candidate. Its absent one lands on the last place, which never has one.
                for &(index, key, slot) in &*pending {
                    let place = index.wrapping_sub(1) % MAX_LEN;
                    candidates[place] = candidate(self.by_pair.read(slot, key), place);
                }
            }
        }
    }

    /// Replaces `symbols` by those of `word`, unless a tie has put them in doubt.
    #[inline]
    fn finish(&self, word: &Word, symbols: &mut Vec<u32>) -> bool {
        let (mut alive, mut merged, mut is_tied) = (word.alive & !1, [0; MAX_LEN], false);
        let len = alive.count_ones() as usize - 1;
        for original in &mut merged[..len] {
            *original = self.originals[word.symbols[alive.trailing_zeros() as usize] as usize];
            is_tied |= *original == TIED;
            alive &= alive - 1;
        }
        if !is_tied {
            symbols.clear();
            symbols.extend_from_slice(&merged);
            symbols.truncate(len);
        }
        !is_tied
    }

    /// Returns false if nothing merges any more.
    #[inline]
    fn merge_best(&self, word: &mut Word) -> bool {
        let lanes: [f32x4; MAX_LEN / 4] =
            std::array::from_fn(|at| f32x4::from_array(word.candidates.as_chunks().0[at]));
        let [a, b, c, d] = [0, 2, 4, 6].map(|at| lanes[at].fast_min(lanes[at + 1]));
        let [a, b, c, d] = a.fast_min(b).fast_min(c.fast_min(d)).to_array().map(f32::to_bits);
        let best = a.min(b).min(c.min(d)) - EXPONENT;
        let (symbol, index) = (best / MAX_LEN as u32, best as usize % MAX_LEN + 1);
        if symbol == ABSENT {
            return false;
        }
        prefetch_index(&self.originals, symbol as usize);
        let after = |alive: u64| (alive >> index >> 1).trailing_zeros() as usize + index + 1;
        let right = after(word.alive);
        word.alive &= !(1 << right);
        let (previous, next) = ((word.alive & ((1 << index) - 1)).ilog2() as usize, after(word.alive));
        (word.symbols[index], word.candidates[(right - 1) % MAX_LEN]) = (symbol, candidate(ABSENT, 0));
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
    f32::from_bits(EXPONENT + symbol * MAX_LEN as u32 + place as u32)
}
