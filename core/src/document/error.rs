//! Why a document cannot be prepared, or put together.

use crate::model::TokenizeError;

#[derive(Debug, PartialEq, thiserror::Error)]
pub enum Error {
    #[error(transparent)]
    Tokenize(#[from] TokenizeError),
    #[error("the document has more than {limit} segments; split it into smaller documents")]
    TooManySegments { limit: usize },
    #[error("{what} must not be longer than {limit} bytes")]
    TooLong { what: &'static str, limit: usize },
    #[error(
        "this model cannot encode and decode a placeholder such as XYZ101, which protected spans are replaced with; \
         leave out `protect`, and tokend restores the spans by their position instead"
    )]
    NoStandIn,
    #[error(
        "`max_length` is {max_length}, but the special tokens, the prefix and a single character or placeholder \
         already take {needed} tokens; raise `max_length`"
    )]
    DoesNotFit { max_length: usize, needed: usize },
    #[error("the text is not {format}: in line {line}, {cause}")]
    Malformed { format: &'static str, cause: String, line: usize },
    #[error("the document has more than {limit} {what}; simplify its markup")]
    TooComplex { what: &'static str, limit: usize },
    #[error(
        "`spans` has [{0}, {1}], which is not a range of whole characters in the text; check the numbers and \
         `offset_unit`"
    )]
    InvalidSpan(usize, usize),
    #[error("segment {segment}: {cause}")]
    InvalidAlignment { segment: usize, cause: String },
    #[error("the layout is damaged: {0}; send it back exactly as /v1/documents/encode returned it")]
    DamagedLayout(String),
    #[error("the layout has version {0}, which this release of tokend cannot read; upgrade tokend")]
    UnknownVersion(u64),
    #[error(
        "the layout has {segments} segments, but the request has {hypotheses} translations; send one translation for \
         each segment, in order"
    )]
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
