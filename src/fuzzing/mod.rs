//! What the targets in `fuzz/` run, and the seeded tests that run the same without libFuzzer.
//!
//! An input is a line that says where it goes, such as a model's name, and then its contents.

mod corpus;
mod documents;
mod files;
mod model;
mod requests;
#[cfg(test)]
mod tests;

use std::path::{Path, PathBuf};
use std::sync::OnceLock;
use std::{fs, panic};

use crate::config::Config;
use tokend_core::files::NoHub;

type Setup = fn() -> Target;

const TARGETS: [(&str, Setup); 9] = [
    ("config", files::config),
    ("corpus", corpus::jobs),
    ("documents", documents::formats),
    ("mecab", files::mecab),
    ("packages", files::packages),
    ("requests", requests::bodies),
    ("sentencepiece", files::sentencepiece),
    ("text", texts),
    ("vocabularies", files::vocabularies),
];

static STARTED: OnceLock<Target> = OnceLock::new();

/// Takes a place and contents, and panics if they bring out an error.
type Check = dyn Fn(&str, &[u8]) + Send + Sync;

struct Target {
    /// Sound inputs, as places and contents. No other place is tried.
    seeds: Vec<(String, Vec<u8>)>,
    check: Box<Check>,
}

/// Prepares the target of this name, and puts its seeds where cargo-fuzz keeps its corpus.
pub fn start(name: &str) {
    // libFuzzer's hook aborts even on a panic that the code under test turns into an error.
    drop(panic::take_hook());
    let (_, setup) = TARGETS.iter().find(|(known, _)| *known == name).expect("the target is listed");
    let folder = in_repository("fuzz/corpus").join(name);
    fs::create_dir_all(&folder).unwrap();
    for (index, (place, contents)) in STARTED.get_or_init(setup).seeds.iter().enumerate() {
        fs::write(folder.join(format!("seed-{index}")), [place.as_bytes(), b"\n", contents].concat()).unwrap();
    }
}

/// Gives one input to the target that was started.
pub fn run(input: &[u8]) {
    let Target { seeds, check } = STARTED.get().expect("a target was started");
    let split = |place: &str| input.strip_prefix(place.as_bytes())?.strip_prefix(b"\n");
    if let Some((place, contents)) = seeds.iter().find_map(|(place, _)| Some((place, split(place)?))) {
        check(place, contents);
    }
}

/// Any text, for each test model.
fn texts() -> Target {
    let (definitions, hub) = (Config::read(Some(&in_repository("tests/data"))).definitions, NoHub);
    let models: Vec<_> = definitions.iter().map(|it| (it.name.clone(), it.load(&hub).unwrap())).collect();
    let seeds = models.iter().flat_map(|(name, _)| {
        let texts: Vec<_> = recorded(name).filter_map(|case| Some(case["text"].as_str()?.to_owned())).collect();
        let some = texts.chunks(3).step_by(texts.len() / 12 + 1);
        some.map(|texts| (name.clone(), texts.join(" ").into())).collect::<Vec<_>>()
    });
    Target {
        seeds: seeds.collect(),
        check: Box::new(move |place, text| {
            let (_, model) = models.iter().find(|(name, _)| name == place).unwrap();
            model::check(model, &String::from_utf8_lossy(text));
        }),
    }
}

/// The requests that were recorded for a test model.
fn recorded(model: &str) -> impl Iterator<Item = serde_json::Value> + use<> {
    let file = fs::File::open(in_repository(&format!("tests/data/expected/{model}.jsonl"))).unwrap();
    let cases = serde_json::Deserializer::from_reader(std::io::BufReader::new(file)).into_iter::<serde_json::Value>();
    cases.map(|case| case.unwrap()["request"].take())
}

fn in_repository(path: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join(path)
}
