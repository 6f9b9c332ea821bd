//! What CTranslate2's converters write: the model's vocabularies, and which tokens it adds itself.

mod config;
mod weights;

use crate::algorithms::Vocabulary;
use crate::files::{LoadError, Location};
use crate::load::packages::contents::Contents;
use crate::load::packages::sentencepiece::{Convention, Settings};
use crate::load::settings::ModelSettings;
use config::Config;

/// A converter does not save the tokenizer's name, but each of these conventions has a token that identifies it.
const SIGNATURE_TOKENS: [(&str, Convention); 5] = [
    ("eng_Latn", Convention::Nllb),
    ("__en__", Convention::M2m100),
    ("af_ZA", Convention::Mbart50),
    ("en_XX", Convention::Mbart),
    ("<extra_id_0>", Convention::T5),
];
const OPENNMT_PAD_TOKEN: &str = "<blank>";
const DEFAULT_EOS_TOKEN: &str = "</s>";

/// What people call the SentencePiece file of each side, where that is not `source.spm` and `target.spm`.
const SOURCE_MODELS: [&str; 5] = ["source*.spm", "source*.model", "src*.spm", "src*.model", "src*.spm.gz"];
const TARGET_MODELS: [&str; 7] =
    ["target*.spm", "target*.model", "tgt*.spm", "tgt*.model", "trg*.spm", "trg*.model", "trg*.spm.gz"];

#[derive(Default)]
pub struct Ctranslate2 {
    pub vocab: Option<Location>,
    pub target_vocab: Option<Location>,
    config: Config,
}

impl Ctranslate2 {
    /// `folder` is empty, or ends in a slash.
    pub fn read(contents: &Contents, folder: &str) -> Result<Option<Self>, LoadError> {
        let mut config: Config = contents.json(&format!("{folder}config.json"))?.unwrap_or_default();
        // Only at the top: Argos adds no token whatever its model says, so its weights stay packed.
        if let Some(file) = contents.find_listed(&["model.bin"])?.filter(|_| folder.is_empty()) {
            config = weights::config(&contents.path(&file)?)?.unwrap_or(config);
        }
        let is_converted = config.add_source_eos.or(config.add_source_bos).is_some();
        if config.model_type.is_some() && !is_converted {
            return Ok(None);
        }
        let find = |name| contents.find(&[&format!("{folder}{name}.json"), &format!("{folder}{name}.txt")]);
        let (vocab, target_vocab) = match find("shared_vocabulary")? {
            None => (find("source_vocabulary")?, find("target_vocabulary")?),
            shared => (shared, None),
        };
        let vocab = if vocab.is_none() && folder.is_empty() { language_model_vocab(contents)? } else { vocab };
        Ok((is_converted || vocab.is_some()).then_some(Self { vocab, target_vocab, config }))
    }

    pub fn adds_eos(&self) -> bool {
        self.config.add_source_eos == Some(true)
    }

    pub fn unk_token(&self) -> Option<String> {
        self.config.unk_token.clone()
    }

    pub fn has_tokens(&self, contents: &Contents, tokens: &[&str]) -> Result<bool, LoadError> {
        Ok(self.vocabulary(contents)?.is_some_and(|known| tokens.iter().all(|token| known.id(token).is_some())))
    }

    /// For a model with one SentencePiece file.
    pub fn convention(&self, contents: &Contents) -> Result<Convention, LoadError> {
        let vocabulary = self.vocabulary(contents)?;
        let has = |token| vocabulary.as_ref().is_some_and(|vocabulary| vocabulary.id(token).is_some());
        Ok(match SIGNATURE_TOKENS.into_iter().find(|(token, _)| has(token)) {
            Some((_, convention)) => convention,
            None if contents.find(&["spiece.model"])?.is_some() => Convention::T5,
            None => Convention::Ctranslate2,
        })
    }

    /// The settings of a model with a SentencePiece file for each side. `None` for any other, and for
    /// one that is laid out as Marian's and may be read as that.
    pub fn find_two_sided(&self, contents: &Contents) -> Result<Option<ModelSettings>, LoadError> {
        let has_marian_files = contents.find_for("target_model", &["source.spm"])?.is_some();
        let lists_any = |patterns: &[&str]| patterns.iter().any(|pattern| contents.lists(pattern));
        if !(has_marian_files || lists_any(&SOURCE_MODELS) && lists_any(&TARGET_MODELS)) {
            return Ok(None);
        }
        // What sets Marian apart is the `</s>` that it adds, so where that is settled the toolkit is no matter.
        let is_eos_settled = self.adds_eos() || contents.env.overrides.has("add_eos");
        let is_marian = is_eos_settled || self.is_marian(contents)?;
        if is_marian && has_marian_files {
            return Ok(None);
        }
        let side = |key, name, patterns: &[&str]| match contents.find_for(key, &[name])? {
            None => contents.find_listed(patterns),
            found => Ok(found),
        };
        let convention = if is_marian { Convention::Marian } else { Convention::Ctranslate2 };
        let mut settings: Settings = contents.env.keys().finish()?;
        settings.convention = Some(convention);
        settings.model = side("model", "source.spm", &SOURCE_MODELS)?;
        let missing = || contents.error("this model's folder has no target.spm; add that file, or set `target_model`");
        settings.target_model = Some(side("target_model", "target.spm", &TARGET_MODELS)?.ok_or_else(missing)?);
        self.fill(&mut settings);
        Ok(Some(ModelSettings::new(convention.name(), settings)))
    }

    /// Takes the ids from the converted model, and leaves out the special tokens that it adds itself.
    pub fn fill(&self, settings: &mut Settings) {
        fn or<T: Clone>(setting: &mut Option<T>, saved: &Option<T>) {
            *setting = setting.take().or_else(|| saved.clone());
        }
        let left_out = |is_added: Option<bool>| (is_added == Some(true)).then_some(false);
        settings.is_converted = true;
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

    /// Whether this came from Marian by way of Transformers, whose converter leaves `</s>` to the
    /// tokenizer. Such a model has `</s>` as its first token or starts to decode with it, and OpenNMT's
    /// have a padding token of their own.
    fn is_marian(&self, contents: &Contents) -> Result<bool, LoadError> {
        let vocabulary = self.vocabulary(contents)?;
        let id = |token| vocabulary.as_ref().and_then(|vocabulary| vocabulary.id(token));
        let eos = self.config.eos_token.as_deref().unwrap_or(DEFAULT_EOS_TOKEN);
        let starts_with_eos = self.config.decoder_start_token.as_deref().is_none_or(|start| start == eos);
        Ok(id(OPENNMT_PAD_TOKEN).is_none() && (id(eos) == Some(0) || starts_with_eos))
    }

    fn vocabulary(&self, contents: &Contents) -> Result<Option<Vocabulary>, LoadError> {
        self.vocab.as_ref().map(|vocab| contents.read(vocab)?.vocabulary(None)).transpose()
    }
}

/// The one vocabulary of a model that has only a decoder or only an encoder. Transformers' files, where
/// they are there, give the same ids and say more.
fn language_model_vocab(contents: &Contents) -> Result<Option<Location>, LoadError> {
    let has_pieces = contents.lists("*.model") || contents.lists("*.spm");
    if !has_pieces || !contents.lists("model.bin") || contents.lists("tokenizer*.json") {
        return Ok(None);
    }
    contents.find_listed(&["vocabulary.json", "vocabulary.txt"])
}
