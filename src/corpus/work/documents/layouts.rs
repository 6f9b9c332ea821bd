//! A line of the layouts' file. This is a stored format, described in `docs/corpus-documents.md`.

use serde::{Deserialize, Serialize};
use serde_json::value::RawValue;

#[derive(Deserialize, Serialize)]
pub struct LayoutRow<'a> {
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

/// How many lines of translation go with a `line` of layouts.
pub fn segments(line: &[u8]) -> Option<u64> {
    if line.trim_ascii().is_empty() {
        return Some(0);
    }
    let row: LayoutRow = serde_json::from_slice(line).ok()?;
    Some(row.documents.iter().map(|document| u64::from(document.segments)).sum())
}
