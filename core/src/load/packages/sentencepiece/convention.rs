//! The ways in which models number SentencePiece's pieces, and put special tokens around them.

use serde::{Deserialize, Serialize};

use super::codes;
use crate::model::{Slot, Template};
use crate::text::{language, python};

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
    Llama,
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
            Self::Llama => "llama",
            Self::Ctranslate2 => "ctranslate2",
        }
    }

    /// Whether each text comes with its language, and the decoder starts with the other.
    pub fn names_languages(self) -> bool {
        self.library_default_language().is_some()
    }

    /// What Transformers assumes where no language is named.
    pub fn library_default_language(self) -> Option<&'static str> {
        match self {
            Self::Nllb => Some("eng_Latn"),
            Self::M2m100 => Some("en"),
            Self::Mbart50 | Self::Mbart => Some("en_XX"),
            Self::Marian | Self::XlmRoberta | Self::T5 | Self::Llama | Self::Ctranslate2 => None,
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
    pub(super) fn appended_tokens(self, language_codes: LanguageCodes, extra_ids: u16) -> Vec<String> {
        let listed = |codes: &str| codes.split(' ').map(str::to_owned).collect();
        let fenced = |codes: &str| codes.split(' ').map(|code| format!("__{code}__")).collect();
        match (self, language_codes) {
            (Self::Nllb, _) => listed(codes::NLLB),
            (Self::M2m100, LanguageCodes::M2m100) => fenced(codes::M2M100),
            (Self::M2m100, LanguageCodes::Wmt21) => fenced(codes::WMT21),
            (Self::Mbart50, _) => listed(codes::MBART50),
            (Self::Mbart, _) => listed(codes::MBART),
            (Self::T5, _) => (0..extra_ids).rev().map(|index| format!("<extra_id_{index}>")).collect(),
            (Self::Marian | Self::XlmRoberta | Self::Llama | Self::Ctranslate2, _) => Vec::new(),
        }
    }

    /// The code of the language that `token` stands for, if it has the usual shape of such a token.
    pub fn language_of(self, token: &str) -> Option<&str> {
        let is_word = |word: &str| !word.is_empty() && word.bytes().all(|byte| byte.is_ascii_alphabetic());
        match self {
            Self::Marian => {
                token.strip_prefix(">>")?.strip_suffix("<<").filter(|code| code.starts_with(char::is_alphabetic))
            }
            Self::M2m100 => token.strip_prefix("__")?.strip_suffix("__").filter(|code| !code.is_empty()),
            Self::Nllb | Self::Mbart50 | Self::Mbart => {
                let (language, rest) = token.split_once('_')?;
                let is_longer_code = language::is_code(token) && rest.starts_with(|c: char| c.is_ascii_uppercase());
                (is_word(language) && is_word(rest) || is_longer_code).then_some(token)
            }
            Self::XlmRoberta | Self::T5 | Self::Llama | Self::Ctranslate2 => None,
        }
    }

    /// Whether an added token is special, whatever a saved config says of it.
    pub fn is_special(self, token: &str) -> bool {
        let is_language = self.names_languages() && self.language_of(token).is_some();
        is_language || token == MASK || token.trim_start_matches('▁').starts_with("<extra_id_")
    }

    /// The characters that a decoded text loses at its ends.
    pub(super) fn trimmed(self) -> Option<fn(char) -> bool> {
        match self {
            Self::Marian => Some(python::is_space),
            Self::Llama | Self::Ctranslate2 => None,
            _ => Some(|c| c == ' '),
        }
    }

    /// `bos` and `eos` are `None` where they are not added. The language comes first, or else last.
    pub(super) fn template(self, bos: Option<u32>, eos: Option<u32>, ends_with_language: bool) -> Template {
        if self == Self::Llama {
            return Template::around_each(bos, eos);
        }
        let with_language = |token: Option<u32>, has_language: bool| -> Vec<_> {
            token.map(Slot::Token).into_iter().chain(has_language.then_some(Slot::Language)).collect()
        };
        let (opening, closing) = (&*with_language(bos, !ends_with_language), &*with_language(eos, ends_with_language));
        let between = match self {
            Self::T5 | Self::Ctranslate2 => [closing, opening].concat(),
            Self::XlmRoberta => [closing, closing].concat(),
            _ => Vec::new(),
        };
        let of_one_type = |slots: &[&[Slot]]| slots.concat().into_iter().map(|slot| (slot, 0)).collect();
        Template {
            single: of_one_type(&[opening, &[Slot::Text], closing]),
            pair: of_one_type(&[opening, &[Slot::Text], &between, &[Slot::Pair], closing]),
            repeats_end: true,
        }
    }
}
