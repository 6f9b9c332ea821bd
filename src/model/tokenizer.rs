//! The contract between a family and everything above it.

use std::borrow::Cow;

use super::entities::Entities;
use super::{DecodeOptions, EncodeOptions, Framing, Language, Refusal, Scheme, Scratch, Specials, Tokens, Truncation};
use crate::parts::Vocabulary;
use crate::text::Strings;

/// One family's way from text to tokens and back. Once it is loaded, any text will do, unless it
/// depends on something that can [fail](Tokens::fail).
pub trait Tokenizer: Send + Sync {
    /// `None` for a kind without ids, which spells every token.
    fn vocabulary(&self) -> Option<&Vocabulary> {
        None
    }

    fn specials(&self) -> &Specials {
        Specials::none()
    }

    /// The codes of the languages that it has rules of its own for.
    fn languages(&self) -> Vec<&str> {
        Vec::new()
    }

    /// Looks up a request's language, once for all its texts.
    fn language(&self, _code: &str) -> Result<Language, Refusal> {
        Ok(Language(0))
    }

    /// For a model that takes entities beside its tokens.
    fn entities(&self) -> Option<&Entities> {
        None
    }

    /// The same for the language to translate into.
    fn target_language(&self, code: &str) -> Result<Language, Refusal> {
        self.language(code)
    }

    /// The frames for a request, which may have to name its languages.
    fn framing(&self, _options: &EncodeOptions) -> Cow<'_, Framing> {
        Cow::Borrowed(self.specials().framing())
    }

    /// The token that a translation has to start with.
    fn target_prefix(&self, _options: &EncodeOptions) -> Option<&str> {
        None
    }

    /// How its cuts can be sampled. It then heeds the memo's sampler.
    fn scheme(&self) -> Option<Scheme> {
        None
    }

    fn truncation(&self) -> Truncation {
        Truncation::FavourLonger
    }

    /// Whether encoding waits for something, such as another process.
    fn blocks(&self) -> bool {
        false
    }

    /// Appends the tokens of `text`, without a frame, to each column that `tokens` has. Offsets are
    /// bytes of `text`, and word ids start at zero. Without `lang`, the config's holds.
    fn encode(&self, text: &str, lang: Option<Language>, scratch: &mut Scratch, tokens: &mut Tokens);

    /// The same for a whole text of a request, whose options may ask for more.
    fn encode_with(&self, text: &str, options: &EncodeOptions, scratch: &mut Scratch, tokens: &mut Tokens) {
        let encode = |part: &str, tokens: &mut Tokens| self.encode(part, options.lang, scratch, tokens);
        self.specials().encode_around(text, options, tokens, encode);
    }

    /// A look at the texts that come next, for work that is quicker done for many at once. It
    /// changes no result.
    fn foresee(&self, _texts: &mut dyn Iterator<Item = &str>, _scratch: &mut Scratch) {}

    /// Appends the text of `encoded`. Ids come only to a kind with a vocabulary, and are all in it.
    fn decode(&self, encoded: Encoded, options: &DecodeOptions, scratch: &mut Scratch, text: &mut String);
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
