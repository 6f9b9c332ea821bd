//! Byte-level BPE, as GPT-2 and most later models have it. A `tokenizer.json` and a tiktoken file both become this.
//!
//! A text is split into words, and the bytes of each are merged. Only then, if need be, the tokens'
//! lengths give their offsets.

mod bpe;
mod lookahead;
mod parts;
mod short_words;

use std::mem;
use std::ops::Range;

pub use bpe::ByteBpe;

use crate::algorithms::split::{Split, TooSlow};
use crate::algorithms::word_cache::{CacheId, WordEncoder};
use crate::algorithms::{Vocabulary, byte_level};
use crate::model::{
    Encoded, JoinOptions, Pace, Result, Sampling, Scratch, SegmentOptions, Segmenter, TokenizeError, Tokens,
};
use crate::text::{Padded, Span};
use lookahead::Lookahead;

pub struct ByteLevel {
    /// Its tokens are written in the [alphabet](byte_level) for bytes.
    pub vocabulary: Vocabulary,
    pub bpe: ByteBpe,
    /// Each splits the words of the one before.
    pub splits: Vec<Split>,
    /// Whether a text that starts without a space is given one.
    pub adds_prefix_space: bool,
    pub cache_id: CacheId,
}

#[derive(Default)]
struct Workspace {
    prefixed: String,
    padded: Padded,
    words: Vec<Span>,
    parts: Vec<Span>,
    bpe: bpe::Workspace,
    lookahead: Lookahead,
    decoded: Vec<u8>,
}

impl ByteLevel {
    /// Fills `words`. `spare` is a buffer.
    #[inline]
    fn split(&self, text: &str, words: &mut Vec<Span>, spare: &mut Vec<Span>) -> Result<()> {
        words.clear();
        words.push(Span::new(0, text.len()));
        for split in &self.splits {
            mem::swap(words, spare);
            words.clear();
            for word in spare.iter() {
                let outcome = split.words(&text[word.range()], word.start as usize, words);
                outcome.map_err(|TooSlow| TokenizeError::PatternTooSlow("pattern"))?;
            }
        }
        Ok(())
    }

    /// Gives the tokens from `first` on their positions. `words` are of `text` after `prefix` more bytes.
    fn locate(&self, text: &str, prefix: usize, words: &[Span], first: usize, tokens: &mut Tokens) {
        let mut lens = tokens.ids[first..].iter().map(|&id| self.bpe.bytes.get(id).len());
        for (index, word) in (0..).zip(words) {
            let Range { start: mut at, end } = word.range();
            let end = end - self.bpe.dropped_bytes(&text.as_bytes()[at.saturating_sub(prefix)..end - prefix]);
            while at < end
                && let Some(len) = lens.next()
            {
                // A token covers each character that it has a byte of, and the added space stands for the first.
                let (start, end) = (at.saturating_sub(prefix), (at + len - prefix).max(1));
                tokens.positions.push(Span::new(text.floor_char_boundary(start), text.ceil_char_boundary(end)), index);
                at += len;
            }
        }
    }
}

impl Segmenter for ByteLevel {
    fn pace(&self) -> Pace {
        if self.splits.iter().any(|split| matches!(split, Split::Regex { .. })) { Pace::Unbounded } else { Pace::Quick }
    }

    fn vocabulary(&self) -> Option<&Vocabulary> {
        Some(&self.vocabulary)
    }

    fn sampling(&self) -> Option<Sampling> {
        Some(Sampling::Dropout)
    }

    fn segment(&self, given: &str, _: SegmentOptions, scratch: &mut Scratch, tokens: &mut Tokens) -> Result<()> {
        let (context, Workspace { prefixed, padded, words, parts, bpe, lookahead, .. }) = scratch.open();
        let text = match given.as_bytes().first() {
            None => return Ok(()),
            Some(&byte) if self.adds_prefix_space && byte != b' ' => {
                prefixed.clear();
                prefixed.extend([" ", given]);
                prefixed.as_str()
            }
            Some(_) => given,
        };
        let (first, known) = (tokens.len(), lookahead.take(self.cache_id, text).filter(|_| context.sampler.is_none()));
        if known.is_none() || tokens.positions.are_wanted() {
            self.split(text, words, parts)?;
        }
        if let Some(ids) = known {
            tokens.ids.extend_from_slice(ids);
        } else if let Some(sampler) = &mut context.sampler {
            words
                .iter()
                .for_each(|word| self.bpe.sample(&text.as_bytes()[word.range()], sampler, bpe, &mut tokens.ids));
        } else {
            let parts = self.bpe.cut(text.as_bytes(), words, parts).iter().map(|part| part.range());
            let mut encoder = Encoder { bpe: &self.bpe, text: text.as_bytes(), words, work: bpe };
            padded.set(text);
            context.cache.encode(self.cache_id, padded, parts, &mut encoder, &mut tokens.ids);
        }
        if tokens.positions.are_wanted() {
            self.locate(given, text.len() - given.len(), words, first, tokens);
        }
        Ok(())
    }

    fn prefetch(&self, texts: &mut dyn Iterator<Item = &str>, scratch: &mut Scratch) {
        let (context, Workspace { padded, words, parts, bpe, lookahead, .. }) = scratch.open();
        lookahead.clear();
        let [split @ Split::Scanner(_)] = &self.splits[..] else { return };
        words.clear();
        for text in texts.filter(|text| !text.is_empty()) {
            let (all, start) = (&mut lookahead.text, lookahead.texts.last().map_or(0, |last| last.end as usize));
            if start + text.len() > lookahead::MAX_BYTES {
                break;
            }
            all.extend([if self.adds_prefix_space && !text.starts_with(' ') { " " } else { "" }, text]);
            split.words(&all[start..], start, words).expect("a scanner is never too slow");
            words.push(Span::new(all.len(), all.len()));
            lookahead.texts.push(Span::new(start, all.len()));
        }
        let text = lookahead.text.as_bytes();
        let parts = self.bpe.cut(text, words, parts).iter().map(|part| part.range());
        padded.set(&lookahead.text);
        let mut encoder = Encoder { bpe: &self.bpe, text, words, work: bpe };
        context.cache.encode(self.cache_id, padded, parts, &mut encoder, &mut lookahead.ids);
        lookahead.cache_id = Some(self.cache_id);
    }

    fn piece(&self, token: &str) -> Vec<u8> {
        self.vocabulary.find(token).map_or(token.as_bytes(), |id| self.bpe.bytes.get(id)).into()
    }

    fn join(&self, encoded: Encoded, _: JoinOptions, scratch: &mut Scratch, text: &mut String) -> Result<()> {
        let (_, Workspace { decoded, .. }) = scratch.open();
        decoded.clear();
        match encoded {
            Encoded::Ids(ids) => self.bpe.bytes.append(ids, decoded),
            Encoded::Tokens(tokens) => tokens.iter().for_each(|token| match self.vocabulary.find(token) {
                Some(id) => decoded.extend(self.bpe.bytes.get(id)),
                None => _ = byte_level::append_bytes(token, decoded),
            }),
        }
        text.push_str(&String::from_utf8_lossy(decoded));
        Ok(())
    }
}

/// Encodes the parts of one text's words.
struct Encoder<'a> {
    bpe: &'a ByteBpe,
    text: &'a [u8],
    words: &'a [Span],
    work: &'a mut bpe::Workspace,
}

impl WordEncoder for Encoder<'_> {
    #[inline]
    fn prepare(&mut self, parts: impl Iterator<Item = Range<usize>>) {
        self.bpe.prepare(self.text, parts.filter(|part| !part.is_empty()), self.work);
    }

    fn encode(&mut self, part: Range<usize>, ids: &mut Vec<u32>) {
        self.encode_new(part, ids);
    }

    #[inline]
    fn encode_new(&mut self, part: Range<usize>, ids: &mut Vec<u32>) -> Option<u16> {
        if part.is_empty() {
            ids.push(lookahead::END);
            return Some(0);
        }
        let span = Span::new(part.start, part.end);
        let is_word = || self.words.binary_search_by_key(&<[u32; 2]>::from(span), |&word| word.into()).is_ok();
        self.bpe.encode(self.text, part, is_word, self.work, ids).then_some(0)
    }
}
