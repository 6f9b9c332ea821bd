//! Tells what a package is, and says so in the keys of a kind.

mod ctranslate2;
mod japanese;
mod transformers;

use std::fs;
use std::io::Read;
use std::path::Path;

use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::argos;
use super::contents::{Contents, Place};
use super::pieces::{self, Convention};
use crate::families::{Parser, bert, bpe, huggingface, parse, parse_with_vocab, sentencepiece};
use crate::model::load::{LoadError, Location, impostor};
use ctranslate2::Ctranslate2;
use transformers::{Class, Transformers};

const PACKAGES: &str = "this is no model that tokend knows. It looked for:
  - Argos: metadata.json, with sentencepiece.model or bpe.model
  - Marian: source.spm and target.spm, with vocab.json or vocab.yml
  - Transformers: tokenizer_config.json or config.json, with sentencepiece.bpe.model, spiece.model or vocab.txt
  - CTranslate2: shared_vocabulary.json, with the SentencePiece file that its converter leaves out
  - tokenizer.json
Add what is missing, or describe the model with `kind`";

const FILES: &str = "this is no model that tokend knows. It looked for a zip archive, a SentencePiece model, a \
    tokenizer.json, BPE codes that start with `#version`, and a vocabulary with the line `[UNK]`. Give the model's \
    folder, or describe it with `kind`";

/// On the hub, a path with any other ending is a folder.
const FILE_ENDINGS: [&str; 7] = [".argosmodel", ".zip", ".model", ".spm", ".json", ".txt", ".codes"];
const SENTENCEPIECE_FILES: [&str; 6] =
    ["sentencepiece.bpe.model", "spiece.model", "sentencepiece.model", "spm.model", "*.spm", "*.model"];
const SNIFFED_BYTES: u64 = 1 << 20;

/// A kind, and the keys that a package gives it.
pub struct Finding {
    pub parser: Parser,
    pub keys: toml::Table,
}

impl Finding {
    fn new(parser: Parser) -> Self {
        Self { parser, keys: toml::Table::new() }
    }

    /// TOML has no null, so `None` leaves the key as it is.
    fn with(mut self, key: &str, value: impl Serialize) -> Self {
        self.keys.extend(toml::Value::try_from(value).ok().map(|value| (key.into(), value)));
        self
    }

    fn pieces(convention: Convention) -> Self {
        Self::new(parse::<pieces::Settings>).with("convention", convention)
    }
}

pub fn find(path: &str, place: Place) -> Result<Finding, LoadError> {
    let is_file = || FILE_ENDINGS.iter().any(|ending| path.to_ascii_lowercase().ends_with(ending));
    let contents = match Location::try_from(path.to_owned()) {
        Ok(Location::Path(local)) if place.folder.join(&local).is_dir() => Contents::of_folder(path, place)?,
        Ok(Location::Path(_)) => return in_file(path, place),
        Ok(Location::Hub(_)) if is_file() => return in_file(path, place),
        _ => Contents::of_repository(path, place),
    };
    in_contents(contents)
}

fn in_file(spelled: &str, place: Place) -> Result<Finding, LoadError> {
    let (path, mut head) = (place.resolve(spelled)?, Vec::new());
    let read = fs::File::open(&path).and_then(|file| file.take(SNIFFED_BYTES).read_to_end(&mut head));
    read.map_err(|error| LoadError::new(path.display(), error))?;
    impostor::check(&head).map_err(|cause| LoadError::new(path.display(), cause))?;
    // Without its NULs and its byte order mark, UTF-16 shows as much as UTF-8 does.
    let text = String::from_utf8_lossy(&head).replace(['\0', '\u{FEFF}', '\u{FFFD}'], "");
    let (parser, key): (Parser, _) = match head[..] {
        [b'P', b'K', 3, 4, ..] => return in_contents(Contents::of_archive(&path, place)?),
        // The first field of a model is a piece, and so is the first field of a piece.
        [b'\n', _, b'\n', ..] if str::from_utf8(&head).is_err() => (parse::<sentencepiece::Settings>, "model"),
        _ if text.trim_start().starts_with('{') => (parse::<huggingface::Settings>, "file"),
        _ if text.starts_with("#version") => (parse_with_vocab::<bpe::Settings>, "codes"),
        _ if text.lines().any(|line| line == "[UNK]") => (parse::<bert::Settings>, "vocab"),
        // Its loader can say what is wrong with it.
        _ if is_named_sentencepiece(&path) => (parse::<sentencepiece::Settings>, "model"),
        _ => return Err(LoadError::new(path.display(), FILES)),
    };
    Ok(Finding::new(parser).with(key, spelled))
}

fn is_named_sentencepiece(path: &Path) -> bool {
    path.extension().is_some_and(|found| found.eq_ignore_ascii_case("model") || found.eq_ignore_ascii_case("spm"))
}

fn in_contents(contents: Contents) -> Result<Finding, LoadError> {
    let transformers = Transformers::read(&contents)?;
    let ctranslate2 = Ctranslate2::read(&contents, "")?;
    let chosen = contents.place.further.get("convention").and_then(|name| Convention::deserialize(name.clone()).ok());
    let native = match chosen.map(Class::Pieces).or(transformers.class()) {
        Some(Class::Other) => None,
        Some(class) => transformers.find(class, &contents, ctranslate2.as_ref())?,
        None => match in_argos(&contents)? {
            None => unnamed(&contents, &transformers, ctranslate2.as_ref())?,
            argos => argos,
        },
    };
    let unknown = || contents.fault(format!("{PACKAGES}{}", transformers.remark()));
    let finding = match native {
        Some(finding) => finding,
        None => transformers.find_json(&contents)?.ok_or_else(unknown)?,
    };
    contents.settle().map(|()| finding)
}

/// Where no config names a class, the files tell.
fn unnamed(
    contents: &Contents,
    transformers: &Transformers,
    ctranslate2: Option<&Ctranslate2>,
) -> Result<Option<Finding>, LoadError> {
    let class = if contents.find_for("target_model", &["source.spm"])?.is_some() {
        Class::Pieces(Convention::Marian)
    } else if let Some(ctranslate2) = ctranslate2 {
        Class::Pieces(ctranslate2.convention(contents)?)
    } else if let Some(model) = contents.find(&SENTENCEPIECE_FILES)? {
        // Under Transformers the file's own ids are seldom the model's, so nothing is guessed.
        let is_bare = transformers.arguments.is_empty();
        return Ok(is_bare.then(|| Finding::new(parse::<sentencepiece::Settings>).with("model", model)));
    } else {
        Class::Bert
    };
    transformers.find(class, contents, ctranslate2)
}

/// The SentencePiece files of `convention`, and the files that give them ids.
fn pieces_files(
    convention: Convention,
    contents: &Contents,
    ctranslate2: Option<&Ctranslate2>,
) -> Result<Option<Finding>, LoadError> {
    let sides = match convention {
        Convention::Marian => {
            [contents.find_for("model", &["source.spm"])?, contents.find_for("target_model", &["target.spm"])?]
        }
        Convention::T5 => [contents.find_for("model", &["spiece.model", "*.model"])?, None],
        _ => [contents.find_for("model", &SENTENCEPIECE_FILES)?, None],
    };
    let [Some(model), target_model] = sides else { return Ok(None) };
    let finding = Finding::pieces(convention).with("model", model).with("target_model", target_model);
    let [vocab, target_vocab] = match (ctranslate2, convention) {
        (Some(ctranslate2), _) => return Ok(Some(ctranslate2.apply(convention, finding))),
        (None, Convention::Marian) => [
            contents.find_for("vocab", &["vocab.json", "vocab.yml", "*src.vocab.yml", "*src.vocab", "*.vocab.yml"])?,
            contents.find_for("target_vocab", &["target_vocab.json", "*trg.vocab.yml", "*trg.vocab"])?,
        ],
        (None, Convention::M2m100) => [contents.find_for("vocab", &["vocab.json"])?, None],
        (None, _) => [None, None],
    };
    Ok(Some(finding.with("vocab", vocab).with("target_vocab", target_vocab)))
}

fn in_argos(contents: &Contents) -> Result<Option<Finding>, LoadError> {
    #[derive(Deserialize)]
    struct Metadata {
        from_code: Option<String>,
        to_code: Option<String>,
        target_prefix: Option<String>,
    }
    let Some(metadata) = contents.json::<Metadata>("metadata.json")? else { return Ok(None) };
    let ids = Ctranslate2::read(contents, "model/")?.unwrap_or_default();
    let finding = if let Some(model) = contents.find(&["sentencepiece.model"])? {
        Finding { parser: argos::with_pieces, ..Finding::pieces(Convention::Ctranslate2) }
            .with("model", model)
            .with("vocab", ids.vocab)
            .with("target_vocab", ids.target_vocab)
    } else if let Some(codes) = contents.find(&["bpe.model"])? {
        Finding::new(argos::with_moses)
            .with("lang", metadata.from_code)
            .with("target_lang", metadata.to_code)
            .with("normalize_punctuation", true)
            .with("bpe", Value::from_iter([("codes", codes)]))
            .with("vocab", ids.vocab.filter(|_| ids.target_vocab.is_none()))
    } else {
        return Ok(None);
    };
    Ok(Some(finding.with("target_prefix", metadata.target_prefix)))
}
