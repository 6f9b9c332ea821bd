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

one_of!(Field: model::Field::ALL, "A field that an encoding can have.");
one_of!(Role: model::Role::ALL, "The purpose of a special token.");
one_of!(Side: model::Side::ALL, "The `source` is a translation model's input, and the `target` is its output.");
one_of!(Padding: model::Padding::ALL, "The length that encodings are padded to.");
one_of!(Truncation: model::Strategy::ALL, "Which text of a pair is truncated.");
one_of!(Direction: model::Direction::ALL, "One of the two ends of a list of tokens.");
one_of!(DecodeField: engine::DecodeField::ALL, "An additional field that decoding can return.");
one_of!(
    OffsetUnit: text::OffsetUnit::ALL,
    "`char` counts code points, as Python does. `byte` counts UTF-8 bytes. `utf16` counts UTF-16 code units, as \
     JavaScript and Java do."
);
one_of!(SpanClass: document::Class::ALL, "A class of spans that can be protected from translation.");
one_of!(
    Writing: document::Spacing::ALL,
    "Where a language puts spaces: between words, only between phrases, or nowhere."
);
one_of!(Joins: ["previous", "next", "both"], "The neighbouring words that a span or tag touches without a space.");
one_of!(Format: document::Format::ALL, "The format of a document. `icu` is ICU's MessageFormat.");
one_of!(
    Markup: document::Markup::ALL,
    "With `stand_ins`, the model sees a placeholder for each inline tag. With `alignment`, it sees no tags, and \
     decoding places them by the model's attention or word alignment."
);
one_of!(
    Escape: document::Escape::ALL,
    "The context of a segment in its document, which decides how its translation is escaped."
);
one_of!(TagRole: ["open", "close", "empty"], "Whether a tag is a start tag, an end tag or an empty element.");

pub struct Span;

impl ToSchema for Span {}

impl PartialSchema for Span {
    fn schema() -> RefOr<Schema> {
        let pair = ArrayBuilder::new().items(u32::schema()).min_items(Some(2)).max_items(Some(2));
        pair.description(Some("A range `[start, end]`, counted in `offset_unit`. The end is exclusive.")).into()
    }
}

/// The options for sampling a random segmentation, which is also called subword regularization.
#[derive(ToSchema)]
#[serde(deny_unknown_fields)]
pub struct Sample {
    /// For a unigram model, the smoothing parameter. Lower values give more varied segmentations. The default is 0.1.
    alpha: Option<f64>,
    /// For a unigram model, the number of best segmentations to sample from. The default, -1, means all of them.
    nbest_size: Option<i64>,
    /// For a BPE model, the probability of skipping each merge.
    dropout: Option<f64>,
    /// The random seed. A segmentation depends only on it and on the text's index. By default each request has a new
    /// seed.
    seed: Option<u64>,
    /// The index of the request's first text in its corpus, so that the result does not depend on how it is batched.
    first_index: Option<u64>,
}

#[derive(ToSchema)]
#[serde(deny_unknown_fields)]
pub struct GlossaryEntry {
    /// The words to find. They match only as whole words, and case matters.
    source: String,
    /// The text that replaces them in the translation.
    target: String,
}

/// Everything in a document that the model does not see, such as markup, white space and protected spans. Decoding
/// needs it to rebuild the document.
#[derive(ToSchema)]
#[serde(deny_unknown_fields)]
pub struct Layout {
    /// The version of the layout's format.
    version: u64,
    /// How the target language uses spaces, if that language is known.
    target: Option<Writing>,
    /// The code of the target language.
    target_lang: Option<String>,
    /// The letters that each stand-in starts with, unless protection was off. A stand-in is a placeholder, such as
    /// `XYZ101`, that the model sees instead of a protected span.
    stem: Option<String>,
    /// The whole document, if it has markup. Byte ranges in the layout refer to it.
    source: Option<String>,
    /// The document as it was sent, if tokend rewrote it to produce `source`.
    sent: Option<String>,
    /// An entry for each segment, in order.
    segments: Vec<Slot>,
    /// The part of the document that follows the last segment.
    after: Part,
}

/// A part of a document, as text or as a `[start, end]` range of bytes in `source`.
#[derive(ToSchema)]
#[serde(untagged)]
enum Part {
    Text(String),
    Bytes(Vec<u32>),
}

/// What the layout records about one segment.
#[derive(ToSchema)]
#[serde(deny_unknown_fields)]
struct Slot {
    /// The part of the document between the previous segment and this one.
    before: Part,
    /// The position in `before` of the space between two sentences.
    space_at: Option<u32>,
    writing: Option<Writing>,
    escape: Option<Escape>,
    /// Whether the segment is the value of an attribute.
    attribute: Option<bool>,
    /// The segment as it was written. It is restored if the model's output equals `seen`.
    source: Option<Part>,
    /// The segment as the model saw it.
    seen: Option<String>,
    /// The segment's range of bytes in the layout's `sent`.
    sent: Option<Vec<u32>>,
    protected: Option<Vec<ProtectedSpan>>,
    tags: Option<Vec<InlineTag>>,
    /// With `"markup": "alignment"`, the number of the segment's tokens.
    count: Option<u32>,
    /// With `"markup": "alignment"`, each token's range of bytes in `seen`.
    offsets: Option<Vec<Vec<u32>>>,
    line_breaks: Option<Vec<LineBreak>>,
    /// Text in the original that looks like a stand-in, and must not be removed.
    lookalikes: Option<Vec<String>>,
    respelled: Option<Vec<RespelledWord>>,
}

/// A span that must not be translated, and the stand-in that replaces it.
#[derive(ToSchema)]
#[serde(deny_unknown_fields)]
struct ProtectedSpan {
    stand_in: String,
    text: Part,
    /// The glossary's translation of the span.
    target: Option<String>,
    /// The number of the segment's inline tags that the span consists of.
    tags: Option<u16>,
    /// The percentage of the segment's words that come before the span. 100 means that it also follows the final
    /// punctuation.
    #[schema(maximum = 100)]
    at: Option<u8>,
    joins: Option<Joins>,
}

/// An inline tag.
#[derive(ToSchema)]
#[serde(deny_unknown_fields)]
struct InlineTag {
    /// The tag's `[start, end]` range of bytes in `source`.
    text: Vec<u32>,
    role: TagRole,
    /// With `"markup": "alignment"`, the tag's position in `seen`.
    at: Option<u32>,
    joins: Option<Joins>,
}

/// A line break inside a sentence.
#[derive(ToSchema)]
#[serde(deny_unknown_fields)]
struct LineBreak {
    text: String,
    /// The percentage of the segment that comes before the line break.
    #[schema(maximum = 100)]
    at: u8,
}

/// A capitalized word that the model saw in a different spelling, because its vocabulary lacks a letter.
#[derive(ToSchema)]
#[serde(deny_unknown_fields)]
struct RespelledWord {
    seen: String,
    text: String,
}

/// A translated document.
#[derive(ToSchema)]
pub struct Translation {
    /// The translation, in the format of the original.
    text: String,
    /// An entry for each segment, in order.
    segments: Vec<TranslatedSegment>,
    /// The protected spans and tags that the model dropped, repeated or wrongly nested. Each still appears exactly once
    /// in `text`.
    lost: Vec<Lost>,
    /// The indexes of the segments whose translation was empty.
    empty: Vec<usize>,
    /// The indexes of the segments in which the model produced the unknown token, which is left out of `text`.
    unknown: Vec<usize>,
}

#[derive(ToSchema)]
struct TranslatedSegment {
    /// The segment's span in `text`.
    span: Span,
}

/// A protected span or a tag whose position in the translation tokend had to guess.
#[derive(ToSchema)]
struct Lost {
    /// The text of the span or tag.
    text: String,
    /// The index of its segment.
    segment: usize,
    /// How many times the model produced its stand-in. 1 means that tags were wrongly nested.
    count: usize,
}
