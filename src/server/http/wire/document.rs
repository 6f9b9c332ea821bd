//! What the routes for documents take, beside the options of any text.

use serde::Deserialize;
use serde::de::MapAccess;
use serde_json::value::RawValue;
use tokend_core::document::{Class, Format, Markup};
use utoipa::ToSchema;

use super::key_groups::{KeyGroup, key_group};
use super::{Items, Text, parse};
use crate::server::http::error::ApiError;
use crate::server::http::schemas::{self, Layout, Span};

key_group! {
    /// One document to encode.
    #[derive(Deserialize)]
    #[serde(deny_unknown_fields)]
    pub struct DocumentItem<'a> needing [] {
        /// The document. It may have up to `max_text_bytes` bytes.
        #[serde(borrow)]
        #[schema(value_type = Option<String>)]
        pub text: Option<Text<'a>>,
        /// Plain text that is already split into sentences, instead of `text`.
        #[serde(borrow)]
        #[schema(value_type = Option<Vec<String>>)]
        pub sentences: Option<Items<'a>>,
        /// The format of `text`. The model sees only the translatable text, without the markup. The default is the
        /// batch's `format`, or else `text`.
        #[schema(value_type = Option<schemas::Format>)]
        pub format: Option<Format>,
        /// Additional spans of `text` that must not be translated.
        #[serde(borrow)]
        #[schema(value_type = Option<Vec<Span>>)]
        pub spans: Option<Items<'a>>,
    }
}

key_group! {
    pub struct DocumentBatch<'a> needing ["documents"] {
        /// The documents to encode. Each is a string, or an object with `text` or `sentences` and optionally `format`
        /// and `spans`.
        #[schema(value_type = Vec<TextOrDocument>)]
        pub documents: Items<'a>,
        /// The format of each document that does not set its own. The default is `text`.
        #[schema(value_type = Option<schemas::Format>)]
        pub format: Option<Format>,
    }
}

key_group! {
    pub struct DocumentOptions<'a> needing [] {
        /// How inline tags are carried into the translation. The default is `stand_ins`.
        #[schema(value_type = Option<schemas::Markup>)]
        pub markup: Option<Markup>,
        /// The names of elements whose content is not translated.
        #[schema(value_type = Option<Vec<String>>)]
        pub ignore_tags: Option<Items<'a>>,
        /// The names of elements that end a sentence.
        #[schema(value_type = Option<Vec<String>>)]
        pub splitting_tags: Option<Items<'a>>,
        /// The names of elements that do not end a sentence.
        #[schema(value_type = Option<Vec<String>>)]
        pub non_splitting_tags: Option<Items<'a>>,
        /// For plain text, whether a single line break inside a paragraph is treated as a space. By default it is, but
        /// only where the text is hard-wrapped.
        pub join_lines: Option<bool>,
        /// The classes of spans that must not be translated. The default is all classes, and `[]` protects none.
        #[schema(value_type = Option<Vec<schemas::SpanClass>>)]
        pub protect: Option<Vec<Class>>,
        /// Strings that must not be translated.
        #[schema(value_type = Option<Vec<String>>)]
        pub terms: Option<Items<'a>>,
        /// Fixed translations: each `source` in the document becomes its `target` in the translation.
        #[schema(value_type = Option<Vec<schemas::GlossaryEntry>>)]
        pub glossary: Option<Items<'a>>,
        /// Text to put in front of each segment, such as T5's task prefix.
        #[schema(value_type = Option<String>)]
        pub prefix: Option<Text<'a>>,
        /// Whether to also return each segment as text, in `texts`, for a translator that has its own tokenizer.
        #[schema(default = false)]
        pub with_texts: Option<bool>,
    }
}

/// An item of `documents`.
#[derive(ToSchema)]
#[serde(untagged)]
#[allow(dead_code, reason = "`DocumentItem::parse` reads it")]
enum TextOrDocument<'a> {
    Text(String),
    Item(DocumentItem<'a>),
}

/// One document to rebuild: its layout, and the translations of its segments.
#[derive(Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct TranslationItem<'a> {
    /// The layout that encoding returned, unchanged.
    #[serde(borrow)]
    #[schema(value_type = Layout)]
    pub layout: &'a RawValue,
    /// The translation of each segment as a list of token ids.
    #[serde(borrow)]
    #[schema(value_type = Option<Vec<Vec<u32>>>)]
    pub ids: Option<Items<'a>>,
    /// The translation of each segment as a list of tokens, instead of `ids`.
    #[serde(borrow)]
    #[schema(value_type = Option<Vec<Vec<String>>>)]
    pub tokens: Option<Items<'a>>,
    /// The translation of each segment as text, instead of `ids` or `tokens`.
    #[serde(borrow)]
    #[schema(value_type = Option<Vec<String>>)]
    pub texts: Option<Items<'a>>,
    /// An attention matrix for each segment, with a row for each target token and a column for each source token.
    #[serde(borrow)]
    #[schema(value_type = Option<Vec<Vec<Vec<f32>>>>)]
    pub attention: Option<Items<'a>>,
    /// For each segment, pairs of a source token's index and a target token's index, instead of `attention`.
    #[serde(borrow)]
    #[schema(value_type = Option<Vec<Vec<Vec<u32>>>>)]
    pub alignment: Option<Items<'a>>,
    /// Whether there may be fewer lists than segments, and the last may be unfinished.
    #[schema(default = false)]
    pub partial: Option<bool>,
}

impl<'a> DocumentItem<'a> {
    /// Reads an item of `documents`.
    pub fn parse(raw: &'a RawValue) -> Result<Self, ApiError> {
        match raw.get().as_bytes().first() {
            Some(b'"') => Ok(Self { text: Some(parse(raw.get())?), ..Self::default() }),
            Some(b'{') => parse(raw.get()),
            _ => Err(ApiError::invalid_request(
                "each item of `documents` must be a string, or an object with `text` or `sentences`",
            )),
        }
    }
}
