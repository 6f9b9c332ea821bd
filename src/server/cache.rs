//! Finished answers to single requests, bounded in bytes.
//!
//! Each caller has entries of its own, or a hit would tell one what another has sent.
//!
//! A lookup and an insert cost more than tokenizing a sentence, so the items of a batch bypass the
//! cache, which also keeps bulk work from flushing it.

use bytes::Bytes;
use foldhash::quality::RandomState;
use sha2::{Digest, Sha256};
use tokend_core::engine::{Counts, DecodePlan, EncodePlan};

use super::registry::Version;

/// An entry's cost beside its own bytes: the key, the value, and moka's tables and queues.
const ENTRY_OVERHEAD: usize = 432;
/// A larger entry would push out hundreds of sentences.
const MAX_ENTRY_BYTES: usize = 256 << 10;

/// Who sent a request: the hash of its bearer key. Requests without a key count as one caller.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Caller([u8; 32]);

impl Caller {
    pub fn new(bearer_key: Option<&str>) -> Self {
        Self(bearer_key.map_or([0; 32], |key| Sha256::digest(key).into()))
    }
}

/// All that an answer depends on, the input in full included.
#[derive(PartialEq, Eq, Hash)]
pub struct Key {
    /// The version, since the fingerprint does not cover an external program such as Juman++. A reload
    /// after that program has changed must still drop the old answers.
    model: Version,
    operation: Operation,
    input: Box<[u8]>,
}

#[derive(PartialEq, Eq, Hash)]
enum Operation {
    Encode(EncodePlan),
    /// With the JSON key that held the input, `ids` or `tokens`, since one list can mean either.
    Decode(DecodePlan, &'static str),
}

impl Key {
    /// `parts` are the request's inputs in a fixed order, with `None` for one that is absent.
    pub fn encode<'a>(model: Version, plan: EncodePlan, parts: impl Iterator<Item = Option<&'a str>> + Clone) -> Self {
        let mut input = Vec::with_capacity(parts.clone().map(|part| part.map_or(0, str::len) + 1).sum());
        for part in parts {
            input.extend_from_slice(part.unwrap_or_default().as_bytes());
            // UTF-8 holds neither byte, so no text can be taken for a separator.
            input.push(if part.is_some() { 0xFF } else { 0xFE });
        }
        Self { model, operation: Operation::Encode(plan), input: input.into() }
    }

    pub fn decode(model: Version, plan: DecodePlan, key: &'static str, json: &str) -> Self {
        Self { model, operation: Operation::Decode(plan, key), input: json.as_bytes().into() }
    }
}

/// An answer's JSON, and what went into it.
#[derive(Clone)]
pub struct Answer {
    pub json: Bytes,
    pub counts: Counts,
}

pub struct Cache(Option<moka::sync::Cache<(Caller, Key), Answer, RandomState>>);

impl Cache {
    pub fn new(bytes: usize) -> Self {
        let builder = moka::sync::Cache::builder().max_capacity(bytes as u64);
        let builder = builder.weigher(|key, answer| weight(key, answer) as u32);
        Self((bytes > 0).then(|| builder.build_with_hasher(RandomState::default())))
    }

    pub fn is_on(&self) -> bool {
        self.0.is_some()
    }

    pub fn get(&self, key: &(Caller, Key)) -> Option<Answer> {
        self.0.as_ref()?.get(key)
    }

    pub fn insert(&self, key: (Caller, Key), answer: &Answer) {
        if let Some(cache) = self.0.as_ref().filter(|_| weight(&key, answer) <= MAX_ENTRY_BYTES) {
            // A copy, since the answer's buffer has spare room that the weight does not count.
            cache.insert(key, Answer { json: Bytes::copy_from_slice(&answer.json), counts: answer.counts });
        }
    }

    pub fn bytes(&self) -> u64 {
        self.0.as_ref().map_or(0, |cache| {
            cache.run_pending_tasks();
            cache.weighted_size()
        })
    }
}

fn weight((_, key): &(Caller, Key), answer: &Answer) -> usize {
    ENTRY_OVERHEAD + key.input.len() + answer.json.len()
}
