//! SentencePiece, read from its own `.model` files, with the tokens of sentencepiece 0.2.3.
//!
//! A text is normalized, segmented into ids, and only then, if need be, walked once more to find the
//! tokens' offsets and give the unknown ones their text. So offsets cannot change the ids.
//!
//! The library writes a space as the three bytes of `▁`. Between those stages it stays one plain
//! space here, in the text and in the pieces alike, which is what makes words cheap to find.

mod algorithm;
mod bpe;
mod decoder;
pub mod embedded;
mod emit;
mod loners;
mod normalizer;
mod pieces;
mod proto;
#[cfg(test)]
mod tests;

use std::sync::Arc;

use foldhash::HashSet;
use serde::Deserialize;

pub use crate::algorithms::unigram::Ties;

use crate::algorithms::{Vocabulary, side_by_side};
use crate::families::KindSettings;
use crate::files::{File, LoadError, Loader, Location, Shared, required};
use crate::model::{
    Context, Encoded, JoinOptions, Pipeline, Result, Role, Sampling, Scratch, SegmentOptions, Segmenter, SpecialTokens,
    Template, Tokens,
};
use crate::text::{AlignedString, Words};
use algorithm::Algorithm;
use decoder::Decoder;
use normalizer::Normalizer;
use pieces::Pieces;
use proto::{ModelProto, PieceType};

pub const KIND: &str = "sentencepiece";
pub const REVISION: u32 = 1;

#[derive(Default, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Settings {
    pub model: Option<Location>,
    pub target_model: Option<Location>,
    add_bos: Option<bool>,
    pub add_eos: Option<bool>,
    ties: Option<Ties>,
}

impl KindSettings for Settings {
    fn revision(&self) -> u32 {
        REVISION
    }

    fn files(&self) -> Vec<&Location> {
        self.model.iter().chain(&self.target_model).collect()
    }

    fn check(&self) -> Result<(), String> {
        required("model", self.model.as_ref()).map(drop)
    }

    fn load(&self, loader: &mut Loader) -> Result<Pipeline, LoadError> {
        self.load_model(loader.bytes("model", &self.model)?, loader)
    }

    fn load_target(&self, loader: &mut Loader) -> Result<Option<Pipeline>, LoadError> {
        self.target_model
            .as_ref()
            .map(|model| self.load_model(loader.bytes("target_model", model)?, loader))
            .transpose()
    }
}

impl Settings {
    fn load_model(&self, file: File<Vec<u8>>, loader: &mut Loader) -> Result<Pipeline, LoadError> {
        let added = [("add_bos", self.add_bos, Role::Bos), ("add_eos", self.add_eos, Role::Eos)];
        let added = added.map(|(key, given, role)| (key, loader.option(key, given, false), role));
        let ties = loader.option("ties", self.ties, Ties::default());
        let model = SentencePiece::shared(&file, ties, true)?;
        let control = model.pieces.of_type(PieceType::Control);
        let special_tokens = SpecialTokens::new(&model.pieces.vocabulary, model.roles.clone(), control);
        let special_tokens = special_tokens.map_err(|cause| file.error(cause))?;
        let [bos, eos] = added.map(|(key, is_added, role)| {
            let missing = || file.error(format!("`{key}` is set, but this model has no such token; remove `{key}`"));
            is_added.then(|| special_tokens.id(role).ok_or_else(missing)).transpose()
        });
        Ok(Pipeline { template: Template::around_each(bos?, eos?), special_tokens, ..Pipeline::sharing(model) })
    }
}

struct SentencePiece {
    pieces: Pieces,
    roles: Vec<(Role, u32)>,
    normalizer: Normalizer,
    algorithm: Algorithm,
    decoder: Decoder,
    /// Whether a space belongs to the word before it, not the one after.
    space_ends_word: bool,
}

#[derive(Default)]
struct Workspace {
    normalized: AlignedString,
    words: Words,
    algorithm: algorithm::Workspace,
    decoder: decoder::Workspace,
}

impl SentencePiece {
    /// One copy for all models with this file. Without `has_dummy_prefix`, a text starts with a space
    /// only if it is written with one.
    fn shared(file: &File<Vec<u8>>, ties: Ties, has_dummy_prefix: bool) -> Result<Arc<Self>, LoadError> {
        static MODELS: Shared<SentencePiece> = Shared::new();
        MODELS.get_or_build([&file.contents[..], &[ties as u8, has_dummy_prefix.into()]], || {
            let mut model = Self::new(&file.contents, ties, None).map_err(|cause| file.error(cause))?;
            if !has_dummy_prefix {
                model.normalizer.drop_dummy_prefix();
            }
            Ok(model.into())
        })
    }

    /// Of the ordinary pieces, the model uses only single characters and those in `allowed`, if that is given.
    fn new(file: &[u8], ties: Ties, allowed: Option<&HashSet<String>>) -> Result<Self, String> {
        let ModelProto { pieces, trainer_spec, normalizer_spec, denormalizer_spec } = ModelProto::parse(file)?;
        let (trainer, normalizer) = (trainer_spec.unwrap_or_default(), normalizer_spec.unwrap_or_default());
        let (mut pieces, matchable) = Pieces::new(pieces, &trainer, normalizer.escape_whitespaces())?;
        if let Some(allowed) = allowed {
            pieces.restrict(allowed, &trainer)?;
        }
        let text_stages = || {
            let user_defined = pieces.of_type(PieceType::UserDefined).map(|id| pieces.vocabulary.token(id));
            let decoder = Decoder::new(&pieces, &trainer, &normalizer, denormalizer_spec.as_ref());
            (Normalizer::new(&normalizer, trainer.treat_whitespace_as_suffix(), user_defined.collect()), decoder)
        };
        let (algorithm, (normalizer, decoder)) =
            side_by_side(|| Algorithm::new(trainer.model_type(), &pieces, &matchable, ties), text_stages);
        Ok(Self {
            roles: pieces.roles(&trainer),
            normalizer: normalizer?,
            algorithm: algorithm?,
            decoder: decoder?,
            space_ends_word: trainer.treat_whitespace_as_suffix(),
            pieces,
        })
    }

    fn encode_in(&self, text: &str, context: &mut Context, work: &mut Workspace, tokens: &mut Tokens) {
        let Workspace { normalized, words, algorithm, .. } = work;
        normalized.reset(tokens.positions.wants_offsets());
        self.normalizer.normalize(text, normalized);
        let mut emit = |text: &str, segments: &[u32]| self.emit(text, normalized, segments, tokens);
        if let Some(sampler) = &mut context.sampler {
            return emit(normalized.as_str(), self.algorithm.sample(normalized.as_str(), sampler, algorithm));
        }
        words.set_text(normalized.as_str());
        self.algorithm.segment(words, &mut context.cache, algorithm, emit);
    }
}

impl Segmenter for SentencePiece {
    fn vocabulary(&self) -> Option<&Vocabulary> {
        Some(&self.pieces.vocabulary)
    }

    fn sampling(&self) -> Option<Sampling> {
        self.algorithm.sampling()
    }

    fn segment(&self, text: &str, _: SegmentOptions, scratch: &mut Scratch, tokens: &mut Tokens) -> Result<()> {
        let (context, work) = scratch.open::<Workspace>();
        self.encode_in(text, context, work, tokens);
        Ok(())
    }

    fn segment_all(
        &self,
        texts: &[&str],
        _: SegmentOptions,
        scratch: &mut Scratch,
        tokens: &mut Tokens,
        ends: &mut Vec<usize>,
    ) -> Result<()> {
        let (context, Workspace { normalized, words, algorithm, .. }) = scratch.open();
        words.set_texts(texts, |text, all| self.normalizer.append(text, normalized, all));
        self.algorithm.segment(words, &mut context.cache, algorithm, |text, segments| {
            self.emit(text, normalized, segments, tokens);
            ends.push(tokens.len());
        });
        Ok(())
    }

    fn prefetch(&self, ids: &[u32]) {
        self.decoder.prefetch(ids);
    }

    fn join(&self, encoded: Encoded, options: JoinOptions, scratch: &mut Scratch, text: &mut String) -> Result<()> {
        let (_, work) = scratch.open::<Workspace>();
        self.decoder.decode(&self.pieces, encoded, options, &mut work.decoder, text);
        Ok(())
    }
}

/// The compiled normalization rules of a model's file.
#[cfg(test)]
pub fn charsmap_of(file: &[u8]) -> Vec<u8> {
    ModelProto::parse(file).unwrap().normalizer_spec.unwrap().precompiled_charsmap
}
