//! A line of the layouts' file. This is a stored format, described in `docs/corpus-documents.md`.

use serde::{Deserialize, Serialize};
use serde_json::value::RawValue;

use super::Format;
use crate::corpus::error::LineError;

#[derive(Deserialize, Serialize)]
pub struct LayoutRow<'a> {
    /// That of the model that encoded the row. Each row says so itself, since files are split and joined.
    pub fingerprint: &'a str,
    /// How its segments were written, and so how their translations must be.
    pub format: Format,
    /// One for each field that is translated, in the order of their segments.
    #[serde(borrow)]
    pub documents: Vec<DocumentLayout<'a>>,
    /// The row as it was read, with `null` in those fields.
    #[serde(borrow)]
    pub row: &'a RawValue,
}

#[derive(Deserialize, Serialize)]
pub struct DocumentLayout<'a> {
    pub field: String,
    pub segments: u32,
    #[serde(borrow)]
    pub layout: &'a RawValue,
}

impl<'a> LayoutRow<'a> {
    /// `None` for a blank line, which stands for a row that could not be encoded.
    pub fn parse(line: &'a str) -> Result<Option<Self>, LineError> {
        let is_blank = line.trim_ascii().is_empty();
        (!is_blank).then(|| serde_json::from_str(line).map_err(|_| LineError::NotALayout)).transpose()
    }
}

/// How many lines of translation go with a `line` of layouts.
pub fn segments(line: &str) -> Result<u64, LineError> {
    let documents = LayoutRow::parse(line)?.into_iter().flat_map(|row| row.documents);
    Ok(documents.map(|document| u64::from(document.segments)).sum())
}
