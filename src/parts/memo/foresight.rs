//! A look at the words of the texts that come next.
//!
//! One new word's search waits for memory at nearly every letter, and many words' searches can wait
//! together. So a family may look ahead, and teach the memo all of them at once. The words are kept
//! with their hashes, so that a text which then comes as foreseen is not cut and hashed again.

use std::ops::Range;

use super::store::MAX_WORD_BYTES;
use super::{Memo, Owner, RUN, WordEncoder, key};
use crate::text::{Cut, Words};

/// What is learnt from more would have left the processor's cache before it is used.
const MOST_BYTES: usize = 48 << 10;

#[derive(Default)]
pub struct Foresight {
    owner: Option<Owner>,
    /// The texts, each after a space, and where those that are still to come end, the next one last.
    text: String,
    ends: Vec<usize>,
    /// The words of `text`, and the first of the next text.
    words: Words,
    next_word: usize,
    hashes: Vec<u32>,
    unseen: Vec<Range<usize>>,
}

/// The words that a memo has not met and could remember, each once.
pub struct Unseen<'a> {
    memo: &'a mut Memo,
    owner: Owner,
    foresight: &'a Foresight,
}

/// The words of one text that came as foreseen.
pub struct Foreseen<'a> {
    owner: Owner,
    foresight: &'a Foresight,
    words: Range<usize>,
}

impl Foresight {
    pub fn look<'a>(
        &'a mut self,
        texts: &mut dyn Iterator<Item = &str>,
        cut: Cut,
        owner: Owner,
        memo: &'a mut Memo,
    ) -> Unseen<'a> {
        self.join(texts);
        self.words.cut(&self.text, cut);
        (self.owner, self.next_word) = (Some(owner), 0);
        self.hashes.resize(self.words.len(), 0);
        self.unseen.clear();
        for (first, hashes) in (0..).step_by(RUN).zip(self.hashes.chunks_mut(RUN)) {
            let run = self.words.among(first..first + hashes.len());
            memo.hash(owner, self.words.text(), run.clone(), hashes);
            for (word, &hash) in run.zip(&*hashes) {
                if memo.store.reserve(hash) && word.len() <= MAX_WORD_BYTES {
                    self.unseen.push(word);
                }
            }
        }
        Unseen { memo, owner, foresight: self }
    }

    fn join(&mut self, texts: &mut dyn Iterator<Item = &str>) {
        self.text.clear();
        self.ends.clear();
        for text in texts {
            if self.text.len() + text.len() < MOST_BYTES {
                self.text.extend([" ", text]);
            }
            self.ends.push(self.text.len());
        }
        self.ends.reverse();
    }

    /// Moves on by one text. Returns its words, if they spell exactly a space and then `text`.
    #[inline]
    pub fn next(&mut self, owner: Owner, text: &str) -> Option<Foreseen<'_>> {
        let (end, first) = (self.ends.pop()?, self.next_word);
        self.next_word += self.words.among(first..self.words.len()).take_while(|word| word.end <= end).count();
        let spelled = &self.text[self.words.extent(first..self.next_word)];
        let is_as_foreseen = self.owner == Some(owner) && spelled.strip_prefix(' ') == Some(text);
        is_as_foreseen.then_some(Foreseen { owner, foresight: self, words: first..self.next_word })
    }
}

impl<'a> Unseen<'a> {
    pub fn len(&self) -> usize {
        self.foresight.unseen.len()
    }

    #[inline]
    pub fn word(&self, index: usize) -> &'a str {
        &self.foresight.text[self.foresight.unseen[index].clone()]
    }

    /// A word that is not taught here is learnt when it comes.
    #[inline]
    pub fn teach(&mut self, index: usize, ids: &[u32], note: u16) {
        self.memo.store.make_room(1);
        self.memo.store.add(key(self.owner, self.foresight.words.text(), &self.foresight.unseen[index]), ids, note);
    }
}

impl<'a> Foreseen<'a> {
    /// What the words are ranges of: all the texts that were foreseen.
    pub fn text(&self) -> &'a str {
        &self.foresight.text
    }

    /// As [`Memo::encode`].
    #[inline]
    pub fn encode(&self, memo: &mut Memo, encoder: &mut impl WordEncoder, ids: &mut Vec<u32>) {
        let Foresight { words, hashes, .. } = self.foresight;
        for first in self.words.clone().step_by(RUN) {
            let run = first..self.words.end.min(first + RUN);
            memo.encode_run(self.owner, words.text(), words.among(run.clone()), &hashes[run], encoder, ids);
        }
    }
}
