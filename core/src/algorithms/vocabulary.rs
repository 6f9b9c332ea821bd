//! Tokens and their ids.

use std::collections::BTreeMap;
use std::hash::BuildHasher;

use foldhash::fast::RandomState;
use hashbrown::HashTable;

use crate::text::Strings;

/// A token's id is its index in the list. A token listed twice is found under its last id.
#[derive(Clone)]
pub struct Vocabulary {
    tokens: Strings,
    ids: HashTable<u32>,
    hasher: RandomState,
}

impl Vocabulary {
    pub fn new(tokens: Strings) -> Self {
        let hasher = RandomState::default();
        let mut ids = HashTable::with_capacity(tokens.len());
        for (id, token) in (0..).zip(tokens.iter()) {
            let token_of = |&id: &u32| &tokens[id as usize];
            ids.entry(hasher.hash_one(token), |id| token_of(id) == token, |id| hasher.hash_one(token_of(id)))
                .insert(id);
        }
        Self { tokens, ids, hasher }
    }

    /// As [`new`](Self::new), but a token that is listed twice is found under its first id.
    pub fn preferring_first(tokens: Strings) -> Self {
        let mut vocabulary = Self::new(tokens);
        vocabulary.shadowed().into_iter().rev().for_each(|id| vocabulary.prefer(id));
        vocabulary
    }

    /// Gives these ids their tokens. Each is a gap, or lies beyond the last, and no known token changes its id.
    pub fn insert(&mut self, new: &BTreeMap<u32, &str>) {
        let Some((&last, _)) = new.last_key_value() else { return };
        let old = |id: u32| if (id as usize) < self.len() { self.token(id) } else { "" };
        let ids = 0..(last + 1).max(self.len() as u32);
        let mut grown = Self::new(ids.map(|id| new.get(&id).copied().unwrap_or_else(|| old(id))).collect());
        for id in grown.shadowed() {
            self.find(grown.token(id)).into_iter().for_each(|known| grown.prefer(known));
        }
        *self = grown;
    }

    #[expect(clippy::len_without_is_empty, reason = "`is_empty` would have no caller")]
    pub fn len(&self) -> usize {
        self.tokens.len()
    }

    #[inline]
    pub fn token(&self, id: u32) -> &str {
        &self.tokens[id as usize]
    }

    #[inline]
    pub fn id(&self, token: &str) -> Option<u32> {
        self.ids.find(self.hasher.hash_one(token), |&id| self.token(id) == token).copied()
    }

    /// As [`id`](Self::id), but never finds the empty token, which only fills the gaps between ids.
    #[inline]
    pub fn find(&self, token: &str) -> Option<u32> {
        self.id(token).filter(|_| !token.is_empty())
    }

    /// The ids whose token is found under another id.
    pub fn shadowed(&self) -> Vec<u32> {
        if self.ids.len() == self.len() {
            return Vec::new();
        }
        (0..self.len() as u32).filter(|&id| self.id(self.token(id)) != Some(id)).collect()
    }

    /// Makes a token that is listed twice be found under this id.
    pub fn prefer(&mut self, id: u32) {
        let token = &self.tokens[id as usize];
        if let Some(found) = self.ids.find_mut(self.hasher.hash_one(token), |&id| &self.tokens[id as usize] == token) {
            *found = id;
        }
    }

    /// The tokens in the order of their ids.
    pub fn tokens(&self) -> impl ExactSizeIterator<Item = &str> + Clone {
        self.tokens.iter()
    }
}
