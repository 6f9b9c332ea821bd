//! What decoding in parts, and a decoded text's offsets, must hold for every test model.

use proptest::prelude::*;
use proptest::sample::Index;

use super::decoding::Decoded;
use super::{DecodeOptions, DecodePlan, EncodeOptions, EncodePlan, PadTo};
use crate::model::{Encoded, Model, Scratch, Side};
use crate::testing::{self, MODELS};
use crate::text::OffsetUnit;

fn tokens_of(model: &Model, text: &str) -> Vec<String> {
    let options = EncodeOptions { side: Some(Side::Target), ..Default::default() };
    let batch = Scratch::with(|scratch| testing::encode(model, text, options, scratch));
    batch.encodings(PadTo::NONE).flat_map(|encoding| encoding.to_vec()).map(|(_, token)| token.into()).collect()
}

fn decode(model: &Model, tokens: &[String], options: DecodeOptions) -> Decoded {
    let (plan, mut decoded) = (DecodePlan::new(model, &options).unwrap(), Decoded::default());
    let tokens = tokens.iter().collect();
    Scratch::with(|scratch| decoded.set(model.side(plan.side), &plan, Encoded::Tokens(&tokens), scratch)).unwrap();
    decoded
}

fn text() -> impl Strategy<Value = String> {
    let hard = "(the|it|s|n|t|ve|a-b|12|[ '’\"&.,😀é日]| ' | n't|__fr__){0,12}";
    prop_oneof![testing::text().prop_map(|text| text.chars().take(40).collect()), hard]
}

proptest! {
    #![proptest_config(testing::seeded(120))]

    #[test]
    fn streamed_parts_joined_are_the_whole_text(
        text in text(),
        swap in prop::option::of(any::<[Index; 2]>()),
        step in 1..3usize,
        cleans_up in any::<bool>(),
    ) {
        for (name, model) in MODELS.iter() {
            // A model may write tokens in an order that no text has.
            let mut tokens = tokens_of(model, &text);
            if let Some([one, other]) = swap.filter(|_| !tokens.is_empty()) {
                let len = tokens.len();
                tokens.swap(one.index(len), other.index(len));
            }
            let options = DecodeOptions { clean_up_tokenization_spaces: Some(cleans_up), ..Default::default() };
            let parts = (0..=tokens.len()).step_by(step).map(|shown| {
                let (given, last) = (tokens.len().min(shown + step), Some(shown + step > tokens.len()));
                decode(model, &tokens[..given], DecodeOptions { stream_from: Some(shown), last, ..options }).text
            });
            prop_assert_eq!(parts.collect::<String>(), decode(model, &tokens, options).text, "{}: {:?}", name, tokens);
        }
    }

    #[test]
    fn the_spans_of_a_decoded_text_ascend_and_cover_all_but_its_spaces(text in text()) {
        for (name, model) in MODELS.iter() {
            let tokens = tokens_of(model, &text);
            let options = DecodeOptions { offsets: Some(OffsetUnit::Byte), ..Default::default() };
            let Decoded { text, mut offsets, .. } = decode(model, &tokens, options);
            prop_assert_eq!(offsets.len(), tokens.len());
            offsets.dedup();
            prop_assert!(offsets.is_sorted_by(|one, next| one.end <= next.start), "{}", name);
            let covered: String = offsets.iter().flat_map(|span| text[span.range()].split_whitespace()).collect();
            prop_assert_eq!(covered, text.split_whitespace().collect::<String>(), "{}: {:?}", name, tokens);
        }
    }
}

#[test]
fn a_stream_holds_back_only_what_may_change() {
    let parts = |name: &str, tokens: &str| {
        let tokens: Vec<_> = tokens.split(' ').map(str::to_owned).collect();
        let options = |shown| DecodeOptions { stream_from: Some(shown), ..Default::default() };
        Vec::from_iter((0..tokens.len()).map(|shown| decode(&MODELS[name], &tokens[..=shown], options(shown)).text))
    };
    assert_eq!(parts("spm-unigram", "▁Vielen ▁Dank"), ["Vielen", " Dank"]);
    assert_eq!(parts("huggingface-bytes", "a ð Ł ĺ Ģ"), ["a", "", "", "", "😀"]);
    assert_eq!(parts("moses-bpe", "say &qu@@ ot; so ."), ["", "", "say", " \"", "so"]);
}

#[test]
fn the_memory_for_a_text_covers_what_escaping_makes_of_it() {
    let model = &MODELS["moses-bpe"];
    let memory = |text: &str| EncodePlan::new(model, &Default::default()).unwrap().memory(model, &text.repeat(100_000));
    for quote in ["\"", "«", "`"] {
        assert!(memory(quote) >= memory("xquotx") && memory("xquotx") > memory("x"), "{quote}");
    }
}
