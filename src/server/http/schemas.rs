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
one_of!(Padding: model::Padding::ALL, "The length that encodings are padded to.");
one_of!(Truncation: model::Strategy::ALL, "Which of a text and its pair is cut.");
one_of!(Direction: model::Direction::ALL, "An end of an encoding.");
one_of!(DecodeField: engine::DecodeField::ALL, "What a decoded text comes with.");
one_of!(OffsetUnit: text::OffsetUnit::ALL, "`char` is code points, as Python counts; `byte` is UTF-8; `utf16` is as JavaScript and Java count.");
one_of!(SpanClass: document::Class::ALL, "A kind of span that can be kept from translation.");
one_of!(Writing: document::Spacing::ALL, "Where a language puts spaces: between words, only between phrases, or nowhere.");
one_of!(Joins: ["previous", "next", "both"], "The neighbours that something touches, with no space between them.");
one_of!(Format: document::Format::ALL, "A format of documents. `icu` is ICU's MessageFormat.");
one_of!(Markup: document::Markup::ALL, "`stand_ins` needs nothing from the model. With `alignment` it sees no tags, and decoding places them.");
one_of!(Escape: document::Escape::ALL, "The kind of place that a segment stands in.");
one_of!(TagRole: ["open", "close", "empty"], "Which tag of its element a tag is.");

pub struct Span;

impl ToSchema for Span {}

impl PartialSchema for Span {
    fn schema() -> RefOr<Schema> {
        let pair = ArrayBuilder::new().items(u32::schema()).min_items(Some(2)).max_items(Some(2));
        pair.description(Some("`[start, end]`, counted in `offset_unit`. The end is not part of it.")).into()
    }
}

/// How to draw a segmentation at random.
#[derive(ToSchema)]
#[serde(deny_unknown_fields)]
pub struct Sample {
    /// For a unigram model: the lower this is, the more its segmentations vary. It is 0.1 by default.
    alpha: Option<f64>,
    /// Sample among this many best segmentations of a unigram model. The default, -1, is all.
    nbest_size: Option<i64>,
    /// Leave out each merge of a BPE model with this probability.
    dropout: Option<f64>,
    /// What a draw depends on, beside the text's place. Without it, each request has a new one.
    seed: Option<u64>,
    /// The place of the first text in its corpus.
    first_index: Option<u64>,
}

#[derive(ToSchema)]
#[serde(deny_unknown_fields)]
pub struct GlossaryEntry {
    /// It matches whole words, as it is written.
    source: String,
    target: String,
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
    /// A document with markup, which the parts point into.
    source: Option<String>,
    /// The document as it was sent, if `source` is a rewriting of it.
    sent: Option<String>,
    segments: Vec<Slot>,
    /// What follows the last segment.
    after: Part,
}

/// A piece of a document: its text, or where it starts and ends in the bytes of `source`.
#[derive(ToSchema)]
#[serde(untagged)]
enum Part {
    Text(String),
    Bytes(Vec<u32>),
}

/// The place of one segment.
#[derive(ToSchema)]
#[serde(deny_unknown_fields)]
struct Slot {
    /// What stands between it and the previous segment.
    before: Part,
    /// The place in `before` of the space between two sentences.
    space_at: Option<u32>,
    writing: Option<Writing>,
    escape: Option<Escape>,
    /// Whether it stands inside a tag.
    attribute: Option<bool>,
    /// The segment as it was written, which comes back if the model copies what it has `seen`.
    source: Option<Part>,
    seen: Option<String>,
    /// Its bytes in `sent`.
    sent: Option<Vec<u32>>,
    protected: Option<Vec<ProtectedSpan>>,
    tags: Option<Vec<InlineTag>>,
    /// With alignment: the number of its tokens.
    count: Option<u32>,
    /// With alignment: the bytes of each token in `seen`.
    offsets: Option<Vec<Vec<u32>>>,
    line_breaks: Option<Vec<LineBreak>>,
    /// The source's own text that looks like a stand-in.
    lookalikes: Option<Vec<String>>,
    respelled: Option<Vec<RespelledWord>>,
}

/// A protected span.
#[derive(ToSchema)]
#[serde(deny_unknown_fields)]
struct ProtectedSpan {
    stand_in: String,
    text: Part,
    /// What a glossary has it come back as.
    target: Option<String>,
    /// How many of the segment's tags it is.
    tags: Option<u16>,
    /// The percentage of the segment's words that come before it. 100 is after the punctuation too.
    #[schema(maximum = 100)]
    at: Option<u8>,
    joins: Option<Joins>,
}

/// An inline tag.
#[derive(ToSchema)]
#[serde(deny_unknown_fields)]
struct InlineTag {
    /// Where it starts and ends in the bytes of `source`.
    text: Vec<u32>,
    role: TagRole,
    /// With alignment: its place in `seen`.
    at: Option<u32>,
    joins: Option<Joins>,
}

/// A line break inside a sentence.
#[derive(ToSchema)]
#[serde(deny_unknown_fields)]
struct LineBreak {
    text: String,
    /// The percentage of the segment that comes before it.
    #[schema(maximum = 100)]
    at: u8,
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
    segments: Vec<TranslatedSegment>,
    /// The protected spans and the tags that the model dropped, repeated or crossed. Each is in `text` once all the same.
    lost: Vec<Lost>,
    /// The numbers of the segments whose translation was empty.
    empty: Vec<usize>,
    /// The numbers of the segments in which the model wrote its unknown token, which `text` leaves out.
    unknown: Vec<usize>,
}

#[derive(ToSchema)]
struct TranslatedSegment {
    /// Its place in `text`.
    span: Span,
}

/// A protected span or a tag whose place is a guess.
#[derive(ToSchema)]
struct Lost {
    text: String,
    segment: usize,
    /// How often the model wrote its stand-in. With 1, its tags had crossed others.
    count: usize,
}
