//! Unigram and BPE over characters, with `▁` for a space, as the tokenizers library runs them.
//!
//! These are SentencePiece's models, but its arithmetic and its offsets are not the library's. As
//! there, a `▁` is one plain space between the stages, in the text and in the pieces alike.

mod bpe;
mod emit;
mod join;
mod method;
mod spacing;

pub use emit::Fallback;
pub use join::Join;
pub use method::Method;
pub use spacing::{Prefix, Spacing};

use crate::algorithms::Vocabulary;
use crate::model::{Encoded, JoinOptions, Result, Sampling, Scratch, SegmentOptions, Segmenter, Tokens};
use crate::text::{AlignedString, Words};

pub const MARKER: char = '▁';

pub struct Metaspace {
    vocabulary: Vocabulary,
    /// By id: a piece's length, with one byte for each `▁`.
    lens: Vec<u32>,
    spacing: Spacing,
    method: Method,
    fallback: Fallback,
    join: Join,
}

#[derive(Default)]
struct Workspace {
    spaced: AlignedString,
    chunks: Words,
    method: method::Workspace,
    bytes: Vec<u8>,
}

impl Metaspace {
    pub fn new(vocabulary: Vocabulary, spacing: Spacing, method: Method, fallback: Fallback, join: Join) -> Self {
        let len = |token: &str| token.chars().map(|c| if c == MARKER { 1 } else { c.len_utf8() as u32 }).sum();
        Self { lens: vocabulary.tokens().map(len).collect(), vocabulary, spacing, method, fallback, join }
    }
}

impl Segmenter for Metaspace {
    fn vocabulary(&self) -> Option<&Vocabulary> {
        Some(&self.vocabulary)
    }

    fn sampling(&self) -> Option<Sampling> {
        Some(self.method.sampling())
    }

    fn segment(&self, text: &str, options: SegmentOptions, scratch: &mut Scratch, tokens: &mut Tokens) -> Result<()> {
        let (context, Workspace { spaced, chunks, method, .. }) = scratch.open();
        spaced.reset(tokens.positions.wants_offsets());
        self.spacing.write(text, options.follows_token, spaced);
        chunks.set_text(spaced.as_str());
        self.method.segment(chunks, context, method, |text, segments| self.emit(text, spaced, segments, tokens));
        Ok(())
    }

    fn segment_all(
        &self,
        texts: &[&str],
        options: SegmentOptions,
        scratch: &mut Scratch,
        tokens: &mut Tokens,
        ends: &mut Vec<usize>,
    ) -> Result<()> {
        let (context, Workspace { spaced, chunks, method, .. }) = scratch.open();
        chunks.set_texts(texts, |text, all| {
            spaced.reset(false);
            self.spacing.write(text, options.follows_token, spaced);
            all.push_str(spaced.as_str());
        });
        self.method.segment(chunks, context, method, |text, segments| {
            self.emit(text, spaced, segments, tokens);
            ends.push(tokens.len());
        });
        Ok(())
    }

    fn join(&self, encoded: Encoded, options: JoinOptions, scratch: &mut Scratch, text: &mut String) -> Result<()> {
        let (_, Workspace { bytes, .. }) = scratch.open();
        match encoded {
            Encoded::Ids(ids) => {
                self.join.write(ids.iter().map(|&id| self.vocabulary.token(id)), options.is_partial, bytes, text)
            }
            Encoded::Tokens(tokens) => self.join.write(tokens.iter(), options.is_partial, bytes, text),
        }
        Ok(())
    }
}
