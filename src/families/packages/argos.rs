//! What Argos Translate does around a package's tokenizer: it starts the decoder with a prefix, and
//! takes that off the translation again.

use std::borrow::Cow;

use serde::Deserialize;
use toml::Spanned;
use toml::de::{DeTable, Deserializer, Error};

use super::pieces;
use crate::families::{Parser, moses, parse, parse_with_vocab, split_off};
use crate::model::entities::Entities;
use crate::model::load::{LoadError, Loader, Location, Recipe};
use crate::model::{
    DecodeOptions, EncodeOptions, Encoded, Framing, Language, Refusal, Scheme, Scratch, Side, Specials, Tokenizer,
    Tokens, Truncation,
};
use crate::parts::Vocabulary;

const KIND: &str = "argos";

#[derive(Deserialize)]
struct Keys {
    target_prefix: Option<String>,
    underscore_to_space: Option<bool>,
}

struct Settings {
    inner: Box<dyn Recipe>,
    keys: Keys,
}

pub fn with_pieces(keys: Spanned<DeTable>) -> Result<Box<dyn Recipe>, Error> {
    around(parse::<pieces::Settings>, keys)
}

pub fn with_moses(keys: Spanned<DeTable>) -> Result<Box<dyn Recipe>, Error> {
    around(parse_with_vocab::<moses::Settings>, keys)
}

fn around(inner: Parser, mut keys: Spanned<DeTable>) -> Result<Box<dyn Recipe>, Error> {
    let own = split_off(&mut keys, &["target_prefix", "underscore_to_space"]);
    Ok(Box::new(Settings { keys: Keys::deserialize(Deserializer::from(own))?, inner: inner(keys)? }))
}

impl Keys {
    fn wrap(&self, inner: Box<dyn Tokenizer>, loader: &mut Loader) -> Box<dyn Tokenizer> {
        Box::new(Argos {
            inner,
            target_prefix: loader.option("target_prefix", self.target_prefix.clone(), String::new()),
            underscore_to_space: loader.option("underscore_to_space", self.underscore_to_space, false),
        })
    }
}

impl Recipe for Settings {
    fn kind(&self) -> &'static str {
        KIND
    }

    fn revision(&self) -> u32 {
        self.inner.revision()
    }

    fn files(&self) -> Vec<&Location> {
        self.inner.files()
    }

    fn load(&self, loader: &mut Loader) -> Result<Box<dyn Tokenizer>, LoadError> {
        Ok(self.keys.wrap(self.inner.load(loader)?, loader))
    }

    fn load_target(&self, loader: &mut Loader) -> Result<Option<Box<dyn Tokenizer>>, LoadError> {
        Ok(self.inner.load_target(loader)?.map(|inner| self.keys.wrap(inner, loader)))
    }
}

struct Argos {
    inner: Box<dyn Tokenizer>,
    /// Empty where there is none.
    target_prefix: String,
    underscore_to_space: bool,
}

#[warn(clippy::missing_trait_methods)]
impl Tokenizer for Argos {
    fn target_prefix(&self, options: &EncodeOptions) -> Option<&str> {
        (options.side == Side::Source && !self.target_prefix.is_empty()).then_some(&self.target_prefix)
    }

    fn decode(&self, encoded: Encoded, options: &DecodeOptions, scratch: &mut Scratch, text: &mut String) {
        let start = text.len();
        self.inner.decode(encoded, options, scratch, text);
        if let Some(rest) = text[start..].strip_prefix(&self.target_prefix)
            && !self.target_prefix.is_empty()
            && options.skip_special_tokens
        {
            let kept = rest.strip_prefix(' ').unwrap_or(rest).len();
            text.drain(start..text.len() - kept);
        }
        if self.underscore_to_space && text[start..].contains('_') {
            let spaced = text[start..].replace('_', " ");
            text.replace_range(start.., &spaced);
        }
    }

    fn vocabulary(&self) -> Option<&Vocabulary> {
        self.inner.vocabulary()
    }

    fn specials(&self) -> &Specials {
        self.inner.specials()
    }

    fn languages(&self) -> Vec<&str> {
        self.inner.languages()
    }

    fn language(&self, code: &str) -> Result<Language, Refusal> {
        self.inner.language(code)
    }

    fn target_language(&self, code: &str) -> Result<Language, Refusal> {
        self.inner.target_language(code)
    }

    fn framing(&self, options: &EncodeOptions) -> Cow<'_, Framing> {
        self.inner.framing(options)
    }

    fn truncation(&self) -> Truncation {
        self.inner.truncation()
    }

    fn entities(&self) -> Option<&Entities> {
        self.inner.entities()
    }

    fn scheme(&self) -> Option<Scheme> {
        self.inner.scheme()
    }

    fn blocks(&self) -> bool {
        self.inner.blocks()
    }

    fn encode(&self, text: &str, lang: Option<Language>, scratch: &mut Scratch, tokens: &mut Tokens) {
        self.inner.encode(text, lang, scratch, tokens);
    }

    fn encode_with(&self, text: &str, options: &EncodeOptions, scratch: &mut Scratch, tokens: &mut Tokens) {
        self.inner.encode_with(text, options, scratch, tokens);
    }

    fn foresee(&self, texts: &mut dyn Iterator<Item = &str>, scratch: &mut Scratch) {
        self.inner.foresee(texts, scratch);
    }
}
