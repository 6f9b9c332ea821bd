//! The keys that a package fills in, and that its TOML may override.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use super::convention::{Convention, LanguageCodes, MASK};
use super::languages;
use super::vocabulary::Layout;
use crate::algorithms::Vocabulary;
use crate::families::moses::punctuation::Normalizer;
use crate::families::sentencepiece::embedded::Embedded;
use crate::families::sentencepiece::{self, Ties};
use crate::families::{KindSettings, huggingface};
use crate::files::{LoadError, Loader, Location, required};
use crate::model::{Normalize, Pipeline, Role, Side, SpecialTokens, Template, Truncation};
use crate::text::language;

const DEFAULT_EXTRA_IDS: u16 = 100;
/// NLLB's training text had these rules, in every language.
const PUNCTUATION_RULES: &str = "en";

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Settings {
    pub convention: Option<Convention>,
    pub model: Option<Location>,
    /// A `tokenizer.json`, where there is no `model`.
    pub file: Option<Location>,
    pub target_model: Option<Location>,
    pub vocab: Option<Location>,
    pub target_vocab: Option<Location>,
    pub add_bos: Option<bool>,
    pub add_eos: Option<bool>,
    normalize_punctuation: Option<bool>,
    ties: Option<Ties>,
    pub legacy_behaviour: Option<bool>,
    pub language_codes: Option<LanguageCodes>,
    pub extra_ids: Option<u16>,
    #[serde(default)]
    pub added_tokens: BTreeMap<String, u32>,
    pub unk_token: Option<String>,
    pub bos_token: Option<String>,
    pub eos_token: Option<String>,
    pub pad_token: Option<String>,
}

/// Which of Moses's punctuation rules apply, as the fingerprint has it.
#[derive(Clone, Copy, PartialEq, Serialize)]
enum Punctuation {
    AllButNumbers,
    #[serde(untagged)]
    All(bool),
}

impl KindSettings for Settings {
    fn check(&self) -> Result<(), String> {
        let convention = required("convention", self.convention)?;
        required("model", self.model.as_ref().or(self.file.as_ref()))?;
        if self.model.is_some() && convention.needs_vocab() && self.vocab.is_none() {
            return Err(
                "this model's ids are in a vocab.json or vocab.yml, which its folder lacks; add it, or give `vocab`"
                    .into(),
            );
        }
        if convention == Convention::Marian && self.target_model.is_none() {
            return Err("this model's folder lacks its target.spm; add it, or give `target_model`".into());
        }
        Ok(())
    }

    fn revision(&self) -> u32 {
        // A correction of SentencePiece changes these models' tokens too.
        1 + sentencepiece::REVISION
    }

    fn files(&self) -> Vec<&Location> {
        let others = [&self.target_model, &self.vocab, &self.target_vocab].into_iter().flatten();
        self.model.as_ref().or(self.file.as_ref()).into_iter().chain(others).collect()
    }

    fn load(&self, loader: &mut Loader) -> Result<Pipeline, LoadError> {
        self.load_side(Side::Source, loader)
    }

    fn load_target(&self, loader: &mut Loader) -> Result<Option<Pipeline>, LoadError> {
        let differs = self.target_model.is_some() || self.target_vocab.is_some();
        differs.then(|| self.load_side(Side::Target, loader)).transpose()
    }
}

impl Settings {
    fn load_side(&self, side: Side, loader: &mut Loader) -> Result<Pipeline, LoadError> {
        let is_target = side == Side::Target;
        let ties = loader.option("ties", self.ties, Ties::default());
        let mut sentencepiece = |key, location| {
            let file = loader.bytes(key, location)?;
            Ok::<_, LoadError>((Embedded::new(&file, ties)?.into_pipeline(), file.path))
        };
        let (pieces, path) = match (&self.model, &self.target_model) {
            (_, Some(model)) if is_target => sentencepiece("target_model", model)?,
            (Some(model), _) => sentencepiece("model", model)?,
            (None, _) => {
                let file = loader.text("file", &self.file)?;
                (huggingface::pipeline(&file, None)?, file.path)
            }
        };
        let vocab = match (&self.vocab, &self.target_vocab) {
            (_, Some(vocab)) if is_target => Some(loader.text("target_vocab", vocab)?),
            (vocab, _) => vocab.as_ref().map(|vocab| loader.text("vocab", vocab)).transpose()?,
        };
        let listed = vocab.as_ref().map(|file| file.vocabulary()).transpose()?;
        let path = vocab.map_or(path, |file| file.path);
        self.complete(pieces, listed, loader).map_err(|cause| LoadError::new(path.display(), cause))
    }

    /// Puts the other stages around the segmenter of `pieces`. `listed` is the model's vocabulary file.
    fn complete(&self, pieces: Pipeline, listed: Option<Vocabulary>, loader: &mut Loader) -> Result<Pipeline, String> {
        let convention = required("convention", self.convention)?;
        let own = pieces.vocabulary().expect("both formats have one");
        let (vocabulary, mut others) = self.vocabulary(convention, own, listed.as_ref(), loader)?;
        let (roles, template) = self.roles(convention, &vocabulary, loader)?;
        others.retain(|id| roles.iter().all(|(_, with_role)| id != with_role));
        let languages = languages::find(convention, &vocabulary, &others);
        if languages.tokens().is_some() {
            let lang = loader.info.lang.as_deref().filter(|_| convention.names_languages());
            loader.option("lang", lang.map(Some), convention.library_default_language());
            loader.option("target_lang", Some(loader.info.target_lang.as_deref()), None);
        }
        let special_tokens = SpecialTokens::new(&vocabulary, roles, others).map_err(|error| error.to_string())?;
        let (normalizer, truncation) = (self.normalizer(convention, loader), Truncation::FavourText);
        let mut pipeline =
            Pipeline { normalizer, template, languages, truncation, ..pieces.with_ids(vocabulary, special_tokens) };
        pipeline.is_normalizer_implied = self.normalize_punctuation.is_none();
        pipeline.decoder.trimmed = convention.trimmed();
        Ok(pipeline)
    }

    /// Without the rules that NLLB was trained with, curly quotes and dashes are unknown to it.
    fn normalizer(&self, convention: Convention, loader: &mut Loader) -> Option<Box<Normalize>> {
        let default = (convention == Convention::Nllb).then_some(Punctuation::AllButNumbers);
        let given = self.normalize_punctuation.map(Punctuation::All).or(default);
        let normalizer = match loader.option("normalize_punctuation", given, Punctuation::All(false)) {
            Punctuation::All(false) => return None,
            Punctuation::All(true) => Normalizer::new(PUNCTUATION_RULES),
            Punctuation::AllButNumbers => Normalizer::keeping_numbers(PUNCTUATION_RULES),
        };
        Some(Box::new(move |text| normalizer.normalize(text)))
    }

    /// The model's tokens, and the ids of those that are special without a role.
    fn vocabulary(
        &self,
        convention: Convention,
        own: &Vocabulary,
        listed: Option<&Vocabulary>,
        loader: &mut Loader,
    ) -> Result<(Vocabulary, Vec<u32>), String> {
        let appended = convention.appended_tokens(
            loader.option("language_codes", self.language_codes, LanguageCodes::M2m100),
            loader.option("extra_ids", self.extra_ids, DEFAULT_EXTRA_IDS),
        );
        loader.option("added_tokens", Some(&self.added_tokens), &BTreeMap::new());
        let is_shifted = convention.is_shifted() && listed.is_none() && self.model.is_some();
        let mask = Vec::from_iter(is_shifted.then(|| MASK.to_owned()));

        let mut layout = if is_shifted { Layout::shifted(own) } else { Layout::new(listed.unwrap_or(own)) };
        layout.insert_added(&self.added_tokens)?;
        layout.fill(&appended);
        layout.fill(&mask);
        let vocabulary = layout.finish();
        let special = appended.iter().chain(self.added_tokens.keys()).filter(|token| !token.is_empty());
        let mut ids: Vec<_> = special.filter_map(|token| vocabulary.id(token)).collect();
        // A converted model lists the languages that were added to it only here, after the others.
        if let Some(&first) = ids.iter().min().filter(|_| convention.names_languages() && listed.is_some()) {
            let later = first..vocabulary.len() as u32;
            ids.extend(later.filter(|&id| convention.language_of(vocabulary.token(id)).is_some_and(language::is_code)));
        }
        ids.sort_unstable();
        ids.dedup();
        Ok((vocabulary, ids))
    }

    fn roles(
        &self,
        convention: Convention,
        vocabulary: &Vocabulary,
        loader: &mut Loader,
    ) -> Result<(Vec<(Role, u32)>, Template), String> {
        let add_bos = loader.option("add_bos", self.add_bos, convention == Convention::XlmRoberta);
        let add_eos = loader.option("add_eos", self.add_eos, convention != Convention::Ctranslate2);
        let is_legacy = loader.option("legacy_behaviour", self.legacy_behaviour, false);
        // OpenNMT calls the padding token `<blank>`.
        let pad = if vocabulary.id("<pad>").is_none() { "<blank>" } else { "<pad>" };
        let mut roles = Vec::new();
        for (role, key, named, default, needed) in [
            (Role::Unk, "unk_token", self.unk_token.as_deref(), "<unk>", true),
            (Role::Bos, "bos_token", self.bos_token.as_deref(), "<s>", add_bos),
            (Role::Eos, "eos_token", self.eos_token.as_deref(), "</s>", add_eos),
            (Role::Pad, "pad_token", self.pad_token.as_deref(), pad, false),
            (Role::Mask, "mask_token", None, MASK, false),
        ] {
            let token = loader.option(key, named, default);
            match vocabulary.find(token) {
                Some(id) => roles.push((role, id)),
                None if needed => return Err(format!("no token is `{token}`; set `{key}`")),
                // A package may name a token that its converted model has no use for.
                None => {}
            }
        }
        let added = |wanted, added: bool| roles.iter().find(|&&(role, _)| added && role == wanted).map(|&(_, id)| id);
        let (bos, eos) = (added(Role::Bos, add_bos), added(Role::Eos, add_eos));
        Ok((roles, convention.template(bos, eos, is_legacy || convention == Convention::Mbart)))
    }
}
