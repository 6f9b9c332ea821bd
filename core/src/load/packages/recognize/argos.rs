//! An Argos Translate package: SentencePiece, or Moses with BPE, around a CTranslate2 model.

use serde::Deserialize;

use super::ctranslate2::Ctranslate2;
use crate::families::moses;
use crate::files::{LoadError, ModelInfo};
use crate::load::packages::contents::Contents;
use crate::load::packages::sentencepiece::{self, Convention};
use crate::load::settings::{DecoderSettings, ModelSettings};
use crate::load::vocab_file::VocabSettings;

const KIND: &str = "argos";

#[derive(Deserialize)]
struct Metadata {
    from_code: Option<String>,
    to_code: Option<String>,
    target_prefix: Option<String>,
}

pub fn find(contents: &Contents) -> Result<Option<ModelSettings>, LoadError> {
    let Some(metadata) = contents.json::<Metadata>("metadata.json")? else { return Ok(None) };
    let ids = Ctranslate2::read(contents, "model/")?.unwrap_or_default();
    let mut keys = contents.env.keys();
    let mut decoder = DecoderSettings::take(&mut keys)?;
    decoder.target_prefix = decoder.target_prefix.or(metadata.target_prefix);
    let settings = if let Some(model) = contents.find(&["sentencepiece.model"])? {
        let mut settings: sentencepiece::Settings = keys.finish()?;
        settings.convention.get_or_insert(Convention::Ctranslate2);
        settings.model.get_or_insert(model);
        settings.unk_token = settings.unk_token.or(ids.unk_token());
        settings.vocab = settings.vocab.or(ids.vocab);
        settings.target_vocab = settings.target_vocab.or(ids.target_vocab);
        ModelSettings::new(KIND, settings)
    } else if let Some(codes) = contents.find(&["bpe.model"])? {
        let (mut vocab, mut settings): (_, moses::Settings) = (VocabSettings::take(&mut keys)?, keys.finish()?);
        settings.normalize_punctuation.get_or_insert(true);
        settings.bpe.get_or_insert_default().codes.get_or_insert(codes);
        vocab.vocab = vocab.vocab.or(ids.vocab.filter(|_| ids.target_vocab.is_none()));
        ModelSettings { vocab, ..ModelSettings::new(KIND, settings) }
    } else {
        return Ok(None);
    };
    let info = ModelInfo { lang: metadata.from_code, target_lang: metadata.to_code, ..ModelInfo::default() };
    Ok(Some(ModelSettings { decoder, info, ..settings }))
}
