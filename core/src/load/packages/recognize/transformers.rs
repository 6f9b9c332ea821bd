//! Chooses between a Transformers class's own files and its `tokenizer.json`.

use super::ctranslate2::Ctranslate2;
use super::transformers_config::{AddedToken, Class, TransformersConfig, fill};
use super::{japanese, pieces};
use crate::families::{bert, huggingface};
use crate::files::{LoadError, Location};
use crate::load::packages::contents::Contents;
use crate::load::settings::ModelSettings;

/// `None` if the files of `class` are missing, or if `tokenizer.json` has to stand for them.
pub fn find(
    class: Class,
    config: &TransformersConfig,
    contents: &Contents,
    converted: Option<&Ctranslate2>,
) -> Result<Option<ModelSettings>, LoadError> {
    let own_file = match class {
        Class::SentencePiece(convention) => pieces::find_model(convention, contents)?,
        Class::Bert => contents.find_for("vocab", &["vocab.txt"])?,
        Class::Japanese => japanese::find_vocabulary(config, contents)?,
        Class::Other => None,
    };
    let added = config.added_tokens(class, contents)?;
    // Only the tokenizers library finds an ordinary added token in the midst of a text.
    let ordinary = added.iter().find(|added| !added.is_special);
    let pieces =
        |convention, source| pieces::settings(convention, source, config, &added, contents, converted).map(Some);
    match (class, own_file, ordinary) {
        (Class::SentencePiece(convention), Some(model), None) => {
            pieces(convention, pieces::Source::SentencePiece(model))
        }
        (Class::Bert, Some(vocab), None) => bert(vocab, config, contents).map(Some),
        (Class::Japanese, Some(file), None) => japanese::settings(file, config, contents).map(Some),
        (_, own_file, _) => match (contents.find(&["tokenizer.json"])?, class, own_file.and(ordinary)) {
            // The file has one language built in, where a request must be able to choose.
            (Some(file), Class::SentencePiece(convention), _) if convention.names_languages() => {
                pieces(convention, pieces::Source::Json(file))
            }
            (None, _, Some(AddedToken { token, .. })) => {
                Err(contents.error(format!("`{token}` was added as an ordinary token, which needs a tokenizer.json")))
            }
            _ => Ok(None),
        },
    }
}

pub fn find_json(config: &TransformersConfig, contents: &Contents) -> Result<Option<ModelSettings>, LoadError> {
    let Some(file) = contents.find(&["tokenizer.json"])? else { return Ok(None) };
    let mut settings: huggingface::Settings = contents.env.keys().finish()?;
    settings.file.get_or_insert(file);
    config.fill(&mut settings.pad_token, "pad_token")?;
    Ok(Some(ModelSettings::new(huggingface::KIND, settings)))
}

fn bert(vocab: Location, config: &TransformersConfig, contents: &Contents) -> Result<ModelSettings, LoadError> {
    let mut settings: bert::Settings = contents.env.keys().finish()?;
    settings.vocab = Some(vocab);
    fill!(settings from config: do_lower_case, strip_accents, tokenize_chinese_chars, never_split);
    fill!(settings from config: unk_token, cls_token, sep_token, pad_token, mask_token);
    Ok(ModelSettings::new(bert::KIND, settings))
}
