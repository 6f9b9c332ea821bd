//! `[[examples]]`: what a model must answer, or it does not load.

use std::fmt::Debug;

use serde::Deserialize;

use crate::engine::{Batch, EncodeOptions, EncodePlan, PadTo};
use crate::model::{Field, Model, Scratch};

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Example {
    text: String,
    lang: Option<String>,
    target_lang: Option<String>,
    tokens: Option<Vec<String>>,
    ids: Option<Vec<u32>>,
}

impl Example {
    pub fn check_keys(&self) -> Result<(), &'static str> {
        if self.tokens.is_none() && self.ids.is_none() {
            Err("an example must have the expected `tokens` or `ids`")
        } else {
            Ok(())
        }
    }

    /// An example's tokens come from the model's own library, so it may do without a normalizer that
    /// the library leaves out.
    pub fn check(&self, model: &mut Model) -> Result<(), Box<dyn std::error::Error>> {
        let outcome = self.compare(model);
        if outcome.is_ok() || !model.source.is_normalizer_implied {
            return outcome;
        }
        let normalizer = model.source.normalizers.remove(0);
        let outcome = self.compare(model).or(outcome);
        model.source.normalizers.insert(0, normalizer);
        outcome
    }

    /// Without a language, the text is encoded as the library would.
    fn compare(&self, model: &Model) -> Result<(), Box<dyn std::error::Error>> {
        let fields = Some(self.ids.iter().map(|_| Field::Ids).chain([Field::Tokens]).collect());
        let (lang, target_lang) = (self.lang.as_deref(), self.target_lang.as_deref());
        let plan =
            EncodePlan::assuming_language(model, &EncodeOptions { fields, lang, target_lang, ..Default::default() })?;
        let mut batch = Batch::new(model, &plan);
        Scratch::with(|scratch| batch.push(&self.text.as_str().into(), 0, scratch))?;
        let (ids, tokens): (Vec<u32>, Vec<&str>) = batch.encodings(PadTo::NONE).flat_map(|it| it.to_vec()).unzip();
        compare("tokens", self.tokens.as_deref(), &tokens)?;
        Ok(compare("ids", self.ids.as_deref(), &ids)?)
    }
}

fn compare<E: PartialEq<F> + Debug, F: Debug>(key: &str, expected: Option<&[E]>, found: &[F]) -> Result<(), String> {
    match expected.filter(|&expected| expected != found) {
        Some(expected) => Err(format!(
            "this example expects the {key} {expected:?}, but the model gives {found:?}; check the model's files and \
             options, or correct the example"
        )),
        None => Ok(()),
    }
}
