//! The files and arguments of the classes that are built on SentencePiece.

use super::ctranslate2::Ctranslate2;
use super::transformers_config::{AddedToken, TransformersConfig, fill};
use crate::files::{LoadError, Location, ModelInfo};
use crate::load::packages::contents::Contents;
use crate::load::packages::sentencepiece::{Convention, Settings};
use crate::load::settings::ModelSettings;

pub const FILE_NAMES: [&str; 6] =
    ["sentencepiece.bpe.model", "spiece.model", "sentencepiece.model", "spm.model", "*.spm", "*.model"];
const MARIAN_VOCABS: [&str; 5] = ["vocab.json", "vocab.yml", "*src.vocab.yml", "*src.vocab", "*.vocab.yml"];
const MARIAN_TARGET_VOCABS: [&str; 3] = ["target_vocab.json", "*trg.vocab.yml", "*trg.vocab"];

/// What cuts the text.
pub enum Source {
    SentencePiece(Location),
    Json(Location),
}

pub fn find_model(convention: Convention, contents: &Contents) -> Result<Option<Location>, LoadError> {
    let names: &[&str] = match convention {
        Convention::Marian => &["source.spm"],
        Convention::T5 => &["spiece.model", "*.model"],
        _ => &FILE_NAMES,
    };
    contents.find_for("model", names)
}

pub fn settings(
    convention: Convention,
    source: Source,
    config: &TransformersConfig,
    added: &[AddedToken],
    contents: &Contents,
    converted: Option<&Ctranslate2>,
) -> Result<ModelSettings, LoadError> {
    let mut settings: Settings = contents.env.keys().finish()?;
    settings.convention = Some(convention);
    match source {
        Source::Json(file) => _ = settings.file.get_or_insert(file),
        Source::SentencePiece(model) => {
            settings.model = Some(model);
            if convention == Convention::Marian {
                settings.target_model = contents.find_for("target_model", &["target.spm"])?;
            }
            match (convention, converted) {
                (Convention::Marian, None) => {
                    settings.vocab = contents.find_for("vocab", &MARIAN_VOCABS)?;
                    settings.target_vocab = contents.find_for("target_vocab", &MARIAN_TARGET_VOCABS)?;
                }
                (Convention::M2m100, None) => settings.vocab = contents.find_for("vocab", &["vocab.json"])?,
                _ => {}
            }
        }
    }
    for AddedToken { token, id, .. } in added.iter().rev().filter(|added| added.is_special) {
        settings.added_tokens.entry(token.clone()).or_insert(*id);
    }
    fill!(settings from config: unk_token, bos_token, eos_token, pad_token);
    match convention {
        Convention::Nllb => config.fill(&mut settings.legacy_behaviour, "legacy_behaviour")?,
        Convention::M2m100 => config.fill(&mut settings.language_codes, "language_codes")?,
        Convention::T5 => config.fill(&mut settings.extra_ids, "extra_ids")?,
        _ => {}
    }
    converted.inspect(|converted| converted.fill(&mut settings));
    Ok(ModelSettings { info: languages(convention, config)?, ..ModelSettings::new(convention.name(), settings) })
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
