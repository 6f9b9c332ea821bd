//! Remembers the ids of words, so that most words of a text cost one lookup.
//!
//! Each thread has one table of fixed size for all models. An entry fills one cache line and holds
//! the whole word and the model it belongs to, so a hit is never a guess. A new word overwrites
//! whatever had its slot.

use std::hint::black_box;
use std::ops::Range;
use std::sync::atomic::{AtomicU32, Ordering};

use super::sampler::Sampler;
use crate::text::Words;

const SLOT_BITS: u32 = if cfg!(test) { 8 } else { 16 };
const SLOTS: usize = 1 << SLOT_BITS;
const MAX_WORD_BYTES: usize = 32;
const MAX_IDS: usize = 6;
/// How many words' slots are fetched together.
const RUN: usize = 32;

/// Tells one loaded model's entries from every other's, a reloaded one's included.
#[derive(Clone, Copy)]
pub struct Owner(u32);

impl Owner {
    pub fn unique() -> Self {
        // Zero is left to the empty entries.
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

/// A word's bytes, with zeros after them.
type Key = [u64; MAX_WORD_BYTES / 8];

#[derive(Clone, Copy, Default)]
#[repr(align(64))]
struct Entry {
    key: Key,
    ids: [u32; MAX_IDS],
    owner: u32,
    note: u16,
    word_len: u8,
    id_count: u8,
}

pub struct Memo {
    entries: Box<[Entry; SLOTS]>,
    /// The key and slot of each word in the current run.
    run: [(Key, usize); RUN],
    /// Set while a text is sampled. Its words are then drawn anew, and none is remembered.
    pub sampler: Option<Sampler>,
}

impl Default for Memo {
    fn default() -> Self {
        let entries = vec![Entry::default(); SLOTS].try_into().ok().expect("the length is SLOTS");
        Self { entries, run: Default::default(), sampler: None }
    }
}

impl Memo {
    /// Appends the ids of `words`, asking `encoder` for those it does not know.
    #[inline]
    pub fn encode(&mut self, owner: Owner, words: &Words, encoder: &mut impl WordEncoder, ids: &mut Vec<u32>) {
        let mut rest = words.iter();
        while rest.len() > 0 {
            self.fetch(owner, words, rest.clone());
            for ((key, slot), word) in self.run.iter().zip(&mut rest) {
                let entry = &mut self.entries[slot % SLOTS];
                let known = entry.holds(owner, key, word.len());
                if known && encoder.reuse(word.clone(), entry.ids(), entry.note) {
                    entry.append_to(ids);
                } else if known || word.len() > MAX_WORD_BYTES {
                    encoder.encode(word, ids);
                } else {
                    let first = ids.len();
                    if let Some(note) = encoder.learn(word.clone(), ids) {
                        entry.fill(owner, key, word.len(), &ids[first..], note);
                    }
                }
            }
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
        let mut padded = [0; MAX_WORD_BYTES];
        let (Some(start), None) = (padded.get_mut(..word.len()), &self.sampler) else {
            return encode(ids, self.sampler.as_mut());
        };
        start.copy_from_slice(word.as_bytes());
        let key = key(&padded, word.len());
        let entry = &mut self.entries[slot(owner, &key) % SLOTS];
        if entry.holds(owner, &key, word.len()) {
            entry.append_to(ids);
        } else {
            let first = ids.len();
            encode(ids, None);
            entry.fill(owner, &key, word.len(), &ids[first..], 0);
        }
    }

    /// Replaces `unseen` by the words that it could remember and does not, each once. They get
    /// entries without ids, and with a `note` that their encoder must not reuse.
    pub fn reserve(&mut self, owner: Owner, words: &Words, note: u16, unseen: &mut Vec<Range<usize>>) {
        unseen.clear();
        let mut rest = words.iter();
        while rest.len() > 0 {
            self.fetch(owner, words, rest.clone());
            for ((key, slot), word) in self.run.iter().zip(&mut rest) {
                let entry = &mut self.entries[slot % SLOTS];
                if !entry.holds(owner, key, word.len()) && word.len() <= MAX_WORD_BYTES {
                    entry.fill(owner, key, word.len(), &[], note);
                    unseen.push(word);
                }
            }
        }
    }

    /// Fills in the entry of a reserved word.
    pub fn remember(&mut self, owner: Owner, words: &Words, word: Range<usize>, ids: &[u32], note: u16) {
        let key = key(words.bytes_at(word.start), word.len());
        self.entries[slot(owner, &key) % SLOTS].fill(owner, &key, word.len(), ids, note);
    }

    /// Finds the slots of the next run of words, and reads from each so that the misses in the
    /// processor's cache overlap.
    #[inline]
    fn fetch(&mut self, owner: Owner, words: &Words, next: impl ExactSizeIterator<Item = Range<usize>>) {
        let count = next.len().min(RUN);
        for (probe, word) in self.run.iter_mut().zip(next) {
            let key = key(words.bytes_at(word.start), word.len());
            *probe = (key, slot(owner, &key));
        }
        black_box(self.run[..count].iter().fold(0, |sum, (_, slot)| sum ^ self.entries[slot % SLOTS].owner));
    }
}

impl Entry {
    #[inline]
    fn holds(&self, owner: Owner, key: &Key, word_len: usize) -> bool {
        let differences = self.key.iter().zip(key).fold(0, |bits, (a, b)| bits | (a ^ b));
        (differences == 0) & (self.owner == owner.0) & (usize::from(self.word_len) == word_len)
    }

    #[inline]
    fn ids(&self) -> &[u32] {
        &self.ids[..usize::from(self.id_count).min(MAX_IDS)]
    }

    #[inline]
    fn append_to(&self, ids: &mut Vec<u32>) {
        // A copy of fixed size has no branch on the number of ids.
        let len = ids.len() + self.ids().len();
        ids.extend_from_slice(&self.ids);
        ids.truncate(len);
    }

    fn fill(&mut self, owner: Owner, key: &Key, word_len: usize, ids: &[u32], note: u16) {
        if ids.len() <= MAX_IDS {
            let (word_len, id_count) = (word_len as u8, ids.len() as u8);
            *self = Self { key: *key, ids: [0; MAX_IDS], owner: owner.0, note, word_len, id_count };
            self.ids[..ids.len()].copy_from_slice(ids);
        }
    }
}

#[inline]
fn key(bytes: &[u8; MAX_WORD_BYTES], len: usize) -> Key {
    const ONES_THEN_ZEROS: [[u8; MAX_WORD_BYTES]; 2] = [[0xFF; MAX_WORD_BYTES], [0; MAX_WORD_BYTES]];
    let mask = &ONES_THEN_ZEROS.as_flattened()[MAX_WORD_BYTES.saturating_sub(len)..][..MAX_WORD_BYTES];
    let (bytes, mask) = (bytes.as_chunks().0, mask.as_chunks().0);
    std::array::from_fn(|i| u64::from_le_bytes(bytes[i]) & u64::from_le_bytes(mask[i]))
}

/// A weak hash will do: words that collide only evict each other.
#[inline]
fn slot(owner: Owner, key: &Key) -> usize {
    const ODD: u64 = 0x9E37_79B9_7F4A_7C15;
    let low = key[0] ^ key[2].rotate_left(29) ^ u64::from(owner.0);
    let high = key[1] ^ key[3].rotate_left(29);
    let mixed = (low ^ high.wrapping_mul(ODD).rotate_left(32)).wrapping_mul(ODD);
    (mixed >> (u64::BITS - SLOT_BITS)) as usize
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;
    use crate::testing;
    use crate::text::Cut;

    /// One id for every few bytes, so that words fall on both sides of each of the table's limits.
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
        memo.encode(owner, &words, encoder, &mut ids);
        ids
    }

    #[test]
    fn a_repeated_word_is_encoded_once() {
        let text = " again".repeat(100);
        let mut encoder = Chunks { text: &text, size: 3, calls: 0 };
        assert_eq!(through(&mut Memo::default(), Owner::unique(), &mut encoder).len(), 200);
        assert_eq!(encoder.calls, 1);
    }

    proptest! {
        #![proptest_config(testing::seeded(256))]

        #[test]
        fn models_that_share_a_memo_get_their_own_ids(text in "( ([a\0]{0,4}|a{28,34}[b\0]?)){0,80}") {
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
