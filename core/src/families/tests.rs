//! What must hold for every model in `tests/data`, whatever its kind.

use std::cell::RefCell;

use proptest::prelude::*;

use crate::engine::{Batch, DecodeOptions, EncodeOptions, EncodePlan, Encoding, PadTo};
use crate::model::{Field, Fields, Model, Scratch, Tokens};
use crate::testing::{self, CORPUS, MODELS};
use crate::text::Strings;

/// Entities need mentions, and have tests of their own.
fn token_fields(model: &Model) -> Fields {
    model.fields().filter(|&field| field != Field::Entities).collect()
}

fn encode<'m>(model: &'m Model, text: &str, fields: Fields, scratch: &mut Scratch) -> Batch<'m> {
    testing::encode(model, text, EncodeOptions { fields: Some(fields), ..Default::default() }, scratch)
}

fn columns<'b>(batch: &'b Batch) -> &'b Tokens {
    batch.tokens()
}

fn listed<'b>(batch: &'b Batch) -> Vec<(u32, &'b str)> {
    batch.encodings(PadTo::NONE).next().unwrap().to_vec()
}

proptest! {
    #![proptest_config(testing::seeded(200))]

    #[test]
    fn tokens_are_the_same_with_and_without_offsets(text in testing::text()) {
        for (name, model) in MODELS.iter() {
            let encode = |fields| Scratch::with(|scratch| encode(model, &text, fields, scratch));
            let (all, usual, none) = (encode(token_fields(model)), encode(model.default_fields()), encode(Fields::from_iter([])));
            prop_assert_eq!(listed(&all), listed(&usual), "{}", name);
            prop_assert_eq!(&columns(&all).ids, &columns(&none).ids, "{}", name);
        }
    }

    #[test]
    fn texts_at_once_give_what_they_give_one_by_one(
        texts in prop::collection::vec(prop_oneof![9 => testing::text(), 1 => "( |>>fra<< a|</s>|a</s>)?"], 1..5),
        parse_special_tokens in prop::option::of(any::<bool>()),
        max_length in prop::option::of(8..20usize),
    ) {
        let (texts, mut at_once) = (Vec::from_iter(texts.iter().map(String::as_str)), 0);
        for (name, model) in MODELS.iter() {
            let options = EncodeOptions { parse_special_tokens, max_length, ..Default::default() };
            let Ok(plan) = EncodePlan::new(model, &options) else { continue };
            let [mut fast, mut plain] = [(); 2].map(|()| Batch::new(model, &plan));
            if Scratch::with(|scratch| fast.push_all(&texts, scratch)) {
                at_once += 1;
                Scratch::with(|scratch| texts.iter().try_for_each(|&text| plain.push(&text.into(), 0, scratch))).unwrap();
            }
            let [fast, plain] = [&fast, &plain].map(|batch| Vec::from_iter(batch.encodings(PadTo::NONE).map(Encoding::to_vec)));
            prop_assert_eq!(fast, plain, "{}", name);
        }
        prop_assert!(at_once > 10);
    }

    #[test]
    fn every_token_has_a_span_of_the_text_and_a_word(text in testing::text()) {
        for (name, model) in MODELS.iter() {
            let batch = Scratch::with(|scratch| encode(model, &text, token_fields(model), scratch));
            let tokens = columns(&batch);
            let (offsets, words) = (tokens.positions.offsets.as_ref().unwrap(), tokens.positions.word_ids.as_ref().unwrap());
            prop_assert_eq!([offsets.len(), words.len()], [tokens.len(); 2], "{}", name);
            prop_assert!(offsets.iter().all(|span| text.get(span.start as usize..span.end as usize).is_some()), "{}", name);
            prop_assert!(offsets.is_sorted_by_key(|span| span.start) && words.is_sorted(), "{}", name);
        }
    }

    #[test]
    fn any_tokens_decode_after_other_text_as_they_do_alone(texts in prop::collection::vec(testing::text(), 0..3)) {
        let tokens: Strings = texts.iter().flat_map(|text| text.split(' ')).collect();
        for (name, model) in MODELS.iter() {
            let [alone, after] = ["", "before "].map(|before| {
                let mut text = before.to_owned();
                let options = DecodeOptions::default();
                Scratch::with(|scratch| testing::decode_into(model, &tokens, options, scratch, &mut text));
                text
            });
            prop_assert_eq!(format!("before {alone}"), after, "{}", name);
        }
    }
}

#[test]
fn a_used_scratch_gives_what_a_fresh_one_gives() {
    let used = RefCell::new(Scratch::default());
    proptest!(testing::seeded(200), |(text in testing::text())| {
        for (name, model) in MODELS.iter() {
            // The second round finds each word as the first one left it.
            for fields in [model.default_fields(), token_fields(model)] {
                let fresh = encode(model, &text, fields, &mut Scratch::default());
                let again = encode(model, &text, fields, &mut used.borrow_mut());
                prop_assert_eq!(columns(&fresh), columns(&again), "{}", name);
            }
        }
    });
}

#[test]
fn no_token_costs_an_allocation() {
    // What is left is the doubling of a few columns.
    const MOST: u64 = 100;
    let text = CORPUS.repeat(10);
    // The tokenizers library makes a string of each.
    for (name, model) in MODELS.iter().filter(|(_, model)| model.source.foreign_step.is_none()) {
        let (mut scratch, mut decoded) = (Scratch::default(), String::new());
        let fields = token_fields(model);
        let warm = encode(model, &text, fields, &mut scratch);
        let tokens: Strings = listed(&warm).iter().map(|&(_, token)| token).collect();
        let encoding = allocation_counter::measure(|| drop(encode(model, &text, fields, &mut scratch)));
        let decoding = allocation_counter::measure(|| {
            testing::decode_into(model, &tokens, DecodeOptions::default(), &mut scratch, &mut decoded);
        });
        let counts = [encoding.count_total, decoding.count_total];
        assert!(counts.iter().all(|&count| count < MOST), "{name}: {counts:?} allocations for {} tokens", tokens.len());
    }
}

#[test]
fn a_scratch_gives_back_what_a_huge_text_took() {
    let huge = "riverrun".repeat(1 << 14);
    for (name, model) in MODELS.iter() {
        let (mut scratch, fields) = (Scratch::default(), Fields::from_iter([Field::Offsets]));
        // A regular expression builds its states as it meets new text, and keeps them.
        encode(model, &huge[..64], fields, &mut scratch);
        let kept = allocation_counter::measure(|| drop(encode(model, &huge, fields, &mut scratch))).bytes_current;
        assert!(kept <= 0, "{name} kept {kept} bytes");
    }
}
