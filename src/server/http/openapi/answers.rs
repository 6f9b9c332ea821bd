//! The shapes of the answers that are written by hand, for speed.
//!
//! Nothing makes these types, so `scripts/web/test_openapi.py` holds real answers to them. A key
//! that is `nullable = false` is left out rather than null.

#![allow(dead_code, reason = "only their schemas are used")]

use utoipa::ToSchema;

use crate::server::http::error::ApiError;
use crate::server::http::schemas::{Layout, Span, Translation};

/// The tokens of one input. It has the fields that the request asked for, most of them with one value for each token.
#[derive(ToSchema)]
pub struct Encoding {
    /// The tokens as strings.
    #[schema(nullable = false)]
    tokens: Option<Vec<String>>,
    /// The token ids.
    #[schema(nullable = false)]
    ids: Option<Vec<u32>>,
    /// Each token's span in the original text, or in `pair`. It is `[0, 0]` for a token that tokend added.
    #[schema(nullable = false)]
    offsets: Option<Vec<Span>>,
    /// The index of each token's word, counted from 0 in each text. It is `null` for a token that tokend added.
    #[schema(nullable = false)]
    word_ids: Option<Vec<Option<u32>>>,
    /// 0 for a token of the first text, and 1 for a token of the second.
    #[schema(nullable = false)]
    type_ids: Option<Vec<u8>>,
    /// 0 for padding, and 1 for every other token.
    #[schema(nullable = false)]
    attention_mask: Option<Vec<u8>>,
    /// 1 for special tokens and padding, and 0 for every other token.
    #[schema(nullable = false)]
    special_tokens_mask: Option<Vec<u8>>,
    /// The spans of the text that became the unknown token.
    #[schema(nullable = false)]
    unknown: Option<Vec<Span>>,
    /// The spans of the second text that became the unknown token.
    #[schema(nullable = false)]
    unknown_pair: Option<Vec<Span>>,
    /// With `stride`, the further windows, which hold the tokens that did not fit `max_length`.
    #[schema(nullable = false, no_recursion)]
    overflowing: Option<Vec<Encoding>>,
    /// With the field `entities`, the id of each entity.
    #[schema(nullable = false)]
    entity_ids: Option<Vec<u32>>,
    /// For each entity, the positions of its tokens, padded with -1.
    #[schema(nullable = false)]
    entity_position_ids: Option<Vec<Vec<i32>>>,
    /// 0 for an entity that is padding, and 1 for every other entity.
    #[schema(nullable = false)]
    entity_attention_mask: Option<Vec<u8>>,
    /// For the task `entity_span_classification`, the position of each entity's first token.
    #[schema(nullable = false)]
    entity_start_positions: Option<Vec<i32>>,
    /// For the task `entity_span_classification`, the position of each entity's last token.
    #[schema(nullable = false)]
    entity_end_positions: Option<Vec<i32>>,
    /// The number of tokens, including special tokens and padding.
    count: usize,
    /// With `max_length`, the number of tokens that truncation removed.
    #[schema(nullable = false)]
    truncated: Option<usize>,
    /// With `max_length`, the number of entities that truncation removed.
    #[schema(nullable = false)]
    truncated_entities: Option<usize>,
    /// With `target_lang`, the language token that the model's decoder must start with, if it needs one.
    #[schema(nullable = false)]
    target_prefix: Option<Vec<String>>,
    /// The ids of `target_prefix`, if the field `ids` was requested.
    #[schema(nullable = false)]
    target_prefix_ids: Option<Vec<u32>>,
}

#[derive(ToSchema)]
pub struct Encodings {
    /// An encoding or an error for each input, in the order of the request.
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
    /// The decoded text.
    text: String,
    /// Each token's span in `text`. Tokens that are bytes of one character share that character's span.
    #[schema(nullable = false)]
    offsets: Option<Vec<Span>>,
}

#[derive(ToSchema)]
pub struct Decodings {
    /// A text or an error for each list, in the order of the request.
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
    /// The inputs for the translation model, in order.
    segments: Vec<Segment>,
    /// With `with_texts`, each segment as the text that the model reads.
    #[schema(nullable = false)]
    texts: Option<Vec<String>>,
    /// Send this back unchanged with the translations, to `/v1/documents/decode`.
    layout: Layout,
}

#[derive(ToSchema)]
pub struct EncodedDocuments {
    /// An encoded document or an error for each document, in the order of the request.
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
    /// A translation or an error for each document, in the order of the request.
    #[schema(inline)]
    results: Vec<TranslationOrError>,
}

#[derive(ToSchema)]
#[serde(untagged)]
enum TranslationOrError {
    Done(Translation),
    Failed(Error),
}

/// The encoding of a sentence, or of a part of a long sentence.
#[derive(ToSchema)]
struct Segment {
    #[serde(flatten)]
    encoding: Encoding,
    /// The segment's span in `text`, or in its item of `sentences`.
    span: Span,
    /// With `sentences`, the index of the item that the segment comes from.
    #[schema(nullable = false)]
    sentence: Option<usize>,
}

#[derive(ToSchema)]
pub struct Vocabulary {
    /// All tokens, in the order of their ids.
    tokens: Vec<String>,
}

#[derive(ToSchema)]
pub struct Status {
    status: String,
}

/// The response to a request that failed, or the result of a batch item that failed.
#[derive(ToSchema)]
#[schema(examples(json!({"error": {"code": "loading", "message": "models are still loading; try again shortly"}})))]
pub struct Error {
    error: ApiError,
}
