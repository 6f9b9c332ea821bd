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
        /// The name of a model that `/v1/models` lists. If it is left out, `lang` and `target_lang` choose the model.
        #[schema(value_type = Option<String>)]
        pub model: Option<Text<'a>>,
        /// The fields to return. The default is `tokens`, and `ids` if the model has them. `[]` returns only `count`.
        #[schema(value_type = Option<Vec<schemas::Field>>)]
        pub fields: Option<Vec<Field>>,
        /// The language of the text, which overrides the model's config. A model without language-specific rules
        /// ignores it.
        #[schema(value_type = Option<String>)]
        pub lang: Option<Text<'a>>,
        /// The language that the text is translated into.
        #[schema(value_type = Option<String>)]
        pub target_lang: Option<Text<'a>>,
        /// For a translation model, whether the text is the source or the target. The default is `source`.
        #[schema(value_type = Option<schemas::Side>)]
        pub side: Option<Side>,
        /// The unit of offsets and spans. The default is `char`.
        #[schema(value_type = Option<schemas::OffsetUnit>)]
        pub offset_unit: Option<OffsetUnit>,
        /// Whether to add the special tokens that the model needs, such as `[CLS] … [SEP]`.
        #[schema(default = true)]
        pub add_special_tokens: Option<bool>,
        /// Whether a special token that appears in the text, such as `</s>` or `[SEP]`, is encoded as that token.
        #[schema(default = false)]
        pub parse_special_tokens: Option<bool>,
        /// The maximum number of tokens, including special tokens. A longer text is truncated, but a longer sentence of
        /// a document is split into several segments.
        #[schema(value_type = Option<u64>)]
        pub max_length: Option<Integer<usize>>,
        /// Which text of a pair is truncated to fit `max_length`. The default is `longest_first`.
        #[schema(value_type = Option<schemas::Truncation>)]
        pub truncation: Option<Strategy>,
        /// The end at which tokens are removed. The default is the model's own, which is usually `right`.
        #[schema(value_type = Option<schemas::Direction>)]
        pub truncation_side: Option<Direction>,
        /// Returns the tokens that do not fit `max_length` in `overflowing`, as windows that overlap by this many
        /// tokens.
        #[schema(value_type = Option<u64>)]
        pub stride: Option<Integer<usize>>,
        /// The end at which padding is added. The default is the model's own, which is usually `right`.
        #[schema(value_type = Option<schemas::Direction>)]
        pub padding_side: Option<Direction>,
        /// Pads to the `longest` encoding of the batch, or to `max_length`, which must then be set.
        #[schema(value_type = Option<schemas::Padding>)]
        pub padding: Option<Padding>,
        /// Samples a random segmentation instead of the best one, to vary training data.
        #[schema(value_type = Option<schemas::Sample>)]
        pub sample: Option<SampleOptions>,
        /// With `messages`, whether to append the tokens that start the assistant's turn.
        #[schema(default = false)]
        pub add_generation_prompt: Option<bool>,
        /// With `messages`, the JSON Schema of each tool that the model may call.
        #[schema(value_type = Option<Vec<Object>>)]
        pub tools: Option<&'a RawValue>,
        /// With `messages`, the name of the chat template to use, if the model has several.
        #[schema(value_type = Option<String>)]
        pub chat_template: Option<Text<'a>>,
        /// With `messages`, additional variables for the chat template, such as `enable_thinking`.
        #[schema(value_type = Option<Object>)]
        pub chat_template_kwargs: Option<&'a RawValue>,
        /// The fingerprint that the model must have. If it has another, the request fails with status 409.
        #[schema(value_type = Option<String>)]
        pub fingerprint: Option<Text<'a>>,
    }
}

key_group! {
    /// One input to encode, with an optional second text and entities.
    #[derive(Deserialize)]
    #[serde(deny_unknown_fields)]
    pub struct Item<'a> needing [] {
        /// The text to encode. It may have up to `max_text_bytes` bytes.
        #[serde(borrow)]
        #[schema(value_type = Option<String>)]
        pub text: Option<Text<'a>>,
        /// Text that is already split into words, instead of `text`. `word_ids` are indexes into this list, and each
        /// offset is relative to its word.
        #[serde(borrow)]
        #[schema(value_type = Option<Vec<String>>)]
        pub words: Option<&'a RawValue>,
        /// A conversation to render with the model's chat template, instead of `text`.
        #[serde(borrow)]
        #[schema(value_type = Option<Vec<Object>>)]
        pub messages: Option<&'a RawValue>,
        /// A second text, which is encoded after the first.
        #[serde(borrow)]
        #[schema(value_type = Option<String>)]
        pub pair: Option<Text<'a>>,
        /// A second text that is already split into words, instead of `pair`.
        #[serde(borrow)]
        #[schema(value_type = Option<Vec<String>>)]
        pub words_pair: Option<&'a RawValue>,
        /// For a LUKE model, the spans of `text` that mention an entity.
        #[serde(borrow)]
        #[schema(value_type = Option<Vec<Span>>)]
        pub entity_spans: Option<&'a RawValue>,
        /// The name of the entity for each of `entity_spans`. If it is left out, each entity is `[MASK]`.
        #[serde(borrow)]
        #[schema(value_type = Option<Vec<String>>)]
        pub entities: Option<&'a RawValue>,
        /// For a LUKE model, the spans of `pair` that mention an entity.
        #[serde(borrow)]
        #[schema(value_type = Option<Vec<Span>>)]
        pub entity_spans_pair: Option<&'a RawValue>,
        /// The name of the entity for each of `entity_spans_pair`.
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
        /// The inputs to encode. Each is a string, or an object with `text`, `words` or `messages` and optionally a
        /// second text and entities.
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
            _ => {
                return Err(ApiError::invalid_request(
                    "each item of `texts` must be a string, or an object with `text`, `words` or `messages`",
                ));
            }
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
        (Item::has(key), "/v1/encode, or put it in an item of `texts`"),
        (BatchInput::has(key), "/v1/batch/encode"),
        (DocumentItem::has(key), "/v1/documents/encode, or put it in an item of `documents`"),
        (DocumentOptions::has(key), "/v1/documents/encode"),
        (DocumentBatch::has(key), "/v1/batch/documents/encode"),
    ];
    let message = match routes.into_iter().find(|(has_key, _)| *has_key) {
        Some(_) if map.next_value::<Option<IgnoredAny>>()?.is_none() => return Ok(()),
        Some((_, route)) => format!("`{key}` is not accepted here; send it to {route}"),
        None => format!("unknown field `{key}`, expected one of `{}`", known.collect::<Vec<_>>().join("`, `")),
    };
    Err(Error::custom(message))
}
