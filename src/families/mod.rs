//! The kinds of tokenizer. A new one is a folder here and a line in [`KINDS`].

mod bert;
mod bpe;
mod huggingface;
mod icu;
mod japanese;
mod moses;
mod opennmt;
mod packages;
mod sentencepiece;
#[cfg(test)]
mod tests;

use serde::Deserialize;
use serde::de::DeserializeOwned;
use toml::Spanned;
use toml::de::{DeTable, Deserializer, Error};

pub use moses::abbreviations::{Abbreviations, Usage};
pub use packages::{Dictionaries, Package, leading_tag};

use crate::model::Numbering;
use crate::model::load::Recipe;

/// Reads a kind's keys from a model's TOML.
pub type Parser = fn(Spanned<DeTable>) -> Result<Box<dyn Recipe>, Error>;

/// The keys that any model may have. The rest are its kind's.
pub const COMMON_KEYS: [&str; 4] = ["kind", "description", "optional", "examples"];

pub const KINDS: &[Kind] = &[
    Kind::new::<sentencepiece::Settings>(sentencepiece::KIND),
    Kind::new::<bert::Settings>(bert::KIND),
    Kind::with_vocab::<bpe::Settings>(bpe::KIND),
    Kind::with_vocab::<icu::Settings>(icu::KIND),
    Kind::new::<japanese::Settings>(japanese::KIND),
    Kind::with_vocab::<moses::Settings>(moses::KIND),
    Kind::with_vocab::<opennmt::Settings>(opennmt::KIND),
    Kind::new::<huggingface::Settings>(huggingface::KIND),
];

pub struct Kind {
    pub name: &'static str,
    pub parse: Parser,
    /// What it takes beside the keys of its settings.
    pub further_keys: &'static [&'static str],
}

impl Kind {
    const fn new<R: Recipe + DeserializeOwned + 'static>(name: &'static str) -> Self {
        Self { name, parse: parse::<R>, further_keys: &[] }
    }

    const fn with_vocab<R: Recipe + DeserializeOwned + 'static>(name: &'static str) -> Self {
        Self { name, parse: parse_with_vocab::<R>, further_keys: &Numbering::KEYS }
    }
}

fn parse<R: Recipe + DeserializeOwned + 'static>(keys: Spanned<DeTable>) -> Result<Box<dyn Recipe>, Error> {
    Ok(Box::new(R::deserialize(Deserializer::from(keys))?))
}

/// For a kind without ids of its own, which takes them from a `vocab` file if it is given one.
fn parse_with_vocab<R: Recipe + DeserializeOwned + 'static>(
    mut keys: Spanned<DeTable>,
) -> Result<Box<dyn Recipe>, Error> {
    let numbering = split_off(&mut keys, &Numbering::KEYS);
    let recipe = parse::<R>(keys)?;
    if numbering.get_ref().is_empty() {
        return Ok(recipe);
    }
    Ok(Numbering::deserialize(Deserializer::from(numbering))?.around(recipe))
}

/// Takes the keys of these `names` out of `keys`.
fn split_off<'t>(keys: &mut Spanned<DeTable<'t>>, names: &[&str]) -> Spanned<DeTable<'t>> {
    Spanned::new(keys.span(), names.iter().filter_map(|&name| keys.get_mut().remove_entry(name)).collect())
}
