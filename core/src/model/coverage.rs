//! The languages that a translation model reads and writes.

use super::error::{Result, TokenizeError};
use super::languages::{Languages, Tagging};
use crate::files::ModelInfo;
use crate::text::language::{self, Tag};

/// A model for one of a row is commonly used for the others.
const NEAR: [&str; 4] = ["bs hr sh sr", "id ms", "nb nn no", "mo ro"];

/// Both lists are empty for a model that does not translate, or does not say between what.
#[derive(Clone, Default)]
pub struct Coverage {
    pub source: LanguageList,
    pub target: LanguageList,
    /// If not, its languages are only defaults, as those of Moses's rules are.
    is_fixed: bool,
}

#[derive(Clone, Default)]
pub struct LanguageList {
    /// Each as its shortest BCP 47 tag.
    pub names: Vec<String>,
    tags: Vec<Tag>,
}

impl Coverage {
    /// What can be told before a model is loaded.
    pub fn described(info: &ModelInfo) -> Self {
        let target = info.target_lang.as_ref().or(info.described_target_lang.as_ref());
        Self::new(Vec::from_iter(info.lang.as_deref()), Vec::from_iter(target.map(String::as_str)), false)
    }

    /// `is_packaged` is whether the model's own files name its languages.
    pub fn of(info: &ModelInfo, languages: &Languages, is_packaged: bool) -> Self {
        match languages.tokens().map(|tokens| tokens.tagging) {
            Some(Tagging::Both { .. }) => Self::new(languages.codes(), languages.codes(), false),
            Some(Tagging::Target) => Self::new(Vec::from_iter(info.lang.as_deref()), languages.codes(), true),
            None => Self { is_fixed: is_packaged || matches!(languages, Languages::Ignored), ..Self::described(info) },
        }
    }

    fn new(source: Vec<&str>, target: Vec<&str>, is_fixed: bool) -> Self {
        let [source, target] = [source, target].map(LanguageList::new);
        if source.names.is_empty() || target.names.is_empty() {
            Self::default()
        } else {
            Self { source, target, is_fixed }
        }
    }

    pub fn is_bilingual(&self) -> bool {
        self.source.names.len() == 1 && self.target.names.len() == 1
    }

    /// Refuses what is plainly another pair. A longer code may be a group's or a dialect's, and passes.
    /// The `lang` of a text on the target side may be either.
    pub fn check(&self, lang: Option<&str>, target_lang: Option<&str>, is_target_side: bool) -> Result<()> {
        let is_other = |code: Option<&str>, list: &LanguageList| match (code, &list.tags[..]) {
            (Some(code), [own]) if self.is_fixed => are_plainly_different(&Tag::parse(code).base, &own.base),
            _ => false,
        };
        let is_target = is_target_side && !is_other(lang, &self.target);
        if is_other(lang, &self.source) && !is_target || is_other(target_lang, &self.target) {
            let [from, into] = [&self.source, &self.target].map(|list| list.names.join(", "));
            return Err(TokenizeError::WrongLanguagePair { from, into });
        }
        Ok(())
    }
}

impl LanguageList {
    fn new(codes: Vec<&str>) -> Self {
        let tags: Vec<_> = codes.into_iter().filter(|code| !code.is_empty()).map(Tag::parse).collect();
        let mut names = language::shortest_names(&tags);
        names.sort();
        names.dedup();
        Self { names, tags }
    }

    /// How well its closest language fits `wanted`, if any does.
    pub fn fit(&self, wanted: &Tag) -> Option<impl Ord + use<>> {
        self.tags.iter().filter_map(|own| wanted.fit(own)).max()
    }
}

fn are_plainly_different(one: &str, other: &str) -> bool {
    let are_near = NEAR.iter().any(|row| row.contains(one) && row.contains(other));
    one != other && one.len() == 2 && other.len() == 2 && !are_near
}
