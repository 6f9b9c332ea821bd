//! A TOML file that can point at its own lines.

use std::ops::Range;
use std::path::PathBuf;

use toml::de::DeTable;

use super::{LoadError, read_text};
use crate::text::nearest;

#[derive(Clone)]
pub struct TomlFile {
    pub path: PathBuf,
    pub text: String,
}

impl TomlFile {
    pub fn read(path: PathBuf) -> Result<Self, LoadError> {
        Ok(Self { text: read_text(&path)?, path })
    }

    pub fn fault(&self, span: Option<Range<usize>>, cause: impl ToString) -> LoadError {
        let fault = LoadError::new(self.path.display(), nearest::with_hint(&cause.to_string()));
        // A missing key is reported with an empty span at the start, which is no line. Nor is a
        // place past the end, where the keys of a package lie.
        match span.filter(|span| span.end > 0 && span.start <= self.text.len()) {
            Some(span) => fault.at_byte(&self.text, span.start),
            None => fault,
        }
    }

    pub fn refused(&self, error: toml::de::Error) -> LoadError {
        self.refused_beside(&[], error)
    }

    /// For a reader of the top table that never saw the keys `taken`, one of which may have been meant.
    pub fn refused_beside(&self, taken: &[&str], error: toml::de::Error) -> LoadError {
        let mut message = error.message().replace(" field `", " key `");
        let has_the_key = |top: &DeTable| top.keys().any(|key| Some(key.span()) == error.span());
        let is_at_top = || DeTable::parse(&self.text).is_ok_and(|top| has_the_key(top.get_ref()));
        if !taken.is_empty() && message.starts_with("unknown key") && is_at_top() {
            message += &format!(", or else `{}`", taken.join("`, `"));
        }
        self.fault(error.span(), message)
    }
}
