//! All that it takes to load one model, whether a TOML gave it in full or a package was recognized.

use std::collections::BTreeMap;
use std::path::Path;

use serde::Deserialize;

use super::vocab_file::VocabSettings;
use crate::families::{Ids, Kind, KindSettings};
use crate::files::{Hub, LoadError, Loader, Location, ModelInfo, TomlTable};
use crate::model::chat::ChatTemplates;
use crate::model::{Coverage, Defaults, Direction, Languages, Model, Pipeline, Result, Role};
use crate::text::Language;

pub struct ModelSettings {
    pub kind: &'static str,
    pub family: Box<dyn KindSettings>,
    pub vocab: VocabSettings,
    pub decoder: DecoderSettings,
    pub sides: Sides,
    /// By name.
    pub chat_templates: BTreeMap<String, String>,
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

/// The ends at which an encoding is cut and padded, unless a request says otherwise.
#[derive(Clone, Copy, Default, Deserialize)]
pub struct Sides {
    pub truncation_side: Option<Direction>,
    pub padding_side: Option<Direction>,
}

impl Sides {
    pub fn take(keys: &mut TomlTable) -> Result<Self, LoadError> {
        keys.take(&["truncation_side", "padding_side"])
    }

    pub fn or(self, other: Self) -> Self {
        Self {
            truncation_side: self.truncation_side.or(other.truncation_side),
            padding_side: self.padding_side.or(other.padding_side),
        }
    }

    fn apply(self, pipeline: &mut Pipeline, loader: &mut Loader) -> Result<(), LoadError> {
        for (key, given, side) in [
            ("truncation_side", self.truncation_side, &mut pipeline.truncation_side),
            ("padding_side", self.padding_side, &mut pipeline.padding_side),
        ] {
            *side = loader.option(key, given.or(Some(*side)), Direction::Right);
            if *side == Direction::Left && pipeline.entities.is_some() {
                return Err(LoadError::new(
                    loader.folder.display(),
                    format!("`{key}` must be `right` for a model with entities"),
                ));
            }
        }
        Ok(())
    }
}

impl ModelSettings {
    pub fn new(kind: &'static str, family: impl KindSettings + 'static) -> Self {
        Self::boxed(kind, Box::new(family))
    }

    fn boxed(kind: &'static str, family: Box<dyn KindSettings>) -> Self {
        let (vocab, decoder, sides, chat_templates, info) = Default::default();
        Self { kind, family, vocab, decoder, sides, chat_templates, info }
    }

    pub fn parse(kind: &Kind, mut keys: TomlTable) -> Result<Self, LoadError> {
        let vocab = match kind.ids {
            Ids::Own => VocabSettings::default(),
            Ids::OwnOrFromVocabFile => VocabSettings::take_if_named(&mut keys)?,
            Ids::FromVocabFile => VocabSettings::take(&mut keys)?,
        };
        let sides = Sides::take(&mut keys)?;
        Ok(Self { vocab, sides, ..Self::boxed(kind.name, (kind.parse)(keys)?) })
    }

    pub fn check(&self) -> Result<(), String> {
        self.family.check().and_then(|()| self.vocab.check())
    }

    pub fn files(&self) -> Vec<&Location> {
        self.family.files().into_iter().chain(&self.vocab.vocab).collect()
    }

    /// What is known of the model, given what its TOML has `configured`.
    pub fn info(&self, configured: &ModelInfo) -> ModelInfo {
        let either = |first: &Option<String>, second: &Option<String>| {
            first.clone().or(second.clone()).filter(|code| !code.is_empty())
        };
        ModelInfo {
            lang: either(&configured.lang, &self.info.lang),
            target_lang: either(&configured.target_lang, &self.info.target_lang),
            ..self.info.clone()
        }
    }

    /// `toml` is the path of the model's TOML, and `configured` and `defaults` are what that says.
    pub fn load(
        &self,
        toml: &Path,
        configured: &ModelInfo,
        defaults: &Defaults,
        hub: &dyn Hub,
    ) -> Result<Model, LoadError> {
        let info = self.info(configured);
        let mut loader = Loader::new(toml.parent().unwrap_or(Path::new("")), &info, hub);
        let source = self.family.load(&mut loader).and_then(|pipeline| self.finish(pipeline, &mut loader))?;
        let target =
            self.family.load_target(&mut loader)?.map(|pipeline| self.finish(pipeline, &mut loader)).transpose()?;
        let defaults = loader.option("defaults", Some(defaults.clone()), Defaults::default());

        let resolve = |key, code: Option<&String>, find: fn(&Languages, &str) -> Result<Language>| {
            let language = code.map(|code| find(&source.languages, code)).transpose();
            language.map_err(|error| LoadError::new(toml.display(), format!("`{key}`: {error}")))
        };
        let described = info.described_target_lang.as_ref().filter(|_| source.languages.tokens().is_none());
        Ok(Model {
            lang: resolve("lang", info.lang.as_ref(), Languages::source)?,
            target_lang: resolve("target_lang", info.target_lang.as_ref().or(described), Languages::target)?,
            max_length: info.max_length,
            takes_type_ids: info.takes_type_ids.unwrap_or_else(|| tells_pairs_by_type(&source)),
            coverage: Coverage::of(&info, &source.languages, self.info.lang.is_some()),
            defaults,
            bytes: loader.bytes_read + source.bytes() + target.as_ref().map_or(0, Pipeline::bytes),
            chat_templates: ChatTemplates::new(self.chat_templates.clone()),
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
        self.sides.apply(&mut pipeline, loader)?;
        let prefix = loader.option("target_prefix", self.decoder.target_prefix.as_deref(), "");
        pipeline.decoder.target_prefix = (!prefix.is_empty()).then(|| prefix.into());
        pipeline.decoder.underscore_to_space =
            loader.option("underscore_to_space", self.decoder.underscore_to_space, false);
        Ok(pipeline)
    }
}

/// Whether the model is of BERT's line: it has a class token, and a pair gets a type id of its own.
fn tells_pairs_by_type(pipeline: &Pipeline) -> bool {
    pipeline.special_tokens.id(Role::Cls).is_some() && pipeline.template.pair.iter().any(|&(_, type_id)| type_id != 0)
}
