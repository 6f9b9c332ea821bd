//! The kinds of tokenizer. A new one is a folder here and a line in [`KINDS`].

mod bert;
mod bpe;
mod sentencepiece;
#[cfg(test)]
mod tests;

use std::path::Path;

use serde::de::DeserializeOwned;
use toml::de::{Deserializer, Error};

use crate::model::load::{Location, Recipe};

/// Reads a kind's keys from a model's TOML.
pub type Parser = fn(Deserializer) -> Result<Box<dyn Recipe>, Error>;

pub const KINDS: &[(&str, Parser)] = &[
    (sentencepiece::KIND, parse::<sentencepiece::Settings>),
    (bert::KIND, parse::<bert::Settings>),
    (bpe::KIND, parse::<bpe::Settings>),
];

fn parse<R: Recipe + DeserializeOwned + 'static>(keys: Deserializer) -> Result<Box<dyn Recipe>, Error> {
    Ok(Box::new(R::deserialize(keys)?))
}

/// The recipe for a file that is a whole model by itself, if its name says that it is one.
pub fn recognize(file: &Path) -> Option<Box<dyn Recipe>> {
    match file.extension()?.to_ascii_lowercase().to_str()? {
        "model" | "spm" => Some(Box::new(sentencepiece::Settings::for_file(Location::Path(file.into())))),
        _ => None,
    }
}
