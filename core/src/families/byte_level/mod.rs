//! Byte-level BPE, as GPT-2 and most later models have it. A `tokenizer.json` and a tiktoken file both become this.
//!
//! A text is split into words, and the bytes of each are merged. Only then, if need be, the tokens'
//! lengths give their offsets.
//!
//! The word cache holds chunks of a few words, which are much cheaper to find than the words themselves. Chinese
//! and Japanese have no such chunks, so there it holds the [`parts`] of words.

mod bpe;
mod encoder;
mod first_merges;
mod parts;

use std::ops::Range;

pub use bpe::ByteBpe;

use crate::algorithms::split::{Split, TooSlow};
use crate::algorithms::word_cache::CacheId;
use crate::algorithms::{Vocabulary, byte_level};
use crate::model::{
    Context, Encoded, JoinOptions, Pace, Result, Sampling, Scratch, SegmentOptions, Segmenter, TokenizeError, Tokens,
};
use crate::text::{Buffer, Cut, Span, Words};
use encoder::{Encoder, Unit};

pub struct ByteLevel {
    /// Its tokens are written in the [alphabet](byte_level) for bytes.
    pub vocabulary: Vocabulary,
    pub bpe: ByteBpe,
    /// Each splits the words of the one before.
    pub splits: Vec<Split>,
    /// Whether a text that starts without a space is given one.
    pub adds_prefix_space: bool,
    /// For chunks, and for parts.
    pub cache_ids: [CacheId; 2],
}

#[derive(Default)]
struct Workspace {
    units: Words,
    words: Vec<Span>,
    spare: Vec<Span>,
    encoder: encoder::Workspace,
    decoded: Buffer,
}

impl ByteLevel {
    /// Tells `end_text` the row at which each text ends.
    #[inline]
    fn encode(
        &self,
        texts: &[&str],
        (context, work): (&mut Context, &mut Workspace),
        ids: &mut Vec<u32>,
        mut end_text: impl FnMut(usize),
    ) -> Result<()> {
        let Workspace { units, words, spare, encoder, .. } = work;
        units.set_texts(texts, |text, all| {
            all.extend((self.adds_prefix_space && !text.is_empty() && !text.starts_with(' ')).then_some(' '));
            all.push_str(text);
        });
        words.clear();
        let (unit, cache_id) = match &self.splits[..] {
            &[Split::Scanner(scanner)] if context.sampler.is_none() && !parts::are_needed(units.text()) => {
                units.cut(Cut::AfterWords);
                (Unit::Chunk(scanner), self.cache_ids[0])
            }
            _ => {
                units.cut_each(|text, start, parts| {
                    let first = words.len();
                    self.split(text, start, words, spare).map(|()| self.bpe.cut(text, start, &words[first..], parts))
                })?;
                (Unit::Part { words }, self.cache_ids[1])
            }
        };
        let mut encoder = Encoder { bpe: &self.bpe, text: units.text(), unit, work: encoder };
        match &mut context.sampler {
            Some(sampler) => words.iter().for_each(|&word| encoder.sample(word, sampler, ids)),
            None => context.cache.encode(cache_id, units, &mut encoder, |_, found| {
                ids.extend_from_slice(found);
                end_text(ids.len());
            }),
        }
        Ok(())
    }

    /// Appends the words of `text`, which is at the byte `start` of a longer one. `spare` is a buffer.
    #[inline]
    fn split(&self, text: &str, start: usize, words: &mut Vec<Span>, spare: &mut Vec<Span>) -> Result<()> {
        let first = words.len();
        words.extend((!text.is_empty()).then(|| Span::new(start, start + text.len())));
        for split in &self.splits {
            spare.clear();
            spare.extend(words.drain(first..));
            for Range { start: at, end } in spare.iter().map(|word| word.range()) {
                let outcome = split.words(&text[at - start..end - start], at, words);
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

    fn segment(&self, text: &str, _: SegmentOptions, scratch: &mut Scratch, tokens: &mut Tokens) -> Result<()> {
        let (first, (context, work)) = (tokens.len(), scratch.open::<Workspace>());
        self.encode(&[text], (context, work), &mut tokens.ids, drop)?;
        if tokens.positions.are_wanted() {
            let Workspace { units, words, spare, .. } = work;
            if words.is_empty() {
                self.split(units.text(), 0, words, spare)?;
            }
            self.locate(text, units.text().len() - text.len(), words, first, tokens);
        }
        Ok(())
    }

    fn segment_all(
        &self,
        texts: &[&str],
        _: SegmentOptions,
        scratch: &mut Scratch,
        tokens: &mut Tokens,
        ends: &mut Vec<usize>,
    ) -> Result<()> {
        self.encode(texts, scratch.open(), &mut tokens.ids, |end| ends.push(end))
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
                Some(id) => decoded.extend_from_slice(self.bpe.bytes.get(id)),
                None => _ = byte_level::append_bytes(token, decoded),
            }),
        }
        text.push_str(&String::from_utf8_lossy(decoded));
        Ok(())
    }
}
