//! The contract between a family and everything above it.

use super::{Scratch, Specials, Tokens};
use crate::parts::Vocabulary;
use crate::text::Strings;

/// One family's way from text to tokens and back. Everything that can fail fails at load.
pub trait Tokenizer: Send + Sync {
    fn vocabulary(&self) -> &Vocabulary;

    fn specials(&self) -> &Specials;

    /// Appends the tokens of `text`, without a frame, to each column that `tokens` wants.
    /// Offsets are bytes of `text`, and word ids start at zero.
    fn encode(&self, text: &str, scratch: &mut Scratch, tokens: &mut Tokens);

    /// Appends the text of `encoded`, whose ids are all in the vocabulary.
    fn decode(&self, encoded: Encoded, specials: SpecialTokens, scratch: &mut Scratch, text: &mut String);
}

/// What is to be decoded.
#[derive(Clone, Copy)]
pub enum Encoded<'a> {
    Ids(&'a [u32]),
    /// These need not be in the vocabulary.
    Tokens(&'a Strings),
}

impl Encoded<'_> {
    pub fn len(self) -> usize {
        match self {
            Self::Ids(ids) => ids.len(),
            Self::Tokens(tokens) => tokens.len(),
        }
    }
}

/// What decoding does with special tokens. The unknown token is always kept.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum SpecialTokens {
    Skip,
    Keep,
}
