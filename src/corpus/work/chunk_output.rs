//! The output of one chunk. Only here is a line ended, so each line in makes exactly one line out.

use std::collections::BTreeMap;
use std::ops::Add;

use serde::{Deserialize, Serialize};

use super::error::{BadLine, LineError};

pub struct ChunkOutput {
    pub(super) bytes: Vec<u8>,
    pub(super) counts: Counts,
    pub(super) bad_lines: Vec<BadLine>,
    first_index: u64,
    marked_bad: BTreeMap<u64, LineError>,
}

#[derive(Clone, Copy, Default, Deserialize, Serialize)]
pub struct Counts {
    pub lines: u64,
    pub tokens: u64,
    /// Bytes of input, after decompression.
    pub bytes: u64,
    /// Bad lines, which were written as empty ones.
    pub blanked: u64,
    /// Line feeds that were written as spaces.
    pub newlines: u64,
}

impl ChunkOutput {
    pub(super) fn new(first_index: u64, input_bytes: usize) -> Self {
        Self {
            bytes: Vec::with_capacity(2 * input_bytes),
            counts: Counts { bytes: input_bytes as u64, ..Counts::default() },
            bad_lines: Vec::new(),
            first_index,
            marked_bad: BTreeMap::new(),
        }
    }

    /// Records that the input line at `index` is bad. Whatever is pushed for it is dropped.
    pub(super) fn mark_bad(&mut self, index: u64, cause: LineError) {
        self.marked_bad.insert(index, cause);
    }

    /// Adds the line that `write` appends, or an empty one if it fails. `write` returns its number of tokens.
    pub(super) fn push(&mut self, write: impl FnOnce(&mut Vec<u8>) -> Result<usize, LineError>) {
        let (start, index) = (self.bytes.len(), self.first_index + self.counts.lines);
        let written = write(&mut self.bytes);
        match self.marked_bad.remove(&index).map_or(written, Err) {
            Ok(tokens) => self.counts.tokens += tokens as u64,
            Err(cause) => {
                self.bytes.truncate(start);
                self.bad_lines.push(BadLine { index, cause });
                self.counts.blanked += 1;
            }
        }
        let line = &mut self.bytes[start..];
        if memchr::memchr(b'\n', line).is_some() {
            let newlines = line.iter_mut().filter(|byte| **byte == b'\n');
            self.counts.newlines += newlines.map(|newline| *newline = b' ').count() as u64;
        }
        self.bytes.push(b'\n');
        self.counts.lines += 1;
    }

    /// The first line on which the tokenizer itself crashed or hung. The chunk must then be done again.
    pub(super) fn take_tokenizer_failure(&mut self) -> Option<BadLine> {
        self.bad_lines.extract_if(.., |bad| matches!(bad.cause, LineError::TokenizerFailed(_))).next()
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
        }
    }
}
