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
    #[error("the text is not {format}: {cause}, in line {line}")]
    Malformed { format: &'static str, cause: String, line: usize },
    #[error("the document has more than {limit} {what}")]
    TooComplex { what: &'static str, limit: usize },
    #[error("`spans` has [{0}, {1}], which is no span of the text; check `offset_unit`")]
    InvalidSpan(usize, usize),
    #[error("segment {segment}: {cause}")]
    InvalidAlignment { segment: usize, cause: String },
    #[error("the layout is damaged: {0}; send it back as /v1/documents/encode gave it")]
    DamagedLayout(String),
    #[error("the layout has version {0}, which this server cannot read; upgrade the server")]
    UnknownVersion(u64),
    #[error("the layout has {segments} segments, but {hypotheses} hypotheses came; give one for each, in order")]
    WrongCount { segments: usize, hypotheses: usize },
}

impl Error {
    /// For a `source` that breaks the rules of its `format` at the byte `at`.
    pub(super) fn malformed(format: &'static str, source: &str, at: usize, cause: impl ToString) -> Self {
        let line = 1 + source.bytes().take(at).filter(|&byte| byte == b'\n').count();
        Self::Malformed { format, cause: cause.to_string(), line }
    }

    /// The name that programs match on.
    pub fn code(&self) -> &'static str {
        match self {
            Self::Tokenize(error) => error.code(),
            Self::TooManySegments { .. } | Self::TooComplex { .. } => "document_too_large",
            Self::TooLong { .. } => "text_too_large",
            Self::NoStandIn => "no_stand_in",
            Self::DoesNotFit { .. } => "max_length_too_small",
            Self::Malformed { .. } => "invalid_document",
            Self::InvalidSpan(..) => "invalid_span",
            Self::InvalidAlignment { .. } => "invalid_alignment",
            Self::DamagedLayout(_) | Self::UnknownVersion(_) => "invalid_layout",
            Self::WrongCount { .. } => "wrong_segment_count",
        }
    }
}
