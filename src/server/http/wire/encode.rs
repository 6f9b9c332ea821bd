//! What the routes that encode take: an input of their own, and options that they share.

use std::fmt;

use serde::Deserialize;
use serde::de::{Deserializer, Error, IgnoredAny, MapAccess, Visitor};
use serde_json::value::RawValue;
use tokend_core::engine::SampleOptions;
use tokend_core::model::{Direction, Field, Padding, Side, Strategy};
use tokend_core::text::OffsetUnit;
use tokend_core::text::integer::Integer;
use utoipa::ToSchema;

use super::document::{DocumentBatch, DocumentItem, DocumentOptions};
use super::key_groups::{KeyGroup, key_group};
use super::{Items, Text, parse};
use crate::server::http::error::ApiError;
use crate::server::http::schemas::{self, Span};

/// The keys of both parts stand in one object.
#[derive(Default)]
pub struct EncodeRequest<'a, I> {
    pub input: I,
    pub options: Options<'a>,
}

key_group! {
    pub struct Options<'a> needing [] {
        /// A name that `/v1/models` lists. Without it, `lang` and `target_lang` choose the model.
        #[schema(value_type = Option<String>)]
        pub model: Option<Text<'a>>,
        /// The columns of the answer: by default `tokens`, and `ids` if the model has them. `[]` just counts.
        #[schema(value_type = Option<Vec<schemas::Field>>)]
        pub fields: Option<Vec<Field>>,
        /// The text's language, in place of the config's. A kind without rules for languages ignores it.
        #[schema(value_type = Option<String>)]
        pub lang: Option<Text<'a>>,
        /// The language that the text is translated into.
        #[schema(value_type = Option<String>)]
        pub target_lang: Option<Text<'a>>,
        /// Of a translation model; `source` by default.
        #[schema(value_type = Option<schemas::Side>)]
        pub side: Option<Side>,
        /// What offsets and spans count; `char` by default.
        #[schema(value_type = Option<schemas::OffsetUnit>)]
        pub offset_unit: Option<OffsetUnit>,
        /// Add the special tokens that the model needs, such as `[CLS] … [SEP]`.
        #[schema(default = true)]
        pub add_special_tokens: Option<bool>,
        /// Read `</s>` or `[SEP]` in the text as that token.
        #[schema(default = false)]
        pub parse_special_tokens: Option<bool>,
        /// The most tokens of an encoding, special ones included.
        #[schema(value_type = Option<u64>)]
        pub max_length: Option<Integer<usize>>,
        /// Which of a text and its pair `max_length` cuts; `longest_first` by default.
        #[schema(value_type = Option<schemas::Truncation>)]
        pub truncation: Option<Strategy>,
        /// The end that is cut off. The default is the model's, which for most is `right`.
        #[schema(value_type = Option<schemas::Direction>)]
        pub truncation_side: Option<Direction>,
        /// With `max_length`: what is cut off comes as `overflowing`, in encodings that overlap by this many tokens.
        #[schema(value_type = Option<u64>)]
        pub stride: Option<Integer<usize>>,
        /// The end that is padded. The default is the model's, which for most is `right`.
        #[schema(value_type = Option<schemas::Direction>)]
        pub padding_side: Option<Direction>,
        /// Pad to the batch's `longest` or to `max_length`, which must then be given.
        #[schema(value_type = Option<schemas::Padding>)]
        pub padding: Option<Padding>,
        /// Draw the cut at random, for training data.
        #[schema(value_type = Option<schemas::Sample>)]
        pub sample: Option<SampleOptions>,
        /// With `messages`: end with the start of the assistant's turn.
        #[schema(default = false)]
        pub add_generation_prompt: Option<bool>,
        /// With `messages`: the JSON Schema of each tool that the model may call.
        #[schema(value_type = Option<Vec<Object>>)]
        pub tools: Option<&'a RawValue>,
        /// With `messages`: the name of one of the model's templates, if it has several.
        #[schema(value_type = Option<String>)]
        pub chat_template: Option<Text<'a>>,
        /// With `messages`: further variables for the template, such as `enable_thinking`.
        #[schema(value_type = Option<Object>)]
        pub chat_template_kwargs: Option<&'a RawValue>,
        /// Answer 409 unless the model has this fingerprint.
        #[schema(value_type = Option<String>)]
        pub fingerprint: Option<Text<'a>>,
    }
}

key_group! {
    /// A text, and what goes with it.
    #[derive(Deserialize)]
    #[serde(deny_unknown_fields)]
    pub struct Item<'a> needing [] {
        /// What to encode, of up to `max_text_bytes`.
        #[serde(borrow)]
        #[schema(value_type = Option<String>)]
        pub text: Option<Text<'a>>,
        /// In place of `text`: words that are split already. `word_ids` number them, and offsets point into each.
        #[serde(borrow)]
        #[schema(value_type = Option<Vec<String>>)]
        pub words: Option<&'a RawValue>,
        /// In place of `text`: a conversation, for the model's chat template.
        #[serde(borrow)]
        #[schema(value_type = Option<Vec<Object>>)]
        pub messages: Option<&'a RawValue>,
        /// A second text, encoded after the first.
        #[serde(borrow)]
        #[schema(value_type = Option<String>)]
        pub pair: Option<Text<'a>>,
        /// In place of `pair`: its words.
        #[serde(borrow)]
        #[schema(value_type = Option<Vec<String>>)]
        pub words_pair: Option<&'a RawValue>,
        /// For a LUKE model: the places in `text` that mention an entity.
        #[serde(borrow)]
        #[schema(value_type = Option<Vec<Span>>)]
        pub entity_spans: Option<&'a RawValue>,
        /// The entity of each span. Without it, each is `[MASK]`.
        #[serde(borrow)]
        #[schema(value_type = Option<Vec<String>>)]
        pub entities: Option<&'a RawValue>,
        /// As `entity_spans`, for `pair`.
        #[serde(borrow)]
        #[schema(value_type = Option<Vec<Span>>)]
        pub entity_spans_pair: Option<&'a RawValue>,
        /// As `entities`, for `pair`.
        #[serde(borrow)]
        #[schema(value_type = Option<Vec<String>>)]
        pub entities_pair: Option<&'a RawValue>,
    }
}

/// An item of `texts`.
#[derive(ToSchema)]
#[serde(untagged)]
#[allow(dead_code, reason = "`Item::parse` reads it")]
enum TextOrItem<'a> {
    Text(String),
    Item(Item<'a>),
}

key_group! {
    pub struct BatchInput<'a> needing ["texts"] {
        /// Each is a string, or an object with `text`, `words` or `messages`, and what goes with it.
        #[schema(value_type = Vec<TextOrItem>)]
        pub texts: Items<'a>,
    }
}

impl<'a> Item<'a> {
    /// Reads an item of `texts`.
    pub fn parse(raw: &'a RawValue) -> Result<Self, ApiError> {
        let json = raw.get();
        let text = match json.as_bytes().first() {
            Some(b'"') if memchr::memchr(b'\\', json.as_bytes()).is_none() => Text(json[1..json.len() - 1].into()),
            Some(b'"') => parse(json)?,
            Some(b'{') => return parse(json),
            _ => return Err(ApiError::invalid_request("an item of `texts` is a string, or an object with `text`")),
        };
        Ok(Self { text: Some(text), ..Self::default() })
    }
}

impl<'a, I: KeyGroup<'a>> Deserialize<'a> for EncodeRequest<'a, I> {
    fn deserialize<D: Deserializer<'a>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_map(Self::default())
    }
}

impl<'a, I: KeyGroup<'a>> Visitor<'a> for EncodeRequest<'a, I> {
    type Value = Self;

    fn expecting(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str("an object")
    }

    fn visit_map<M: MapAccess<'a>>(mut self, mut map: M) -> Result<Self, M::Error> {
        let names = || I::names().chain(Options::names());
        let bit = |key: &str| names().position(|name| name == key).map(|index| 1u64 << index);
        let mut seen = 0;
        while let Some(key) = map.next_key::<Text>()? {
            match bit(&key) {
                None => reject_key(&key, names(), &mut map)?,
                Some(bit) if seen & bit != 0 => return Err(Error::custom(format_args!("duplicate field `{}`", &*key))),
                Some(bit) => {
                    seen |= bit;
                    self.input.read(&key, &mut map)?;
                    self.options.read(&key, &mut map)?;
                }
            }
        }
        match Options::needed().chain(I::needed()).find(|key| bit(key).is_none_or(|bit| seen & bit == 0)) {
            Some(key) => Err(Error::missing_field(key)),
            None => Ok(self),
        }
    }
}

/// Refuses a key that this route does not take. Another route's may be null, which counts as left out.
#[cold]
fn reject_key<'a, M: MapAccess<'a>>(
    key: &str,
    known: impl Iterator<Item = &'static str>,
    map: &mut M,
) -> Result<(), M::Error> {
    let routes = [
        (Item::has(key), "/v1/encode, or into an item of `texts`"),
        (BatchInput::has(key), "/v1/batch/encode"),
        (DocumentItem::has(key), "/v1/documents/encode, or into an item of `documents`"),
        (DocumentOptions::has(key), "/v1/documents/encode"),
        (DocumentBatch::has(key), "/v1/batch/documents/encode"),
    ];
    let message = match routes.into_iter().find(|(has_key, _)| *has_key) {
        Some(_) if map.next_value::<Option<IgnoredAny>>()?.is_none() => return Ok(()),
        Some((_, route)) => format!("`{key}` goes to {route}"),
        None => format!("unknown field `{key}`, expected one of `{}`", known.collect::<Vec<_>>().join("`, `")),
    };
    Err(Error::custom(message))
}
