//! Any `tokenizer.json`, with the tokens of the tokenizers library.
//!
//! Special tokens, truncation and padding stay ours, as for every kind, so those that the file stores
//! apply only on request.

mod json;
mod library;
mod roles;
mod template;

use serde::Deserialize;

pub use json::{TokenizerJson, steps};
pub use roles::NamedTokens;

use crate::families::KindSettings;
use crate::files::{LoadError, Loader, Location, required};
use crate::model::{Pipeline, Role};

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
        pipeline(&json, &Vec::from_iter(pad_token.map(|token| (Role::Pad, token))))
    }
}

pub fn pipeline(json: &TokenizerJson, named: &NamedTokens) -> Result<Pipeline, LoadError> {
    let [truncation_side, padding_side] = json.sides().map(Option::unwrap_or_default);
    let pipeline = library::pipeline(json, named).map_err(|cause| json.error(cause))?;
    Ok(Pipeline { truncation_side, padding_side, ..pipeline })
}
