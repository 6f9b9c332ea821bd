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
    /// A document, and what goes with it.
    #[derive(Deserialize)]
    #[serde(deny_unknown_fields)]
    pub struct DocumentItem<'a> needing [] {
        /// What to encode, of up to `max_text_bytes`.
        #[serde(borrow)]
        #[schema(value_type = Option<String>)]
        pub text: Option<Text<'a>>,
        /// In place of `text`: plain text that is split already.
        #[serde(borrow)]
        #[schema(value_type = Option<Vec<String>>)]
        pub sentences: Option<Items<'a>>,
        /// That of `text`. The model sees only its prose. The default is the batch's, or else `text`.
        #[schema(value_type = Option<schemas::Format>)]
        pub format: Option<Format>,
        /// More places in `text` that must not be translated.
        #[serde(borrow)]
        #[schema(value_type = Option<Vec<Span>>)]
        pub spans: Option<Items<'a>>,
    }
}

key_group! {
    pub struct DocumentBatch<'a> needing ["documents"] {
        /// Each is a string, or an object with `text` or `sentences`, and what goes with it.
        #[schema(value_type = Vec<TextOrDocument>)]
        pub documents: Items<'a>,
        /// That of each document that names none; `text` by default.
        #[schema(value_type = Option<schemas::Format>)]
        pub format: Option<Format>,
    }
}

key_group! {
    pub struct DocumentOptions<'a> needing [] {
        /// How inline tags cross the model; as `stand_ins` by default.
        #[schema(value_type = Option<schemas::Markup>)]
        pub markup: Option<Markup>,
        /// Elements that are not translated.
        #[schema(value_type = Option<Vec<String>>)]
        pub ignore_tags: Option<Items<'a>>,
        /// Elements that end a sentence.
        #[schema(value_type = Option<Vec<String>>)]
        pub splitting_tags: Option<Items<'a>>,
        /// Elements that end no sentence.
        #[schema(value_type = Option<Vec<String>>)]
        pub non_splitting_tags: Option<Items<'a>>,
        /// For plain text: whether a single line break in a paragraph is a space. Unset, it is where the text is hard-wrapped.
        pub join_lines: Option<bool>,
        /// Classes of spans that must not be translated. All of them by default; `[]` is none.
        #[schema(value_type = Option<Vec<schemas::SpanClass>>)]
        pub protect: Option<Vec<Class>>,
        /// Strings that must not be translated.
        #[schema(value_type = Option<Vec<String>>)]
        pub terms: Option<Items<'a>>,
        /// Words that come back as their `target`.
        #[schema(value_type = Option<Vec<schemas::GlossaryEntry>>)]
        pub glossary: Option<Items<'a>>,
        /// Goes before each segment, as T5's task must.
        #[schema(value_type = Option<String>)]
        pub prefix: Option<Text<'a>>,
        /// Adds `texts`: each segment as the model reads it, for a translator that has its own tokenizer.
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

/// A layout, and what the model made of its segments.
#[derive(Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct TranslationItem<'a> {
    /// As encoding gave it.
    #[serde(borrow)]
    #[schema(value_type = Layout)]
    pub layout: &'a RawValue,
    /// A list for each segment.
    #[serde(borrow)]
    #[schema(value_type = Option<Vec<Vec<u32>>>)]
    pub ids: Option<Items<'a>>,
    /// In place of `ids`.
    #[serde(borrow)]
    #[schema(value_type = Option<Vec<Vec<String>>>)]
    pub tokens: Option<Items<'a>>,
    /// In place of `ids`: the translation of each segment as text.
    #[serde(borrow)]
    #[schema(value_type = Option<Vec<String>>)]
    pub texts: Option<Items<'a>>,
    /// For each segment a matrix: a row for each target token, and a column for each source token.
    #[serde(borrow)]
    #[schema(value_type = Option<Vec<Vec<Vec<f32>>>>)]
    pub attention: Option<Items<'a>>,
    /// In place of `attention`: for each segment, pairs of a source token and a target token.
    #[serde(borrow)]
    #[schema(value_type = Option<Vec<Vec<Vec<u32>>>>)]
    pub alignment: Option<Items<'a>>,
    /// There may be fewer lists than segments, and the last may be unfinished.
    #[schema(default = false)]
    pub partial: Option<bool>,
}

impl<'a> DocumentItem<'a> {
    /// Reads an item of `documents`.
    pub fn parse(raw: &'a RawValue) -> Result<Self, ApiError> {
        match raw.get().as_bytes().first() {
            Some(b'"') => Ok(Self { text: Some(parse(raw.get())?), ..Self::default() }),
            Some(b'{') => parse(raw.get()),
            _ => Err(ApiError::invalid_request("an item of `documents` is a string, or an object with `text`")),
        }
    }
}
