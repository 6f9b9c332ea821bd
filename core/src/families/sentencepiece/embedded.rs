//! A SentencePiece model as one stage of another family.
//!
//! A scratch lends one workspace at a time, so that family keeps a [`Workspace`] inside its own.

use std::sync::Arc;

use foldhash::HashSet;

use super::{SentencePiece, Ties};
use crate::algorithms::Vocabulary;
use crate::files::{File, LoadError};
use crate::model::{Context, Encoded, Field, Fields, JoinOptions, Pipeline, Sampling, Tokens};
use crate::text::Span;

pub struct Embedded(Arc<SentencePiece>);

pub struct Workspace {
    stages: super::Workspace,
    with_offsets: Tokens,
    without_offsets: Tokens,
}

impl Default for Workspace {
    fn default() -> Self {
        let fields = Fields::from_iter([Field::Tokens]);
        Self {
            stages: Default::default(),
            with_offsets: Tokens::new(fields.with(Field::Offsets)),
            without_offsets: Tokens::new(fields),
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Piece<'a> {
    pub id: u32,
    /// As the library writes it: an unknown piece keeps its text.
    pub text: &'a str,
    /// Bytes of the text that was encoded. Empty unless offsets were asked for.
    pub span: Span,
}

impl Embedded {
    pub fn new(file: &File<Vec<u8>>, ties: Ties) -> Result<Self, LoadError> {
        SentencePiece::shared(file, ties, true).map(Self)
    }

    /// A text starts with a space only if it is written with one.
    pub fn without_dummy_prefix(file: &File<Vec<u8>>, ties: Ties) -> Result<Self, LoadError> {
        SentencePiece::shared(file, ties, false).map(Self)
    }

    /// Of the ordinary pieces, the model uses only single characters and those in `allowed`, if that is given.
    pub fn restricted(file: &File<Vec<u8>>, ties: Ties, allowed: Option<&HashSet<String>>) -> Result<Self, LoadError> {
        if allowed.is_none() {
            return Self::new(file, ties);
        }
        SentencePiece::new(&file.contents, ties, allowed)
            .map(|model| Self(model.into()))
            .map_err(|cause| file.error(cause))
    }

    /// A pipeline with no other stage, for a model that takes its ids from elsewhere.
    pub fn into_pipeline(self) -> Pipeline {
        let unknown = self.unknown();
        let mut pipeline = Pipeline::sharing(self.0);
        pipeline.special_tokens.unknown = unknown;
        pipeline
    }

    pub fn vocabulary(&self) -> &Vocabulary {
        &self.0.pieces.vocabulary
    }

    /// The id of the unknown piece, which a model with byte fallback may lack.
    pub fn unknown(&self) -> Option<u32> {
        self.0.pieces.unknown
    }

    pub fn sampling(&self) -> Option<Sampling> {
        self.0.algorithm.sampling()
    }

    /// The pieces of a word or a line.
    pub fn encode<'a>(
        &'a self,
        text: &str,
        with_offsets: bool,
        context: &mut Context,
        work: &'a mut Workspace,
    ) -> impl Iterator<Item = Piece<'a>> + use<'a> {
        let tokens = if with_offsets { &mut work.with_offsets } else { &mut work.without_offsets };
        tokens.clear();
        self.0.encode_in(text, context, &mut work.stages, tokens);

        let tokens = &*tokens;
        let mut own_texts = tokens.texts(0..tokens.len()).peekable();
        tokens.ids.iter().enumerate().map(move |(row, &id)| Piece {
            id,
            text: own_texts.next_if(|&(at, _)| at == row).map_or_else(|| self.vocabulary().token(id), |(_, text)| text),
            span: tokens.positions.offsets.as_ref().map_or(Span::default(), |offsets| offsets[row]),
        })
    }

    /// Appends the text of `encoded`, whose ids are this model's.
    pub fn decode(&self, encoded: Encoded, options: JoinOptions, work: &mut Workspace, text: &mut String) {
        self.0.decoder.decode(&self.0.pieces, encoded, options, &mut work.stages.decoder, text);
    }
}
