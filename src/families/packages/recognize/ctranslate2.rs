//! What CTranslate2's converters write: the model's vocabularies, and which tokens it adds itself.

use serde::Deserialize;

use super::Finding;
use crate::families::packages::contents::Contents;
use crate::families::packages::pieces::Convention;
use crate::model::load::LoadError;

/// A converter keeps no tokenizer's name, but each of these has a token that gives it away.
const TELLING_TOKENS: [(&str, Convention); 5] = [
    ("eng_Latn", Convention::Nllb),
    ("__en__", Convention::M2m100),
    ("af_ZA", Convention::Mbart50),
    ("en_XX", Convention::Mbart),
    ("<extra_id_0>", Convention::T5),
];

#[derive(Default)]
pub struct Ctranslate2 {
    pub vocab: Option<String>,
    pub target_vocab: Option<String>,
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
        Ok(match TELLING_TOKENS.into_iter().find(|(token, _)| has(token)) {
            Some((_, convention)) => convention,
            None if contents.find(&["spiece.model"])?.is_some() => Convention::T5,
            None => Convention::Ctranslate2,
        })
    }

    /// Takes the ids from the converted model, and leaves out of the frame what that adds itself.
    pub fn apply(&self, convention: Convention, finding: Finding) -> Finding {
        let Config { add_source_bos, add_source_eos, unk_token, bos_token, eos_token, .. } = &self.config;
        let left_out = |is_added: &Option<bool>| (*is_added == Some(true)).then_some(false);
        let finding = finding
            .with("vocab", &self.vocab)
            .with("target_vocab", &self.target_vocab)
            .with("add_bos", left_out(add_source_bos))
            .with("add_eos", left_out(add_source_eos));
        match convention {
            Convention::Ctranslate2 => {
                finding.with("unk_token", unk_token).with("bos_token", bos_token).with("eos_token", eos_token)
            }
            _ => finding,
        }
    }
}
