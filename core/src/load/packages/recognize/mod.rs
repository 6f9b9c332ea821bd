//! Tells what a package is, and gives the settings of that kind.

mod argos;
mod ctranslate2;
mod file;
mod japanese;
mod pieces;
mod saved;
mod transformers;

use super::contents::{Contents, Surroundings};
use super::sentencepiece::Convention;
use crate::files::{LoadError, Location, ModelInfo};
use crate::load::settings::ModelSettings;
use ctranslate2::Ctranslate2;
use saved::{Class, Saved};

const PACKAGES: &str = "this is no model that tokend knows. It looked for:
  - Argos: metadata.json, with sentencepiece.model or bpe.model
  - Marian: source.spm and target.spm, with vocab.json or vocab.yml
  - Transformers: tokenizer_config.json or config.json, with sentencepiece.bpe.model, spiece.model or vocab.txt
  - CTranslate2: shared_vocabulary.json, with the SentencePiece file that its converter leaves out
  - tokenizer.json
Add what is missing, or describe the model with `kind`";

/// On the hub, a path with any other ending is a folder.
const FILE_ENDINGS: [&str; 7] = [".argosmodel", ".zip", ".model", ".spm", ".json", ".txt", ".codes"];

pub fn find(path: &str, around: Surroundings) -> Result<ModelSettings, LoadError> {
    let is_file = match Location::try_from(path.to_owned()) {
        Ok(Location::Path(local)) if around.folder.join(&local).is_dir() => {
            return in_contents(Contents::of_folder(path, around)?);
        }
        Ok(Location::Path(_)) => true,
        Ok(Location::Hub(_)) => FILE_ENDINGS.iter().any(|ending| path.to_ascii_lowercase().ends_with(ending)),
        Err(_) => false,
    };
    if !is_file {
        return in_contents(Contents::of_repository(path, around));
    }
    match file::find(path, around)? {
        Some(settings) => Ok(settings),
        None => in_contents(Contents::of_archive(&around.resolve(path)?, around)?),
    }
}

fn in_contents(contents: Contents) -> Result<ModelSettings, LoadError> {
    let saved = Saved::read(&contents)?;
    let converted = Ctranslate2::read(&contents, "")?;
    let native = match contents.around.overrides.peek("convention").map(Class::Pieces).or(saved.class()) {
        Some(Class::Other) => None,
        Some(class) => transformers::find(class, &saved, &contents, converted.as_ref())?,
        None => match argos::find(&contents)? {
            None => by_file_names(&saved, &contents, converted.as_ref())?,
            argos => argos,
        },
    };
    let unknown = || contents.error(format!("{PACKAGES}{}", saved.remark()));
    let settings = match native {
        Some(settings) => settings,
        None => transformers::find_json(&saved, &contents)?.ok_or_else(unknown)?,
    };
    let info = ModelInfo { max_length: saved.max_length(), ..settings.info };
    contents.remember_absent().map(|()| ModelSettings { info, ..settings })
}

/// For a package whose configs name no class.
fn by_file_names(
    saved: &Saved,
    contents: &Contents,
    converted: Option<&Ctranslate2>,
) -> Result<Option<ModelSettings>, LoadError> {
    let class = if contents.find_for("target_model", &["source.spm"])?.is_some() {
        Class::Pieces(Convention::Marian)
    } else if let Some(converted) = converted {
        Class::Pieces(converted.convention(contents)?)
    } else if let Some(model) = contents.find(&pieces::FILE_NAMES)? {
        // Under Transformers the file's own ids are seldom the model's, so nothing is guessed.
        return saved.is_empty().then(|| file::sentencepiece(model, contents.around)).transpose();
    } else {
        Class::Bert
    };
    transformers::find(class, saved, contents, converted)
}
