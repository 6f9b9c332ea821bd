//! The OpenAPI schemas of the core's types, which know nothing of OpenAPI themselves.
//!
//! `scripts/web/test_openapi.py` holds real requests and answers to them.

#![allow(dead_code, reason = "only their schemas are used")]

use serde_json::json;
use tokend_core::{document, engine, model, text};
use utoipa::openapi::{ArrayBuilder, ObjectBuilder, RefOr, Schema, Type};
use utoipa::{PartialSchema, ToSchema};

/// Declares the schema of a string that is one of some `values`, as serde writes them.
macro_rules! one_of {
    ($name:ident: $values:expr, $about:literal) => {
        pub struct $name;

        impl ToSchema for $name {}

        impl PartialSchema for $name {
            fn schema() -> RefOr<Schema> {
                let values = Some($values.map(|value| json!(value)));
                ObjectBuilder::new().schema_type(Type::String).enum_values(values).description(Some($about)).into()
            }
        }
    };
}

one_of!(Field: model::Field::ALL, "A column of an encoding.");
one_of!(Role: model::Role::ALL, "What a special token is for.");
one_of!(Side: model::Side::ALL, "Which text of a translation model is meant: the one that goes in, or the one that comes out.");
one_of!(Padding: engine::Padding::ALL, "The length that encodings are padded to.");
one_of!(Truncation: model::Strategy::ALL, "Which of a text and its pair is cut.");
one_of!(Direction: model::Direction::ALL, "An end of an encoding.");
one_of!(DecodeField: engine::DecodeField::ALL, "What a decoded text comes with.");
one_of!(OffsetUnit: text::OffsetUnit::ALL, "`char` is code points, as Python counts; `byte` is UTF-8; `utf16` is as JavaScript and Java count.");
one_of!(SpanClass: document::Class::ALL, "A kind of span that can be kept from translation.");
one_of!(Writing: document::Spacing::ALL, "Where a language puts spaces: between words, only between phrases, or nowhere.");
one_of!(Joins: ["previous", "next"], "The word that a span touches, with no space between them.");

pub struct Span;

impl ToSchema for Span {}

impl PartialSchema for Span {
    fn schema() -> RefOr<Schema> {
        let pair = ArrayBuilder::new().items(u32::schema()).min_items(Some(2)).max_items(Some(2));
        pair.description(Some("`[start, end]`, counted in `offset_unit`. The end is not part of it.")).into()
    }
}

/// How to draw a cut at random.
#[derive(ToSchema)]
#[serde(deny_unknown_fields)]
pub struct Sample {
    /// For a unigram model: the lower this is, the more its cuts vary. It is 0.1 by default.
    alpha: Option<f64>,
    /// Sample among this many best cuts of a unigram model. The default, -1, is all.
    nbest_size: Option<i64>,
    /// Leave out each merge of a BPE model with this probability.
    dropout: Option<f64>,
    /// What a draw depends on, beside the text's place. Without it, each request has a new one.
    seed: Option<u64>,
    /// The place of the first text in its corpus.
    first_index: Option<u64>,
}

/// All of a document that its model does not see.
#[derive(ToSchema)]
#[serde(deny_unknown_fields)]
pub struct Layout {
    version: u64,
    /// The writing of the target language, if that is known.
    target: Option<Writing>,
    /// That language's code.
    target_lang: Option<String>,
    /// The letters of the stand-ins, unless protection was off.
    stem: Option<String>,
    segments: Vec<Slot>,
    /// The white space at the end.
    after: String,
}

/// The place of one segment.
#[derive(ToSchema)]
#[serde(deny_unknown_fields)]
struct Slot {
    /// The white space since the previous segment.
    before: String,
    writing: Option<Writing>,
    protected: Option<Vec<ProtectedSpan>>,
    /// The source's own text that looks like a stand-in.
    lookalikes: Option<Vec<String>>,
    respelled: Option<Vec<RespelledWord>>,
}

/// A protected span.
#[derive(ToSchema)]
#[serde(deny_unknown_fields)]
struct ProtectedSpan {
    stand_in: String,
    text: String,
    /// The percentage of the segment's words that come before it. 100 is after the punctuation too.
    #[schema(maximum = 100)]
    at: Option<u8>,
    joins: Option<Joins>,
}

/// A capitalized word that the model saw in another spelling.
#[derive(ToSchema)]
#[serde(deny_unknown_fields)]
struct RespelledWord {
    seen: String,
    text: String,
}

/// A translated document.
#[derive(ToSchema)]
pub struct Translation {
    text: String,
    /// The protected spans that the model dropped or repeated. Each is in `text` once all the same.
    lost: Vec<Lost>,
    /// The numbers of the segments whose translation was empty.
    empty: Vec<usize>,
    /// The numbers of the segments in which the model wrote its unknown token, which `text` leaves out.
    unknown: Vec<usize>,
}

/// A protected span whose stand-in did not come back exactly once.
#[derive(ToSchema)]
struct Lost {
    text: String,
    segment: usize,
    count: usize,
}
