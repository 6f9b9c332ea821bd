//! Why a document cannot be prepared, or put together.

use crate::model::TokenizeError;

#[derive(Debug, PartialEq, thiserror::Error)]
pub enum Error {
    #[error(transparent)]
    Tokenize(#[from] TokenizeError),
    #[error("the document has more than {limit} segments; split it")]
    TooManySegments { limit: usize },
    #[error("{what} may have at most {limit} bytes")]
    TooLong { what: &'static str, limit: usize },
    #[error(
        "this model cannot encode a stand-in such as XYZ101 and give it back; leave out `protect`, and spans are put back by their position"
    )]
    NoStandIn,
    #[error(
        "`max_length` is {max_length}, but the special tokens, the prefix and one character or stand-in \
         take {needed}; raise it"
    )]
    DoesNotFit { max_length: usize, needed: usize },
    #[error("the layout is damaged: {0}; send it back as /v1/documents/encode gave it")]
    DamagedLayout(String),
    #[error("the layout has version {0}, which this server cannot read; upgrade the server")]
    UnknownVersion(u64),
    #[error("the layout has {segments} segments, but {hypotheses} hypotheses came; give one for each, in order")]
    WrongCount { segments: usize, hypotheses: usize },
}

impl Error {
    /// The name that programs match on.
    pub fn code(&self) -> &'static str {
        match self {
            Self::Tokenize(error) => error.code(),
            Self::TooManySegments { .. } => "document_too_large",
            Self::TooLong { .. } => "text_too_large",
            Self::NoStandIn => "no_stand_in",
            Self::DoesNotFit { .. } => "max_length_too_small",
            Self::DamagedLayout(_) | Self::UnknownVersion(_) => "invalid_layout",
            Self::WrongCount { .. } => "wrong_segment_count",
        }
    }
}
