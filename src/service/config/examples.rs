//! `[[examples]]`: what a model must answer, or it does not load.

use std::fmt::Debug;

use serde::Deserialize;
use toml::Spanned;

use crate::model::load::{LoadError, TomlFile};
use crate::model::{EncodeOptions, Field, Input, Model, Scratch};

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Keys {
    text: String,
    tokens: Option<Vec<String>>,
    ids: Option<Vec<u32>>,
}

pub struct Example {
    keys: Keys,
    /// Its file and line, awaiting a cause.
    place: LoadError,
}

impl Example {
    pub fn new(keys: Spanned<Keys>, file: &TomlFile) -> Result<Self, LoadError> {
        let place = file.fault(Some(keys.span()), "");
        match keys.into_inner() {
            Keys { tokens: None, ids: None, .. } => Err(place.because("an example needs `tokens` or `ids`")),
            keys => Ok(Self { keys, place }),
        }
    }

    /// Encodes the text as a request without options would.
    pub fn check(&self, model: &Model) -> Result<(), LoadError> {
        let options = EncodeOptions::new(self.keys.ids.iter().map(|_| Field::Ids).chain([Field::Tokens]).collect());
        model.check(&options).map_err(|refusal| self.place.because(refusal))?;
        let mut batch = model.batch(&options);
        let input = Input { text: &self.keys.text, pair: None };
        Scratch::with(|scratch| batch.push(input, scratch)).map_err(|refusal| self.place.because(refusal))?;
        let (ids, tokens): (Vec<u32>, Vec<&str>) = batch.encodings(0).flat_map(|encoding| encoding.to_vec()).unzip();
        self.compare("tokens", self.keys.tokens.as_deref(), &tokens)?;
        self.compare("ids", self.keys.ids.as_deref(), &ids)
    }

    fn compare<E: PartialEq<F> + Debug, F: Debug>(
        &self,
        key: &str,
        expected: Option<&[E]>,
        found: &[F],
    ) -> Result<(), LoadError> {
        match expected {
            Some(expected) if expected != found => Err(self
                .place
                .because(format!("this example expects the {key} {expected:?}, but the model gives {found:?}"))),
            _ => Ok(()),
        }
    }
}
