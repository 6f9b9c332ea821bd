//! What the unit tests share: seeded cases, hard texts, and the models in `tests/data`.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use proptest::prelude::*;
use proptest::test_runner::RngSeed;

use crate::model::Model;
use crate::model::load::Hub;
use crate::service::config::Config;

/// The same cases on every run. `PROPTEST_RNG_SEED` draws others.
pub fn seeded(cases: u32) -> ProptestConfig {
    let default = ProptestConfig::default();
    let rng_seed = if default.rng_seed == RngSeed::Random { RngSeed::Fixed(1) } else { default.rng_seed };
    ProptestConfig { cases, rng_seed, failure_persistence: None, ..default }
}

pub fn data() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/data")
}

pub const CORPUS: &str = include_str!("../tests/data/corpus.txt");

/// Every test model, by name.
pub static MODELS: LazyLock<BTreeMap<String, Model>> = LazyLock::new(|| {
    let (config, hub) = (Config::read(Some(&data())), Hub::from_env(None));
    assert!(config.faults.is_empty(), "{:?}", config.faults);
    config.definitions.iter().map(|definition| (definition.name.clone(), definition.load(&hub).unwrap())).collect()
});

/// Ordinary words, near-ties, the characters that rules are about, and any character at all.
pub fn text() -> impl Strategy<Value = String> {
    static PARTS: LazyLock<Vec<String>> = LazyLock::new(|| {
        let hard: Vec<String> = serde_json::from_str(include_str!("../tests/data/texts.json")).unwrap();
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
