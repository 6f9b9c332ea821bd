//! What a language means to a model: nothing, a set of rules, or a token.

use super::error::{Result, TokenizeError};
use crate::text::Language;
use crate::text::language::{self, Tag};

/// A message quotes no more of a code than this.
const MAX_QUOTED_CHARS: usize = 32;
const SHORT_LIST_LEN: usize = 12;

pub enum Languages {
    Ignored,
    /// The segmenter has rules by language.
    Rules {
        /// The languages with rules of their own.
        codes: Vec<&'static str>,
        /// The [index](Language::index) of a code's rules, or `None` if it is no language.
        find: fn(&str) -> Option<u16>,
    },
    Tokens(LanguageTokens),
}

pub struct LanguageTokens {
    pub tagging: Tagging,
    /// By [index](Language::index), which is in the order of their codes.
    all: Vec<LanguageToken>,
    /// The parsed code of each of `all`.
    tags: Vec<Tag>,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Tagging {
    /// NLLB, M2M100 and mBART: a text comes with its own language, and the decoder starts with the
    /// other. Where none is needed, as for counting, their library's default fills the slot.
    Both { placeholder: &'static str },
    /// Marian: a text comes with the `>>tag<<` of the language to translate into.
    Target,
}

pub struct LanguageToken {
    pub code: String,
    pub token: String,
    pub id: u32,
}

impl Languages {
    pub fn codes(&self) -> Vec<&str> {
        match self {
            Self::Ignored => Vec::new(),
            Self::Rules { codes, .. } => codes.clone(),
            Self::Tokens(tokens) => tokens.codes().collect(),
        }
    }

    pub fn tokens(&self) -> Option<&LanguageTokens> {
        if let Self::Tokens(tokens) = self { Some(tokens) } else { None }
    }

    /// The language that `code` means as `lang`. A model with no use for one takes any, since a
    /// document's sentences have one.
    pub fn source(&self, code: &str) -> Result<Language> {
        match self {
            Self::Tokens(LanguageTokens { tagging: Tagging::Target, .. }) => Ok(Language::new(code, None)),
            _ => self.target(code),
        }
    }

    /// The language that `code` means as `target_lang`.
    pub fn target(&self, code: &str) -> Result<Language> {
        match self {
            Self::Ignored => Ok(Language::new(code, None)),
            Self::Rules { find, .. } => {
                let index = find(code).ok_or_else(|| TokenizeError::NotALanguage(quoted(code)))?;
                Ok(Language::new(code, Some(index)))
            }
            Self::Tokens(tokens) => {
                tokens.find(code).map(|index| Language::new(&tokens.all[index].code, Some(index as u16)))
            }
        }
    }
}

impl From<LanguageTokens> for Languages {
    /// A Marian model without tags has one target, and ignores languages.
    fn from(tokens: LanguageTokens) -> Self {
        if tokens.all.is_empty() { Self::Ignored } else { Self::Tokens(tokens) }
    }
}

impl LanguageTokens {
    pub fn new(tagging: Tagging, tokens: impl Iterator<Item = LanguageToken>) -> Self {
        let mut all: Vec<_> = tokens.take(u16::MAX.into()).collect();
        all.sort_by(|one, other| one.code.cmp(&other.code));
        Self { tagging, tags: all.iter().map(|token| Tag::parse(&token.code)).collect(), all }
    }

    pub fn id(&self, language: Option<Language>) -> Option<u32> {
        self.all.get(usize::from(language?.index?)).map(|token| token.id)
    }

    /// The token that fills the template where nothing names a language and none is needed.
    pub fn placeholder(&self) -> Option<u32> {
        let index = match self.tagging {
            Tagging::Both { placeholder } => self.find(placeholder).unwrap_or(0),
            Tagging::Target => 0,
        };
        self.all.get(index).map(|token| token.id)
    }

    /// The error for a text that comes without a language. A Marian model with one tag has no other target.
    pub fn missing(&self) -> Option<TokenizeError> {
        match self.tagging {
            Tagging::Both { .. } => Some(TokenizeError::MissingLanguage { known: self.list() }),
            Tagging::Target => (self.all.len() > 1).then(|| TokenizeError::MissingTag { known: self.short_list() }),
        }
    }

    /// The id and the length of the `>>tag<<` that `text` starts with. What has the shape of a language
    /// code must be one of this model's; anything else between such brackets is text.
    pub fn leading_tag(&self, text: &str) -> Result<Option<(u32, usize)>> {
        let inside = text.strip_prefix(">>").filter(|_| self.tagging == Tagging::Target);
        let Some((code, _)) = inside.and_then(|rest| rest.split_once("<<")) else { return Ok(None) };
        match self.index_of(code) {
            Some(index) => Ok(Some((self.all[index].id, self.all[index].token.len()))),
            None if language::is_code(code) => {
                let hint = language::hint(&format!(">>{code}<<"), self.all.iter().map(|it| it.token.as_str()));
                Err(TokenizeError::UnknownTag { hint, known: self.short_list() })
            }
            None => Ok(None),
        }
    }

    /// Finds a language by its code (`fra`), its token (`>>fra<<`), or any other code that fits only it (`fr-CA`).
    fn find(&self, name: &str) -> Result<usize> {
        let by_token = || self.all.iter().position(|known| known.token == name);
        if let Some(index) = self.index_of(name).or_else(by_token).or_else(|| self.index_of(&name.replace('-', "_"))) {
            return Ok(index);
        }
        match language::best_fits(name, &self.tags)[..] {
            [index] => Ok(index),
            [] => Err(TokenizeError::UnknownLanguage {
                code: quoted(name),
                hint: language::hint(name, self.codes()),
                known: self.list(),
            }),
            ref several => {
                let fits: Vec<_> = several.iter().map(|&index| self.all[index].code.as_str()).collect();
                Err(TokenizeError::AmbiguousLanguage { code: quoted(name), fits: fits.join(", ") })
            }
        }
    }

    fn index_of(&self, code: &str) -> Option<usize> {
        self.all.binary_search_by(|known| known.code.as_str().cmp(code)).ok()
    }

    fn codes(&self) -> impl Iterator<Item = &str> {
        self.all.iter().map(|token| token.code.as_str())
    }

    /// For an error that each item of a batch may get.
    fn short_list(&self) -> String {
        let more = if self.all.len() > SHORT_LIST_LEN { ", and more" } else { "" };
        self.codes().take(SHORT_LIST_LEN).collect::<Vec<_>>().join(", ") + more
    }

    fn list(&self) -> String {
        self.codes().collect::<Vec<_>>().join(", ")
    }
}

fn quoted(code: &str) -> String {
    code.chars().take(MAX_QUOTED_CHARS).collect()
}
