//! Any `tokenizer.json`, with the tokens of the tokenizers library.
//!
//! A file runs on our own engines where it is [`native`], and else on the [`library`] itself. Special tokens, truncation and padding stay ours, as for every kind, so those that the file stores
//! apply only on request.

mod json;
mod library;
mod native;
mod roles;
mod template;

use std::panic;

use serde::Deserialize;

pub use json::{TokenizerJson, steps};
pub use roles::NamedTokens;

use crate::families::KindSettings;
use crate::files::{LoadError, Loader, Location, required};
use crate::model::{Pipeline, Role, Sampling};

pub const KIND: &str = "huggingface";

#[derive(Default, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Settings {
    pub file: Option<Location>,
    pub pad_token: Option<String>,
}

impl KindSettings for Settings {
    fn files(&self) -> Vec<&Location> {
        self.file.iter().collect()
    }

    fn check(&self) -> Result<(), String> {
        required("file", self.file.as_ref()).map(drop)
    }

    fn load(&self, loader: &mut Loader) -> Result<Pipeline, LoadError> {
        let pad_token = loader.option("pad_token", Some(self.pad_token.clone()), None);
        let json = TokenizerJson::parse(loader.text("file", &self.file)?)?;
        pipeline(&json, &Vec::from_iter(pad_token.map(|token| (Role::Pad, token))), loader)
    }
}

pub fn pipeline(json: &TokenizerJson, named: &NamedTokens, loader: &mut Loader) -> Result<Pipeline, LoadError> {
    let load = || match native::pipeline(json, named) {
        Ok(pipeline) => Ok(pipeline),
        Err(step) => library::pipeline(json, named).map(|pipeline| Pipeline { foreign_step: Some(step), ..pipeline }),
    };
    // The library meets some damage, such as a template that names no token, with a panic.
    let outcome = panic::catch_unwind(load);
    let outcome = outcome.unwrap_or_else(|_| {
        Err("the tokenizers library cannot read this file because it is damaged; download or save it again".into())
    });
    let pipeline = outcome.map_err(|cause| json.error(cause))?;
    let is_unigram = match pipeline.foreign_step {
        None => pipeline.segmenter.sampling() == Some(Sampling::Unigram),
        Some(_) => json.is_unigram(),
    };
    // Such a model's tokens differ from the library's where a text spells a special one.
    loader.option("special_tokens_are_no_pieces", Some(is_unigram), false);
    let [truncation_side, padding_side] = json.sides().map(Option::unwrap_or_default);
    let pipeline = pipeline.deduplicated(&format!("{} {named:?}", loader.fingerprint(KIND, 0)));
    Ok(Pipeline { truncation_side, padding_side, ..pipeline })
}
