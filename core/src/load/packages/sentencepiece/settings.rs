//! The keys that a package fills in, and that its TOML may override.

use std::collections::BTreeMap;
use std::path::PathBuf;

use serde::{Deserialize, Serialize};

use super::convention::{Convention, LanguageCodes, MASK};
use super::languages;
use crate::algorithms::Vocabulary;
use crate::families::KindSettings;
use crate::families::moses::preprocessing::{self, Filter};
use crate::families::moses::punctuation::Normalizer;
use crate::families::sentencepiece::embedded::Embedded;
use crate::families::sentencepiece::{self, Ties};
use crate::files::{LoadError, Loader, Location, required};
use crate::model::{Normalize, Numbered, Pipeline, Role, SavedToken, Side, SpecialTokens, Template, Truncation};

/// NLLB's training text had these rules, in every language.
const PUNCTUATION_RULES: &str = "en";

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Settings {
    pub convention: Option<Convention>,
    pub model: Option<Location>,
    /// A fast tokenizer, where there is no `model`.
    #[serde(skip)]
    pub fast: Option<Box<dyn KindSettings>>,
    pub target_model: Option<Location>,
    pub vocab: Option<Location>,
    pub target_vocab: Option<Location>,
    pub add_bos: Option<bool>,
    pub add_eos: Option<bool>,
    pub normalize_punctuation: Option<bool>,
    /// What an original OPUS-MT release puts its text through.
    #[serde(skip)]
    pub filters: Vec<Filter>,
    pub ties: Option<Ties>,
    pub legacy_behaviour: Option<bool>,
    pub language_codes: Option<LanguageCodes>,
    pub extra_ids: Option<u16>,
    #[serde(default)]
    pub added_tokens: BTreeMap<String, u32>,
    pub unk_token: Option<String>,
    pub bos_token: Option<String>,
    pub eos_token: Option<String>,
    pub pad_token: Option<String>,
    pub mask_token: Option<String>,
    #[serde(skip)]
    pub saved_tokens: Vec<SavedToken>,
    /// Whether `vocab` is CTranslate2's, which has all the tokens that its model knows.
    #[serde(skip)]
    pub is_converted: bool,
    /// Set where the text after an added token gets no `▁` of its own. It says whether the start of a text does.
    #[serde(skip)]
    pub prefixes_only_start: Option<bool>,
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
        if self.fast.is_none() {
            required("model", self.model.as_ref())?;
        }
        if self.model.is_some() && convention.needs_vocab() && self.vocab.is_none() {
            return Err(
                "this model's ids are in a vocab.json or vocab.yml, which is missing from its folder; add that \
                        file, or set `vocab`"
                    .into(),
            );
        }
        if convention == Convention::Marian && self.target_model.is_none() {
            return Err("this model's folder has no target.spm; add that file, or set `target_model`".into());
        }
        Ok(())
    }

    fn revision(&self) -> u32 {
        // A correction of SentencePiece changes these models' tokens too.
        1 + sentencepiece::REVISION
    }

    fn files(&self) -> Vec<&Location> {
        let own = [&self.model, &self.target_model, &self.vocab, &self.target_vocab].into_iter().flatten();
        self.fast.iter().flat_map(|fast| fast.files()).chain(own).collect()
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
        let (pieces, path) = self.pieces(side, loader)?;
        let vocab = match (&self.vocab, &self.target_vocab) {
            (_, Some(vocab)) if side == Side::Target => Some(("target_vocab", vocab)),
            (vocab, _) => vocab.as_ref().map(|vocab| ("vocab", vocab)),
        };
        let vocab = vocab.map(|(key, vocab)| loader.vocabulary(key, vocab, self.unk_token.as_deref())).transpose()?;
        let (path, listed) = vocab.map_or((path, None), |file| (file.path, Some(file.contents)));
        self.complete(pieces, listed, side, loader).map_err(|cause| LoadError::new(path.display(), cause))
    }

    /// The pipeline that cuts a text into pieces, and the file that it comes from.
    fn pieces(&self, side: Side, loader: &mut Loader) -> Result<(Pipeline, PathBuf), LoadError> {
        let ties = loader.option("ties", self.ties, Ties::default());
        let file = match (&self.fast, &self.target_model) {
            (_, Some(model)) if side == Side::Target => loader.bytes("target_model", model)?,
            (None, _) => loader.bytes("model", &self.model)?,
            (Some(fast), _) => return Ok((fast.load(loader)?, loader.paths.last().cloned().unwrap_or_default())),
        };
        let build = match loader.option("prefixes_only_start", Some(self.prefixes_only_start), None) {
            Some(_) => Embedded::without_dummy_prefix,
            None => Embedded::new,
        };
        if let (Side::Source, Some(target)) = (side, &self.target_model) {
            loader.build_ahead(target, move |file| build(&file, ties))?;
        }
        Ok((build(&file, ties)?.into_pipeline(), file.path))
    }

    /// Puts the other stages around the segmenter of `pieces`. `listed` is the model's vocabulary file.
    fn complete(
        &self,
        pieces: Pipeline,
        listed: Option<Vocabulary>,
        side: Side,
        loader: &mut Loader,
    ) -> Result<Pipeline, String> {
        let convention = required("convention", self.convention)?;
        let own = pieces.vocabulary().expect("both formats have one");
        let (vocabulary, saved, mut others) = self.ids(convention, own, listed.as_ref(), loader)?;
        let (roles, template) = self.roles(convention, &vocabulary, &saved, loader)?;
        others.retain(|id| roles.iter().all(|(_, with_role)| id != with_role));
        let languages = languages::find(convention, &vocabulary, &others);
        if languages.tokens().is_some() {
            let lang = loader.info.lang.as_deref().filter(|_| convention.names_languages());
            loader.option("lang", lang.map(Some), convention.library_default_language());
            loader.option("target_lang", Some(loader.info.target_lang.as_deref()), None);
        }
        let mut special_tokens = match self.fast {
            Some(_) => pieces.special_tokens.renumbered(own, &vocabulary, roles),
            None => SpecialTokens::new(&vocabulary, roles, others),
        }
        .map_err(|error| error.to_string())?;
        // These take every id from their pieces, whichever token their config calls unknown.
        if (self.fast.is_some() || matches!(convention, Convention::T5 | Convention::Llama)) && listed.is_none() {
            special_tokens.unknown = pieces.special_tokens.unknown.or(special_tokens.unknown);
        }
        let mut pipeline = Pipeline { template, languages, ..pieces.with_ids(vocabulary, special_tokens) };
        pipeline.normalizers.splice(..0, self.normalizers(convention, side, loader));
        if self.fast.is_none() {
            pipeline.truncation = Truncation::FavourText;
            pipeline.template.repeats_end = convention != Convention::T5;
        }
        pipeline.is_normalizer_implied = convention == Convention::Nllb && self.normalize_punctuation.is_none();
        pipeline.decoder.trimmed = convention.trimmed();
        if self.fast.is_some() { Ok(pipeline) } else { saved.add_to(pipeline, false, loader) }
    }

    fn normalizers(&self, convention: Convention, side: Side, loader: &mut Loader) -> Vec<Box<Normalize>> {
        if !self.filters.is_empty() {
            return vec![preprocessing::normalizer(&self.filters, side, loader)];
        }
        let mut all = Vec::<Box<Normalize>>::new();
        if let Some(punctuation) = self.punctuation(convention, loader) {
            all.push(Box::new(move |text, _| punctuation.normalize(text)));
        }
        if self.prefixes_only_start == Some(true) {
            all.push(Box::new(|text, options| {
                if !options.follows_token && !text.as_str().is_empty() {
                    text.prepend('▁');
                }
            }));
        }
        all
    }

    /// Without the rules that NLLB was trained with, curly quotes and dashes are unknown to it.
    fn punctuation(&self, convention: Convention, loader: &mut Loader) -> Option<Normalizer> {
        let default = (convention == Convention::Nllb).then_some(Punctuation::AllButNumbers);
        let given = self.normalize_punctuation.map(Punctuation::All).or(default);
        match loader.option("normalize_punctuation", given, Punctuation::All(false)) {
            Punctuation::All(false) => None,
            Punctuation::All(true) => Some(Normalizer::new(PUNCTUATION_RULES)),
            Punctuation::AllButNumbers => Some(Normalizer::keeping_numbers(PUNCTUATION_RULES)),
        }
    }

    fn roles(
        &self,
        convention: Convention,
        vocabulary: &Vocabulary,
        saved: &Numbered,
        loader: &mut Loader,
    ) -> Result<(Vec<(Role, u32)>, Template), String> {
        let add_bos =
            loader.option("add_bos", self.add_bos, matches!(convention, Convention::XlmRoberta | Convention::Llama));
        let add_eos =
            loader.option("add_eos", self.add_eos, !matches!(convention, Convention::Llama | Convention::Ctranslate2));
        let is_legacy = loader.option("legacy_behaviour", self.legacy_behaviour, false);
        // OpenNMT calls the padding token `<blank>`.
        let pad = if vocabulary.id("<pad>").is_none() { "<blank>" } else { "<pad>" };
        let mut roles = Vec::new();
        for (role, key, named, default, needed) in [
            (Role::Unk, "unk_token", self.unk_token.as_deref(), "<unk>", true),
            (Role::Bos, "bos_token", self.bos_token.as_deref(), "<s>", add_bos),
            (Role::Eos, "eos_token", self.eos_token.as_deref(), "</s>", add_eos),
            (Role::Pad, "pad_token", self.pad_token.as_deref(), pad, false),
            (Role::Mask, "mask_token", self.mask_token.as_deref(), MASK, false),
        ] {
            let token = loader.option(key, named, default);
            match saved.id(token).or_else(|| vocabulary.find(token)) {
                Some(id) => roles.push((role, id)),
                None if needed => {
                    return Err(format!("the vocabulary has no token `{token}`; set `{key}` to a token that it has"));
                }
                // A package may name a token that its converted model has no use for.
                None => {}
            }
        }
        let added = |wanted, added: bool| roles.iter().find(|&&(role, _)| added && role == wanted).map(|&(_, id)| id);
        let (bos, eos) = (added(Role::Bos, add_bos), added(Role::Eos, add_eos));
        Ok((roles, convention.template(bos, eos, is_legacy || convention == Convention::Mbart)))
    }
}
