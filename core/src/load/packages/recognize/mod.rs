//! Tells what a package is, and gives the settings of that kind.

mod argos;
mod ctranslate2;
mod file;
mod japanese;
mod pieces;
mod transformers;
mod transformers_config;

use super::contents::{Contents, PackageEnv};
use super::sentencepiece::Convention;
use crate::files::{LoadError, Location, ModelInfo};
use crate::load::settings::ModelSettings;
use ctranslate2::Ctranslate2;
use transformers_config::{Class, TransformersConfig};

const UNRECOGNIZED: &str = "this is no model that tokend knows. It looked for:
  - Argos: metadata.json, with sentencepiece.model or bpe.model
  - Marian: source.spm and target.spm, with vocab.json or vocab.yml
  - Transformers: tokenizer_config.json or config.json, with sentencepiece.bpe.model, spiece.model or vocab.txt
  - CTranslate2: shared_vocabulary.json, with the SentencePiece file that its converter leaves out
  - tokenizer.json
Add what is missing, or describe the model with `kind`";

/// On the hub, a path with any other ending is a folder.
const FILE_ENDINGS: [&str; 7] = [".argosmodel", ".zip", ".model", ".spm", ".json", ".txt", ".codes"];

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
    let native = match contents.env.overrides.peek("convention").map(Class::SentencePiece).or(config.class()) {
        Some(Class::Other) => None,
        Some(class) => transformers::find(class, &config, &contents, converted.as_ref())?,
        None => match argos::find(&contents)? {
            None => by_file_names(&config, &contents, converted.as_ref())?,
            argos => argos,
        },
    };
    let unknown = || contents.error(format!("{UNRECOGNIZED}{}", config.hint()));
    let settings = match native {
        Some(settings) => settings,
        None => transformers::find_json(&config, &contents)?.ok_or_else(unknown)?,
    };
    let info = ModelInfo { max_length: config.max_length(), ..settings.info };
    contents.mark_absent().map(|()| ModelSettings { info, ..settings })
}

/// Infers the class from the file names, for a package whose configs name none.
fn by_file_names(
    config: &TransformersConfig,
    contents: &Contents,
    converted: Option<&Ctranslate2>,
) -> Result<Option<ModelSettings>, LoadError> {
    let class = if contents.find_for("target_model", &["source.spm"])?.is_some() {
        Class::SentencePiece(Convention::Marian)
    } else if let Some(converted) = converted {
        Class::SentencePiece(converted.convention(contents)?)
    } else if let Some(model) = contents.find(&pieces::FILE_NAMES)? {
        // Under Transformers the file's own ids are seldom the model's, so nothing is guessed.
        return config.is_empty().then(|| file::sentencepiece(model, contents.env)).transpose();
    } else {
        Class::Bert
    };
    transformers::find(class, config, contents, converted)
}
