//! Tells what a package is, and gives the settings of that kind.

mod argos;
mod bergamot;
mod ctranslate2;
mod file;
mod indictrans;
mod opus_mt;
mod preprocess_script;
mod transformers;

use super::contents::{Contents, PackageEnv};
use super::sentencepiece::Convention;
use crate::files::{LoadError, Location, ModelInfo};
use crate::load::settings::{ModelSettings, Sides};
use ctranslate2::Ctranslate2;
use transformers::{Class, Folder, Python, SENTENCEPIECE_FILES, TransformersConfig};

const UNRECOGNIZED: &str = "tokend does not recognize this as a model. It looked for:
  - Argos: metadata.json, with sentencepiece.model or bpe.model
  - Marian: source.spm and target.spm, or source.bpe, with vocab.json or vocab.yml
  - Bergamot: vocab.*.spm, or srcvocab.*.spm and trgvocab.*.spm
  - Transformers: tokenizer_config.json or config.json, with a SentencePiece file or vocab.txt
  - CTranslate2: shared_vocabulary.json, with the SentencePiece file that its converter leaves out
  - tokenizer.json, or vocab.json with merges.txt
Add what is missing, or describe the model in a TOML file with `kind`";

/// On the hub, a path with any other ending is a folder.
const FILE_ENDINGS: [&str; 8] = [".argosmodel", ".zip", ".model", ".spm", ".json", ".txt", ".codes", ".gz"];

pub fn find(path: &str, env: PackageEnv) -> Result<ModelSettings, LoadError> {
    let is_file = match Location::try_from(path.to_owned()) {
        Ok(Location::Path(local)) if env.folder.join(&local).is_dir() => {
            return in_contents(Contents::of_folder(path, env)?);
        }
        Ok(Location::Path(_)) => true,
        Ok(Location::Hub(_)) => FILE_ENDINGS.iter().any(|ending| path.to_ascii_lowercase().ends_with(ending)),
        Err(_) => false,
    };
    if !is_file {
        return in_contents(Contents::of_repository(path, env));
    }
    match file::find(path, env)? {
        Some(settings) => Ok(settings),
        None => in_contents(Contents::of_archive(&env.resolve(path)?, env)?),
    }
}

fn in_contents(contents: Contents) -> Result<ModelSettings, LoadError> {
    let config = TransformersConfig::read(&contents)?;
    let converted = Ctranslate2::read(&contents, "")?;
    indictrans::refuse(&contents, converted.as_ref())?;
    let folder = Folder { contents: &contents, config: &config, converted: converted.as_ref() };
    let found = match contents.env.overrides.peek("convention") {
        Some(convention) => by_convention(convention, &folder)?,
        None => match config.class()? {
            Some(class) => folder.find(class)?,
            None => argos::find(&contents).transpose().or_else(|| by_file_names(&folder).transpose()).transpose()?,
        },
    };
    let settings = found.ok_or_else(|| contents.error(format!("{UNRECOGNIZED}{}", config.hint())))?;
    let info = ModelInfo { max_length: config.max_length(), takes_type_ids: config.takes_type_ids(), ..settings.info };
    let sides = Sides { truncation_side: config.get("truncation_side")?, padding_side: config.get("padding_side")? };
    let chat_templates = transformers::chat_templates(&config, &contents)?;
    contents.mark_absent().map(|()| ModelSettings { info, sides, chat_templates, ..settings })
}

fn by_convention(convention: Convention, folder: &Folder) -> Result<Option<ModelSettings>, LoadError> {
    folder.find(&Class::inferred(Python::SentencePiece(convention)))
}

/// Infers the class from the file names, for a package whose configs name none.
fn by_file_names(folder: &Folder) -> Result<Option<ModelSettings>, LoadError> {
    let Folder { contents, config, converted } = *folder;
    if let Some(settings) = of_translation_toolkit(config, contents, converted)? {
        Ok(Some(settings))
    } else if contents.find_for("target_model", &["source.spm"])?.is_some() {
        by_convention(Convention::Marian, folder)
    } else if let Some(converted) = converted {
        by_convention(converted.convention(contents)?, folder)
    } else if let Some(settings) = folder.find_json_without_class()? {
        Ok(Some(settings))
    } else if let Some(model) = contents.find(&SENTENCEPIECE_FILES)? {
        // Under Transformers the file's own ids are seldom the model's, so nothing is guessed.
        config.is_empty().then(|| file::sentencepiece_in(model, contents)).transpose()
    } else {
        folder.find_vocabulary_without_class()
    }
}

/// The layouts that no class of Transformers reads.
fn of_translation_toolkit(
    config: &TransformersConfig,
    contents: &Contents,
    converted: Option<&Ctranslate2>,
) -> Result<Option<ModelSettings>, LoadError> {
    match (opus_mt::find_bpe(contents, converted)?, converted) {
        (None, Some(converted)) => converted.find_two_sided(contents),
        (None, None) if config.is_empty() => bergamot::find(contents),
        (found, _) => Ok(found),
    }
}
