//! A model's language tokens, and which of them a request means.

use super::Convention;
use crate::model::{Language, Refusal, Side};
use crate::text::language;

pub struct Languages {
    /// By [`Language`], which is in the order of their codes.
    all: Vec<Entry>,
    /// What the config says.
    pub lang: Option<Language>,
    pub target_lang: Option<Language>,
}

struct Entry {
    code: String,
    token: String,
    id: u32,
}

impl Languages {
    /// Those among `tokens`, each given with its id.
    pub fn among<'t>(tokens: impl Iterator<Item = (u32, &'t str)>, convention: Convention) -> Self {
        let entry = |(id, token): (u32, &str)| {
            Some(Entry { code: convention.language_of(token)?.into(), token: token.into(), id })
        };
        let mut all: Vec<_> = tokens.filter_map(entry).take(u16::MAX.into()).collect();
        all.sort_by(|one, other| one.code.cmp(&other.code));
        Self { all, lang: None, target_lang: None }
    }

    pub fn is_empty(&self) -> bool {
        self.all.is_empty()
    }

    pub fn codes(&self) -> impl Iterator<Item = &str> {
        self.all.iter().map(|entry| entry.code.as_str())
    }

    /// By its code or by its token: `fra` or `>>fra<<`.
    pub fn find(&self, name: &str) -> Result<Language, Refusal> {
        let by_code = self.all.binary_search_by(|entry| entry.code.as_str().cmp(name)).ok();
        let index = by_code.or_else(|| self.all.iter().position(|entry| entry.token == name));
        let unknown = || Refusal::UnknownLanguage {
            code: name.chars().take(32).collect(),
            hint: language::hint(name, self.codes()),
            known: self.list(),
        };
        index.map(|index| Language(index as u16)).ok_or_else(unknown)
    }

    /// The id of a tag in a text.
    pub fn tag(&self, tag: &str) -> Result<u32, Refusal> {
        let entry = self.all.iter().find(|entry| entry.token == tag);
        let hint = || language::hint(tag, self.all.iter().map(|entry| entry.token.as_str()));
        entry.map(|entry| entry.id).ok_or_else(|| Refusal::UnknownTag { hint: hint(), known: self.list() })
    }

    /// The token of the language to translate into.
    pub fn target(&self, target_lang: Option<Language>) -> Option<u32> {
        self.id(target_lang.or(self.target_lang))
    }

    /// The token for the frame. Marian's names the language to translate into, and the others name
    /// the text's own.
    pub fn framed(
        &self,
        convention: Convention,
        side: Side,
        lang: Option<Language>,
        target_lang: Option<Language>,
    ) -> Option<u32> {
        match (convention, side) {
            (Convention::Marian, Side::Source) => self.target(target_lang),
            (Convention::Marian, Side::Target) => None,
            (_, Side::Source) => self.id(lang.or(self.lang)),
            (_, Side::Target) => self.id(target_lang.or(lang).or(self.target_lang).or(self.lang)),
        }
    }

    fn id(&self, language: Option<Language>) -> Option<u32> {
        self.all.get(usize::from(language?.0)).map(|entry| entry.id)
    }

    fn list(&self) -> String {
        if self.is_empty() { "none".into() } else { self.codes().collect::<Vec<_>>().join(", ") }
    }
}
