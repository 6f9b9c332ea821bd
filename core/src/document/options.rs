//! The options of documents, as a request or a model's `[defaults]` give them.

use serde::Deserialize;

use super::encoding::{Markup, Plan};
use super::error::Error;
use super::format::{Format, FormatOptions, TagLists};
use super::protection::{Class, Glossary, Protection};
use crate::engine::EncodePlan;
use crate::model::Model;
use crate::text::nearest;

#[derive(Clone, Default, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Options {
    pub format: Option<Format>,
    pub markup: Option<Markup>,
    pub ignore_tags: Option<Vec<String>>,
    pub splitting_tags: Option<Vec<String>>,
    pub non_splitting_tags: Option<Vec<String>>,
    pub join_lines: Option<bool>,
    pub protect: Option<Vec<Class>>,
    pub terms: Option<Vec<String>>,
    pub glossary: Option<Vec<GlossaryEntry>>,
    pub prefix: Option<String>,
}

#[derive(Clone, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct GlossaryEntry {
    pub source: String,
    pub target: String,
}

/// Options that are ready for any number of documents.
pub struct Rules {
    pub format: Format,
    markup: Markup,
    prefix: String,
    protection: Protection,
    format_options: FormatOptions,
}

impl Options {
    /// Reads the keys of a model's `[defaults]` that concern no other request.
    pub fn of_defaults(others: &toml::Table) -> Result<Self, String> {
        let options: Self = others.clone().try_into().map_err(|error| nearest::with_hint(error.message()))?;
        Self::default().resolve(&options).map(|_| options).map_err(|error| error.to_string())
    }

    /// Takes from `defaults` what it leaves out.
    pub fn resolve(&self, defaults: &Self) -> Result<Rules, Error> {
        let list = |key: fn(&Self) -> &Option<Vec<String>>| {
            key(self).as_ref().or(key(defaults).as_ref()).into_iter().flatten().map(String::as_str)
        };
        let entries = self.glossary.as_ref().or(defaults.glossary.as_ref()).into_iter().flatten();
        let glossary = Glossary::new(entries.map(|entry| [&*entry.source, &*entry.target]))?;
        let classes = self.protect.as_deref().or(defaults.protect.as_deref());
        let tags = TagLists::new([
            list(|it| &it.ignore_tags),
            list(|it| &it.splitting_tags),
            list(|it| &it.non_splitting_tags),
        ]);
        Ok(Rules {
            format: self.format.or(defaults.format).unwrap_or_default(),
            markup: self.markup.or(defaults.markup).unwrap_or_default(),
            prefix: self.prefix.as_ref().or(defaults.prefix.as_ref()).cloned().unwrap_or_default(),
            protection: Protection::new(classes, &list(|it| &it.terms).collect(), glossary)?,
            format_options: FormatOptions { join_lines: self.join_lines.or(defaults.join_lines), tags },
        })
    }
}

impl Rules {
    pub fn plan<'a>(&'a self, model: &'a Model, encode: EncodePlan, max_segments: usize) -> Plan<'a> {
        let Self { markup, prefix, protection, format_options, .. } = self;
        Plan { model, encode, prefix, protection, format_options, markup: *markup, max_segments, keeps_texts: false }
    }
}
