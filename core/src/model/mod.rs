//! A model is data: a [`Pipeline`] for each side of a translation, which most models share.
//!
//! A model never changes once it is loaded, so threads share it freely. All that tokenizing changes is
//! in a [`Scratch`].

mod added_tokens;
pub mod chat;
mod coverage;
mod decoder;
mod defaults;
pub mod entities;
mod error;
mod field;
mod id_map;
mod languages;
mod pipeline;
mod renumbering;
mod saved_tokens;
mod scratch;
mod segmenter;
mod special_tokens;
mod template;
mod token_texts;
mod tokens;
mod trimming;
mod truncation;

use std::path::PathBuf;

use serde::{Deserialize, Serialize};

pub use added_tokens::{AddedToken, Dialect};
pub use coverage::Coverage;
pub use decoder::Decoder;
pub use defaults::Defaults;
pub use error::{Result, TokenizeError};
pub use field::{Field, Fields};
pub use languages::{LanguageToken, LanguageTokens, Languages, Tagging};
pub use pipeline::{Normalize, Pipeline};
pub use saved_tokens::{Numbered, SavedToken};
pub use scratch::{Context, SHRINK_ABOVE_BYTES, Scratch};
pub use segmenter::{Encoded, JoinOptions, Pace, Sampling, SegmentOptions, Segmenter, byte_of, marked_piece};
pub use special_tokens::{Role, SpecialTokens};
pub use template::{Slot, Template};
pub use token_texts::StoredText;
pub use tokens::{Positions, TextRun, Tokens};
pub use trimming::Trimming;
pub use truncation::{Direction, Padding, Strategy, Truncation};

use crate::files::Fingerprint;
use crate::text::Language;
use chat::ChatTemplates;

pub struct Model {
    pub kind: &'static str,
    /// The files that it was loaded from.
    pub paths: Vec<PathBuf>,
    pub source: Pipeline,
    /// `None` unless the target side has files of its own.
    pub target: Option<Pipeline>,
    /// The languages for requests that name none. They come from the model's TOML, or else its package.
    pub lang: Option<Language>,
    pub target_lang: Option<Language>,
    /// The longest input that the model takes, in tokens, if its files say.
    pub max_length: Option<usize>,
    /// Whether type ids are among the inputs of the neural model.
    pub takes_type_ids: bool,
    pub coverage: Coverage,
    pub defaults: Defaults,
    pub chat_templates: ChatTemplates,
    /// About how much memory it takes, if it shares none.
    pub bytes: usize,
    pub fingerprint: Fingerprint,
}

/// Which text of a translation model is meant: the one that goes in, or the one that comes out.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Deserialize, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Side {
    /// The text that the model reads.
    Source,
    /// The text that the model writes.
    Target,
}

impl Side {
    pub const ALL: [Self; 2] = [Self::Source, Self::Target];
}

impl Model {
    #[inline]
    pub fn side(&self, side: Side) -> &Pipeline {
        self.target.as_ref().filter(|_| side == Side::Target).unwrap_or(&self.source)
    }

    /// The fields that the model can give.
    pub fn fields(&self) -> impl Iterator<Item = Field> {
        Field::ALL.into_iter().filter(|field| match field {
            Field::Ids | Field::Unknown => self.source.vocabulary().is_some(),
            Field::Entities => self.source.entities.is_some(),
            _ => true,
        })
    }

    /// The fields for a request that names none.
    pub fn default_fields(&self) -> Fields {
        self.fields().filter(|field| matches!(field, Field::Tokens | Field::Ids)).collect()
    }
}
