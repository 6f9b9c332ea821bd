//! A folder as Transformers saves it. Each setting that Transformers acts on is honoured, or refused by name.
//!
//! A class has a Python tokenizer, which reads the files that the model was trained with, or a
//! [`fast`] one, which reads `tokenizer.json`, or both. This module chooses between them.

mod arguments;
mod bert;
mod chat;
mod class;
mod config;
mod convert;
mod fast;
mod japanese;
mod mecab_options;
mod pieces;

use serde::Deserialize;

pub use chat::chat_templates;
pub use class::{Class, Python};
pub use config::TransformersConfig;
pub use pieces::FILE_NAMES as SENTENCEPIECE_FILES;

use super::ctranslate2::Ctranslate2;
use crate::families::huggingface;
use crate::files::{LoadError, Location};
use crate::load::packages::contents::Contents;
use crate::load::packages::sentencepiece::Convention;
use crate::load::settings::ModelSettings;
use crate::model::SavedToken;
use class::Fast;
use fast::{FastTokenizer, Source};

pub struct Folder<'a> {
    pub contents: &'a Contents<'a>,
    pub config: &'a TransformersConfig,
    pub converted: Option<&'a Ctranslate2>,
}

impl Folder<'_> {
    /// `None` if no files of `class` are there.
    pub fn find(&self, class: &Class) -> Result<Option<ModelSettings>, LoadError> {
        let json = self.contents.find_for("file", &["tokenizer.json"])?;
        if let Some(python) = class.python.filter(|_| self.contents.env.use_fast != Some(true) || class.fast.is_none())
            && let Some(file) = self.own_file(python)?
        {
            let saved = self.config.saved_tokens(class, self.added_in(json.as_ref())?)?;
            if class.fast.is_none() || !self.prefers_fast(python, &saved, json.is_some())? {
                return self.python(python, file, saved).map(Some);
            }
        }
        let source = match json {
            Some(file) => Source::Json(file),
            None => match convert::find(class.fast.unwrap_or(Fast::Generic), self.contents)? {
                Some(files) => Source::Converted(files),
                None if self.contents.env.use_fast == Some(true) && class.fast.is_some() => {
                    return Err(self.contents.error(
                        "`use_fast = true` needs a tokenizer.json; save the tokenizer with Transformers, or remove \
                         `use_fast`",
                    ));
                }
                None => return Ok(None),
            },
        };
        self.fast(class, source).map(Some)
    }

    /// For a package whose configs name no class.
    pub fn find_json_without_class(&self) -> Result<Option<ModelSettings>, LoadError> {
        let json = if self.wants_own_files() { None } else { self.contents.find_for("file", &["tokenizer.json"])? };
        let Some(file) = json else { return Ok(None) };
        if self.config.is_empty() && self.config.saved_tokens(&class::GENERIC, Vec::new())?.is_empty() {
            let settings = huggingface::Settings { file: Some(file), ..self.contents.env.keys().finish()? };
            return Ok(Some(ModelSettings::new(huggingface::KIND, settings)));
        }
        self.fast(&class::GENERIC, Source::Json(file)).map(Some)
    }

    /// For a package whose configs name no class: its `vocab.txt`, or `vocab.json` with `merges.txt`.
    pub fn find_vocabulary_without_class(&self) -> Result<Option<ModelSettings>, LoadError> {
        match self.own_file(Python::Bert)? {
            Some(_) => self.find(&Class::inferred(Python::Bert)),
            None => self.find(&class::BYTE_LEVEL),
        }
    }

    /// Whether the model's TOML says so, or has keys that only a Python tokenizer takes.
    fn wants_own_files(&self) -> bool {
        self.contents.env.use_fast == Some(false) || self.contents.env.keys().finish::<huggingface::Settings>().is_err()
    }

    fn own_file(&self, python: Python) -> Result<Option<Location>, LoadError> {
        match python {
            Python::SentencePiece(convention) => pieces::find_model(convention, self.contents),
            Python::Bert => self.contents.find_for("vocab", &["vocab.txt"]),
            Python::Japanese => japanese::find_vocabulary(self.config, self.contents),
        }
    }

    fn added_in(&self, json: Option<&Location>) -> Result<Vec<SavedToken>, LoadError> {
        #[derive(Deserialize)]
        struct TokenizerJson {
            #[serde(default)]
            added_tokens: Vec<SavedToken>,
        }
        let Some(file) = json.map(|file| self.contents.read(file)).transpose()? else { return Ok(Vec::new()) };
        let json = serde_json::from_str::<TokenizerJson>(&file.contents);
        json.map(|json| json.added_tokens).map_err(|error| file.error(&error).at_line(error.line()))
    }

    /// Ordinary tokens are added in fine-tuning, which uses the fast tokenizer, and Llama's models are published with that.
    fn prefers_fast(&self, python: Python, saved: &[SavedToken], has_json: bool) -> Result<bool, LoadError> {
        let convention = if let Python::SentencePiece(convention) = python { Some(convention) } else { None };
        let is_built_in = |token: &str| convention.is_some_and(|convention| convention.is_special(token));
        let has_ordinary = saved.iter().any(|saved| !saved.token.special && !is_built_in(&saved.token.content));
        Ok(match convention {
            _ if self.contents.env.use_fast == Some(false) || self.converted.is_some() => false,
            Some(convention) if convention.names_languages() => has_json && has_ordinary,
            _ if self.wants_own_files() => false,
            Some(convention) => has_json && (has_ordinary || convention == Convention::Llama),
            None if self.config.class()?.is_none() || bert::has_python_arguments(self.config)? => false,
            None => {
                has_ordinary
                    || (self.config.flag("do_lower_case", true)? && bert::lost_token(self.config, saved)?.is_some())
            }
        })
    }

    fn python(&self, python: Python, file: Location, saved: Vec<SavedToken>) -> Result<ModelSettings, LoadError> {
        match python {
            Python::SentencePiece(convention) => pieces::settings(convention, pieces::Source::Model(file, saved), self),
            Python::Bert => bert::settings(file, self.config, saved, self.contents),
            Python::Japanese => japanese::settings(file, self.config, saved, self.contents),
        }
    }

    fn fast(&self, class: &Class, source: Source) -> Result<ModelSettings, LoadError> {
        if self.contents.env.use_fast == Some(false) {
            return Err(self.contents.error(
                "`use_fast = false` needs a tokenizer class that has a slow version, and its SentencePiece file or \
                 vocab.txt; remove `use_fast`",
            ));
        }
        let mut tokenizer = FastTokenizer { source, class: *class, config: self.config.clone(), pad_token: None };
        match class.python {
            // The file has one language built in, where a request must be able to choose.
            Some(Python::SentencePiece(convention)) if convention.names_languages() => {
                pieces::settings(convention, pieces::Source::Fast(Box::new(tokenizer)), self)
            }
            _ => {
                tokenizer.pad_token = self.contents.env.keys().finish::<huggingface::Settings>()?.pad_token;
                Ok(ModelSettings::new(huggingface::KIND, tokenizer))
            }
        }
    }
}
