//! Finished answers to single requests, bounded in bytes.
//!
//! Each caller has entries of its own, or a hit would tell one what another has sent.
//!
//! A lookup and an insert cost more than tokenizing a sentence, so the items of a batch bypass the
//! cache, which also keeps bulk work from flushing it.

use std::hash::{Hash, Hasher};

use bytes::Bytes;
use foldhash::quality::RandomState;
use quick_cache::{OptionsBuilder, Weighter};
use sha2::{Digest, Sha256};
use tokend_core::engine::{Counts, DecodePlan, EncodePlan};

use super::registry::Version;

/// An entry's cost beside its own bytes: the key, the value, and the cache's tables, which also remember keys
/// that have left.
const ENTRY_OVERHEAD: usize = 400;
/// A larger entry would push out hundreds of sentences.
const MAX_ENTRY_BYTES: usize = 256 << 10;
const USUAL_ENTRY_BYTES: usize = 2 * ENTRY_OVERHEAD;
/// Each shard has a lock, and an equal part of the room. Their number is a power of two.
const MIN_SHARD_BYTES: usize = 16 * MAX_ENTRY_BYTES;
const MAX_SHARDS: usize = 64;

/// Who sent a request: the hash of its bearer key. Requests without a key count as one caller.
#[derive(Clone, Copy, Hash)]
pub struct Caller(Option<[u8; 32]>);

impl Caller {
    pub fn new(bearer_key: Option<&str>) -> Self {
        Self(bearer_key.map(|key| Sha256::digest(key).into()))
    }
}

/// What a request asks, in full.
#[derive(Hash)]
pub enum Request<'a> {
    /// With its text, its pair and its lists of entities, each if it has one.
    Encode(EncodePlan, &'a [Option<&'a str>]),
    /// With the JSON key that held the list, `ids` or `tokens`, since one list can mean either, and the
    /// ids to ignore.
    Decode(DecodePlan, &'static str, &'a str, &'a [i64]),
}

/// All that an answer depends on, packed into bytes. Most requests miss, and what a miss costs is
/// mostly the fresh memory of its entry.
#[derive(PartialEq, Eq, Hash)]
pub struct Key(Box<[u8]>);

impl Key {
    /// It takes the model's version, since a fingerprint does not cover an external program such as
    /// Juman++. A reload after that program has changed must still drop the old answers.
    pub fn new(caller: Caller, model: Version, request: Request) -> Self {
        let mut packer = Packer(Vec::with_capacity(512));
        (caller, model, request).hash(&mut packer);
        Self(packer.0.as_slice().into())
    }
}

/// Keeps all that `Hash` writes. By that trait's contract, unequal values write different bytes.
struct Packer(Vec<u8>);

impl Hasher for Packer {
    fn write(&mut self, bytes: &[u8]) {
        self.0.extend_from_slice(bytes);
    }

    /// Lengths and discriminants, which are nearly always small.
    fn write_usize(&mut self, number: usize) {
        let first = u8::try_from(number).unwrap_or(u8::MAX);
        self.0.push(first);
        if first == u8::MAX {
            self.write(&number.to_le_bytes());
        }
    }

    fn finish(&self) -> u64 {
        unreachable!("only its bytes are used")
    }
}

/// An answer's JSON, and what went into it.
#[derive(Clone)]
pub struct Answer {
    pub json: Bytes,
    pub counts: Counts,
}

pub struct Cache(Option<quick_cache::sync::Cache<Key, Answer, ByBytes, RandomState>>);

#[derive(Clone)]
struct ByBytes;

impl Weighter<Key, Answer> for ByBytes {
    fn weight(&self, key: &Key, answer: &Answer) -> u64 {
        weight(key, answer) as u64
    }
}

impl Cache {
    pub fn new(bytes: usize) -> Self {
        let mut options = OptionsBuilder::new();
        options.weight_capacity(bytes as u64).estimated_items_capacity(bytes / USUAL_ENTRY_BYTES);
        let options = options
            .shards(1 << (bytes / MIN_SHARD_BYTES).clamp(1, MAX_SHARDS).ilog2())
            .build()
            .expect("both capacities are set");
        Self((bytes > 0).then(|| {
            quick_cache::sync::Cache::with_options(options, ByBytes, RandomState::default(), Default::default())
        }))
    }

    pub fn is_on(&self) -> bool {
        self.0.is_some()
    }

    pub fn get(&self, key: &Key) -> Option<Answer> {
        self.0.as_ref()?.get(key)
    }

    pub fn insert(&self, key: Key, answer: &Answer) {
        if let Some(cache) = self.0.as_ref().filter(|_| weight(&key, answer) <= MAX_ENTRY_BYTES) {
            // A copy, since the answer's buffer has spare room that the weight does not count.
            cache.insert(key, Answer { json: Bytes::copy_from_slice(&answer.json), counts: answer.counts });
        }
    }

    pub fn bytes(&self) -> u64 {
        self.0.as_ref().map_or(0, |cache| cache.weight())
    }
}

fn weight(key: &Key, answer: &Answer) -> usize {
    ENTRY_OVERHEAD + key.0.len() + answer.json.len()
}

#[cfg(test)]
mod tests {
    use std::collections::HashSet;

    use super::*;

    #[test]
    fn inputs_that_would_run_together_pack_differently() {
        let inputs = [[Some("ab"), None], [Some("ab"), Some("")], [Some("a"), Some("b")], [Some("a\u{1}b"), None]];
        let limits = [None, Some(0), Some(254), Some(255), Some(256), Some(511), Some(usize::MAX)];
        let packed = inputs.iter().flat_map(|input| limits.map(|limit| (limit, input))).map(|value| {
            let mut packer = Packer(Vec::new());
            value.hash(&mut packer);
            packer.0
        });
        assert_eq!(packed.collect::<HashSet<_>>().len(), inputs.len() * limits.len());
    }
}
