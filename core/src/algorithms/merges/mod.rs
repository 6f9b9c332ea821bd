//! Byte-pair merging over numbered symbols.
//!
//! The neighbours with the lowest rank merge first, and among equals the leftmost. Short words
//! take a scan for each merge; long ones take a heap, which keeps the time at `n log n`. Many words at once
//! are quicker still, as [`short_words`].

mod perfect_map;
mod radix_heap;
mod short_words;

use std::mem;

use foldhash::HashMap;

use super::sampler::Sampler;
use radix_heap::{Entry, RadixHeap};
use short_words::{LANES, ShortWords};

/// Up to this many symbols, scanning beats the heap's upkeep.
const SCAN_LIMIT: usize = 32;
/// Sampling again for every merge is quadratic, so longer words are sampled once.
const RESAMPLE_LIMIT: usize = 256;
/// The index before the first symbol, and the symbol left at an index that has merged away.
const NONE: u32 = u32::MAX;

/// What two neighbouring symbols become, and how early. Ranks are below `u32::MAX`.
#[derive(Clone, Copy, PartialEq)]
pub struct Merge {
    pub rank: u32,
    pub symbol: u32,
}

impl Merge {
    const NEVER: Self = Self { rank: u32::MAX, symbol: NONE };
}

/// What comes next when a merge makes a pair of a lower rank than its own.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub enum Order {
    /// The new pair merges next.
    #[default]
    OneByOne,
    /// The other pairs of the current rank merge first, all over the word.
    InRounds,
}

#[derive(Default)]
pub struct Merges {
    by_pair: HashMap<u64, Merge>,
    order: Order,
    short_words: Option<ShortWords>,
}

/// Buffers that merging reuses.
#[derive(Default)]
pub struct Workspace {
    /// How the symbol at each index would merge with the next one.
    pairs: Vec<Merge>,
    /// The indexes of the previous and the next live symbol.
    links: Vec<(u32, u32)>,
    heap: RadixHeap,
    /// The pairs that join the heap when the round is over.
    waiting: Vec<Entry>,
    /// The words that are merged together, and the symbols of each.
    lanes: Vec<short_words::Word>,
    spellings: [Vec<u32>; LANES],
}

impl Merges {
    pub fn new(order: Order) -> Self {
        Self { by_pair: HashMap::default(), order, short_words: None }
    }

    pub fn insert(&mut self, left: u32, right: u32, merge: Merge) {
        self.by_pair.insert(pair_key(left, right), merge);
    }

    #[inline]
    fn get(&self, left: u32, right: u32) -> Merge {
        self.by_pair.get(&pair_key(left, right)).copied().unwrap_or(Merge::NEVER)
    }

    /// Each merge, with the two symbols that it joins.
    pub fn iter(&self) -> impl Iterator<Item = ([u32; 2], Merge)> {
        self.by_pair.iter().map(|(&key, &merge)| ([(key >> 32) as u32, key as u32], merge))
    }

    /// Speeds up [`Self::apply_each`]. Each merge must make the one of `tokens` that its two parts spell.
    /// `spell` appends a token's initial symbols. Returns the tokens that those never become.
    pub fn index(&mut self, tokens: impl Iterator<Item = u32>, spell: impl Fn(u32, &mut Vec<u32>)) -> Vec<u32> {
        let (mut rules, mut unreachable, mut symbols, mut work) = <(Vec<_>, Vec<_>, Vec<_>, Workspace)>::default();
        for token in tokens {
            symbols.clear();
            spell(token, &mut symbols);
            self.apply_until(2, &mut symbols, &mut work);
            match symbols[..] {
                [left, right] if self.get(left, right).symbol == token => {
                    rules.push(([left, right], self.get(left, right)))
                }
                [only] if only == token => {}
                _ => unreachable.push(token),
            }
        }
        self.short_words = ShortWords::new(rules);
        unreachable
    }

    /// As [`Self::index`], if the merges are as training leaves them: no two make one symbol, and each comes after
    /// those that make its parts. The [`Order`] then makes no difference.
    pub fn index_if_trained(&mut self) {
        let rank_of: HashMap<u32, u32> = self.iter().map(|(_, merge)| (merge.symbol, merge.rank)).collect();
        let is_in_order = |(parts, merge): ([u32; 2], Merge)| {
            parts.iter().all(|part| rank_of.get(part).is_none_or(|&rank| rank < merge.rank))
        };
        if rank_of.len() == self.by_pair.len() && self.iter().all(is_in_order) {
            self.short_words = ShortWords::new(self.iter().collect());
        }
    }

    /// [`Self::apply`] for `count` words. `spell` appends the symbols of one, and `visit` gets what they become.
    #[inline]
    pub fn apply_each(
        &self,
        count: usize,
        work: &mut Workspace,
        mut spell: impl FnMut(usize, &mut Vec<u32>),
        mut visit: impl FnMut(usize, &[u32]),
    ) {
        let mut spellings = mem::take(&mut work.spellings);
        work.lanes.resize_with(LANES, Default::default);
        for first in (0..count).step_by(LANES) {
            let words = &mut spellings[..LANES.min(count - first)];
            for (index, symbols) in (first..).zip(&mut *words) {
                symbols.clear();
                spell(index, symbols);
            }
            let merged = self.short_words.as_ref().map_or(0, |short_words| short_words.merge(words, &mut work.lanes));
            for (lane, symbols) in words.iter_mut().enumerate() {
                if merged & 1 << lane == 0 {
                    self.apply(symbols, work);
                }
                visit(first + lane, symbols);
            }
        }
        work.spellings = spellings;
    }

    /// Merges `symbols` in place for as long as any two can.
    pub fn apply(&self, symbols: &mut Vec<u32>, work: &mut Workspace) {
        self.apply_until(1, symbols, work);
    }

    /// As [`apply`](Self::apply), but stops when only `min_len` symbols are left.
    pub fn apply_until(&self, min_len: usize, symbols: &mut Vec<u32>, work: &mut Workspace) {
        self.pair_up(symbols, &mut work.pairs);
        if symbols.len() <= SCAN_LIMIT {
            self.by_scanning(min_len, symbols, &mut work.pairs);
        } else {
            self.by_heap(min_len, symbols, work, || false);
        }
    }

    /// Merges with SentencePiece's dropout: a merge that is left out is not offered again.
    pub fn apply_dropping(&self, symbols: &mut Vec<u32>, work: &mut Workspace, sampler: &mut Sampler) {
        self.pair_up(symbols, &mut work.pairs);
        self.by_heap(1, symbols, work, || sampler.drops());
    }

    /// Merges with the dropout of subword-nmt and pyonmttok, if there is a sampler: every step samples
    /// all pairs again, and the first step that leaves them all out is the last.
    #[inline]
    pub fn apply_resampling(&self, symbols: &mut Vec<u32>, work: &mut Workspace, sampler: Option<&mut Sampler>) {
        let Some(sampler) = sampler else { return self.apply(symbols, work) };
        if symbols.len() > RESAMPLE_LIMIT {
            return self.apply_dropping(symbols, work, sampler);
        }
        loop {
            self.pair_up(symbols, &mut work.pairs);
            work.pairs.iter_mut().filter(|_| sampler.drops()).for_each(|merge| *merge = Merge::NEVER);
            let best = work.pairs.iter().filter(|&&merge| merge != Merge::NEVER).min_by_key(|merge| merge.rank);
            let Some(best) = best else { return };
            let (mut merged, mut first_free) = (0, 0);
            for (at, _) in work.pairs.iter().enumerate().filter(|(_, merge)| *merge == best) {
                if at >= first_free && (merged == 0 || self.order == Order::InRounds) {
                    symbols.splice(at - merged..at - merged + 2, [best.symbol]);
                    (merged, first_free) = (merged + 1, at + 2);
                }
            }
        }
    }

    #[inline]
    fn pair_up(&self, symbols: &[u32], pairs: &mut Vec<Merge>) {
        pairs.clear();
        pairs.extend(symbols.array_windows().map(|&[left, right]| self.get(left, right)));
    }

    fn by_scanning(&self, min_len: usize, symbols: &mut Vec<u32>, pairs: &mut Vec<Merge>) {
        let mut round = None;
        while symbols.len() > min_len {
            let unfinished = round.and_then(|rank| pairs.iter().enumerate().find(|(_, merge)| merge.rank == rank));
            let best = unfinished.or_else(|| pairs.iter().enumerate().min_by_key(|(_, merge)| merge.rank));
            let Some((at, &merge)) = best.filter(|(_, merge)| **merge != Merge::NEVER) else { break };
            round = (self.order == Order::InRounds).then_some(merge.rank);
            symbols[at] = merge.symbol;
            symbols.remove(at + 1);
            pairs.remove(at);
            if at > 0 {
                pairs[at - 1] = self.get(symbols[at - 1], merge.symbol);
            }
            if at < pairs.len() {
                pairs[at] = self.get(merge.symbol, symbols[at + 1]);
            }
        }
    }

    fn by_heap(&self, min_len: usize, symbols: &mut Vec<u32>, work: &mut Workspace, mut drops: impl FnMut() -> bool) {
        let Workspace { pairs, links, heap, waiting, .. } = work;
        let end = symbols.len() as u32;
        pairs.push(Merge::NEVER);
        links.clear();
        links.extend((0..end).map(|at| (at.wrapping_sub(1), at + 1)));
        waiting.clear();
        let possible = (0..).zip(&*pairs).filter(|(_, merge)| **merge != Merge::NEVER);
        heap.refill(possible.map(|(at, merge)| (merge.rank, at)));

        let (mut alive, mut round) = (symbols.len(), 0);
        while alive > min_len {
            if !waiting.is_empty() && heap.peek().is_none_or(|(rank, _)| rank != round) {
                waiting.drain(..).for_each(|entry| heap.push(entry));
            }
            let Some((rank, at)) = heap.pop() else { break };
            round = rank;
            // A neighbour may have merged since this was queued.
            if pairs[at as usize].rank != rank || drops() {
                continue;
            }
            let (before, right) = links[at as usize];
            let after = links[right as usize].1;
            symbols[at as usize] = pairs[at as usize].symbol;
            symbols[right as usize] = NONE;
            pairs[at as usize] = Merge::NEVER;
            pairs[right as usize] = Merge::NEVER;
            links[at as usize].1 = after;
            alive -= 1;
            for (left, right) in [(before, at), (at, after)] {
                if left != NONE && right != end {
                    links[right as usize].0 = left;
                    let merge = self.get(symbols[left as usize], symbols[right as usize]);
                    pairs[left as usize] = merge;
                    if merge.rank < round && self.order == Order::InRounds {
                        waiting.push((merge.rank, left));
                    } else if merge != Merge::NEVER {
                        heap.push((merge.rank, left));
                    }
                }
            }
        }
        symbols.retain(|&symbol| symbol != NONE);
    }
}

#[inline]
fn pair_key(left: u32, right: u32) -> u64 {
    u64::from(left) << 32 | u64::from(right)
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::sample::Index;

    use super::*;
    use crate::testing;

    proptest! {
        #![proptest_config(testing::seeded(1024))]

        #[test]
        fn the_heap_merges_as_scanning_does(
            rules in prop::collection::vec((0..6u32, 0..6u32, 0..4u32, 0..6u32), 0..20),
            word in prop::collection::vec(0..4u32, SCAN_LIMIT + 1..100),
            min_len in 1..40usize,
            order in prop::sample::select(&[Order::OneByOne, Order::InRounds][..]),
        ) {
            let mut merges = Merges::new(order);
            for (left, right, rank, symbol) in rules {
                merges.insert(left, right, Merge { rank, symbol });
            }
            let (mut scanned, mut heaped) = (word.clone(), word.clone());
            let mut pairs = word.array_windows().map(|&[left, right]| merges.get(left, right)).collect();
            merges.by_scanning(min_len, &mut scanned, &mut pairs);
            merges.apply_until(min_len, &mut heaped, &mut Workspace::default());
            prop_assert_eq!(scanned, heaped);
        }

        #[test]
        fn many_words_merge_as_each_does_alone(
            tokens in prop::collection::btree_map("[abc]{2,5}", 0..200u32, 0..60),
            words in prop::collection::vec("[a-d]{0,8}|[abc]{0,34}", 1..20),
        ) {
            let ranks = [vec![0; 4], tokens.values().copied().collect()].concat();
            let tokens = Vec::from_iter(["a", "b", "c", "d"].into_iter().chain(tokens.keys().map(String::as_str)));
            let id = |token: &str| tokens.iter().position(|&known| known == token).map(|id| id as u32);
            let mut merges = Merges::default();
            for ((symbol, token), &rank) in (0..).zip(&tokens).zip(&ranks) {
                for (left, right) in (1..token.len()).filter_map(|at| id(&token[..at]).zip(id(&token[at..]))) {
                    merges.insert(left, right, Merge { rank, symbol });
                }
            }
            let spell = |word: &str, symbols: &mut Vec<u32>| symbols.extend(word.bytes().map(|byte| u32::from(byte - b'a')));
            merges.index(0..tokens.len() as u32, |token, symbols| spell(tokens[token as usize], symbols));
            prop_assert!(merges.short_words.is_some());
            merges.apply_each(words.len(), &mut Workspace::default(), |index, symbols| spell(&words[index], symbols), |index, fast| {
                let mut plain = Vec::new();
                spell(&words[index], &mut plain);
                merges.apply(&mut plain, &mut Workspace::default());
                assert_eq!(fast, plain);
            });
        }

        #[test]
        fn trained_merges_give_many_words_what_rounds_give_each(
            pairs in prop::collection::vec(any::<[Index; 2]>(), 0..40),
            swap in prop::option::of([0..40u32, 0..40]),
            words in prop::collection::vec(prop::collection::vec(0..3u32, 0..36), 1..20),
        ) {
            let mut merges = Merges::new(Order::InRounds);
            for (step, parts) in (0..).zip(pairs) {
                let [left, right] = parts.map(|part| part.index(3 + step as usize / 3) as u32);
                let rank = swap.and_then(|[one, other]| [(one, other), (other, one)].into_iter().find(|it| it.0 == step));
                merges.insert(left, right, Merge { rank: rank.map_or(step, |it| it.1), symbol: 3 + step });
            }
            merges.index_if_trained();
            prop_assert!(swap.is_some() || merges.short_words.is_some());
            merges.apply_each(words.len(), &mut Workspace::default(), |index, symbols| symbols.extend(&words[index]), |index, fast| {
                let mut plain = words[index].clone();
                merges.apply(&mut plain, &mut Workspace::default());
                assert_eq!(fast, plain);
            });
        }
    }
}
