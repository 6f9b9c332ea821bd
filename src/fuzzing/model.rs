//! What must hold for any text and any model that loads, however strange its files.

use tokend_core::engine::{Batch, EncodeOptions, EncodePlan, PadTo, SampleOptions};
use tokend_core::model::{Encoded, Field, JoinOptions, Model, Scratch, Side, TokenizeError};
use tokend_core::output::json::JsonWriter;
use tokend_core::text::{Buffer, OffsetUnit, Strings};

pub fn check(model: &Model, text: &str) {
    for plain in sides(model) {
        let seeded = SampleOptions { seed: Some(1), ..SampleOptions::default() };
        let samples =
            [seeded, SampleOptions { nbest_size: Some(3), ..seeded }, SampleOptions { dropout: Some(0.3), ..seeded }];
        let sampled = samples.map(|sample| EncodeOptions { sample: Some(sample), ..plain });
        for options in [plain, EncodeOptions { parse_special_tokens: Some(true), ..plain }].iter().chain(&sampled) {
            match EncodePlan::assuming_language(model, options) {
                Ok(plan) => drop(check_encoding(model, text, plan)),
                Err(error) => assert!(matches!(error, TokenizeError::CannotSample(_)), "{error}"),
            }
        }
        plain.side.inspect(|&side| _ = decode(model, Encoded::Tokens(&text.split(' ').collect()), side));
    }
}

/// Brings a model's own tokens into play, which no fixed text would after they were changed.
pub fn check_vocabulary(model: &Model) {
    let writer = JsonWriter::new(model);
    for plan in sides(model).map(|options| EncodePlan::assuming_language(model, &options).unwrap()) {
        let Some(vocabulary) = model.side(plan.side).vocabulary() else { continue };
        let ids: Vec<_> = (0..vocabulary.len() as u32).take(1000).collect();
        if let Some(batch) = check_encoding(model, &decode(model, Encoded::Ids(&ids), plan.side), plan) {
            let mut json = Buffer::default();
            batch.encodings(PadTo::NONE).for_each(|encoding| writer.encoding(&encoding, &mut json));
            serde_json::from_slice::<serde_json::Value>(&json).unwrap();
        }
    }
}

/// The plain options for each side that `model` has.
fn sides(model: &Model) -> impl Iterator<Item = EncodeOptions<'static>> + use<> {
    let sides = [Side::Source].into_iter().chain(model.target.as_ref().and(Some(Side::Target)));
    sides.map(|side| EncodeOptions { side: Some(side), offset_unit: Some(OffsetUnit::Byte), ..Default::default() })
}

/// Returns the encoding with its offsets, unless the text is refused.
fn check_encoding<'m>(model: &'m Model, text: &str, plan: EncodePlan) -> Option<Batch<'m>> {
    let fields = plan.fields.with(Field::Offsets).with(Field::WordIds);
    let [bare, placed] = [plan, EncodePlan { fields, ..plan }].map(|plan| encode(model, text, &plan));
    assert_eq!(bare.as_ref().err(), placed.as_ref().err());
    let (bare, batch) = (bare.ok()?, placed.ok()?);
    let [bare, placed] = [&bare, &batch].map(|batch| batch.encodings(PadTo::NONE).next().unwrap());
    assert_eq!(bare.to_vec(), placed.to_vec(), "offsets change the tokens of {text:?}");

    let tokens = placed.tokens();
    let (offsets, words) = (tokens.positions.offsets.as_ref().unwrap(), tokens.positions.word_ids.as_ref().unwrap());
    assert_eq!([offsets.len(), words.len()], [tokens.len(); 2], "the columns of {text:?}");
    offsets.iter().for_each(|span| assert!(text.get(span.range()).is_some(), "{span:?} is no part of {text:?}"));

    let (ids, spelled): (Vec<u32>, Vec<&str>) = placed.to_vec().into_iter().unzip();
    decode(model, Encoded::Tokens(&Strings::from_iter(spelled)), plan.side);
    if model.side(plan.side).vocabulary().is_some() {
        decode(model, Encoded::Ids(&ids), plan.side);
    }
    Some(batch)
}

fn encode<'m>(model: &'m Model, text: &str, plan: &EncodePlan) -> Result<Batch<'m>, TokenizeError> {
    let mut batch = Batch::new(model, plan);
    Scratch::with(
        |scratch| if batch.push_all(&[text], scratch) { Ok(()) } else { batch.push(&text.into(), 0, scratch) },
    )?;
    Ok(batch)
}

fn decode(model: &Model, encoded: Encoded, side: Side) -> String {
    let mut text = String::new();
    for skip_special_tokens in [true, false] {
        let options =
            JoinOptions { lang: model.target_lang.or(model.lang), skip_special_tokens, ..JoinOptions::default() };
        text.clear();
        Scratch::with(|scratch| model.side(side).decode(encoded, options, scratch, &mut text)).unwrap();
    }
    text
}
