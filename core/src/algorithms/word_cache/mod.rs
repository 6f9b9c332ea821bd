//! Caches the ids of words, so that most words of a text cost one lookup.
//!
//! Each thread has one [`store`] of fixed size for all models. Words are looked up in runs, one
//! step for the whole run at a time, so that their waits for memory overlap.

mod lookahead;
mod store;

use std::ops::Range;
use std::sync::atomic::{AtomicU32, Ordering};

pub use lookahead::{Lookahead, NewWords};

use crate::text::Padded;
use store::{Key, MAX_WORD_BYTES, Slot, Store};

const RUN: usize = 96;

/// Tells one loaded model's records from every other's, a reloaded one's included.
#[derive(Clone, Copy, PartialEq)]
pub struct CacheId(u32);

impl CacheId {
    pub fn unique() -> Self {
        // Zero is left to the empty record.
        static NEXT: AtomicU32 = AtomicU32::new(1);
        Self(NEXT.fetch_add(1, Ordering::Relaxed))
    }
}

/// A family's way of turning one word into ids, which it appends to `ids`.
pub trait WordEncoder {
    /// Is told the words of a run that the cache lacks, before it is asked for each.
    #[inline]
    fn prepare(&mut self, _words: impl Iterator<Item = Range<usize>>) {}

    /// Encodes a word that is too long to cache.
    fn encode(&mut self, word: Range<usize>, ids: &mut Vec<u32>);

    /// Encodes a word. Returns 16 bits of the encoder's own to cache with it, or `None` to leave it out.
    fn encode_new(&mut self, word: Range<usize>, ids: &mut Vec<u32>) -> Option<u16> {
        self.encode(word, ids);
        Some(0)
    }

    /// Whether the cached `ids` and `payload` may stand for the word at this position.
    #[inline]
    fn reuse(&mut self, _word: Range<usize>, _ids: &[u32], _payload: u16) -> bool {
        true
    }
}

#[derive(Default)]
pub struct WordCache {
    store: Store,
}

impl WordCache {
    /// Appends the ids of `words`, asking `encoder` for those that are not cached.
    #[inline]
    pub fn encode(
        &mut self,
        cache_id: CacheId,
        text: &Padded,
        mut words: impl ExactSizeIterator<Item = Range<usize>> + Clone,
        encoder: &mut impl WordEncoder,
        ids: &mut Vec<u32>,
    ) {
        let mut hashes = [0; RUN];
        while words.len() > 0 {
            let hashes = &mut hashes[..words.len().min(RUN)];
            self.hash(cache_id, text, words.clone(), hashes);
            self.encode_run(cache_id, text, words.clone(), hashes, encoder, ids);
            words.nth(hashes.len() - 1);
        }
    }

    /// Fills `hashes` with those of the first of `words`.
    #[inline]
    fn hash(&self, cache_id: CacheId, text: &Padded, words: impl Iterator<Item = Range<usize>>, hashes: &mut [u32]) {
        for (hash, word) in hashes.iter_mut().zip(words) {
            *hash = key(cache_id, text, &word).hash();
            self.store.prefetch(*hash);
        }
    }

    /// Takes one of `words` for each of `hashes`, which are a [`RUN`] at most.
    #[inline]
    fn encode_run(
        &mut self,
        cache_id: CacheId,
        text: &Padded,
        words: impl Iterator<Item = Range<usize>> + Clone,
        hashes: &[u32],
        encoder: &mut impl WordEncoder,
        ids: &mut Vec<u32>,
    ) {
        self.store.make_room(RUN);
        let slots = &mut [Slot::default(); RUN][..hashes.len()];
        slots.iter_mut().zip(hashes).for_each(|(slot, &hash)| *slot = self.store.locate(hash));
        encoder.prepare(slots.iter().zip(words.clone()).filter(|(slot, _)| slot.is_missing()).map(|(_, word)| word));
        for (&slot, word) in slots.iter().zip(words) {
            let key = key(cache_id, text, &word);
            if !self.append_cached(slot, key, word.clone(), encoder, ids) {
                self.encode_missed(key, word, encoder, ids);
            }
        }
    }

    /// Appends the ids of the record at `slot`. Returns whether that is the record of `word`.
    #[inline(always)]
    fn append_cached(
        &self,
        slot: Slot,
        key: Key,
        word: Range<usize>,
        encoder: &mut impl WordEncoder,
        ids: &mut Vec<u32>,
    ) -> bool {
        let Some(record) = self.store.read(slot, key) else { return false };
        let first = ids.len();
        record.append_to(ids);
        if !encoder.reuse(word.clone(), &ids[first..], record.payload) {
            ids.truncate(first);
            encoder.encode(word, ids);
        }
        true
    }

    /// Kept apart, so that the loop over cached words stays short.
    #[inline(never)]
    fn encode_missed(&mut self, key: Key, word: Range<usize>, encoder: &mut impl WordEncoder, ids: &mut Vec<u32>) {
        if word.len() > MAX_WORD_BYTES {
            return encoder.encode(word, ids);
        }
        let (hash, first) = (key.hash(), ids.len());
        // The word may have been cached earlier in this run, after the run's slots were looked up.
        if !self.append_cached(self.store.locate(hash), key, word.clone(), encoder, ids)
            && let Some(payload) = encoder.encode_new(word, ids)
        {
            self.store.insert(key, hash, &ids[first..], payload);
        }
    }
}

#[inline]
fn key<'w>(cache_id: CacheId, text: &'w Padded, word: &Range<usize>) -> Key<'w> {
    Key { cache_id, window: text.window(word.start), len: word.end - word.start }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;
    use crate::testing;
    use crate::text::{Cut, Words};

    /// One id for every few bytes, so that words fall on both sides of each of the store's limits.
    struct Chunks<'t> {
        text: &'t str,
        size: usize,
        calls: usize,
    }

    impl WordEncoder for Chunks<'_> {
        fn encode(&mut self, word: Range<usize>, ids: &mut Vec<u32>) {
            let id = |chunk: &[u8]| chunk.iter().fold(1u32, |id, &byte| id.wrapping_mul(257) ^ u32::from(byte));
            ids.extend(self.text.as_bytes()[word].chunks(self.size).map(id));
            self.calls += 1;
        }
    }

    fn through(cache: &mut WordCache, cache_id: CacheId, encoder: &mut Chunks) -> Vec<u32> {
        let (mut words, mut ids) = (Words::default(), Vec::new());
        words.cut(encoder.text, Cut::BeforeSpaces);
        cache.encode(cache_id, words.text(), words.iter(), encoder, &mut ids);
        ids
    }

    #[test]
    fn a_repeated_word_is_encoded_once() {
        let text = " again".repeat(5 * RUN);
        let mut encoder = Chunks { text: &text, size: 3, calls: 0 };
        assert_eq!(through(&mut WordCache::default(), CacheId::unique(), &mut encoder).len(), 10 * RUN);
        assert_eq!(encoder.calls, 1);
    }

    proptest! {
        #![proptest_config(testing::seeded(256))]

        #[test]
        fn a_text_is_taken_as_prefetched_only_with_its_own_words(
            texts in prop::collection::vec(("[ab, ]{0,6}|(a,? ){50}b", prop::option::weighted(0.2, "[ab ]{0,2}")), 0..20),
            cut in prop::sample::select(&[Cut::BeforeSpacesAndPunctuation, Cut::BeforeSpaces][..]),
        ) {
            let (cache_id, mut cache, mut lookahead) = (CacheId::unique(), WordCache::default(), Lookahead::default());
            lookahead.scan(&mut texts.iter().map(|(text, _)| text.as_str()), cut, cache_id, &mut cache);
            let is_tidy = texts.iter().all(|(text, _)| !text.is_empty() && !text.ends_with(' '));
            for (expected, other) in &texts {
                let text = other.as_ref().unwrap_or(expected);
                let Some(prefetched) = lookahead.next(cache_id, text) else {
                    prop_assert!(text != expected || !is_tidy);
                    continue;
                };
                let (spaced, mut words, mut fast, mut plain) = (format!(" {text}"), Words::default(), vec![], vec![]);
                prefetched.encode(&mut cache, &mut Chunks { text: prefetched.text(), size: 2, calls: 0 }, &mut fast);
                words.cut(&spaced, cut);
                words.iter().for_each(|word| Chunks { text: &spaced, size: 2, calls: 0 }.encode(word, &mut plain));
                prop_assert_eq!(fast, plain);
            }
        }

        #[test]
        fn models_that_share_a_cache_get_their_own_ids(text in "( ([a\0]{0,4}|a{9}[a-z]{0,2}a{9}|a{28,34}[b\0]?)){0,400}") {
            let mut cache = WordCache::default();
            let models = [2, 3, 7].map(|size| (CacheId::unique(), size));
            for &(cache_id, size) in models.iter().cycle().take(6) {
                let mut encoder = Chunks { text: &text, size, calls: 0 };
                let (mut words, mut plain) = (Words::default(), Vec::new());
                words.cut(&text, Cut::BeforeSpaces);
                words.iter().for_each(|word| encoder.encode(word, &mut plain));
                prop_assert_eq!(&through(&mut cache, cache_id, &mut encoder), &plain);
            }
        }
    }
}
