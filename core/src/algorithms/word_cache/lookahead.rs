//! Scans the texts that come next, so that their new words can be cached together.
//!
//! One new word's search waits for memory at nearly every letter, and many words' searches can wait
//! together. So a family may scan ahead, and cache all the new words at once. The words are kept with
//! their hashes, so that a text which then comes as it was scanned is not cut and hashed again.

use std::ops::Range;

use super::store::MAX_WORD_BYTES;
use super::{CacheId, RUN, WordCache, WordEncoder, key};
use crate::text::{Cut, Words};

/// Words cached from more text than this would leave the processor's cache before they are used.
const MAX_BYTES: usize = 48 << 10;

#[derive(Default)]
pub struct Lookahead {
    cache_id: Option<CacheId>,
    /// The texts, each after a space, and where those that are still to come end, the next one last.
    text: String,
    ends: Vec<usize>,
    /// The words of `text`, and the first of the next text.
    words: Words,
    next_word: usize,
    hashes: Vec<u32>,
    /// The words that the cache lacked, each with its hash.
    new_words: Vec<(Range<usize>, u32)>,
}

/// The words that the cache lacks and could hold, each once.
pub struct NewWords<'a> {
    cache: &'a mut WordCache,
    cache_id: CacheId,
    lookahead: &'a Lookahead,
}

/// The words of one text that came as it was scanned.
pub struct PrefetchedWords<'a> {
    cache_id: CacheId,
    lookahead: &'a Lookahead,
    words: Range<usize>,
}

impl Lookahead {
    pub fn scan<'a>(
        &'a mut self,
        texts: &mut dyn Iterator<Item = &str>,
        cut: Cut,
        cache_id: CacheId,
        cache: &'a mut WordCache,
    ) -> NewWords<'a> {
        self.join(texts);
        self.words.cut(&self.text, cut);
        (self.cache_id, self.next_word) = (Some(cache_id), 0);
        self.hashes.resize(self.words.len(), 0);
        self.new_words.clear();
        for (first, hashes) in (0..).step_by(RUN).zip(self.hashes.chunks_mut(RUN)) {
            let run = self.words.among(first..first + hashes.len());
            cache.hash(cache_id, self.words.text(), run.clone(), hashes);
            for (word, &hash) in run.zip(&*hashes) {
                if cache.store.reserve(hash) && word.len() <= MAX_WORD_BYTES {
                    self.new_words.push((word, hash));
                }
            }
        }
        NewWords { cache, cache_id, lookahead: self }
    }

    fn join(&mut self, texts: &mut dyn Iterator<Item = &str>) {
        self.text.clear();
        self.ends.clear();
        for text in texts {
            if self.text.len() + text.len() < MAX_BYTES {
                self.text.extend([" ", text]);
            }
            self.ends.push(self.text.len());
        }
        self.ends.reverse();
    }

    /// Moves on by one text. Returns its words, if they are exactly a space and then `text`.
    #[inline]
    pub fn next(&mut self, cache_id: CacheId, text: &str) -> Option<PrefetchedWords<'_>> {
        let (end, first) = (self.ends.pop()?, self.next_word);
        self.next_word += self.words.among(first..self.words.len()).take_while(|word| word.end <= end).count();
        let scanned = &self.text[self.words.extent(first..self.next_word)];
        let is_as_scanned = self.cache_id == Some(cache_id) && scanned.strip_prefix(' ') == Some(text);
        is_as_scanned.then_some(PrefetchedWords { cache_id, lookahead: self, words: first..self.next_word })
    }
}

impl<'a> NewWords<'a> {
    pub(crate) fn len(&self) -> usize {
        self.lookahead.new_words.len()
    }

    #[inline]
    pub fn word(&self, index: usize) -> &'a str {
        &self.lookahead.text[self.lookahead.new_words[index].0.clone()]
    }

    /// A word that is not inserted here is cached when it comes.
    #[inline]
    pub fn insert(&mut self, index: usize, ids: &[u32], payload: u16) {
        let (word, hash) = &self.lookahead.new_words[index];
        self.cache.store.make_room(1);
        self.cache.store.insert(key(self.cache_id, self.lookahead.words.text(), word), *hash, ids, payload);
    }
}

impl<'a> PrefetchedWords<'a> {
    /// What the words are ranges of: all the texts that were scanned.
    pub fn text(&self) -> &'a str {
        &self.lookahead.text
    }

    /// As [`WordCache::encode`].
    #[inline]
    pub fn encode(&self, cache: &mut WordCache, encoder: &mut impl WordEncoder, ids: &mut Vec<u32>) {
        let Lookahead { words, hashes, .. } = self.lookahead;
        for first in self.words.clone().step_by(RUN) {
            let run = first..self.words.end.min(first + RUN);
            cache.encode_run(self.cache_id, words.text(), words.among(run.clone()), &hashes[run], encoder, ids);
        }
    }
}
