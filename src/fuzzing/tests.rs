//! Each target on damaged copies of its seeds.

use std::fs;

use proptest::prelude::*;
use proptest::sample::Index;

use super::{TARGETS, files, in_repository};
use crate::testing;

#[derive(Clone, Debug)]
enum Damage {
    Set(u8),
    Remove(usize),
    /// Puts in some bytes from another place.
    Repeat(Index, usize),
    CutOff,
}

fn damage() -> impl Strategy<Value = (Index, Damage)> {
    let kind = prop_oneof![
        2 => any::<u8>().prop_map(Damage::Set),
        2 => prop::sample::select(b"\0\xff019 \n".as_slice()).prop_map(Damage::Set),
        2 => (1..20usize).prop_map(Damage::Remove),
        2 => (any::<Index>(), 1..20usize).prop_map(|(from, len)| Damage::Repeat(from, len)),
        1 => Just(Damage::CutOff),
    ];
    (any::<Index>(), kind)
}

fn apply((at, damage): (Index, Damage), bytes: &mut Vec<u8>) {
    let len = bytes.len();
    let some = |at: Index, count: usize| at.index(len + 1)..len.min(at.index(len + 1) + count);
    let (range, new) = match damage {
        Damage::Set(byte) => (some(at, 1), vec![byte]),
        Damage::Remove(count) => (some(at, count), Vec::new()),
        Damage::Repeat(from, count) => (some(at, 0), bytes[some(from, count)].to_vec()),
        Damage::CutOff => (some(at, len), Vec::new()),
    };
    bytes.splice(range, new);
}

#[test]
fn damaged_input_is_refused_or_works() {
    for (name, setup) in TARGETS {
        let target = setup();
        // A check that panics leaves its files damaged, which would mislead any shrinking.
        let config = ProptestConfig { max_shrink_iters: 0, ..testing::seeded(400) };
        proptest!(config, |(seed: Index, damages in prop::collection::vec(damage(), 1..3))| {
            let (place, mut contents) = seed.get(&target.seeds).clone();
            damages.into_iter().for_each(|damage| apply(damage, &mut contents));
            (target.check)(&place, &contents);
        });
        println!("{name} holds");
    }
}

#[test]
fn no_fuzzed_toml_leads_out_of_its_folder() {
    for toml in [
        "model = '/a'",
        "model = '../files/../../a'",
        r#"model = "\u002e./a""#,
        "[mecab]\nuser_dictionaries = ['a', 'HF://a/b/c']",
        "word_tokenizer_type = 'jumanpp'",
        "jumanpp.command = 'a'",
    ] {
        assert!(files::reaches_out(toml), "{toml}");
    }
    assert!(files::config().seeds.iter().all(|(_, toml)| !files::reaches_out(str::from_utf8(toml).unwrap())));
}

/// Building `fuzz/` takes minutes, so it holds nothing but these lines.
#[test]
fn each_target_has_its_binary() {
    let read = |file: &str| fs::read_to_string(in_repository("fuzz").join(file)).unwrap();
    let manifest: toml::Table = read("Cargo.toml").parse().unwrap();
    let binaries = manifest["bin"].as_array().unwrap();
    let names: Vec<_> = binaries.iter().map(|binary| binary["name"].as_str().unwrap()).collect();
    assert_eq!(names, TARGETS.map(|(name, _)| name));
    for (name, binary) in names.iter().zip(binaries) {
        let call = format!(r#"init: tokend::fuzzing::start("{name}"), |input| tokend::fuzzing::run(input)"#);
        assert!(read(binary["path"].as_str().unwrap()).contains(&call), "{name}");
    }
}
