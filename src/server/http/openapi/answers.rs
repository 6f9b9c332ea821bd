//! The shapes of the answers that are written by hand, for speed.
//!
//! Nothing makes these types, so `scripts/web/test_openapi.py` holds real answers to them. A key
//! that is `nullable = false` is left out rather than null.

#![allow(dead_code, reason = "only their schemas are used")]

use utoipa::ToSchema;

use crate::server::http::error::ApiError;
use crate::server::http::schemas::{Layout, Span, Translation};

/// A text as tokens. It has the columns that `fields` asked for, each with one value for each token.
#[derive(ToSchema)]
pub struct Encoding {
    #[schema(nullable = false)]
    tokens: Option<Vec<String>>,
    #[schema(nullable = false)]
    ids: Option<Vec<u32>>,
    /// Each token's place in the text as it was sent, or in its pair; `[0, 0]` for an added token.
    #[schema(nullable = false)]
    offsets: Option<Vec<Span>>,
    /// The number of each token's word, from 0 in each text; `null` for an added token.
    #[schema(nullable = false)]
    word_ids: Option<Vec<Option<u32>>>,
    /// 0 in the text, 1 in its pair.
    #[schema(nullable = false)]
    type_ids: Option<Vec<u8>>,
    /// 0 for padding, else 1.
    #[schema(nullable = false)]
    attention_mask: Option<Vec<u8>>,
    /// 1 for special tokens and padding, else 0.
    #[schema(nullable = false)]
    special_tokens_mask: Option<Vec<u8>>,
    /// The spans of the text that became the unknown token.
    #[schema(nullable = false)]
    unknown: Option<Vec<Span>>,
    /// The spans of the pair that became the unknown token.
    #[schema(nullable = false)]
    unknown_pair: Option<Vec<Span>>,
    /// With `stride`: the encodings of what `max_length` cut off.
    #[schema(nullable = false, no_recursion)]
    overflowing: Option<Vec<Encoding>>,
    /// With the field `entities`: the id of each.
    #[schema(nullable = false)]
    entity_ids: Option<Vec<u32>>,
    /// For each entity, the places of its tokens, padded with -1.
    #[schema(nullable = false)]
    entity_position_ids: Option<Vec<Vec<i32>>>,
    /// 0 for an entity that is padding, else 1.
    #[schema(nullable = false)]
    entity_attention_mask: Option<Vec<u8>>,
    /// Under `entity_span_classification`: each entity's first token.
    #[schema(nullable = false)]
    entity_start_positions: Option<Vec<i32>>,
    /// Under `entity_span_classification`: each entity's last token.
    #[schema(nullable = false)]
    entity_end_positions: Option<Vec<i32>>,
    /// The number of tokens, with special tokens and padding.
    count: usize,
    /// With `max_length`: how many tokens were dropped.
    #[schema(nullable = false)]
    truncated: Option<usize>,
    /// With `max_length`: how many entities were dropped.
    #[schema(nullable = false)]
    truncated_entities: Option<usize>,
    /// With `target_lang`, where the decoder must start with a language token: that token.
    #[schema(nullable = false)]
    target_prefix: Option<Vec<String>>,
    /// The ids of `target_prefix`, with the field `ids`.
    #[schema(nullable = false)]
    target_prefix_ids: Option<Vec<u32>>,
}

#[derive(ToSchema)]
pub struct Encodings {
    /// One for each item, in their order.
    #[schema(inline)]
    results: Vec<EncodingOrError>,
}

#[derive(ToSchema)]
#[serde(untagged)]
enum EncodingOrError {
    Done(Box<Encoding>),
    Failed(Error),
}

#[derive(ToSchema)]
pub struct Decoding {
    text: String,
    /// Each token's place in `text`. The bytes of one character share its span.
    #[schema(nullable = false)]
    offsets: Option<Vec<Span>>,
}

#[derive(ToSchema)]
pub struct Decodings {
    /// One for each list, in their order.
    #[schema(inline)]
    results: Vec<DecodingOrError>,
}

#[derive(ToSchema)]
#[serde(untagged)]
enum DecodingOrError {
    Done(Decoding),
    Failed(Error),
}

#[derive(ToSchema)]
pub struct EncodedDocument {
    segments: Vec<Segment>,
    /// With `with_texts`: each segment as the model reads it.
    #[schema(nullable = false)]
    texts: Option<Vec<String>>,
    /// Send it back as it is, with the translation.
    layout: Layout,
}

#[derive(ToSchema)]
pub struct EncodedDocuments {
    /// One for each document, in their order.
    #[schema(inline)]
    results: Vec<EncodedDocumentOrError>,
}

#[derive(ToSchema)]
#[serde(untagged)]
enum EncodedDocumentOrError {
    Done(Box<EncodedDocument>),
    Failed(Error),
}

#[derive(ToSchema)]
pub struct Translations {
    /// One for each document, in their order.
    #[schema(inline)]
    results: Vec<TranslationOrError>,
}

#[derive(ToSchema)]
#[serde(untagged)]
enum TranslationOrError {
    Done(Translation),
    Failed(Error),
}

/// The encoding of a sentence, or of a piece of a long one.
#[derive(ToSchema)]
struct Segment {
    #[serde(flatten)]
    encoding: Encoding,
    /// Its place in `text`, or in its item of `sentences`.
    span: Span,
    /// With `sentences`: the number of its item.
    #[schema(nullable = false)]
    sentence: Option<usize>,
}

#[derive(ToSchema)]
pub struct Vocabulary {
    /// In the order of their ids.
    tokens: Vec<String>,
}

#[derive(ToSchema)]
pub struct Status {
    status: String,
}

/// The answer to a request that failed, or the result of an item that did.
#[derive(ToSchema)]
#[schema(examples(json!({"error": {"code": "invalid_request", "message": "give exactly one of `ids` and `tokens`"}})))]
pub struct Error {
    error: ApiError,
}
