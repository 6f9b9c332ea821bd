//! The ways in which models number and frame SentencePiece's pieces.

use serde::{Deserialize, Serialize};

use super::codes;
use crate::text::python;

pub const MASK: &str = "<mask>";

#[derive(Clone, Copy, PartialEq, Deserialize, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum Convention {
    Marian,
    Nllb,
    M2m100,
    Mbart50,
    Mbart,
    XlmRoberta,
    T5,
    /// Nothing but the vocabulary of a converted model.
    Ctranslate2,
}

/// Which languages an M2M100 model has.
#[derive(Clone, Copy, PartialEq, Deserialize, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum LanguageCodes {
    M2m100,
    Wmt21,
}

impl Convention {
    pub fn name(self) -> &'static str {
        match self {
            Self::Marian => "marian",
            Self::Nllb => "nllb",
            Self::M2m100 => "m2m100",
            Self::Mbart50 => "mbart50",
            Self::Mbart => "mbart",
            Self::XlmRoberta => "xlm-roberta",
            Self::T5 => "t5",
            Self::Ctranslate2 => "ctranslate2",
        }
    }

    /// The arguments of its class in Transformers that bear on the tokens.
    pub fn arguments(self) -> &'static [&'static str] {
        match self {
            Self::Nllb => &["src_lang", "tgt_lang", "legacy_behaviour"],
            Self::M2m100 => &["src_lang", "tgt_lang", "language_codes"],
            Self::Mbart50 | Self::Mbart => &["src_lang", "tgt_lang"],
            Self::T5 => &["extra_ids"],
            Self::Marian | Self::XlmRoberta | Self::Ctranslate2 => &[],
        }
    }

    /// Whether each text is framed with its language, and the decoder starts with the other.
    pub fn names_languages(self) -> bool {
        self.default_language().is_some()
    }

    pub(super) fn default_language(self) -> Option<&'static str> {
        match self {
            Self::Nllb => Some("eng_Latn"),
            Self::M2m100 => Some("en"),
            Self::Mbart50 | Self::Mbart => Some("en_XX"),
            Self::Marian | Self::XlmRoberta | Self::T5 | Self::Ctranslate2 => None,
        }
    }

    /// Whether fairseq's four special tokens take the place of SentencePiece's three.
    pub(super) fn is_shifted(self) -> bool {
        matches!(self, Self::Nllb | Self::Mbart50 | Self::Mbart | Self::XlmRoberta)
    }

    /// Whether the ids have nothing to do with those of the SentencePiece file.
    pub(super) fn needs_vocab(self) -> bool {
        matches!(self, Self::Marian | Self::M2m100)
    }

    /// The special tokens that follow the pieces, in the order of their ids.
    pub(super) fn series(self, language_codes: LanguageCodes, extra_ids: u16) -> Vec<String> {
        let listed = |codes: &str| codes.split(' ').map(str::to_owned).collect();
        let fenced = |codes: &str| codes.split(' ').map(|code| format!("__{code}__")).collect();
        match (self, language_codes) {
            (Self::Nllb, _) => listed(codes::NLLB),
            (Self::M2m100, LanguageCodes::M2m100) => fenced(codes::M2M100),
            (Self::M2m100, LanguageCodes::Wmt21) => fenced(codes::WMT21),
            (Self::Mbart50, _) => listed(codes::MBART50),
            (Self::Mbart, _) => listed(codes::MBART),
            (Self::T5, _) => (0..extra_ids).rev().map(|index| format!("<extra_id_{index}>")).collect(),
            (Self::Marian | Self::XlmRoberta | Self::Ctranslate2, _) => Vec::new(),
        }
    }

    /// The language that `token` stands for. Its shape tells, since fine-tuning adds languages.
    pub(super) fn language_of(self, token: &str) -> Option<&str> {
        let is_word = |word: &str| !word.is_empty() && word.bytes().all(|byte| byte.is_ascii_alphabetic());
        match self {
            Self::Marian => token.strip_prefix(">>")?.strip_suffix("<<"),
            Self::M2m100 => token.strip_prefix("__")?.strip_suffix("__").filter(|code| !code.is_empty()),
            Self::Nllb | Self::Mbart50 | Self::Mbart => token
                .split_once('_')
                .is_some_and(|(language, rest)| is_word(language) && is_word(rest))
                .then_some(token),
            Self::XlmRoberta | Self::T5 | Self::Ctranslate2 => None,
        }
    }

    /// Whether an added token is special, whatever a saved config says of it.
    pub fn is_special(self, token: &str) -> bool {
        let is_language = self.names_languages() && self.language_of(token).is_some();
        is_language || token == MASK || token.trim_start_matches('▁').starts_with("<extra_id_")
    }

    /// Whether a decoded text loses `c` at its ends.
    pub(super) fn trims(self, c: char) -> bool {
        match self {
            Self::Marian => python::is_space(c),
            Self::Ctranslate2 => false,
            _ => c == ' ',
        }
    }
}

/// The `>>tag<<` that `text` starts with, be it a known one or not. It names Marian's target language.
pub fn leading_tag(text: &str) -> Option<&str> {
    text.starts_with(">>").then(|| text.find("<<"))?.map(|end| &text[..end + 2])
}
