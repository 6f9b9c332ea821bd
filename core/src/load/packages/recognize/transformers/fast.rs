//! A fast tokenizer: a `tokenizer.json`, with what Transformers changes in it as it loads a folder.

use serde_json::Value;

use super::arguments::Arguments;
use super::class::{Class, Fast};
use super::config::TransformersConfig;
use super::convert::{self, VocabularyFiles};
use crate::families::KindSettings;
use crate::families::huggingface::{self, TokenizerJson};
use crate::files::{LoadError, Loader, Location};
use crate::model::{Pipeline, Role};

pub enum Source {
    Json(Location),
    /// What Transformers converts where there is no `tokenizer.json`.
    Converted(VocabularyFiles),
}

pub struct FastTokenizer {
    pub source: Source,
    pub class: Class,
    pub config: TransformersConfig,
    /// The one that the model's TOML names.
    pub pad_token: Option<String>,
}

impl KindSettings for FastTokenizer {
    fn files(&self) -> Vec<&Location> {
        match &self.source {
            Source::Json(file) => vec![file],
            Source::Converted(files) => [&files.vocab].into_iter().chain(&files.merges).collect(),
        }
    }

    fn load(&self, loader: &mut Loader) -> Result<Pipeline, LoadError> {
        let roles = self.config.roles(&self.class)?;
        let mut named: Vec<_> = roles.into_iter().map(|(role, token)| (role, token.content)).collect();
        named.splice(..0, self.pad_token.clone().map(|token| (Role::Pad, token)));
        let arguments =
            Arguments { fast: self.class.fast.unwrap_or(Fast::Generic), config: &self.config, named: &named };
        // A file's usual padding token is found without being named.
        let is_implied = |pad: &&str| matches!(*pad, "<pad>" | "[PAD]") && !self.config.has_argument("pad_token");
        let pad_token = self.pad_token.as_deref().or(arguments.token(Role::Pad).filter(|pad| !is_implied(pad)));
        loader.option("pad_token", Some(pad_token), None);

        let mut json = match &self.source {
            Source::Json(file) => TokenizerJson::parse(loader.text("file", file)?)?,
            Source::Converted(files) => convert::to_json(files, &arguments, loader)?,
        };
        let as_saved = editable(&json);
        json.added_tokens = self.config.saved_tokens(&self.class, std::mem::take(&mut json.added_tokens))?;
        arguments.apply(&mut json)?;
        loader.option("changed_by_config", Some(editable(&json)), as_saved);

        let mut pipeline = huggingface::pipeline(&json, &named, loader)?;
        // For split words, these classes insist on `add_prefix_space`.
        pipeline.spaces_words = !self.config.flag("add_prefix_space", false)?
            && matches!(arguments.fast, Fast::Gpt2 | Fast::Roberta | Fast::Blenderbot | Fast::Bloom);
        pipeline.padding_side = json.sides()[1].or(arguments.fast.padding_side()).unwrap_or_default();
        Ok(pipeline)
    }
}

/// All that a config can change.
fn editable(json: &TokenizerJson) -> Value {
    let added = Vec::from_iter(json.added_tokens.iter().map(|saved| &saved.token));
    serde_json::json!([added, json.normalizer, json.pre_tokenizer, json.post_processor, json.decoder])
}
