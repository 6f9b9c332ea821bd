//! The files and arguments of the classes that are built on SentencePiece.

use serde::de::IgnoredAny;
use serde_json::{Map, Value};

use super::Folder;
use super::config::{TransformersConfig, fill};
use super::fast::FastTokenizer;
use crate::files::{LoadError, Location, ModelInfo};
use crate::load::packages::contents::Contents;
use crate::load::packages::recognize::opus_mt::{self, MARIAN_VOCABS};
use crate::load::packages::sentencepiece::{Convention, Settings};
use crate::load::settings::ModelSettings;
use crate::model::SavedToken;

pub const FILE_NAMES: [&str; 6] =
    ["sentencepiece.bpe.model", "spiece.model", "sentencepiece.model", "spm.model", "*.spm", "*.model"];
const MARIAN_TARGET_VOCABS: [&str; 3] = ["target_vocab.json", "*trg.vocab.yml", "*trg.vocab"];
/// SentencePiece's own options that change the pieces of a text.
const SP_MODEL_FLAGS: [&str; 5] = ["enable_sampling", "add_bos", "add_eos", "reverse", "emit_unk_piece"];
/// The arguments whose tokens NLLB gives the first ids.
const NLLB_FIRST_TOKENS: [&str; 4] = ["bos_token", "pad_token", "eos_token", "unk_token"];

/// What cuts the text.
pub enum Source {
    Model(Location, Vec<SavedToken>),
    Fast(Box<FastTokenizer>),
}

pub fn find_model(convention: Convention, contents: &Contents) -> Result<Option<Location>, LoadError> {
    let names: &[&str] = match convention {
        Convention::Marian => &["source.spm"],
        Convention::T5 => &["spiece.model", "*.model"],
        Convention::Llama => &["tokenizer.model"],
        _ => &FILE_NAMES,
    };
    contents.find_for("model", names)
}

pub fn settings(convention: Convention, source: Source, folder: &Folder) -> Result<ModelSettings, LoadError> {
    let Folder { contents, config, converted, .. } = *folder;
    let mut keys = contents.env.keys();
    keys.take::<IgnoredAny>(&["file"])?;
    let mut settings = Settings { convention: Some(convention), ..keys.finish()? };
    match source {
        Source::Fast(tokenizer) => settings.fast = Some(tokenizer),
        Source::Model(model, saved) => {
            refuse_sp_model_flags(config)?;
            (settings.model, settings.saved_tokens) = (Some(model), saved);
            find_other_files(&mut settings, convention, folder)?;
        }
    }
    fill_tokens(&mut settings, convention, config)?;
    fill_arguments(&mut settings, convention, config)?;
    converted.inspect(|converted| converted.fill(&mut settings));
    let mut info = languages(convention, config)?;
    // Transformers runs no script, so only a folder that it did not write is an original release.
    if convention == Convention::Marian && config.is_empty() && config.class()?.is_none() {
        (settings.filters, info) = (opus_mt::filters(contents)?, opus_mt::languages(contents)?);
    }
    Ok(ModelSettings { info, ..ModelSettings::new(convention.name(), settings) })
}

fn refuse_sp_model_flags(config: &TransformersConfig) -> Result<(), LoadError> {
    let options: Map<_, _> = config.get("sp_model_kwargs")?.unwrap_or_default();
    let is_on = |value: &Value| !(value.is_null() || *value == false || *value == 0);
    match SP_MODEL_FLAGS.into_iter().find(|&flag| options.get(flag).is_some_and(is_on)) {
        Some(flag) => Err(config.invalid(
            "sp_model_kwargs",
            format!("tokend does not support the SentencePiece option `{flag}` here; remove it"),
        )),
        None => Ok(()),
    }
}

fn find_other_files(settings: &mut Settings, convention: Convention, folder: &Folder) -> Result<(), LoadError> {
    let Folder { contents, config, converted, .. } = *folder;
    if convention == Convention::Marian {
        settings.target_model = contents.find_for("target_model", &["target.spm"])?;
    }
    match (convention, converted) {
        (Convention::Marian, None) => {
            let is_separate = config.flag("separate_vocabs", false)?;
            let names: &[&str] = if is_separate || config.is_empty() { &MARIAN_TARGET_VOCABS } else { &[] };
            settings.vocab = contents.find_for("vocab", &MARIAN_VOCABS)?;
            settings.target_vocab = contents.find_for("target_vocab", names)?;
            if is_separate && settings.target_vocab.is_none() {
                return Err(
                    config.invalid("separate_vocabs", "this model's folder has no target_vocab.json; add that file")
                );
            }
        }
        (Convention::M2m100, None) => settings.vocab = contents.find_for("vocab", &["vocab.json"])?,
        _ => {}
    }
    Ok(())
}

fn fill_tokens(settings: &mut Settings, convention: Convention, config: &TransformersConfig) -> Result<(), LoadError> {
    if convention == Convention::XlmRoberta {
        // These are the two that it puts around a text.
        config.fill(&mut settings.bos_token, "cls_token")?;
        config.fill(&mut settings.eos_token, "sep_token")?;
    } else {
        fill!(settings from config: bos_token, eos_token);
    }
    fill!(settings from config: unk_token, pad_token, mask_token);
    settings
        .saved_tokens
        .iter_mut()
        .for_each(|saved| saved.token.special |= convention.is_special(&saved.token.content));
    for SavedToken { id, token } in config.listed.iter().rev() {
        if token.special || convention.is_special(&token.content) {
            settings.added_tokens.entry(token.content.clone()).or_insert(id.expect("they are listed by id"));
        }
    }
    if convention == Convention::Nllb && settings.fast.is_none() {
        number_nllb_tokens(settings, config)?;
    }
    Ok(())
}

/// Transformers gives a language that NLLB's config does not list the id of the unknown token.
fn number_nllb_tokens(settings: &mut Settings, config: &TransformersConfig) -> Result<(), LoadError> {
    for (id, key) in (0..).zip(NLLB_FIRST_TOKENS).filter(|_| config.listed.is_empty()) {
        let content = config.get::<String>(key)?;
        let named = settings.saved_tokens.iter_mut().filter(|saved| Some(&saved.token.content) == content.as_ref());
        named.for_each(|saved| _ = saved.id.get_or_insert(id));
    }
    let additional = config.additional_tokens()?;
    let mut all = additional.iter().chain(config.listed.iter().map(|saved| &saved.token));
    if !additional.is_empty() && !all.any(|token| Convention::Nllb.language_of(&token.content).is_some()) {
        return Err(config.invalid(
            "additional_special_tokens",
            "this list replaces NLLB's language codes, but has none of them; add the codes, or remove the list",
        ));
    }
    Ok(())
}

fn fill_arguments(
    settings: &mut Settings,
    convention: Convention,
    config: &TransformersConfig,
) -> Result<(), LoadError> {
    match convention {
        Convention::Nllb => config.fill(&mut settings.legacy_behaviour, "legacy_behaviour")?,
        Convention::M2m100 => config.fill(&mut settings.language_codes, "language_codes")?,
        Convention::T5 => config.fill(&mut settings.extra_ids, "extra_ids")?,
        Convention::Llama => {
            settings.add_bos.get_or_insert(config.flag("add_bos_token", true)?);
            settings.add_eos.get_or_insert(config.flag("add_eos_token", false)?);
        }
        _ => {}
    }
    if matches!(convention, Convention::T5 | Convention::Llama) && config.get("legacy")? == Some(false) {
        settings.prefixes_only_start = Some(config.flag("add_prefix_space", true)?);
    }
    Ok(())
}

fn languages(convention: Convention, config: &TransformersConfig) -> Result<ModelInfo, LoadError> {
    let described = |key| config.raw(key).and_then(|code| Some(code.as_str()?.to_owned()));
    Ok(match convention.library_default_language() {
        // Transformers saves its default whatever the model is for, so that names nothing.
        Some(english) => ModelInfo {
            lang: config.get::<String>("src_lang")?.filter(|lang| lang != english),
            target_lang: config.get("tgt_lang")?,
            ..ModelInfo::default()
        },
        None => ModelInfo {
            lang: described("source_lang"),
            described_target_lang: described("target_lang"),
            ..ModelInfo::default()
        },
    })
}
