//! Plain text.

use proptest::prelude::*;

use super::samples::{self, document};
use super::*;
use crate::engine::{Item, Sink};
use crate::testing;

proptest! {
    #![proptest_config(testing::seeded(1000))]

    #[test]
    fn a_documents_own_segments_decode_to_the_document(sent in document(), max_length in prop::option::of(8..60usize)) {
        prop_assert_eq!(Encoded::new(text(&sent, Format::Text), Markup::StandIns, max_length)?.translate(str::to_owned), sent);
    }

    #[test]
    fn sentences_that_bring_their_white_space_decode_to_their_sum(sent in document(), max_length in prop::option::of(8..60usize)) {
        let source = Source::Sentences(sent.split_inclusive(' ').collect());
        prop_assert_eq!(Encoded::new(source, Markup::StandIns, max_length)?.translate(str::to_owned), sent);
    }

    #[test]
    fn offsets_are_the_same_in_every_unit(
        (format, sent) in prop_oneof![document().prop_map(|it| (Format::Text, it)), samples::with_markup()],
        max_length in prop::option::of(20..60usize),
    ) {
        let offsets = |unit| {
            let plan = Plan { prefix: "é: ", ..plan(&MODELS[LOSSLESS], max_length, unit) };
            let chunks = Document::new(text(&sent, format), plan).unwrap().encode(Threads::Caller, &SINK).unwrap().output.chunks;
            chunks.into_iter().flat_map(|chunk| chunk.offsets).collect::<Vec<_>>()
        };
        for unit in [OffsetUnit::Char, OffsetUnit::Utf16] {
            let mut converted = offsets(OffsetUnit::Byte);
            unit.convert(&sent, &mut converted);
            prop_assert_eq!(offsets(unit), converted);
        }
    }

    #[test]
    fn each_span_comes_back_once_whatever_the_model_writes(
        words in prop::collection::vec("(a|bc|東|, |\\. | |\\{\\}){1,4}", 1..12),
        hypothesis in "(XYZ ?10[0-9]|xyz|Wort|é|東京|[ .,]){0,12}",
    ) {
        let sent = words.iter().enumerate().map(|(index, word)| format!("{word}{{n{index}}}")).collect::<String>();
        let encoded = Encoded::new(Source::Sentences([&sent].into_iter().collect()), Markup::StandIns, None)?;
        let translation = encoded.translate(|_| hypothesis.clone());
        for index in 0..words.len() {
            prop_assert_eq!(translation.matches(&format!("{{n{index}}}")).count(), 1, "{}", translation);
        }
        prop_assert!(!translation.contains("XYZ"), "{}", translation);
    }
}

proptest! {
    #![proptest_config(testing::seeded(30))]

    #[test]
    fn every_model_gets_a_document_in_segments_that_fit(sent in document()) {
        for (name, model) in MODELS.iter() {
            let mut document = Document::new(text(&sent, Format::Text), plan(model, Some(40), OffsetUnit::Byte))?;
            let chunks = document.encode(Threads::Caller, &SINK)?.output.chunks;
            prop_assert!(chunks.iter().flat_map(Arrays::rows).all(|rows| rows.len() <= 40), "{}", name);
        }
    }
}

struct Discard;

impl Sink for Discard {
    type Chunk = ();
    type Error = Error;

    fn write(&self, _: usize, item: Result<Item, Error>, (): &mut ()) -> Result<(), Error> {
        item.map(drop)
    }
}

#[test]
fn a_segment_costs_no_allocation() {
    let (model, sent) = (&MODELS[LOSSLESS], "The river runs. ".repeat(5000));
    let mut document =
        Document::new(text(&sent, Format::Text), Plan { prefix: "go: ", ..plan(model, Some(100), OffsetUnit::Char) })
            .unwrap();
    let mut encode = || assert_eq!(document.encode(Threads::Caller, &Discard).unwrap().layout.segments.len(), 5000);
    encode();
    let allocations = allocation_counter::measure(encode).count_total;
    assert!(allocations < 200, "{allocations}");
}
