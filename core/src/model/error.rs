//! Why a text was not encoded, or tokens not decoded. A message says what went wrong and how to fix it.

pub type Result<T, E = TokenizeError> = std::result::Result<T, E>;

#[derive(Debug, PartialEq, thiserror::Error)]
pub enum TokenizeError {
    #[error(
        "id {id} is not in this model's vocabulary, whose {size} ids start at 0; check that the ids are from this \
         model"
    )]
    IdOutOfRange { id: i128, size: usize },
    #[error("this model has no vocabulary, so it has no ids; use `tokens`, or set `vocab` in the model's TOML file")]
    NoVocabulary,
    #[error("this model has no padding token; leave out `padding`")]
    NoPadToken,
    #[error(
        "`max_length` is {max_length}, but the special tokens alone take {special}; raise `max_length`, or set \
         `add_special_tokens` to false"
    )]
    MaxLengthTooSmall { max_length: usize, special: usize },
    #[error("{0}")]
    CannotTruncate(String),
    #[error(
        "this model has no chat template; send `text` instead of `messages`, or set `path` in the model's TOML file \
         to a folder that has a template"
    )]
    NoChatTemplate,
    #[error("the chat template failed: {0}")]
    ChatTemplate(String),
    #[error(
        "this model has no entity vocabulary; leave out the entities, or add an `[entities]` table to the model's \
         TOML file"
    )]
    NoEntities,
    #[error("{0}")]
    Entities(String),
    #[error("{0}")]
    CannotSample(&'static str),
    #[error("this model has no language `{code}`{hint}; it supports {known}")]
    UnknownLanguage { code: String, hint: String, known: String },
    #[error("`{code}` could mean any of {fits} in this model; use one of those codes")]
    AmbiguousLanguage { code: String, fits: String },
    #[error(
        "this model needs to know the language of the text; set `lang` in the request or in the model's TOML file. It \
         supports {known}"
    )]
    MissingLanguage { known: String },
    #[error(
        "this model translates into several languages; set `target_lang` in the request or in the model's TOML file, \
         or start the text with a `>>tag<<`. It supports {known}"
    )]
    MissingTag { known: String },
    #[error("the text starts with a `>>tag<<` that this model does not have{hint}; it supports {known}")]
    UnknownTag { hint: String, known: String },
    #[error("the text starts with a `>>tag<<` for a different language than `target_lang`; remove one of them")]
    ConflictingTag,
    #[error(
        "this model translates from {from} into {into}; use another model, or leave out `model` to have one chosen by \
         the languages"
    )]
    WrongLanguagePair { from: String, into: String },
    #[error(
        "the regular expression in this model's `{0}` would backtrack too much on this text; shorten the text, or \
         simplify the expression"
    )]
    PatternTooSlow(&'static str),
    /// The tokenizer failed, not the request, so a retry may succeed.
    #[error("{0}")]
    TokenizerFailed(String),
    #[error("`{0}` is not a language code; use an ISO 639 code such as `tr`")]
    NotALanguage(String),
}

impl TokenizeError {
    /// The name that programs match on.
    pub fn code(&self) -> &'static str {
        match self {
            Self::IdOutOfRange { .. } => "id_out_of_range",
            Self::NoVocabulary => "no_vocabulary",
            Self::NoPadToken => "no_pad_token",
            Self::MaxLengthTooSmall { .. } => "max_length_too_small",
            Self::CannotTruncate(_) => "cannot_truncate",
            Self::NoChatTemplate => "no_chat_template",
            Self::ChatTemplate(_) => "chat_template_failed",
            Self::NoEntities => "no_entities",
            Self::Entities(_) => "invalid_entities",
            Self::CannotSample(_) => "cannot_sample",
            Self::UnknownLanguage { .. } | Self::UnknownTag { .. } | Self::NotALanguage(_) => "unknown_language",
            Self::AmbiguousLanguage { .. } => "unknown_language",
            Self::MissingLanguage { .. } | Self::MissingTag { .. } => "missing_language",
            Self::WrongLanguagePair { .. } => "wrong_language_pair",
            Self::ConflictingTag => "conflicting_languages",
            Self::PatternTooSlow(_) => "pattern_too_slow",
            Self::TokenizerFailed(_) => "tokenizer_failed",
        }
    }
}
