//! Refuses to encode a row that could not be decoded, so that this is known before it has been translated.

use crate::config::{DEFAULT_BODY_BYTES, DEFAULT_SEGMENTS, HIGHEST_TEXT_LIMIT};
use crate::corpus::error::LineError;

/// The longest row to encode, by default.
pub const MAX_DOCUMENT_BYTES: usize = 8 << 20;
/// The longest line of layouts. A layout holds all of a page, and where each of its tags is.
pub const MAX_LAYOUT_BYTES: usize = HIGHEST_TEXT_LIMIT;

/// Fails unless a server with default settings would take a document's `layout` with the translations of its `lines`.
pub fn check_request(layout: &str, lines: &[Vec<u8>]) -> Result<(), LineError> {
    let as_json =
        |line: &Vec<u8>| line.len() + r#""""#.len() * memchr::memchr_iter(b' ', line).count() + r#"[""],"#.len();
    // A translation may well be half as long again as its source.
    let bytes = layout.len() + lines.iter().map(as_json).sum::<usize>() * 3 / 2;
    let too_large = |size, unit, limit| Err(LineError::TooLargeForServer { size, unit, limit });
    match lines.len() {
        segments if segments > DEFAULT_SEGMENTS => too_large(segments, "segments", DEFAULT_SEGMENTS),
        _ if bytes > DEFAULT_BODY_BYTES => too_large(bytes, "bytes", DEFAULT_BODY_BYTES),
        _ => Ok(()),
    }
}

/// Fails unless `documents decode` can read this `line` of layouts.
pub fn check_line(line: &[u8]) -> Result<(), LineError> {
    if line.len() > MAX_LAYOUT_BYTES {
        return Err(LineError::LayoutTooLong { bytes: line.len(), limit: MAX_LAYOUT_BYTES });
    }
    Ok(())
}
