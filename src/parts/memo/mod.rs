//! Remembers the ids of words, so that most words of a text cost one lookup.
//!
//! Each thread has one [`store`] of fixed size for all models. Words are looked up in runs, one
//! step for the whole run at a time, so that their waits for memory overlap.

mod foresight;
mod store;

use std::ops::Range;
use std::sync::atomic::{AtomicU32, Ordering};

use super::sampler::Sampler;
use crate::text::Padded;
pub use foresight::{Foresight, Unseen};
use store::{Key, MAX_WORD_BYTES, Place, Store};

const RUN: usize = 48;

/// Tells one loaded model's records from every other's, a reloaded one's included.
#[derive(Clone, Copy, PartialEq)]
pub struct Owner(u32);

impl Owner {
    pub fn unique() -> Self {
        // Zero is left to the empty record.
        static NEXT: AtomicU32 = AtomicU32::new(1);
        Self(NEXT.fetch_add(1, Ordering::Relaxed))
    }
}

/// A family's way of turning one word into ids, which it appends to `ids`.
pub trait WordEncoder {
    /// Encodes a word that is too long to remember.
    fn encode(&mut self, word: Range<usize>, ids: &mut Vec<u32>);

    /// Encodes a word, and returns a note to remember it with, or `None` to forget it.
    fn learn(&mut self, word: Range<usize>, ids: &mut Vec<u32>) -> Option<u16> {
        self.encode(word, ids);
        Some(0)
    }

    /// Whether the remembered `ids` and `note` may stand for the word at this place.
    #[inline]
    fn reuse(&mut self, _word: Range<usize>, _ids: &[u32], _note: u16) -> bool {
        true
    }
}

#[derive(Default)]
pub struct Memo {
    store: Store,
    /// Set while a text is sampled. Its words are then drawn anew, and none is remembered.
    pub sampler: Option<Sampler>,
}

impl Memo {
    /// Appends the ids of `words`, asking `encoder` for those it does not know.
    #[inline]
    pub fn encode(
        &mut self,
        owner: Owner,
        text: &Padded,
        mut words: impl ExactSizeIterator<Item = Range<usize>> + Clone,
        encoder: &mut impl WordEncoder,
        ids: &mut Vec<u32>,
    ) {
        let mut hashes = [0; RUN];
        while words.len() > 0 {
            let hashes = &mut hashes[..words.len().min(RUN)];
            self.hash(owner, text, words.clone(), hashes);
            self.encode_run(owner, text, &mut words, hashes, encoder, ids);
        }
    }

    /// Appends the ids of a word that comes alone. `encode` appends them if they are not known.
    #[inline]
    pub fn encode_word(
        &mut self,
        owner: Owner,
        word: &str,
        ids: &mut Vec<u32>,
        encode: impl FnOnce(&mut Vec<u32>, Option<&mut Sampler>),
    ) {
        let mut window = [0; MAX_WORD_BYTES];
        let (Some(start), None) = (window.get_mut(..word.len()), &self.sampler) else {
            return encode(ids, self.sampler.as_mut());
        };
        start.copy_from_slice(word.as_bytes());
        let (key, first) = (Key { owner, window: &window, len: word.len() }, ids.len());
        if let Some(record) = self.store.read(self.store.locate(key.hash()), key) {
            return record.append_to(ids);
        }
        encode(ids, None);
        self.store.make_room(1);
        self.store.add(key, &ids[first..], 0);
    }

    /// Fills `hashes` with those of the first of `words`.
    #[inline]
    fn hash(&self, owner: Owner, text: &Padded, words: impl Iterator<Item = Range<usize>>, hashes: &mut [u32]) {
        for (hash, word) in hashes.iter_mut().zip(words) {
            *hash = key(owner, text, &word).hash();
            self.store.expect(*hash);
        }
    }

    /// Takes one of `words` for each of `hashes`, which are a [`RUN`] at most.
    #[inline]
    fn encode_run(
        &mut self,
        owner: Owner,
        text: &Padded,
        words: impl Iterator<Item = Range<usize>>,
        hashes: &[u32],
        encoder: &mut impl WordEncoder,
        ids: &mut Vec<u32>,
    ) {
        self.store.make_room(RUN);
        let places = &mut [Place::default(); RUN][..hashes.len()];
        places.iter_mut().zip(hashes).for_each(|(place, &hash)| *place = self.store.locate(hash));
        for (&place, word) in places.iter().zip(words) {
            let first = ids.len();
            if let Some(record) = self.store.read(place, key(owner, text, &word)) {
                record.append_to(ids);
                if !encoder.reuse(word.clone(), &ids[first..], record.note) {
                    ids.truncate(first);
                    encoder.encode(word, ids);
                }
            } else {
                self.learn(owner, text, word, encoder, ids);
            }
        }
    }

    /// Kept apart, so that the loop over known words stays short.
    #[inline(never)]
    fn learn(
        &mut self,
        owner: Owner,
        text: &Padded,
        word: Range<usize>,
        encoder: &mut impl WordEncoder,
        ids: &mut Vec<u32>,
    ) {
        let (key, first) = (key(owner, text, &word), ids.len());
        if word.len() > MAX_WORD_BYTES {
            encoder.encode(word, ids);
        } else if let Some(note) = encoder.learn(word, ids) {
            self.store.add(key, &ids[first..], note);
        }
    }
}

#[inline]
fn key<'w>(owner: Owner, text: &'w Padded, word: &Range<usize>) -> Key<'w> {
    Key { owner, window: text.window(word.start), len: word.end - word.start }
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

    fn through(memo: &mut Memo, owner: Owner, encoder: &mut Chunks) -> Vec<u32> {
        let (mut words, mut ids) = (Words::default(), Vec::new());
        words.cut(encoder.text, Cut::BeforeSpaces);
        memo.encode(owner, words.text(), words.iter(), encoder, &mut ids);
        ids
    }

    #[test]
    fn a_repeated_word_is_encoded_only_in_its_first_run() {
        let text = " again".repeat(5 * RUN);
        let mut encoder = Chunks { text: &text, size: 3, calls: 0 };
        assert_eq!(through(&mut Memo::default(), Owner::unique(), &mut encoder).len(), 10 * RUN);
        assert_eq!(encoder.calls, RUN);
    }

    proptest! {
        #![proptest_config(testing::seeded(256))]

        #[test]
        fn a_text_comes_as_foreseen_only_with_its_own_words(
            texts in prop::collection::vec(("[ab, ]{0,6}|(a,? ){50}b", prop::option::weighted(0.2, "[ab ]{0,2}")), 0..20),
            cut in prop::sample::select(&[Cut::BeforeSpacesAndPunctuation, Cut::BeforeSpaces][..]),
        ) {
            let (owner, mut memo, mut foresight) = (Owner::unique(), Memo::default(), Foresight::default());
            foresight.look(&mut texts.iter().map(|(text, _)| text.as_str()), cut, owner, &mut memo);
            let is_tidy = texts.iter().all(|(text, _)| !text.is_empty() && !text.ends_with(' '));
            for (expected, other) in &texts {
                let text = other.as_ref().unwrap_or(expected);
                let Some(foreseen) = foresight.next(owner, text) else {
                    prop_assert!(text != expected || !is_tidy);
                    continue;
                };
                let (spaced, mut words, mut fast, mut plain) = (format!(" {text}"), Words::default(), vec![], vec![]);
                foreseen.encode(&mut memo, &mut Chunks { text: foreseen.text(), size: 2, calls: 0 }, &mut fast);
                words.cut(&spaced, cut);
                words.iter().for_each(|word| Chunks { text: &spaced, size: 2, calls: 0 }.encode(word, &mut plain));
                prop_assert_eq!(fast, plain);
            }
        }

        #[test]
        fn models_that_share_a_memo_get_their_own_ids(text in "( ([a\0]{0,4}|a{9}[a-z]{0,2}a{9}|a{28,34}[b\0]?)){0,400}") {
            let mut memo = Memo::default();
            let models = [2, 3, 7].map(|size| (Owner::unique(), size));
            for &(owner, size) in models.iter().cycle().take(6) {
                let mut encoder = Chunks { text: &text, size, calls: 0 };
                let (mut words, mut plain) = (Words::default(), Vec::new());
                words.cut(&text, Cut::BeforeSpaces);
                words.iter().for_each(|word| encoder.encode(word, &mut plain));
                prop_assert_eq!(&through(&mut memo, owner, &mut encoder), &plain);
                let mut alone = Vec::new();
                for word in words.iter() {
                    memo.encode_word(owner, &text[word.clone()], &mut alone, |ids, _| encoder.encode(word, ids));
                }
                prop_assert_eq!(alone, plain);
            }
        }
    }
}
