//! The one stage of a pipeline that a family supplies.

use super::error::Result;
use super::scratch::Scratch;
use super::tokens::Tokens;
use crate::algorithms::Vocabulary;
use crate::text::{Language, Strings};

/// Cuts texts into tokens and joins them again. It normalizes inside, so that its fast path is one loop.
pub trait Segmenter: Send + Sync {
    /// Appends the tokens of `text` to each column that `tokens` has. Offsets are bytes of `text`, and
    /// word ids start at zero. After an error, the caller drops whatever was appended.
    fn segment(&self, text: &str, options: SegmentOptions, scratch: &mut Scratch, tokens: &mut Tokens) -> Result<()>;

    /// [`Self::segment`] for each of `texts`, with the row at which each ends pushed to `ends`. No
    /// positions are wanted, nothing is sampled, and its [pace](Self::pace) is quick. A family overrides this to
    /// work on all at once.
    fn segment_all(
        &self,
        texts: &[&str],
        options: SegmentOptions,
        scratch: &mut Scratch,
        tokens: &mut Tokens,
        ends: &mut Vec<usize>,
    ) -> Result<()> {
        texts.iter().try_for_each(|text| self.segment(text, options, scratch, tokens).map(|()| ends.push(tokens.len())))
    }

    /// Appends the text of `encoded`. Ids come only if the segmenter has a vocabulary, and are all in it.
    fn join(&self, encoded: Encoded, options: JoinOptions, scratch: &mut Scratch, text: &mut String) -> Result<()>;

    /// Starts loading what it takes to [join](Self::join) these ids, which need not be in the vocabulary.
    fn prefetch(&self, _ids: &[u32]) {}

    /// `None` for a segmenter that gives no ids, and so gives each token a text of its own.
    fn vocabulary(&self) -> Option<&Vocabulary> {
        None
    }

    /// The bytes that `token` stands for in the midst of a text.
    fn piece(&self, token: &str) -> Vec<u8> {
        marked_piece(token)
    }

    /// How segmentations can be sampled. A segmenter that says so must use the sampler in the scratch.
    fn sampling(&self) -> Option<Sampling> {
        None
    }

    /// The most bytes that it adds to `text` before it cuts that into subwords.
    fn max_growth(&self, _text: &str) -> usize {
        0
    }

    /// What its worst text costs.
    fn pace(&self) -> Pace {
        Pace::Quick
    }
}

#[derive(Clone, Copy, Default)]
pub struct SegmentOptions {
    pub lang: Option<Language>,
    /// Concerns only a segmenter whose pipeline leaves finding special tokens to it.
    pub parse_special_tokens: bool,
    /// Whether an added token was found before this part of the text.
    pub follows_token: bool,
}

#[derive(Clone, Copy, Default)]
pub struct JoinOptions {
    pub lang: Option<Language>,
    /// Applies to the special tokens that the segmenter's own file declares. The pipeline has dropped the others.
    pub skip_special_tokens: bool,
    /// Whether more tokens may follow. The text then ends before whatever they could change.
    pub is_partial: bool,
    /// Whether the tokens were cut out of a longer list, so that a separator at their end is no text.
    pub is_excerpt: bool,
}

/// How the time and the memory for a text follow from its length.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Pace {
    Quick,
    /// It builds a lattice of words, or allocates for each token.
    Slow,
    /// It backtracks, so a few bytes may take half a second.
    Unbounded,
    /// It waits for another program.
    External,
}

/// The way in which a segmenter's cuts can vary.
#[derive(Clone, Copy, PartialEq)]
pub enum Sampling {
    Unigram,
    Dropout,
}

/// What is to be decoded.
#[derive(Clone, Copy)]
pub enum Encoded<'a> {
    Ids(&'a [u32]),
    /// Token texts, which need not be in the vocabulary.
    Tokens(&'a Strings),
}

impl Encoded<'_> {
    pub fn count(self) -> usize {
        match self {
            Self::Ids(ids) => ids.len(),
            Self::Tokens(tokens) => tokens.len(),
        }
    }
}

/// The byte of a token such as `<0x0A>`.
#[inline]
pub fn byte_of(token: &str) -> Option<u8> {
    let digits = token.strip_prefix("<0x")?.strip_suffix('>').filter(|digits| digits.len() == 2)?;
    u8::from_str_radix(digits, 16).ok()
}

/// The bytes of a token in SentencePiece's notation.
pub fn marked_piece(token: &str) -> Vec<u8> {
    byte_of(token).map_or_else(|| token.replace('▁', " ").into(), |byte| vec![byte])
}
