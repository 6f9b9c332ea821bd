//! The JSON that clients send. Strings are borrowed from the body wherever they have no escape.
//!
//! The items of a batch stay raw until a worker reaches them. That spreads the parsing over the
//! cores, and lets a bad item fail alone.

use std::borrow::Cow;
use std::fmt;

use axum::body::Body;
use axum::http::{HeaderValue, header};
use axum::response::Response;
use bytes::Bytes;
use serde::Deserialize;
use serde::de::{DeserializeSeed, Deserializer, SeqAccess, Visitor};
use serde_json::value::RawValue;
use utoipa::ToSchema;

use super::error::ApiError;
use super::openapi::{Span, TextOrItem};
use crate::document::{Class, Layout};
use crate::model::{Field, Padding, SampleKeys, Side};
use crate::service::config::MOST_BATCH_ITEMS;
use crate::text::{OffsetUnit, Strings, nearest};

/// The body of every route that encodes.
#[derive(Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct EncodeRequest<'a> {
    /// A name that `/v1/models` lists.
    #[serde(borrow)]
    #[schema(value_type = String)]
    pub model: Text<'a>,
    /// What to encode, of up to `max_text_bytes`.
    #[serde(borrow)]
    #[schema(value_type = Option<String>)]
    pub text: Option<Text<'a>>,
    /// A second text, encoded after the first.
    #[serde(borrow)]
    #[schema(value_type = Option<String>)]
    pub pair: Option<Text<'a>>,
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
    /// Each is a string, or an object with `text` and what goes with it.
    #[serde(borrow)]
    #[schema(value_type = Option<Vec<TextOrItem>>)]
    pub texts: Option<Items<'a>>,
    /// The columns of the answer: by default `tokens`, and `ids` if the model has them. `[]` just counts.
    pub fields: Option<Vec<Field>>,
    /// The text's language, in place of the config's. A kind without rules for languages ignores it.
    #[serde(borrow)]
    #[schema(value_type = Option<String>)]
    pub lang: Option<Text<'a>>,
    /// The language that the text is translated into.
    #[serde(borrow)]
    #[schema(value_type = Option<String>)]
    pub target_lang: Option<Text<'a>>,
    /// Of a translation model; `source` by default.
    pub side: Option<Side>,
    /// What offsets and spans count; `char` by default.
    pub offset_unit: Option<OffsetUnit>,
    /// Add the frame that the model needs, such as `[CLS] … [SEP]`.
    #[schema(default = true)]
    pub add_special_tokens: Option<bool>,
    /// Read `</s>` or `[SEP]` in the text as that token.
    #[schema(default = false)]
    pub parse_special_tokens: Option<bool>,
    /// The most tokens of an encoding, frame included.
    #[schema(value_type = Option<u64>)]
    pub max_length: Option<usize>,
    /// Pad on the right, to the batch's `longest` or to `max_length`, which must then be given.
    pub padding: Option<Padding>,
    /// Draw the cut at random, for training data.
    pub sample: Option<SampleKeys>,
    /// Answer 409 unless the model has this fingerprint.
    #[serde(borrow)]
    #[schema(value_type = Option<String>)]
    pub fingerprint: Option<Text<'a>>,
    /// In place of `text`: a document that is split already.
    #[serde(borrow)]
    #[schema(value_type = Option<Vec<String>>)]
    pub sentences: Option<Items<'a>>,
    /// Classes of spans that must not be translated.
    pub protect: Option<Vec<Class>>,
    /// Strings that must not be translated.
    #[serde(borrow)]
    #[schema(value_type = Option<Vec<String>>)]
    pub terms: Option<Items<'a>>,
    /// Goes before each segment, as T5's task must.
    #[serde(borrow)]
    #[schema(value_type = Option<String>)]
    pub prefix: Option<Text<'a>>,
}

/// The items of a batch. One of two bytes takes sixteen here, so past any limit they are only counted.
#[derive(Default)]
pub struct Items<'a> {
    pub kept: Vec<&'a RawValue>,
    pub count: usize,
}

impl<'a> Items<'a> {
    /// Where a chunk of these items starts.
    pub fn place_of(&self, chunk: &[&'a RawValue]) -> u64 {
        chunk.first().and_then(|first| self.kept.element_offset(first)).unwrap_or(0) as u64
    }
}

impl<'de: 'a, 'a> Deserialize<'de> for Items<'a> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_seq(Self::default())
    }
}

impl<'de: 'a, 'a> Visitor<'de> for Items<'a> {
    type Value = Self;

    fn expecting(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str("a list")
    }

    fn visit_seq<A: SeqAccess<'de>>(mut self, mut list: A) -> Result<Self, A::Error> {
        while let Some(item) = list.next_element()? {
            self.count += 1;
            if self.count <= MOST_BATCH_ITEMS {
                self.kept.push(item);
            }
        }
        Ok(self)
    }
}

/// An item of `texts`, in its long form.
#[derive(Default, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct Item<'a> {
    #[serde(borrow)]
    #[schema(value_type = String)]
    pub text: Text<'a>,
    /// A second text, encoded after the first.
    #[serde(borrow)]
    #[schema(value_type = Option<String>)]
    pub pair: Option<Text<'a>>,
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

/// The body of every route that decodes. `L` holds one raw list, or many.
#[derive(Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct DecodeRequest<'a, L> {
    /// A name that `/v1/models` lists.
    #[serde(borrow)]
    #[schema(value_type = String)]
    pub model: Text<'a>,
    /// Each must be in the vocabulary.
    #[schema(value_type = Option<Vec<u32>>)]
    pub ids: Option<L>,
    /// In place of `ids`. They need not be in the vocabulary.
    #[schema(value_type = Option<Vec<String>>)]
    pub tokens: Option<L>,
    /// As `/v1/documents/encode` gave it.
    #[serde(borrow)]
    #[schema(value_type = Option<Layout>)]
    pub layout: Option<&'a RawValue>,
    /// Drop special tokens, but never the unknown one.
    #[schema(default = true)]
    pub skip_special_tokens: Option<bool>,
    /// Of a translation model; `target` by default.
    pub side: Option<Side>,
    /// The text's language, in place of the config's. A kind without rules for languages ignores it.
    #[serde(borrow)]
    #[schema(value_type = Option<String>)]
    pub lang: Option<Text<'a>>,
    /// The language that the text is translated into.
    #[serde(borrow)]
    #[schema(value_type = Option<String>)]
    pub target_lang: Option<Text<'a>>,
    /// Answer 409 unless the model has this fingerprint.
    #[serde(borrow)]
    #[schema(value_type = Option<String>)]
    pub fingerprint: Option<Text<'a>>,
}

/// serde borrows a `Cow` only as a field of its own, not inside an `Option`.
#[derive(Clone, Default, Deserialize)]
#[serde(transparent)]
pub struct Text<'a>(#[serde(borrow)] Cow<'a, str>);

impl std::ops::Deref for Text<'_> {
    type Target = str;

    fn deref(&self) -> &str {
        &self.0
    }
}

impl<'a> EncodeRequest<'a> {
    pub fn refuse_document_keys(&self) -> Result<(), ApiError> {
        match self {
            Self { sentences: None, protect: None, terms: None, prefix: None, .. } => Ok(()),
            _ => Err(ApiError::invalid_request(
                "`sentences`, `protect`, `terms` and `prefix` go to /v1/documents/encode",
            )),
        }
    }

    /// Takes out the keys that describe one input. Returns whether `text` was among them.
    pub fn take_item(&mut self) -> (Item<'a>, bool) {
        let Self { entity_spans, entities, entity_spans_pair, entities_pair, .. } = *self;
        let (has_text, text, pair) = (self.text.is_some(), self.text.take().unwrap_or_default(), self.pair.take());
        (Item { text, pair, entity_spans, entities, entity_spans_pair, entities_pair }, has_text)
    }
}

impl<'a> Item<'a> {
    /// Whether it has nothing beside its text.
    pub fn is_plain(&self) -> bool {
        self.pair.is_none() && self.raw_mentions().iter().all(Option::is_none)
    }

    pub fn parse(raw: &'a RawValue) -> Result<Self, ApiError> {
        let json = raw.get();
        let text = match json.as_bytes().first() {
            Some(b'"') if memchr::memchr(b'\\', json.as_bytes()).is_none() => Text(json[1..json.len() - 1].into()),
            Some(b'"') => parse(json)?,
            Some(b'{') => return parse(json),
            _ => return Err(ApiError::invalid_request("an item of `texts` is a string, or an object with `text`")),
        };
        Ok(Self { text, ..Self::default() })
    }
}

/// Reads a request's body, whatever its content type says.
pub fn parse_body<'a, T: Deserialize<'a>>(body: &'a [u8]) -> Result<T, ApiError> {
    let json = simdutf8::compat::from_utf8(body)
        .map_err(|error| ApiError::invalid_json(format!("the body is not UTF-8 at byte {}", error.valid_up_to())))?;
    let json = json.trim_start_matches('\u{FEFF}');
    if !json.trim_ascii_start().starts_with('{') {
        return Err(ApiError::invalid_json(r#"the body must be a JSON object, such as {"model": "…", "text": "…"}"#));
    }
    parse(json)
}

pub fn parse<'a, T: Deserialize<'a>>(json: &'a str) -> Result<T, ApiError> {
    serde_json::from_str(json).map_err(|error| {
        // Tracking the path is slow, so only a second pass over a bad body does it.
        let traced = serde_path_to_error::deserialize::<_, T>(&mut serde_json::Deserializer::from_str(json));
        let message = traced.err().map_or_else(|| error.to_string(), |traced| traced.to_string());
        if error.is_data() {
            ApiError::invalid_request(nearest::with_hint(&message))
        } else {
            ApiError::invalid_json(message)
        }
    })
}

/// Reads a raw list into a buffer that outlives it, so that no element is allocated.
pub fn parse_into<B: Buffer>(raw: &RawValue, buffer: &mut B) -> serde_json::Result<()> {
    raw.deserialize_seq(Elements(buffer))
}

pub trait Buffer {
    const EXPECTED: &str;

    /// Takes the next element, if there is one.
    fn take<'de, A: SeqAccess<'de>>(&mut self, list: &mut A) -> Result<Option<()>, A::Error>;
}

impl Buffer for Vec<u32> {
    const EXPECTED: &str = "a list of ids";

    fn take<'de, A: SeqAccess<'de>>(&mut self, list: &mut A) -> Result<Option<()>, A::Error> {
        Ok(list.next_element()?.map(|id| self.push(id)))
    }
}

impl Buffer for Strings {
    const EXPECTED: &str = "a list of tokens";

    fn take<'de, A: SeqAccess<'de>>(&mut self, list: &mut A) -> Result<Option<()>, A::Error> {
        list.next_element_seed(Token(self))
    }
}

struct Elements<'b, B>(&'b mut B);

impl<'de, B: Buffer> Visitor<'de> for Elements<'_, B> {
    type Value = ();

    fn expecting(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(B::EXPECTED)
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut list: A) -> Result<(), A::Error> {
        while self.0.take(&mut list)?.is_some() {}
        Ok(())
    }
}

struct Token<'b>(&'b mut Strings);

impl<'de> DeserializeSeed<'de> for Token<'_> {
    type Value = ();

    fn deserialize<D: Deserializer<'de>>(self, deserializer: D) -> Result<(), D::Error> {
        deserializer.deserialize_str(self)
    }
}

impl Visitor<'_> for Token<'_> {
    type Value = ();

    fn expecting(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str("a token, which is a string")
    }

    fn visit_str<E>(self, token: &str) -> Result<(), E> {
        self.0.push(token);
        Ok(())
    }
}

pub fn json_response(json: Bytes) -> Response {
    let mut response = Response::new(Body::from(json));
    response.headers_mut().insert(header::CONTENT_TYPE, HeaderValue::from_static("application/json"));
    response
}
