//! What must hold for any text and any model that loads, however strange its files.

use crate::model::{
    Batch, DecodeOptions, EncodeOptions, Encoded, Field, Input, Model, Refusal, SampleKeys, Scratch, Side,
};
use crate::service::json::Writer;
use crate::text::{OffsetUnit, Strings};

pub fn check(model: &Model, text: &str) {
    for side in sides(model) {
        let plain = EncodeOptions { side, offset_unit: OffsetUnit::Byte, ..EncodeOptions::new(model.default_fields()) };
        let samples = [r#"{"seed": 1}"#, r#"{"seed": 1, "nbest_size": 3}"#, r#"{"seed": 1, "dropout": 0.3}"#];
        let samples = samples.map(|keys| serde_json::from_str::<SampleKeys>(keys).unwrap());
        let sampled = samples.into_iter().filter_map(|keys| model.sample(Some(keys), side).ok());
        let sampled = sampled.map(|sample| EncodeOptions { sample, ..plain });
        for options in [plain, EncodeOptions { parse_special_tokens: true, ..plain }].into_iter().chain(sampled) {
            check_encoding(model, text, options);
        }
        decode(model, Encoded::Tokens(&text.split(' ').collect()), side);
    }
}

/// Brings a model's own tokens into play, which no fixed text would after they were changed.
pub fn check_vocabulary(model: &Model) {
    let writer = Writer::new(model);
    for side in sides(model) {
        let Some(vocabulary) = model.vocabulary_of(side) else { continue };
        let ids: Vec<_> = (0..vocabulary.len() as u32).take(1000).collect();
        let text = decode(model, Encoded::Ids(&ids), side);
        let options =
            EncodeOptions { side, offset_unit: OffsetUnit::Byte, ..EncodeOptions::new(model.default_fields()) };
        if let Some(batch) = check_encoding(model, &text, options) {
            let mut json = Vec::new();
            batch.encodings(0).for_each(|encoding| writer.encoding(&encoding, &mut json));
            serde_json::from_slice::<serde_json::Value>(&json).unwrap();
        }
    }
}

fn sides(model: &Model) -> impl Iterator<Item = Side> + use<> {
    [Side::Source].into_iter().chain(model.has_two_sides().then_some(Side::Target))
}

/// Returns the encoding with its offsets, unless the text is refused.
fn check_encoding<'m>(model: &'m Model, text: &str, options: EncodeOptions) -> Option<Batch<'m>> {
    let fields = options.fields.with(Field::Offsets).with(Field::WordIds);
    let [bare, placed] = [options, EncodeOptions { fields, ..options }].map(|options| encode(model, text, &options));
    assert_eq!(bare.as_ref().err(), placed.as_ref().err());
    let (bare, batch) = (bare.ok()?, placed.ok()?);
    let [bare, placed] = [&bare, &batch].map(|batch| batch.encodings(0).next().unwrap());
    assert_eq!(bare.to_vec(), placed.to_vec(), "offsets change the tokens of {text:?}");

    let tokens = placed.tokens();
    let (offsets, words) = (tokens.places.offsets.as_ref().unwrap(), tokens.places.word_ids.as_ref().unwrap());
    assert_eq!([offsets.len(), words.len()], [tokens.len(); 2], "the columns of {text:?}");
    offsets.iter().for_each(|span| assert!(text.get(span.range()).is_some(), "{span:?} is no part of {text:?}"));

    let (ids, spelled): (Vec<u32>, Vec<&str>) = placed.to_vec().into_iter().unzip();
    decode(model, Encoded::Tokens(&Strings::from_iter(spelled)), options.side);
    if model.vocabulary_of(options.side).is_some() {
        decode(model, Encoded::Ids(&ids), options.side);
    }
    Some(batch)
}

fn encode<'m>(model: &'m Model, text: &str, options: &EncodeOptions) -> Result<Batch<'m>, Refusal> {
    let mut batch = model.batch(options);
    Scratch::with(|scratch| {
        batch.foresee([text].into_iter(), scratch);
        batch.push(Input { text, pair: None }, scratch)
    })?;
    Ok(batch)
}

fn decode(model: &Model, encoded: Encoded, side: Side) -> String {
    let mut text = String::new();
    for skip_special_tokens in [true, false] {
        let options = DecodeOptions { side, skip_special_tokens, ..DecodeOptions::default() };
        text.clear();
        Scratch::with(|scratch| model.decode(encoded, &options, scratch, &mut text)).unwrap();
    }
    text
}
