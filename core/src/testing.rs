//! What the unit tests share: seeded cases, hard texts, and the models in `tests/data`.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use proptest::prelude::*;
use proptest::test_runner::RngSeed;

use crate::engine::{Batch, DecodeOptions, DecodePlan, EncodeOptions, EncodePlan, PadTo};
use crate::files::{LoadError, NoHub, TomlFile};
use crate::load::{Definition, Dictionaries};
use crate::model::{Encoded, Field, Fields, Model, Scratch};
use crate::text::{OffsetUnit, Strings};

/// The same cases on every run. `PROPTEST_RNG_SEED` draws others.
pub fn seeded(cases: u32) -> ProptestConfig {
    let default = ProptestConfig::default();
    let rng_seed = if default.rng_seed == RngSeed::Random { RngSeed::Fixed(1) } else { default.rng_seed };
    ProptestConfig { cases, rng_seed, failure_persistence: None, ..default }
}

pub fn data() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("../tests/data")
}

pub const CORPUS: &str = include_str!("../../tests/data/corpus.txt");

/// Every test model, by name.
pub static MODELS: LazyLock<BTreeMap<String, Model>> = LazyLock::new(|| {
    let files = fs::read_dir(data().join("models")).unwrap();
    let definitions = files.map(|file| Definition::at(&file.unwrap().path(), &Dictionaries::new()).unwrap());
    definitions.map(|definition| (definition.name.clone(), definition.load(&NoHub).unwrap())).collect()
});

/// The model of this `kind` with these further `keys`, whose paths start from `folder`.
pub fn load(kind: &str, keys: &str, folder: &Path) -> Result<Model, LoadError> {
    let toml = TomlFile { path: folder.join("model.toml"), text: format!("kind = '{kind}'\n{keys}") };
    Definition::parse("model".into(), toml, &Dictionaries::new())?.load(&NoHub)
}

/// A batch of `text` alone, with offsets in bytes and without special tokens.
pub fn encode<'m>(model: &'m Model, text: &str, options: EncodeOptions, scratch: &mut Scratch) -> Batch<'m> {
    let options = EncodeOptions { offset_unit: Some(OffsetUnit::Byte), add_special_tokens: Some(false), ..options };
    let mut batch = Batch::new(model, &EncodePlan::new(model, &options).unwrap());
    batch.push(&text.into(), 0, scratch).unwrap();
    batch
}

/// Each token of `text`, the bytes that it covers, and its word.
pub fn tokens(model: &Model, text: &str, lang: Option<&str>) -> Vec<(String, std::ops::Range<usize>, u32)> {
    let fields = Some(Fields::from_iter([Field::Tokens, Field::Offsets, Field::WordIds]));
    let batch =
        Scratch::with(|scratch| encode(model, text, EncodeOptions { fields, lang, ..Default::default() }, scratch));
    let positions = &batch.tokens().positions;
    let positions = positions.offsets.iter().flatten().zip(positions.word_ids.iter().flatten());
    let tokens = batch.encodings(PadTo::NONE).flat_map(|encoding| encoding.to_vec());
    tokens.zip(positions).map(|((_, token), (span, &word))| (token.into(), span.range(), word)).collect()
}

/// Appends the text of `tokens` to `text`.
pub fn decode_into(model: &Model, tokens: &Strings, options: DecodeOptions, scratch: &mut Scratch, text: &mut String) {
    let plan = DecodePlan::new(model, &options).unwrap();
    model.side(plan.side).decode(Encoded::Tokens(tokens), plan.join_options(), scratch, text).unwrap();
}

/// The text of `tokens`, which have a space between them.
pub fn decode(model: &Model, tokens: &str, options: DecodeOptions) -> String {
    let mut text = String::new();
    Scratch::with(|scratch| decode_into(model, &tokens.split(' ').collect(), options, scratch, &mut text));
    text
}

/// Ordinary words, near-ties, the characters that rules are about, and any character at all.
pub fn text() -> impl Strategy<Value = String> {
    static PARTS: LazyLock<Vec<String>> = LazyLock::new(|| {
        let hard: Vec<String> = serde_json::from_str(include_str!("../../tests/data/texts.json")).unwrap();
        let texts = hard.iter().map(String::as_str).chain([CORPUS]);
        texts.flat_map(|text| text.split_inclusive(' ')).map(str::to_owned).collect()
    });
    let part = prop_oneof![
        8 => prop::sample::select(&PARTS[..]),
        2 => "(s?o{2,7}|!{2,7}|\\.{2,7}|1?0{2,7}) ?",
        3 => "[ \t\n▁aeOst.ｶﾞ\u{301}\u{ad}-]{1,4}",
        1 => any::<char>().prop_map(String::from),
    ];
    prop::collection::vec(part, 0..40).prop_map(|parts| parts.concat())
}
