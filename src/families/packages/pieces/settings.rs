//! The keys that a package fills in, and that its TOML may override.

use std::collections::BTreeMap;

use serde::Deserialize;

use super::convention::{LanguageCodes, MASK};
use super::vocabulary::Layout;
use super::{Convention, Framer, Languages, Pieces};
use crate::families::huggingface::HuggingFace;
use crate::families::moses::punctuation::Normalizer;
use crate::families::sentencepiece::embedded::Embedded;
use crate::families::sentencepiece::{self, Ties};
use crate::model::load::{LoadError, Loader, Location, Recipe};
use crate::model::{Numbered, Role, Side, Specials, Tokenizer};
use crate::parts::Vocabulary;

const DEFAULT_EXTRA_IDS: u16 = 100;
/// NLLB's training text had these rules, in every language.
const PUNCTUATION_RULES: &str = "en";

#[derive(Deserialize)]
#[serde(try_from = "Keys")]
pub struct Settings {
    source: Source,
    keys: Keys,
}

enum Source {
    SentencePiece(Location),
    Json(Location),
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Keys {
    convention: Convention,
    model: Option<Location>,
    file: Option<Location>,
    target_model: Option<Location>,
    vocab: Option<Location>,
    target_vocab: Option<Location>,
    lang: Option<String>,
    src_lang: Option<String>,
    target_lang: Option<String>,
    tgt_lang: Option<String>,
    add_bos: Option<bool>,
    add_eos: Option<bool>,
    normalize_punctuation: Option<bool>,
    ties: Option<Ties>,
    legacy_behaviour: Option<bool>,
    language_codes: Option<LanguageCodes>,
    extra_ids: Option<u16>,
    #[serde(default)]
    added_tokens: BTreeMap<String, u32>,
    unk_token: Option<String>,
    bos_token: Option<String>,
    eos_token: Option<String>,
    pad_token: Option<String>,
}

impl TryFrom<Keys> for Settings {
    type Error = String;

    fn try_from(mut keys: Keys) -> Result<Self, String> {
        let source = keys.model.take().map(Source::SentencePiece).or(keys.file.take().map(Source::Json));
        match source.ok_or("missing key `model`")? {
            Source::SentencePiece(_) if keys.convention.needs_vocab() && keys.vocab.is_none() => Err(
                "this model's ids are in a vocab.json or vocab.yml, which its folder lacks; add it, or give `vocab`"
                    .into(),
            ),
            _ if keys.convention == Convention::Marian && keys.target_model.is_none() => {
                Err("this model's folder lacks its target.spm; add it, or give `target_model`".into())
            }
            source => Ok(Self { source, keys }),
        }
    }
}

impl Recipe for Settings {
    fn kind(&self) -> &'static str {
        self.keys.convention.name()
    }

    fn revision(&self) -> u32 {
        // A correction of the pieces is one of these kinds too.
        1 + sentencepiece::REVISION
    }

    fn files(&self) -> Vec<&Location> {
        let (Source::SentencePiece(source) | Source::Json(source)) = &self.source;
        let Keys { target_model, vocab, target_vocab, .. } = &self.keys;
        [source].into_iter().chain([target_model, vocab, target_vocab].into_iter().flatten()).collect()
    }

    fn load(&self, loader: &mut Loader) -> Result<Box<dyn Tokenizer>, LoadError> {
        self.load_side(Side::Source, loader)
    }

    fn load_target(&self, loader: &mut Loader) -> Result<Option<Box<dyn Tokenizer>>, LoadError> {
        let differs = self.keys.target_model.is_some() || self.keys.target_vocab.is_some();
        differs.then(|| self.load_side(Side::Target, loader)).transpose()
    }
}

impl Settings {
    fn load_side(&self, side: Side, loader: &mut Loader) -> Result<Box<dyn Tokenizer>, LoadError> {
        let (keys, is_target) = (&self.keys, side == Side::Target);
        let ties = loader.option("ties", keys.ties, Ties::default());
        let mut sentencepiece = |key, location| {
            let file = loader.bytes(key, location)?;
            Ok::<_, LoadError>((Embedded::new(&file, ties)?.into_tokenizer(), file.path))
        };
        let (inner, path) = match (&self.source, &keys.target_model) {
            (_, Some(model)) if is_target => sentencepiece("target_model", model)?,
            (Source::SentencePiece(model), _) => sentencepiece("model", model)?,
            (Source::Json(json), _) => {
                let file = loader.text("file", json)?;
                (Box::new(HuggingFace::new(&file, None)?) as _, file.path)
            }
        };
        let vocab = match (&keys.vocab, &keys.target_vocab) {
            (_, Some(vocab)) if is_target => Some(loader.text("target_vocab", vocab)?),
            (vocab, _) => vocab.as_ref().map(|vocab| loader.text("vocab", vocab)).transpose()?,
        };
        let listed = vocab.as_ref().map(|file| file.vocabulary()).transpose()?;
        let path = vocab.map_or(path, |file| file.path);
        let pieces = self.assemble(side, inner, listed, loader);
        Ok(Box::new(pieces.map_err(|cause| LoadError::new(path.display(), cause))?))
    }

    fn assemble(
        &self,
        side: Side,
        inner: Box<dyn Tokenizer>,
        listed: Option<Vocabulary>,
        loader: &mut Loader,
    ) -> Result<Pieces, String> {
        let (keys, convention) = (&self.keys, self.keys.convention);
        let own = inner.vocabulary().expect("both formats have one");
        let (vocabulary, others) = self.vocabulary(own, listed.as_ref(), loader)?;
        let languages = keys.languages(side, &vocabulary, &others, loader)?;
        let (roles, framer) = keys.roles(&vocabulary, loader)?;
        let framing = framer.around(languages.framed(convention, Side::Source, None, None));
        let specials = Specials::new(&vocabulary, roles, others, framing).map_err(|error| error.to_string())?;
        let normalizes = loader.option("normalize_punctuation", keys.normalize_punctuation, false);
        let normalizer = normalizes.then(|| Normalizer::new(PUNCTUATION_RULES));
        Ok(Pieces { convention, inner: Numbered::new(inner, vocabulary, specials), languages, framer, normalizer })
    }

    /// The model's tokens, and the ids of those that are special without a role.
    fn vocabulary(
        &self,
        own: &Vocabulary,
        listed: Option<&Vocabulary>,
        loader: &mut Loader,
    ) -> Result<(Vocabulary, Vec<u32>), String> {
        let keys = &self.keys;
        let series = keys.convention.series(
            loader.option("language_codes", keys.language_codes, LanguageCodes::M2m100),
            loader.option("extra_ids", keys.extra_ids, DEFAULT_EXTRA_IDS),
        );
        loader.option("added_tokens", Some(&keys.added_tokens), &BTreeMap::new());
        let is_shifted =
            keys.convention.is_shifted() && listed.is_none() && matches!(self.source, Source::SentencePiece(_));
        let mask = Vec::from_iter(is_shifted.then(|| MASK.to_owned()));

        let mut layout = if is_shifted { Layout::shifted(own) } else { Layout::new(listed.unwrap_or(own)) };
        layout.place(&keys.added_tokens)?;
        layout.fill(&series);
        layout.fill(&mask);
        let vocabulary = layout.finish();
        let special = series.iter().chain(keys.added_tokens.keys()).filter(|token| !token.is_empty());
        let mut ids: Vec<_> = special.filter_map(|token| vocabulary.id(token)).collect();
        ids.sort_unstable();
        ids.dedup();
        Ok((vocabulary, ids))
    }
}

impl Keys {
    /// Marian's tags are ordinary tokens. The others' languages are among the `special` ones.
    fn languages(
        &self,
        side: Side,
        vocabulary: &Vocabulary,
        special: &[u32],
        loader: &mut Loader,
    ) -> Result<Languages, String> {
        let mut languages = match self.convention {
            Convention::Marian => Languages::among((0..).zip(vocabulary.tokens()), self.convention),
            _ => Languages::among(special.iter().map(|&id| (id, vocabulary.token(id))), self.convention),
        };
        if languages.is_empty() || (self.convention == Convention::Marian && side == Side::Target) {
            return Ok(languages);
        }
        let mut find = |key, given: Option<&String>, default| {
            let code = loader.option(key, given.map(|code| Some(code.as_str())), default);
            code.map(|code| languages.find(code)).transpose().map_err(|refusal| format!("`{key}`: {refusal}"))
        };
        let lang = self.lang.as_ref().or(self.src_lang.as_ref()).filter(|_| self.convention.names_languages());
        let target_lang = self.target_lang.as_ref().or(self.tgt_lang.as_ref());
        (languages.lang, languages.target_lang) =
            (find("lang", lang, self.convention.default_language())?, find("target_lang", target_lang, None)?);
        Ok(languages)
    }

    fn roles(&self, vocabulary: &Vocabulary, loader: &mut Loader) -> Result<(Vec<(Role, u32)>, Framer), String> {
        let convention = self.convention;
        let add_bos = loader.option("add_bos", self.add_bos, convention == Convention::XlmRoberta);
        let add_eos = loader.option("add_eos", self.add_eos, convention != Convention::Ctranslate2);
        let is_legacy = loader.option("legacy_behaviour", self.legacy_behaviour, false);
        // OpenNMT's name for it.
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
        Ok((roles, Framer { convention, bos, eos, ends_with_language: is_legacy || convention == Convention::Mbart }))
    }
}
