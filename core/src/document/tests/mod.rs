//! What must hold for any document.

use proptest::prelude::*;

use super::assembly::Hypothesis;
use super::characters::SOFT_HYPHEN;
use super::encoder::Segment;
use super::whitespace::is_space;
use super::*;
use crate::engine::{Batch, DecodePlan, Driver, EncodeOptions, EncodePlan, ListBuffers, PadTo, Threads};
use crate::model::{Field, Model, Scratch};
use crate::output::arrays::ArraySink;
use crate::testing::{self, MODELS};
use crate::text::OffsetUnit;

/// It decodes any text as it was, but for the `▁` that it writes for a space.
const LOSSLESS: &str = "spm-bpe-bytes";

/// Text with structure, things to protect, and things that look like stand-ins.
fn document() -> impl Strategy<Value = String> {
    let parts = [
        "{x}",
        "{{ a. B }}",
        "%s",
        "<a\nb>",
        "</b>",
        "https://example.com/a?b",
        "me@example.com",
        "👩🏽‍🔬",
        "Acme Inc.",
        "XY",
        "XYZ",
        "XYZ101",
        "xyz102",
        "ＸＹＺ１０３",
        "XYZ10",
        "5",
        ". ",
        ".” ",
        "。",
        "日本語です。",
        "ภาษาไทย",
        "Dr. ",
        "\n",
        "\r\n\r\n  ",
        "\t",
        "\u{3000}",
        "\u{a0}",
        "\u{feff}",
        "{a} {b} {c} {d} {e} ",
    ];
    let part = prop_oneof![1 => testing::text(), 8 => prop::sample::select(parts.to_vec()).prop_map(String::from)];
    prop::collection::vec(part, 0..30).prop_map(|parts| parts.concat().replace('▁', "_").replace(SOFT_HYPHEN, "-"))
}

fn plan<'a>(model: &'a Model, max_length: Option<usize>, offset_unit: OffsetUnit, prefix: &'a str) -> Plan<'a> {
    let (fields, offset_unit) = (Some(model.default_fields().with(Field::Offsets)), Some(offset_unit));
    let encode =
        EncodePlan::assuming_language(model, &EncodeOptions { fields, max_length, offset_unit, ..Default::default() })
            .unwrap();
    let protection = Protection::new(None, &["Acme Inc.", "5"].into_iter().collect()).unwrap();
    Plan { model, encode, prefix, protection, max_segments: 1 << 20 }
}

fn encode<'a>(document: &Document<'a>) -> (Batch<'a>, Vec<Segment>) {
    Scratch::with(|scratch| document.encode_sentences(&document.sentences, scratch)).unwrap()
}

/// Decodes a document's own segments, by a layout that has been through JSON.
fn round_trip(source: Source, max_length: Option<usize>) -> String {
    let model = &MODELS[LOSSLESS];
    let mut document = Document::new(source, plan(model, max_length, OffsetUnit::Char, "")).unwrap();
    let about = |_, error: Error| error;
    let (output, layout) = document.encode(Threads::Caller, &ArraySink { about }).unwrap();
    let lists: Vec<&[u32]> = output.chunks.iter().flat_map(|chunk| chunk.rows().map(|rows| &chunk.ids[rows])).collect();
    assert!(lists.iter().all(|ids| ids.len() <= max_length.unwrap_or(usize::MAX)));

    let json = serde_json::to_string(&layout).unwrap();
    let (layout, plan) = (Layout::parse(&json).unwrap(), DecodePlan::new(model, &Default::default()).unwrap());
    let read = |ids: &&[u32], buffers: &mut ListBuffers| {
        buffers.ids.extend(*ids);
        Ok(())
    };
    let (driver, hypotheses) =
        (Driver { model, threads: Threads::Caller }, Hypotheses { lists: &lists, read: &read, about });
    let (translation, _) = layout.decode(driver, &plan, None, hypotheses).unwrap();
    assert_eq!(translation.lost, []);
    translation.text
}

proptest! {
    #![proptest_config(testing::seeded(1000))]

    #[test]
    fn a_documents_own_segments_decode_to_the_document(text in document(), max_length in prop::option::of(8..60usize)) {
        prop_assert_eq!(round_trip(Source::Text(&text), max_length), text);
    }

    #[test]
    fn sentences_that_bring_their_white_space_decode_to_their_sum(text in document(), max_length in prop::option::of(8..60usize)) {
        prop_assert_eq!(round_trip(Source::Sentences(text.split_inclusive(' ').collect()), max_length), text);
    }

    #[test]
    fn places_are_the_same_in_every_unit(text in document(), max_length in prop::option::of(14..60usize)) {
        let places = |unit| {
            let document = Document::new(Source::Text(&text), plan(&MODELS[LOSSLESS], max_length, unit, "é: ")).unwrap();
            let (batch, _) = encode(&document);
            let offsets = batch.tokens().positions.offsets.clone().unwrap().into_iter();
            offsets.chain(batch.encodings(PadTo::NONE).map(|segment| segment.place().unwrap().span)).collect::<Vec<_>>()
        };
        for unit in [OffsetUnit::Char, OffsetUnit::Utf16] {
            let mut converted = places(OffsetUnit::Byte);
            unit.convert(&text, &mut converted);
            prop_assert_eq!(places(unit), converted);
        }
    }
}

proptest! {
    #![proptest_config(testing::seeded(300))]

    #[test]
    fn each_span_comes_back_once_whatever_the_model_writes(
        words in prop::collection::vec("(a|bc|東|, |\\. | |\\{\\}){1,4}", 1..12),
        hypothesis in "(XYZ ?10[0-9]|xyz|Wort|é|東京|[ .,]){0,12}",
    ) {
        let text = words.iter().enumerate().map(|(index, word)| format!("{word}{{n{index}}}")).collect::<String>();
        let source = Source::Sentences([&text].into_iter().collect());
        let document = Document::new(source, plan(&MODELS[LOSSLESS], None, OffsetUnit::Char, "")).unwrap();
        let layout = document.layout(encode(&document).1.iter());
        let translation = layout.assemble([Hypothesis { text: hypothesis.into(), had_unknown: false }].into_iter(), None).text;
        for index in 0..words.len() {
            prop_assert_eq!(translation.matches(&format!("{{n{index}}}")).count(), 1, "{}", translation);
        }
        prop_assert!(!translation.contains("XYZ"), "{}", translation);
    }
}

proptest! {
    #![proptest_config(testing::seeded(30))]

    #[test]
    fn every_model_gets_all_of_a_document_in_segments_that_fit(text in document()) {
        for (name, model) in MODELS.iter() {
            let plan = plan(model, Some(40), OffsetUnit::Byte, "");
            let (batch, segments) = encode(&Document::new(Source::Text(&text), plan).unwrap());
            prop_assert!(batch.encodings(PadTo::NONE).all(|it| it.count() <= 40 && it.truncated() == Some(0)), "{}", name);
            let seen: String = segments.iter().map(|segment| &text[segment.bytes.range()]).collect();
            prop_assert_eq!(seen.replace(is_space, ""), text.replace(is_space, ""), "{}", name);
        }
    }
}

#[test]
fn a_segment_costs_no_allocation() {
    let (model, text) = (&MODELS[LOSSLESS], "The {river} runs. ".repeat(5000));
    let plan = plan(model, Some(100), OffsetUnit::Char, "go: ");
    let document = Document::new(Source::Text(&text), plan).unwrap();
    encode(&document);
    let allocations = allocation_counter::measure(|| assert_eq!(encode(&document).1.len(), 5000)).count_total;
    assert!(allocations < 100, "{allocations}");
}
