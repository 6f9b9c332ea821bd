//! The kinds of tokenizer. A new one is a folder here and a line in [`KINDS`].

mod bert;
mod bpe;
mod icu;
mod japanese;
mod moses;
mod opennmt;
mod sentencepiece;
#[cfg(test)]
mod tests;

use std::path::Path;

use serde::Deserialize;
use serde::de::DeserializeOwned;
use toml::Spanned;
use toml::de::{DeTable, Deserializer, Error};

use crate::model::Numbering;
use crate::model::load::{Location, Recipe};

/// Reads a kind's keys from a model's TOML.
pub type Parser = fn(Spanned<DeTable>) -> Result<Box<dyn Recipe>, Error>;

pub const KINDS: &[(&str, Parser)] = &[
    (sentencepiece::KIND, parse::<sentencepiece::Settings>),
    (bert::KIND, parse::<bert::Settings>),
    (bpe::KIND, parse_with_vocab::<bpe::Settings>),
    (icu::KIND, parse_with_vocab::<icu::Settings>),
    (japanese::KIND, parse::<japanese::Settings>),
    (moses::KIND, parse_with_vocab::<moses::Settings>),
    (opennmt::KIND, parse_with_vocab::<opennmt::Settings>),
];

fn parse<R: Recipe + DeserializeOwned + 'static>(keys: Spanned<DeTable>) -> Result<Box<dyn Recipe>, Error> {
    Ok(Box::new(R::deserialize(Deserializer::from(keys))?))
}

/// For a kind without ids of its own, which takes them from a `vocab` file if it is given one.
fn parse_with_vocab<R: Recipe + DeserializeOwned + 'static>(
    mut keys: Spanned<DeTable>,
) -> Result<Box<dyn Recipe>, Error> {
    let numbering: DeTable = Numbering::KEYS.iter().filter_map(|&key| keys.get_mut().remove_entry(key)).collect();
    let numbering = Spanned::new(keys.span(), numbering);
    let recipe = parse::<R>(keys)?;
    if numbering.get_ref().is_empty() {
        return Ok(recipe);
    }
    Ok(Numbering::deserialize(Deserializer::from(numbering))?.around(recipe))
}

/// The recipe for a file that is a whole model by itself, if its name says that it is one.
pub fn recognize(file: &Path) -> Option<Box<dyn Recipe>> {
    match file.extension()?.to_ascii_lowercase().to_str()? {
        "model" | "spm" => Some(Box::new(sentencepiece::Settings::for_file(Location::Path(file.into())))),
        _ => None,
    }
}
