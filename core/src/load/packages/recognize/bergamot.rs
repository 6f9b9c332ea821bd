//! A Bergamot or Firefox Translations model. Marian takes its ids from the SentencePiece file itself,
//! and ends each sentence with `</s>`.

use serde::Deserialize;

use crate::families::sentencepiece;
use crate::files::{LoadError, ModelInfo};
use crate::load::packages::contents::Contents;
use crate::load::settings::ModelSettings;

/// The `metadata.json` of Firefox Translations.
#[derive(Default, Deserialize)]
#[serde(rename_all = "camelCase")]
struct Metadata {
    source_language: Option<String>,
    target_language: Option<String>,
}

pub fn find(contents: &Contents) -> Result<Option<ModelSettings>, LoadError> {
    let find = |key, name| match contents.env.overrides.peek(key) {
        Some(given) => Ok(Some(given)),
        None => contents.find_listed(&[&format!("{name}*.spm"), &format!("{name}*.spm.gz")]),
    };
    let has = |name| contents.lists(&format!("{name}*.spm")) || contents.lists(&format!("{name}*.spm.gz"));
    let (model, target_model) = if has("srcvocab") || has("trgvocab") {
        let side = |key, name| {
            let missing =
                || contents.error(format!("this model's folder has no {name}.*.spm; add that file, or set `{key}`"));
            find(key, name)?.ok_or_else(missing).map(Some)
        };
        (side("model", "srcvocab")?, side("target_model", "trgvocab")?)
    } else if has("vocab") {
        (find("model", "vocab")?, None)
    } else {
        return Ok(None);
    };
    let mut settings: sentencepiece::Settings = contents.env.keys().finish()?;
    settings.model = model;
    settings.target_model = settings.target_model.or(target_model);
    settings.add_eos.get_or_insert(true);
    let Metadata { source_language, target_language } = contents.json("metadata.json")?.unwrap_or_default();
    let info = ModelInfo { lang: source_language, target_lang: target_language, ..ModelInfo::default() };
    Ok(Some(ModelSettings { info, ..ModelSettings::new(sentencepiece::KIND, settings) }))
}
