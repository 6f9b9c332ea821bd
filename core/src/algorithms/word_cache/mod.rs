//! Caches the ids of words, so that most words of a text cost one lookup.
//!
//! Each thread has one [`store`] of fixed size for all models. Words go through it in runs that
//! span many texts, one step at a time for the whole run, so that their waits for memory overlap:
//! hash them, look them up, encode the new ones together, and gather the ids of each text.

mod store;

use std::mem;
use std::ops::Range;
use std::sync::atomic::{AtomicU32, Ordering};

use crate::text::{Span, Words};
use store::{KEY_BYTES, Key, MAX_IDS, ModelTag, SHORT_IDS, Store, Table, Value};

/// A longer run would leave the processor's cache before it is gathered.
const RUN: usize = if cfg!(test) { 48 } else { 2048 };
/// A word's bucket is loaded when it is hashed, and into the nearest cache again this many words before it is read.
const PREFETCH_DISTANCE: usize = 8;
/// A buffer of ids that has grown past this shrinks again.
const KEPT_IDS: usize = 16 << 10;
/// A longer word is not among the new ones.
pub const MAX_NEW_BYTES: usize = MAX_IDS;
/// The payload of a word that is encoded wherever it stands.
pub const NOT_REUSABLE: u16 = 0;
/// A text whose words all have at least this payload is offered to [`WordEncoder::reuse_all`].
pub const REUSABLE: u16 = 1024;

/// Tells one loaded model's words from every other's, a reloaded one's included.
#[derive(Clone, Copy, PartialEq)]
pub struct CacheId(u32);

impl CacheId {
    pub fn unique() -> Self {
        static NEXT: AtomicU32 = AtomicU32::new(0);
        Self(NEXT.fetch_add(1, Ordering::Relaxed))
    }
}

/// A family's way of turning words into ids. A word is cached with a payload, whose meaning is the encoder's.
pub trait WordEncoder {
    /// Appends the ids of a word to those of its text so far.
    fn encode(&mut self, word: Range<usize>, ids: &mut Vec<u32>);

    /// Encodes the words of a run that the cache lacks. One that is not inserted goes to [`Self::encode`].
    fn encode_new(&mut self, words: &mut NewWords) {
        words.insert_rest(|word, ids| {
            self.encode(word, ids);
            REUSABLE
        });
    }

    #[inline]
    fn start_text(&mut self) {}

    /// Whether the next words may all keep their cached ids, given how many ids those are.
    #[inline]
    fn reuse_all(&mut self, _ids: usize) -> bool {
        true
    }

    /// Whether the next word may keep its cached ids, where [`Self::reuse_all`] has not said so.
    #[inline]
    fn reuse(&mut self, _word: Range<usize>, _ids: &[u32], _payload: u16) -> bool {
        true
    }
}

pub struct WordCache {
    /// The bucket and the value of each word of the run.
    buckets: Box<[u32; RUN + PREFETCH_DISTANCE]>,
    values: Box<[Value; RUN]>,
    /// The places in `values` that wait for a new word.
    waiting: Vec<u32>,
    new_words: NewWords,
    /// The cached ids of the run's words, end to end, and whatever an earlier run left after them.
    gathered: Vec<u32>,
    /// For each word of the run and for its end, what comes before it.
    totals: Box<[Totals; RUN + 1]>,
    /// The ids of a text that are not simply a part of `gathered`.
    ids: Vec<u32>,
    is_committed: bool,
}

#[derive(Clone, Copy, Default)]
struct Totals {
    ids: u32,
    /// The words with a payload below [`REUSABLE`].
    doubts: u32,
}

/// The words of a run that the cache lacks. One that it can hold is listed once.
pub struct NewWords {
    store: Store,
    words: Vec<NewWord>,
    ids: Vec<u32>,
}

struct NewWord {
    span: Span,
    bucket: u32,
    value: Option<Value>,
}

impl Default for WordCache {
    fn default() -> Self {
        let [ids, gathered, new_ids, waiting] = [KEPT_IDS, KEPT_IDS, MAX_IDS, RUN].map(Vec::with_capacity);
        let new_words = NewWords { store: Store::default(), words: Vec::with_capacity(RUN), ids: new_ids };
        let (buckets, values, totals) = ([0; _].into(), [Value::default(); _].into(), [Totals::default(); _].into());
        Self { buckets, values, waiting, new_words, gathered, totals, ids, is_committed: false }
    }
}

impl WordCache {
    /// Has the system supply its memory now, unless it has. That takes milliseconds, which the first texts would
    /// otherwise wait.
    pub fn commit_memory(&mut self) {
        if !mem::replace(&mut self.is_committed, true) {
            self.new_words.store.clear();
        }
    }

    /// Visits each text of `words` with its ids.
    #[inline]
    pub fn encode(
        &mut self,
        cache_id: CacheId,
        words: &Words,
        encoder: &mut impl WordEncoder,
        mut visit: impl FnMut(&str, &[u32]),
    ) {
        let (spans, mut ids, mut run) = (words.spans(), mem::take(&mut self.ids), 0..0);
        'texts: for (text, all) in words.texts().zip(words.of_each_text()) {
            let mut start = all.start;
            ids.clear();
            encoder.start_text();
            while start < all.end {
                if start == run.end {
                    run = start..spans.len().min(start + RUN);
                    self.look_up(cache_id, words, &spans[run.clone()]);
                    self.encode_new(encoder);
                    self.gather(run.len());
                }
                let part = start - run.start..all.end.min(run.end) - run.start;
                start += part.len();
                match self.sure_ids(part.clone()).filter(|sure| encoder.reuse_all(sure.len())) {
                    Some(sure) if part.len() == all.len() => {
                        visit(text, sure);
                        continue 'texts;
                    }
                    Some(sure) => ids.extend_from_slice(sure),
                    None => self.reuse_each(&spans[run.clone()], part, encoder, &mut ids),
                }
            }
            visit(text, &ids);
        }
        for buffer in [&mut ids, &mut self.gathered] {
            buffer.truncate(KEPT_IDS);
            buffer.shrink_to(KEPT_IDS);
        }
        self.ids = ids;
    }

    /// Finds the value of each word of a `run`. That of a new word is pending.
    fn look_up(&mut self, cache_id: CacheId, words: &Words, run: &[Span]) {
        let Self { buckets, values, waiting, new_words: NewWords { store, words: new_words, .. }, .. } = self;
        let (model, text) = (store.start_run(cache_id), words.padded());
        let mut table = store.table();
        for (bucket, &word) in buckets.iter_mut().zip(run) {
            *bucket = key(model, text, word).bucket();
            table.prefetch(*bucket);
        }
        waiting.clear();
        new_words.clear();
        for index in 0..run.len().min(RUN) {
            let (word, bucket) = (run[index], buckets[index]);
            table.prefetch(buckets[index + PREFETCH_DISTANCE]);
            let key = key(model, text, word);
            values[index] = match table.first(bucket, key) {
                Some(value) if value.pending_number().is_none() => value,
                found => {
                    let value = found.unwrap_or_else(|| find_or_add(&mut table, bucket, key, word, new_words));
                    waiting.push(index as u32);
                    value
                }
            };
        }
    }

    #[inline]
    fn encode_new(&mut self, encoder: &mut impl WordEncoder) {
        if !self.new_words.words.is_empty() {
            encoder.encode_new(&mut self.new_words);
            self.settle();
        }
    }

    /// Replaces each pending value by what the encoder gave.
    fn settle(&mut self) {
        let NewWords { store, words, .. } = &mut self.new_words;
        let mut table = store.table();
        for (number, word) in words.iter().enumerate() {
            table.settle(word.bucket, Value::pending(number), word.value);
        }
        for &index in &self.waiting {
            let value = &mut self.values[index as usize];
            if let Some(number) = value.pending_number() {
                *value = words[number].value.unwrap_or_default();
            }
        }
    }

    /// Copies the ids of the run's `count` words.
    fn gather(&mut self, count: usize) {
        let (stored, values, mut sum) = (self.new_words.store.ids(), &self.values[..count], Totals::default());
        for (&value, totals) in values.iter().zip(&mut self.totals[1..]) {
            stored.prefetch(value);
            sum.ids += value.count() as u32;
            sum.doubts += u32::from(value.payload() < REUSABLE);
            *totals = sum;
        }
        self.gathered.resize(self.gathered.len().max(sum.ids as usize + SHORT_IDS), 0);
        let gathered = self.gathered.as_mut_slice();
        for (&value, before) in values.iter().zip(&*self.totals) {
            stored.copy(value, &mut gathered[before.ids as usize..]);
        }
    }

    /// The ids of these `words` of the run, unless one is in doubt.
    #[inline]
    fn sure_ids(&self, words: Range<usize>) -> Option<&[u32]> {
        let (before, after) = (self.totals[words.start], self.totals[words.end]);
        (before.doubts == after.doubts).then(|| &self.gathered[before.ids as usize..after.ids as usize])
    }

    /// Appends the ids of these `words` of a `run`, as far as the encoder takes them from the cache.
    #[inline]
    fn reuse_each(&self, run: &[Span], words: Range<usize>, encoder: &mut impl WordEncoder, ids: &mut Vec<u32>) {
        let start = |word: usize| self.totals[word].ids as usize;
        let mut appended = start(words.start);
        for word in words.clone() {
            let (payload, cached) = (self.values[word].payload(), start(word)..start(word + 1));
            if payload == NOT_REUSABLE || !encoder.reuse(run[word].range(), &self.gathered[cached.clone()], payload) {
                ids.extend_from_slice(&self.gathered[mem::replace(&mut appended, cached.end)..cached.start]);
                encoder.encode(run[word].range(), ids);
            }
        }
        ids.extend_from_slice(&self.gathered[appended..start(words.end)]);
    }
}

#[inline]
fn key(model: ModelTag, padded: &[u8], word: Span) -> Key {
    let window = padded[word.start as usize..][..KEY_BYTES].try_into().expect("it has that length");
    Key::new(model, window, (word.end - word.start) as usize)
}

/// The value of a `word` that lacks the first entry of its bucket.
#[inline]
fn find_or_add(table: &mut Table, bucket: u32, key: Key, word: Span, new_words: &mut Vec<NewWord>) -> Value {
    let pending = Value::pending(new_words.len());
    let found = match word.range().len() {
        ..=KEY_BYTES => table.second_or_insert(bucket, key, pending),
        len => (len > MAX_NEW_BYTES).then(Value::default),
    };
    found.unwrap_or_else(|| {
        new_words.push(NewWord { span: word, bucket, value: None });
        pending
    })
}

impl NewWords {
    pub(crate) fn len(&self) -> usize {
        self.words.len()
    }

    #[inline]
    pub fn range(&self, index: usize) -> Range<usize> {
        self.words[index].span.range()
    }

    #[inline]
    pub fn insert(&mut self, index: usize, ids: &[u32], payload: u16) {
        let word = &mut self.words[index];
        word.value = self.store.push_ids(ids, payload, word.span.range().len() <= KEY_BYTES);
    }

    /// Inserts each word that has no reusable ids yet. `encode` appends its ids and returns its payload.
    #[inline]
    pub fn insert_rest(&mut self, mut encode: impl FnMut(Range<usize>, &mut Vec<u32>) -> u16) {
        let mut ids = mem::take(&mut self.ids);
        for index in 0..self.len() {
            if self.words[index].value.is_none_or(|value| value.payload() == NOT_REUSABLE) {
                ids.clear();
                let payload = encode(self.range(index), &mut ids);
                self.insert(index, &ids, payload);
            }
        }
        self.ids = ids;
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;
    use crate::testing;
    use crate::text::Cut;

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

    fn words_of(texts: &[String]) -> Words {
        let mut words = Words::default();
        words.set_texts(texts, |text, all| all.push_str(text));
        words.cut(Cut::BeforeSpaces);
        words
    }

    #[test]
    fn a_repeated_word_is_encoded_once() {
        let (words, mut counts) = (words_of(&[" again".repeat(5 * RUN), " again".into()]), Vec::new());
        let mut encoder = Chunks { text: words.text(), size: 3, calls: 0 };
        WordCache::default().encode(CacheId::unique(), &words, &mut encoder, |_, ids| counts.push(ids.len()));
        assert_eq!((counts, encoder.calls), (vec![10 * RUN, 2], 1));
    }

    proptest! {
        #![proptest_config(testing::seeded(256))]

        #[test]
        fn models_that_share_a_cache_get_their_own_ids(
            texts in prop::collection::vec(
                "( ([a\0]{0,4}|[a-z]{2}|a{9}[a-z]{0,2}a{9}|a{20,26}[b\0]?)){0,100}( a{250,258})?",
                0..8,
            ),
            models in 1..12usize,
        ) {
            let (mut cache, words) = (WordCache::default(), words_of(&texts));
            let models = Vec::from_iter((1..=models).map(|size| (CacheId::unique(), size)));
            for &(cache_id, size) in models.iter().chain(&models) {
                let (mut encoder, mut cached) = (Chunks { text: words.text(), size, calls: 0 }, Vec::new());
                cache.encode(cache_id, &words, &mut encoder, |_, ids| cached.push(ids.to_vec()));
                let plain = words.of_each_text().map(|text| {
                    let mut ids = Vec::new();
                    words.spans()[text].iter().for_each(|word| encoder.encode(word.range(), &mut ids));
                    ids
                });
                prop_assert_eq!(cached, Vec::from_iter(plain));
            }
        }
    }
}
