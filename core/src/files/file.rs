//! Reads a file, with its path at hand for messages.

use std::io::{self, Read};
use std::path::{Path, PathBuf};

use encoding_rs_io::DecodeReaderBytesBuilder;

use super::archive;
use super::error::LoadError;

#[derive(Clone)]
pub struct File<T> {
    pub path: PathBuf,
    pub contents: T,
}

impl<T> File<T> {
    pub fn error(&self, cause: impl ToString) -> LoadError {
        LoadError::new(self.path.display(), cause)
    }
}

/// Reads UTF-8, or whichever encoding a byte order mark declares. A file without any line feed has
/// its lines ended by carriage returns; in any other, a carriage return may be part of a token.
pub fn read_text(path: &Path) -> Result<String, LoadError> {
    let bytes = archive::read(path).and_then(|raw| decode_text(&raw));
    let text = String::from_utf8(bytes.map_err(|error| LoadError::new(path.display(), error))?).map_err(|error| {
        LoadError::new(path.display(), "this is not UTF-8 text; save the file as UTF-8")
            .at_byte(error.as_bytes(), error.utf8_error().valid_up_to())
    })?;
    Ok(if text.contains('\n') { text } else { text.replace('\r', "\n") })
}

/// Turns a text with a byte order mark into UTF-8 without it, and leaves other bytes as they are.
pub fn decode_text(raw: &[u8]) -> io::Result<Vec<u8>> {
    let mut bytes = Vec::new();
    DecodeReaderBytesBuilder::new().utf8_passthru(true).strip_bom(true).build(raw).read_to_end(&mut bytes)?;
    Ok(bytes)
}
