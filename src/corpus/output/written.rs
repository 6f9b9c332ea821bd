//! The length and the checksum of what a job has written to an output. With them, a resumed job notices that
//! something else has rewritten one of its files.

use std::fs::File;
use std::io::{self, Read, Write};
use std::path::Path;

use flate2::Crc;

use super::npy;
use super::target::Content;
use crate::corpus::error::{Error, ResumeError};
use crate::corpus::position::FileProgress;

pub struct Written {
    pub length: u64,
    crc: Crc,
    /// An array's header is written again at the end, so the checksum leaves it out.
    header_bytes: u64,
}

impl Written {
    pub fn new(content: Content) -> Self {
        let header_bytes = if content.header(0).is_some() { npy::HEADER_BYTES as u64 } else { 0 };
        Self { length: 0, crc: Crc::new(), header_bytes }
    }

    /// Reads the start of the file at `path`, and fails unless that is what a checkpoint has `recorded`.
    pub fn verify(path: &Path, content: Content, recorded: FileProgress) -> Result<Self, Error> {
        let mut found = Self::new(content);
        let read = File::open(path).and_then(|file| io::copy(&mut file.take(recorded.length), &mut found));
        read.map_err(Error::reading(path.display()))?;
        let is_same = found.length == recorded.length && recorded.crc32.is_none_or(|crc32| crc32 == found.crc32());
        if is_same { Ok(found) } else { Err(ResumeError::Rewritten(path.into()).into()) }
    }

    pub fn add(&mut self, bytes: &[u8]) {
        let in_header = self.header_bytes.saturating_sub(self.length) as usize;
        self.crc.update(bytes.get(in_header..).unwrap_or_default());
        self.length += bytes.len() as u64;
    }

    pub fn crc32(&self) -> u32 {
        self.crc.sum()
    }
}

impl Write for Written {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.add(bytes);
        Ok(bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}
