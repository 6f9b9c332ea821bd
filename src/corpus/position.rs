//! How far a job has come. A checkpoint stores these.

use std::fs::Metadata;
use std::iter;
use std::ops::Add;
use std::os::unix::fs::MetadataExt;

use serde::{Deserialize, Serialize};

/// How much is done, at the boundary between two chunks.
#[derive(Clone, Default, Deserialize, Serialize)]
pub struct Position {
    pub counts: Counts,
    pub input_crc32: u32,
    /// The length of the first output file, and those of the others.
    pub output_bytes: u64,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub other_output_bytes: Vec<u64>,
    /// The checksum of each output file. A checkpoint of the first release has none.
    #[serde(default)]
    pub output_crc32: Vec<u32>,
}

/// What a [`Position`] says of one output file.
#[derive(Clone, Copy)]
pub struct FileProgress {
    pub length: u64,
    pub crc32: Option<u32>,
}

#[derive(Clone, Copy, Default, Deserialize, Serialize)]
#[serde(default)]
pub struct Counts {
    /// Rows of input.
    pub lines: u64,
    /// Those of the rows that were kept.
    pub tokens: u64,
    /// Bytes of input, after decompression.
    pub bytes: u64,
    /// Bad lines, which were written as empty ones.
    pub blanked: u64,
    /// Line feeds that were written as spaces.
    pub newlines: u64,
    /// Blank lines among records, which are no rows.
    pub skipped: u64,
    /// Rows that a filter dropped, for each of its reasons in their order.
    pub rejected: [u64; 4],
    /// The characters of all texts that a model with an unknown token saw, and those that became that token.
    pub characters: u64,
    pub lost_characters: u64,
    pub segments: u64,
    /// Documents whose translation lacks a part, or has one at a guessed place.
    pub doubtful: u64,
}

/// A file's size and modification time, which show that it has changed without reading it.
#[derive(Clone, Copy, PartialEq, Deserialize, Serialize)]
pub struct FileStamp {
    bytes: u64,
    /// Seconds and nanoseconds since 1970.
    modified: (i64, i64),
}

impl Position {
    pub fn of_file(&self, index: usize) -> FileProgress {
        let length = iter::once(&self.output_bytes).chain(&self.other_output_bytes).nth(index);
        FileProgress { length: length.copied().unwrap_or(0), crc32: self.output_crc32.get(index).copied() }
    }
}

impl FileStamp {
    pub fn of(file: &Metadata) -> Option<Self> {
        file.is_file().then(|| Self { bytes: file.len(), modified: (file.mtime(), file.mtime_nsec()) })
    }
}

impl Add for Counts {
    type Output = Self;

    fn add(self, other: Self) -> Self {
        Self {
            lines: self.lines + other.lines,
            tokens: self.tokens + other.tokens,
            bytes: self.bytes + other.bytes,
            blanked: self.blanked + other.blanked,
            newlines: self.newlines + other.newlines,
            skipped: self.skipped + other.skipped,
            rejected: std::array::from_fn(|reason| self.rejected[reason] + other.rejected[reason]),
            characters: self.characters + other.characters,
            lost_characters: self.lost_characters + other.lost_characters,
            segments: self.segments + other.segments,
            doubtful: self.doubtful + other.doubtful,
        }
    }
}
