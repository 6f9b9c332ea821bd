//! All that it takes to load one model, whether a TOML gave it in full or a package was recognized.

use std::path::Path;

use serde::Deserialize;

use super::vocab_file::VocabSettings;
use crate::families::{Ids, Kind, KindSettings};
use crate::files::{Hub, LoadError, Loader, Location, ModelInfo, TomlTable};
use crate::model::{Languages, Model, Pipeline, Result};
use crate::text::Language;

pub struct ModelSettings {
    pub kind: &'static str,
    pub family: Box<dyn KindSettings>,
    pub vocab: VocabSettings,
    pub decoder: DecoderSettings,
    /// What the model's package says. Its TOML takes precedence.
    pub info: ModelInfo,
}

/// What Argos Translate does around a package's tokenizer.
#[derive(Default, Deserialize)]
pub struct DecoderSettings {
    pub target_prefix: Option<String>,
    underscore_to_space: Option<bool>,
}

impl DecoderSettings {
    pub fn take(keys: &mut TomlTable) -> Result<Self, LoadError> {
        keys.take(&["target_prefix", "underscore_to_space"])
    }
}

impl ModelSettings {
    pub fn new(kind: &'static str, family: impl KindSettings + 'static) -> Self {
        Self::boxed(kind, Box::new(family))
    }

    fn boxed(kind: &'static str, family: Box<dyn KindSettings>) -> Self {
        Self { kind, family, vocab: Default::default(), decoder: Default::default(), info: Default::default() }
    }

    pub fn parse(kind: &Kind, mut keys: TomlTable) -> Result<Self, LoadError> {
        let vocab = if kind.ids == Ids::FromVocabFile { VocabSettings::take(&mut keys)? } else { Default::default() };
        Ok(Self { vocab, ..Self::boxed(kind.name, (kind.parse)(keys)?) })
    }

    pub fn check(&self) -> Result<(), String> {
        self.family.check().and_then(|()| self.vocab.check())
    }

    pub fn files(&self) -> Vec<&Location> {
        self.family.files().into_iter().chain(&self.vocab.vocab).collect()
    }

    /// `toml` is the path of the model's TOML, and `configured` what that says.
    pub fn load(&self, toml: &Path, configured: &ModelInfo, hub: &dyn Hub) -> Result<Model, LoadError> {
        let either = |first: &Option<String>, second: &Option<String>| {
            first.clone().or(second.clone()).filter(|code| !code.is_empty())
        };
        let info = ModelInfo {
            lang: either(&configured.lang, &self.info.lang),
            target_lang: either(&configured.target_lang, &self.info.target_lang),
            ..self.info.clone()
        };
        let mut loader = Loader::new(toml.parent().unwrap_or(Path::new("")), &info, hub);
        let source = self.family.load(&mut loader).and_then(|pipeline| self.finish(pipeline, &mut loader))?;
        let target =
            self.family.load_target(&mut loader)?.map(|pipeline| self.finish(pipeline, &mut loader)).transpose()?;

        let resolve = |key, code: Option<&String>, find: fn(&Languages, &str) -> Result<Language>| {
            let language = code.map(|code| find(&source.languages, code)).transpose();
            language.map_err(|error| LoadError::new(toml.display(), format!("`{key}`: {error}")))
        };
        let described = info.described_target_lang.as_ref().filter(|_| source.languages.tokens().is_none());
        Ok(Model {
            lang: resolve("lang", info.lang.as_ref(), Languages::source)?,
            target_lang: resolve("target_lang", info.target_lang.as_ref().or(described), Languages::target)?,
            max_length: info.max_length,
            fingerprint: loader.fingerprint(self.kind, self.family.revision()),
            kind: self.kind,
            paths: [loader.paths, vec![toml.into()]].concat(),
            source,
            target,
        })
    }

    /// Adds the stages that the model's family does not supply.
    fn finish(&self, pipeline: Pipeline, loader: &mut Loader) -> Result<Pipeline, LoadError> {
        let mut pipeline = self.vocab.apply(pipeline, loader)?;
        let prefix = loader.option("target_prefix", self.decoder.target_prefix.as_deref(), "");
        pipeline.decoder.target_prefix = (!prefix.is_empty()).then(|| prefix.into());
        pipeline.decoder.underscore_to_space =
            loader.option("underscore_to_space", self.decoder.underscore_to_space, false);
        Ok(pipeline)
    }
}
