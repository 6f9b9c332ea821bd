//! The output of one chunk. Only here is a line ended, so each line in makes exactly one line out.

use std::collections::BTreeMap;
use std::ops::Add;

use serde::{Deserialize, Serialize};

use super::error::{BadLine, Fault};

pub struct Sheet {
    pub(super) bytes: Vec<u8>,
    pub(super) counts: Counts,
    pub(super) bad_lines: Vec<BadLine>,
    first_index: u64,
    ruled_out: BTreeMap<u64, Fault>,
}

#[derive(Clone, Copy, Default, Deserialize, Serialize)]
pub struct Counts {
    pub lines: u64,
    pub tokens: u64,
    /// Of the input, decompressed.
    pub bytes: u64,
    /// Lines that were left empty for a fault.
    pub blanked: u64,
    /// Line feeds that were written as spaces.
    pub newlines: u64,
}

impl Sheet {
    pub(super) fn new(first_index: u64, input_bytes: usize) -> Self {
        Self {
            bytes: Vec::with_capacity(2 * input_bytes),
            counts: Counts { bytes: input_bytes as u64, ..Counts::default() },
            bad_lines: Vec::new(),
            first_index,
            ruled_out: BTreeMap::new(),
        }
    }

    /// Makes a line bad, whatever is written for it.
    pub(super) fn rule_out(&mut self, index: u64, fault: Fault) {
        self.ruled_out.insert(index, fault);
    }

    /// Adds the line that `write` appends, or an empty one if it fails. It returns its number of tokens.
    pub(super) fn push(&mut self, write: impl FnOnce(&mut Vec<u8>) -> Result<usize, Fault>) {
        let (start, index) = (self.bytes.len(), self.first_index + self.counts.lines);
        let written = write(&mut self.bytes);
        match self.ruled_out.remove(&index).map_or(written, Err) {
            Ok(tokens) => self.counts.tokens += tokens as u64,
            Err(fault) => {
                self.bytes.truncate(start);
                self.bad_lines.push(BadLine { index, fault });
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

    /// The first line that is empty through no fault of its own, which makes the sheet useless.
    pub(super) fn take_failure(&mut self) -> Option<BadLine> {
        self.bad_lines.extract_if(.., |bad| matches!(bad.fault, Fault::TokenizerFailed(_))).next()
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
