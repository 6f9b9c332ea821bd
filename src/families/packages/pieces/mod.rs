//! A SentencePiece model as a translation model takes it, with the ids of Transformers 4.57.
//!
//! The pieces are the file's own. Their ids, the frame and the language tokens are not: a [`Convention`]
//! says where those come from.

#[rustfmt::skip]
mod codes;
mod convention;
mod framer;
mod languages;
mod settings;
mod vocabulary;

use std::borrow::Cow;
use std::mem;

pub use convention::{Convention, leading_tag};
pub use settings::Settings;

use crate::families::moses::punctuation::Normalizer;
use crate::model::entities::Entities;
use crate::model::{
    DecodeOptions, EncodeOptions, Encoded, Framing, Language, Numbered, Refusal, Scheme, Scratch, Side, Specials,
    Tokenizer, Tokens, Truncation,
};
use crate::parts::Vocabulary;
use crate::text::{Draft, Span};
use framer::Framer;
use languages::Languages;

struct Pieces {
    convention: Convention,
    inner: Numbered,
    languages: Languages,
    framer: Framer,
    normalizer: Option<Normalizer>,
}

#[derive(Default)]
struct Workspace {
    draft: Draft,
}

impl Pieces {
    /// The language token of the frame.
    fn framed_language(&self, options: &EncodeOptions) -> Option<u32> {
        self.languages.framed(self.convention, options.side, options.lang, options.target_lang)
    }

    /// Takes the `>>tag<<` that a text starts with, and returns its length. The model must see one
    /// tag, so where the frame has it already, it makes no token.
    fn take_tag(&self, text: &str, options: &EncodeOptions, tokens: &mut Tokens) -> Result<usize, Refusal> {
        let Some(tag) = leading_tag(text).filter(|_| self.convention == Convention::Marian) else { return Ok(0) };
        let id = self.languages.tag(tag)?;
        match self.framed_language(options).filter(|_| options.add_special_tokens) {
            None => tokens.push(id, Span::new(0, tag.len()), 0),
            Some(framed) if framed == id => {}
            Some(_) => return Err(Refusal::ConflictingTag),
        }
        Ok(tag.len())
    }
}

#[warn(clippy::missing_trait_methods)]
impl Tokenizer for Pieces {
    fn vocabulary(&self) -> Option<&Vocabulary> {
        self.inner.vocabulary()
    }

    fn specials(&self) -> &Specials {
        self.inner.specials()
    }

    fn languages(&self) -> Vec<&str> {
        self.languages.codes().collect()
    }

    /// A model that has no use for a language takes any, since a document's sentences have one.
    fn language(&self, code: &str) -> Result<Language, Refusal> {
        if self.convention.names_languages() { self.languages.find(code) } else { Ok(Language(0)) }
    }

    fn target_language(&self, code: &str) -> Result<Language, Refusal> {
        if self.languages.is_empty() { Ok(Language(0)) } else { self.languages.find(code) }
    }

    fn framing(&self, options: &EncodeOptions) -> Cow<'_, Framing> {
        match (options.side, options.lang.or(options.target_lang)) {
            (Side::Source, None) => self.inner.framing(options),
            _ => Cow::Owned(self.framer.around(self.framed_language(options))),
        }
    }

    fn target_prefix(&self, options: &EncodeOptions) -> Option<&str> {
        let is_wanted = self.convention.names_languages() && options.side == Side::Source;
        let id = self.languages.target(options.target_lang).filter(|_| is_wanted)?;
        Some(self.vocabulary()?.token(id))
    }

    fn truncation(&self) -> Truncation {
        Truncation::FavourText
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

    fn encode_with(&self, text: &str, options: &EncodeOptions, scratch: &mut Scratch, tokens: &mut Tokens) {
        let first = tokens.len();
        let tag_len = match self.take_tag(text, options, tokens) {
            Ok(len) => len,
            Err(refusal) => return tokens.refuse(refusal),
        };
        let rest = tokens.len();
        let encode = |part: &str, tokens: &mut Tokens| self.encode(part, options.lang, scratch, tokens);
        self.specials().encode_around(&text[tag_len..], options, tokens, encode);
        if tag_len > 0 {
            tokens.places.relocate(rest, tag_len, (rest - first) as u32);
        }
    }

    fn encode(&self, text: &str, lang: Option<Language>, scratch: &mut Scratch, tokens: &mut Tokens) {
        let Some(normalizer) = &self.normalizer else { return self.inner.encode(text, lang, scratch, tokens) };
        let (first, mut draft) = (tokens.len(), mem::take(&mut scratch.open::<Workspace>().1.draft));
        draft.reset(text, tokens.places.wants_offsets());
        normalizer.normalize(&mut draft);
        self.inner.encode(draft.as_str(), lang, scratch, tokens);
        if let Some(offsets) = &mut tokens.places.offsets {
            offsets[first..].iter_mut().for_each(|span| *span = draft.source(*span));
        }
        scratch.open::<Workspace>().1.draft = draft;
    }

    fn foresee(&self, texts: &mut dyn Iterator<Item = &str>, scratch: &mut Scratch) {
        self.inner.foresee(texts, scratch);
    }

    fn decode(&self, encoded: Encoded, options: &DecodeOptions, scratch: &mut Scratch, text: &mut String) {
        let start = text.len();
        self.inner.decode(encoded, options, scratch, text);
        let is_trimmed = |c| self.convention.trims(c);
        text.truncate(start + text[start..].trim_end_matches(is_trimmed).len());
        text.drain(start..text.len() - text[start..].trim_start_matches(is_trimmed).len());
    }
}
