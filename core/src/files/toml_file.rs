//! Reads a TOML file into typed settings, with errors that point at its lines.

use std::ops::Range;
use std::path::PathBuf;

use serde::de::DeserializeOwned;
use toml::Spanned;
use toml::de::{DeTable, Deserializer};

use super::error::LoadError;
use super::file::read_text;
use crate::text::nearest;

#[derive(Clone)]
pub struct TomlFile {
    pub path: PathBuf,
    pub text: String,
}

/// The top table of a file, which several readers share: each takes its own keys, and the last one
/// refuses any that is left and that it does not know.
#[derive(Clone)]
pub struct TomlTable<'t> {
    file: &'t TomlFile,
    keys: Spanned<DeTable<'t>>,
    /// The keys that earlier readers know. A mistyped one may have meant one of these.
    known: Vec<&'static str>,
}

impl TomlFile {
    pub fn read(path: PathBuf) -> Result<Self, LoadError> {
        Ok(Self { text: read_text(&path)?, path })
    }

    pub fn table(&self) -> Result<TomlTable<'_>, LoadError> {
        let keys = DeTable::parse(&self.text).map_err(|error| self.error(error.span(), error.message()))?;
        Ok(TomlTable { file: self, keys, known: Vec::new() })
    }

    pub fn error(&self, span: Option<Range<usize>>, cause: impl ToString) -> LoadError {
        let error = LoadError::new(self.path.display(), nearest::with_hint(&cause.to_string()));
        // A missing key is reported with an empty span at the start, which is no line.
        match span.filter(|span| span.end > 0) {
            Some(span) => error.at_byte(&self.text, span.start),
            None => error,
        }
    }
}

impl TomlTable<'_> {
    pub fn has(&self, key: &str) -> bool {
        self.keys.get_ref().contains_key(key)
    }

    /// The value of `key`, if it has this type. The key stays, for a reader that can say what is wrong with it.
    pub fn peek<T: DeserializeOwned>(&self, key: &str) -> Option<T> {
        T::deserialize(toml::de::ValueDeserializer::from(self.keys.get_ref().get(key)?.clone())).ok()
    }

    /// Reads the keys of these `names`, and removes them.
    pub fn take<T: DeserializeOwned>(&mut self, names: &[&'static str]) -> Result<T, LoadError> {
        let taken = names.iter().filter_map(|&name| self.keys.get_mut().remove_entry(name)).collect();
        self.known.extend(names);
        Self { file: self.file, keys: Spanned::new(self.keys.span(), taken), known: Vec::new() }.finish()
    }

    /// Reads all the keys that are left.
    pub fn finish<T: DeserializeOwned>(self) -> Result<T, LoadError> {
        let key_spans: Vec<_> = self.keys.get_ref().keys().map(Spanned::span).collect();
        T::deserialize(Deserializer::from(self.keys)).map_err(|error| {
            let mut message = error.message().replace(" field `", " key `");
            let is_at_top = error.span().is_some_and(|span| key_spans.contains(&span));
            if !self.known.is_empty() && message.starts_with("unknown key") && is_at_top {
                message += &format!(", or else `{}`", self.known.join("`, `"));
            }
            self.file.error(error.span(), message)
        })
    }
}
