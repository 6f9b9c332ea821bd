//! Some rows of a job's inputs, as they were read.

use std::iter;

use crate::corpus::error::LineError;

pub struct Chunk {
    /// How many rows of the whole input precede it.
    pub first_index: u64,
    /// For each input, its lines of these rows.
    pub files: Vec<Lines>,
    /// The checksum of the job's lines up to this chunk's end.
    pub crc32: u32,
    /// The share of the job that is done after this chunk. Unknown for a pipe.
    pub share: Option<f64>,
}

pub struct Lines {
    /// How many lines of the whole file precede them.
    pub first_index: u64,
    /// Each line, and a `\n` after it.
    pub(super) bytes: Vec<u8>,
    pub(super) ends: Vec<usize>,
    pub(super) max_line_bytes: usize,
    /// How many most of the first lines of a table have.
    pub columns: usize,
}

impl Chunk {
    pub fn rows(&self) -> usize {
        self.files[0].ends.len()
    }

    pub fn bytes(&self) -> usize {
        self.files.iter().map(|lines| lines.bytes.len()).sum()
    }
}

impl Lines {
    pub fn iter(&self) -> impl Iterator<Item = Result<&str, LineError>> {
        // Checking a whole chunk is several times as fast as checking its lines.
        let whole = simdutf8::basic::from_utf8(&self.bytes).ok();
        let ranges = iter::once(&0).chain(&self.ends).zip(&self.ends).map(|(&start, &end)| start..end - 1);
        ranges.map(move |range| match whole {
            Some(whole) if range.len() <= self.max_line_bytes => Ok(&whole[range]),
            _ => checked(&self.bytes[range], self.max_line_bytes),
        })
    }
}

pub(super) fn checked(line: &[u8], max_line_bytes: usize) -> Result<&str, LineError> {
    if line.len() > max_line_bytes {
        return Err(LineError::TooLong(max_line_bytes));
    }
    str::from_utf8(line).map_err(|error| LineError::NotUtf8(error.valid_up_to()))
}
