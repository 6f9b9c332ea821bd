//! Tells what a single file is, by how it starts.

use std::fs;
use std::io::{self, Read};
use std::path::Path;

use crate::families::{bert, bpe, huggingface, sentencepiece};
use crate::files::{LoadError, Location, TomlTable, archive, decode_text, has_extension, read_text, wrong_file_type};
use crate::load::packages::contents::{Contents, PackageEnv, location};
use crate::load::settings::ModelSettings;
use crate::load::vocab_file::VocabSettings;

const UNRECOGNIZED: &str = "tokend does not recognize this file as a model. It looked for a zip archive, a \
     SentencePiece model, a tokenizer.json, BPE codes that start with `#version`, and a vocabulary with the line \
     `[UNK]`. Use the model's folder instead, or describe the model in a TOML file with `kind`";
const SNIFFED_BYTES: u64 = 1 << 20;

/// `None` for a zip archive, which is to be read as a folder.
pub fn find(address: &str, env: PackageEnv) -> Result<Option<ModelSettings>, LoadError> {
    let (file, path) = (location(address)?, env.resolve(address)?);
    let head = read_head(&path).map_err(|error| LoadError::new(path.display(), error))?;
    let text = decode_text(&head).map_err(|error| LoadError::new(path.display(), error))?;
    wrong_file_type::check(&head).map_err(|cause| LoadError::new(path.display(), cause))?;
    let (text, mut keys) = (String::from_utf8_lossy(&text), env.keys());
    Ok(Some(match head[..] {
        [b'P', b'K', 3, 4, ..] => return Ok(None),
        // The first field of a model is a piece, and so is the first field of a piece.
        [b'\n', _, b'\n', ..] if str::from_utf8(&head).is_err() => sentencepiece(file, env)?,
        _ if text.trim_start().starts_with('{') => {
            let mut settings: huggingface::Settings = keys.finish()?;
            settings.file.get_or_insert(file);
            ModelSettings::new(huggingface::KIND, settings)
        }
        _ if text.starts_with("#version") => {
            let (vocab, mut settings): (_, bpe::Settings) = (VocabSettings::take(&mut keys)?, keys.finish()?);
            settings.codes.get_or_insert(file);
            ModelSettings { vocab, ..ModelSettings::new(bpe::KIND, settings) }
        }
        _ if text.split(['\r', '\n']).any(|line| line.trim_end() == "[UNK]") => {
            let mut settings: bert::Settings = keys.finish()?;
            if settings.do_lower_case.is_none() {
                settings.infer_case(&read_text(&path)?);
            }
            settings.vocab.get_or_insert(file);
            ModelSettings::new(bert::KIND, settings)
        }
        // SentencePiece's loader can say what is wrong with the file.
        _ if has_extension(&path, "model") || has_extension(&path, "spm") => sentencepiece(file, env)?,
        _ => return Err(LoadError::new(path.display(), UNRECOGNIZED)),
    }))
}

/// A SentencePiece file in a folder. Under fairseq's dictionary, its own ids are not the model's.
pub fn sentencepiece_in(model: Location, contents: &Contents) -> Result<ModelSettings, LoadError> {
    let is_named = contents.env.overrides.has("vocab");
    let Some(dictionary) = (if is_named { None } else { contents.find_listed(&["dict*.txt"])? }) else {
        return sentencepiece(model, contents.env);
    };
    let mut keys = contents.env.keys();
    let mut vocab = VocabSettings::take(&mut keys)?;
    vocab.vocab = Some(dictionary);
    sentencepiece_with(model, vocab, keys)
}

fn sentencepiece(model: Location, env: PackageEnv) -> Result<ModelSettings, LoadError> {
    let mut keys = env.keys();
    sentencepiece_with(model, VocabSettings::take_if_named(&mut keys)?, keys)
}

fn sentencepiece_with(model: Location, vocab: VocabSettings, keys: TomlTable) -> Result<ModelSettings, LoadError> {
    let mut settings: sentencepiece::Settings = keys.finish()?;
    settings.model.get_or_insert(model);
    Ok(ModelSettings { vocab, ..ModelSettings::new(sentencepiece::KIND, settings) })
}

fn read_head(path: &Path) -> io::Result<Vec<u8>> {
    if has_extension(path, "gz") {
        return archive::read(path);
    }
    let mut head = Vec::new();
    fs::File::open(path)?.take(SNIFFED_BYTES).read_to_end(&mut head)?;
    Ok(head)
}
