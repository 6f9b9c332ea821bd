//! What CTranslate2's converters write: the model's vocabularies, and which tokens it adds itself.

use serde::Deserialize;

use crate::files::{LoadError, Location};
use crate::load::packages::contents::Contents;
use crate::load::packages::sentencepiece::{Convention, Settings};

/// A converter does not save the tokenizer's name, but each of these conventions has a token that identifies it.
const SIGNATURE_TOKENS: [(&str, Convention); 5] = [
    ("eng_Latn", Convention::Nllb),
    ("__en__", Convention::M2m100),
    ("af_ZA", Convention::Mbart50),
    ("en_XX", Convention::Mbart),
    ("<extra_id_0>", Convention::T5),
];

#[derive(Default)]
pub struct Ctranslate2 {
    pub vocab: Option<Location>,
    pub target_vocab: Option<Location>,
    config: Config,
}

/// `config.json`, which Transformers has too.
#[derive(Default, Deserialize)]
struct Config {
    model_type: Option<String>,
    add_source_bos: Option<bool>,
    add_source_eos: Option<bool>,
    unk_token: Option<String>,
    bos_token: Option<String>,
    eos_token: Option<String>,
}

impl Ctranslate2 {
    /// `folder` is empty, or ends in a slash.
    pub fn read(contents: &Contents, folder: &str) -> Result<Option<Self>, LoadError> {
        let config: Config = contents.json(&format!("{folder}config.json"))?.unwrap_or_default();
        let is_converted = config.add_source_eos.or(config.add_source_bos).is_some();
        if config.model_type.is_some() && !is_converted {
            return Ok(None);
        }
        let find = |name| contents.find(&[&format!("{folder}{name}.json"), &format!("{folder}{name}.txt")]);
        let (vocab, target_vocab) = match find("shared_vocabulary")? {
            None => (find("source_vocabulary")?, find("target_vocabulary")?),
            shared => (shared, None),
        };
        Ok((is_converted || vocab.is_some()).then_some(Self { vocab, target_vocab, config }))
    }

    pub fn convention(&self, contents: &Contents) -> Result<Convention, LoadError> {
        let vocabulary = self.vocab.as_ref().map(|vocab| contents.read(vocab)?.vocabulary()).transpose()?;
        let has = |token| vocabulary.as_ref().is_some_and(|vocabulary| vocabulary.id(token).is_some());
        Ok(match SIGNATURE_TOKENS.into_iter().find(|(token, _)| has(token)) {
            Some((_, convention)) => convention,
            None if contents.find(&["spiece.model"])?.is_some() => Convention::T5,
            None => Convention::Ctranslate2,
        })
    }

    /// Takes the ids from the converted model, and leaves out the special tokens that it adds itself.
    pub fn fill(&self, settings: &mut Settings) {
        fn or<T: Clone>(setting: &mut Option<T>, saved: &Option<T>) {
            *setting = setting.take().or_else(|| saved.clone());
        }
        let left_out = |is_added: Option<bool>| (is_added == Some(true)).then_some(false);
        or(&mut settings.vocab, &self.vocab);
        or(&mut settings.target_vocab, &self.target_vocab);
        or(&mut settings.add_bos, &left_out(self.config.add_source_bos));
        or(&mut settings.add_eos, &left_out(self.config.add_source_eos));
        if settings.convention == Some(Convention::Ctranslate2) {
            or(&mut settings.unk_token, &self.config.unk_token);
            or(&mut settings.bos_token, &self.config.bos_token);
            or(&mut settings.eos_token, &self.config.eos_token);
        }
    }
}
