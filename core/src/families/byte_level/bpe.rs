//! Merges the bytes of a word into tokens.

use std::hash::BuildHasher;

use foldhash::fast::RandomState;
use hashbrown::HashTable;

use super::parts::Crossings;
use crate::algorithms::TokenBytes;
use crate::algorithms::merges::{self, Merge, Merges};
use crate::algorithms::sampler::Sampler;
use crate::text::Span;

pub struct ByteBpe {
    /// Of every token, the added ones too.
    pub bytes: TokenBytes,
    /// The tokens that a word can become.
    ids: HashTable<u32>,
    hasher: RandomState,
    /// A byte that has no token is dropped.
    byte_ids: [Option<u32>; 256],
    drops_bytes: bool,
    merges: Merges,
    /// By id: whether merging a token's bytes gives that token, so that it can be looked up in place of merged.
    is_reachable: Vec<bool>,
    /// Whether a word that is a token is that token, whatever merging gives.
    ignores_merges: bool,
    crossings: Crossings,
}

#[derive(Default)]
pub struct Workspace {
    symbols: Vec<u32>,
    merges: merges::Workspace,
}

impl ByteBpe {
    /// Only the `ordinary` ids are found in a text. Without `merges`, any two tokens merge if together
    /// they are one, and the lowest id first, as in tiktoken.
    pub fn new(bytes: TokenBytes, ordinary: &[u32], merges: Option<Merges>, ignores_merges: bool) -> Self {
        let (hasher, mut ids) = (RandomState::default(), HashTable::with_capacity(ordinary.len()));
        let hash = |&id: &u32| hasher.hash_one(bytes.get(id));
        ordinary.iter().for_each(|id| _ = ids.insert_unique(hash(id), *id, hash));
        let mut bpe = Self {
            crossings: Crossings::new(ordinary.iter().map(|&id| bytes.get(id))),
            bytes,
            ids,
            hasher,
            byte_ids: [None; 256],
            drops_bytes: false,
            merges: Merges::default(),
            is_reachable: Vec::new(),
            ignores_merges,
        };
        bpe.byte_ids = std::array::from_fn(|byte| bpe.id(&[byte as u8]));
        bpe.drops_bytes = bpe.missing_byte().is_some();
        bpe.merges = merges.unwrap_or_else(|| bpe.merges_by_id(ordinary));
        bpe.is_reachable = bpe.find_reachable(ordinary);
        bpe
    }

    fn merges_by_id(&self, ordinary: &[u32]) -> Merges {
        let mut merges = Merges::default();
        for &id in ordinary {
            let token = self.bytes.get(id);
            for (left, right) in (1..token.len()).map(|at| token.split_at(at)) {
                if let Some((left, right)) = self.id(left).and_then(|left| Some((left, self.id(right)?))) {
                    merges.insert(left, right, Merge { rank: id, symbol: id });
                }
            }
        }
        merges
    }

    fn find_reachable(&self, ordinary: &[u32]) -> Vec<bool> {
        let mut is_reachable = vec![false; ordinary.iter().max().map_or(0, |&last| last as usize + 1)];
        let mut work = Workspace::default();
        for &id in ordinary {
            is_reachable[id as usize] = self.merge(self.bytes.get(id), None, &mut work) == [id];
        }
        is_reachable
    }

    /// A byte that UTF-8 uses and no token is.
    pub fn missing_byte(&self) -> Option<u8> {
        (0..=0xbf).chain(0xc2..=0xf4).find(|&byte| self.byte_ids[usize::from(byte)].is_none())
    }

    /// How many bytes of `word` are in none of its tokens.
    pub(super) fn dropped_bytes(&self, word: &[u8]) -> usize {
        if !self.drops_bytes || (self.ignores_merges && self.id(word).is_some()) {
            return 0;
        }
        word.iter().filter(|&&byte| self.byte_ids[usize::from(byte)].is_none()).count()
    }

    /// `words`, or `parts` filled with smaller ones that give the same tokens.
    #[inline]
    pub(super) fn cut<'a>(&self, text: &[u8], words: &'a [Span], parts: &'a mut Vec<Span>) -> &'a [Span] {
        // The neighbours of a dropped byte may merge.
        if self.drops_bytes { words } else { self.crossings.cut(text, words, parts) }
    }

    /// Appends the ids of a word, or of a part of one. Returns whether those are the same for both.
    #[inline]
    pub(super) fn encode(
        &self,
        part: &[u8],
        is_word: impl Fn() -> bool,
        work: &mut Workspace,
        ids: &mut Vec<u32>,
    ) -> bool {
        let token = self.id(part);
        let is_ambiguous = self.ignores_merges && token.is_some_and(|id| !self.is_reachable[id as usize]);
        match token.filter(|&id| self.is_reachable[id as usize] || (is_ambiguous && is_word())) {
            Some(id) => ids.push(id),
            None => ids.extend_from_slice(self.merge(part, None, work)),
        }
        !is_ambiguous
    }

    pub(super) fn sample(&self, word: &[u8], sampler: &mut Sampler, work: &mut Workspace, ids: &mut Vec<u32>) {
        match self.id(word).filter(|&id| self.ignores_merges && !self.is_reachable[id as usize]) {
            // No merge makes this token, so leaving it out counts as leaving out one.
            Some(id) if !sampler.drops() => ids.push(id),
            _ => ids.extend_from_slice(self.merge(word, Some(sampler), work)),
        }
    }

    #[inline]
    fn id(&self, token: &[u8]) -> Option<u32> {
        self.ids.find(self.hasher.hash_one(token), |&id| self.bytes.get(id) == token).copied()
    }

    #[inline]
    fn merge<'w>(&self, word: &[u8], sampler: Option<&mut Sampler>, work: &'w mut Workspace) -> &'w [u32] {
        work.symbols.clear();
        work.symbols.extend(word.iter().filter_map(|&byte| self.byte_ids[usize::from(byte)]));
        self.merges.apply_resampling(&mut work.symbols, &mut work.merges, sampler);
        &work.symbols
    }
}
