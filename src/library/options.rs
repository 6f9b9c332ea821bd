//! The options of a batch. Each has the name and the default that it has in the HTTP API.

use tokend_core::engine;
use tokend_core::model::Side;

/// How to encode: `EncodeOptions::new().lang("de").max_length(128)`.
#[derive(Clone, Copy, Default)]
#[must_use]
pub struct EncodeOptions<'a>(pub(super) engine::EncodeOptions<'a>);

/// How to decode: `DecodeOptions::new().target_lang("fr")`.
#[derive(Clone, Copy, Default)]
#[must_use]
pub struct DecodeOptions<'a>(pub(super) engine::DecodeOptions<'a>);

impl<'a> EncodeOptions<'a> {
    /// The defaults.
    pub fn new() -> Self {
        Self::default()
    }

    /// The language of the texts, in place of the model's own.
    pub fn lang(self, code: &'a str) -> Self {
        Self(engine::EncodeOptions { lang: Some(code), ..self.0 })
    }

    /// The language that they are translated into.
    pub fn target_lang(self, code: &'a str) -> Self {
        Self(engine::EncodeOptions { target_lang: Some(code), ..self.0 })
    }

    /// Encodes the texts as what a translation model writes, not as what it reads.
    pub fn target_side(self) -> Self {
        Self(engine::EncodeOptions { side: Some(Side::Target), ..self.0 })
    }

    /// Whether to add the special tokens that the model needs around a text. They are added by default.
    pub fn add_special_tokens(self, add: bool) -> Self {
        Self(engine::EncodeOptions { add_special_tokens: Some(add), ..self.0 })
    }

    /// Whether `</s>` or `[SEP]` in a text is that token. By default it is text.
    pub fn parse_special_tokens(self, parse: bool) -> Self {
        Self(engine::EncodeOptions { parse_special_tokens: Some(parse), ..self.0 })
    }

    /// Keeps at most this many tokens of each text, special ones included.
    pub fn max_length(self, tokens: usize) -> Self {
        Self(engine::EncodeOptions { max_length: Some(tokens), ..self.0 })
    }
}

impl<'a> DecodeOptions<'a> {
    /// The defaults.
    pub fn new() -> Self {
        Self::default()
    }

    /// The language of the source, in place of the model's own.
    pub fn lang(self, code: &'a str) -> Self {
        Self(engine::DecodeOptions { lang: Some(code), ..self.0 })
    }

    /// The language of the translation.
    pub fn target_lang(self, code: &'a str) -> Self {
        Self(engine::DecodeOptions { target_lang: Some(code), ..self.0 })
    }

    /// Decodes what a translation model reads, not what it writes.
    pub fn source_side(self) -> Self {
        Self(engine::DecodeOptions { side: Some(Side::Source), ..self.0 })
    }

    /// Whether to drop special tokens, as is the default. The unknown token always stays.
    pub fn skip_special_tokens(self, skip: bool) -> Self {
        Self(engine::DecodeOptions { skip_special_tokens: Some(skip), ..self.0 })
    }
}
