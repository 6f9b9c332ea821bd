//! SentencePiece, read from its own `.model` files, with the tokens of sentencepiece 0.2.3.
//!
//! A text is normalized, segmented into ids, and only then, if need be, walked once more to place
//! the tokens and spell out the unknown ones. So offsets cannot change the ids.
//!
//! The library writes a space as the three bytes of `▁`. Between those stages it stays one plain
//! space here, in the text and in the pieces alike, which is what makes words cheap to find.

mod bpe;
mod charsmap;
mod decoder;
pub mod embedded;
mod emit;
mod normalizer;
mod pieces;
mod proto;
mod segmenter;
#[cfg(test)]
mod tests;
mod unigram;

use foldhash::HashSet;
use serde::Deserialize;

use crate::model::load::{LoadError, Loader, Location, Recipe};
use crate::model::{DecodeOptions, Encoded, Frame, Language, Role, Scheme, Scratch, Specials, Tokenizer, Tokens};
use crate::parts::Vocabulary;
use crate::parts::memo::Memo;
use crate::text::Rewritten;
use decoder::Decoder;
use normalizer::Normalizer;
use pieces::Pieces;
use proto::{ModelProto, PieceType};
use segmenter::Segmenter;
pub use unigram::Ties;

pub const KIND: &str = "sentencepiece";
pub const REVISION: u32 = 1;

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Settings {
    model: Location,
    add_bos: Option<bool>,
    add_eos: Option<bool>,
    ties: Option<Ties>,
}

/// The settings, with their defaults filled in.
#[derive(Clone, Copy, Default)]
struct Options<'a> {
    add_bos: bool,
    add_eos: bool,
    ties: Ties,
    /// The pieces that it is restricted to.
    allowed: Option<&'a HashSet<String>>,
}

impl Options<'_> {
    fn frame(&self, roles: &[(Role, u32)]) -> Result<Frame, String> {
        let side = |wanted: bool, role: Role, key: &str| match roles.iter().find(|(known, _)| *known == role) {
            _ if !wanted => Ok(Vec::new()),
            Some(&(_, id)) => Ok(vec![id]),
            None => Err(format!("`{key}` is set, but this model has no such token")),
        };
        Ok(Frame {
            before: side(self.add_bos, Role::Bos, "add_bos")?,
            after: side(self.add_eos, Role::Eos, "add_eos")?,
        })
    }
}

impl Recipe for Settings {
    fn kind(&self) -> &'static str {
        KIND
    }

    fn revision(&self) -> u32 {
        REVISION
    }

    fn files(&self) -> Vec<&Location> {
        vec![&self.model]
    }

    fn load(&self, loader: &mut Loader) -> Result<Box<dyn Tokenizer>, LoadError> {
        let options = Options {
            add_bos: loader.option("add_bos", self.add_bos, false),
            add_eos: loader.option("add_eos", self.add_eos, false),
            ties: loader.option("ties", self.ties, Ties::default()),
            allowed: None,
        };
        let file = loader.bytes("model", &self.model)?;
        Ok(Box::new(SentencePiece::new(&file.contents, options).map_err(|cause| file.fault(cause))?))
    }
}

struct SentencePiece {
    pieces: Pieces,
    specials: Specials,
    normalizer: Normalizer,
    segmenter: Segmenter,
    decoder: Decoder,
    /// Whether a space belongs to the word before it, not the one after.
    space_ends_word: bool,
}

#[derive(Default)]
struct Workspace {
    normalized: Rewritten,
    segments: Vec<u32>,
    segmenter: segmenter::Workspace,
    decoder: decoder::Workspace,
}

impl SentencePiece {
    fn new(file: &[u8], options: Options) -> Result<Self, String> {
        let ModelProto { pieces, trainer_spec, normalizer_spec, denormalizer_spec } = ModelProto::parse(file)?;
        let (trainer, normalizer) = (trainer_spec.unwrap_or_default(), normalizer_spec.unwrap_or_default());
        let (mut pieces, matchable) = Pieces::new(pieces, &trainer, normalizer.escape_whitespaces())?;
        if let Some(allowed) = options.allowed {
            pieces.restrict(allowed, &trainer)?;
        }
        let roles = pieces.roles(&trainer);
        let frame = options.frame(&roles)?;
        let specials =
            Specials::new(&pieces.vocabulary, roles, pieces.of_type(PieceType::Control), [frame.clone(), frame]);
        let user_defined = pieces.of_type(PieceType::UserDefined).map(|id| pieces.vocabulary.token(id));
        Ok(Self {
            specials: specials.map_err(|error| error.to_string())?,
            normalizer: Normalizer::new(&normalizer, trainer.treat_whitespace_as_suffix(), user_defined.collect())?,
            segmenter: Segmenter::new(trainer.model_type(), &pieces, &matchable, options.ties)?,
            decoder: Decoder::new(&pieces, &trainer, &normalizer, denormalizer_spec)?,
            space_ends_word: trainer.treat_whitespace_as_suffix(),
            pieces,
        })
    }

    fn encode_in(&self, text: &str, memo: &mut Memo, work: &mut Workspace, tokens: &mut Tokens) {
        work.normalized.reset(tokens.places.wants_offsets());
        self.normalizer.normalize(text, &mut work.normalized);
        work.segments.clear();
        self.segmenter.segment(work.normalized.as_str(), memo, &mut work.segmenter, &mut work.segments);
        self.emit(&work.normalized, &work.segments, tokens);
    }
}

impl Tokenizer for SentencePiece {
    fn vocabulary(&self) -> Option<&Vocabulary> {
        Some(&self.pieces.vocabulary)
    }

    fn specials(&self) -> &Specials {
        &self.specials
    }

    fn scheme(&self) -> Option<Scheme> {
        self.segmenter.scheme()
    }

    fn encode(&self, text: &str, _: Option<Language>, scratch: &mut Scratch, tokens: &mut Tokens) {
        let (memo, work) = scratch.open::<Workspace>();
        self.encode_in(text, memo, work, tokens);
    }

    fn foresee(&self, texts: &mut dyn Iterator<Item = &str>, scratch: &mut Scratch) {
        let (memo, work) = scratch.open::<Workspace>();
        self.segmenter.foresee(texts, memo, &mut work.segmenter);
    }

    fn decode(&self, encoded: Encoded, options: &DecodeOptions, scratch: &mut Scratch, text: &mut String) {
        let (_, work) = scratch.open::<Workspace>();
        self.decoder.decode(&self.pieces, encoded, options, &mut work.decoder, text);
    }
}
