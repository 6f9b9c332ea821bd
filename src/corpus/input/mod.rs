//! Reads a corpus as chunks of lines, and fails if its file changes meanwhile.
//!
//! Where a chunk ends depends only on where it starts, never on how a pipe delivers it, so a job
//! that is resumed compresses the same chunks.

use std::fs::{self, File, Metadata};
use std::io::{self, Seek};
use std::ops::Range;
use std::os::fd::AsFd;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::{iter, mem};

use flate2::Crc;

use super::checkpoint::{FileStamp, Position};
use super::compression::Compression;
use super::error::{Error, LineError, ResumeError};
use super::lines::LineReader;
use super::{Engine, Job, Shard, file_type};

/// A server's default limit for a batch. It also bounds the output of a chunk of blank lines.
const MAX_CHUNK_LINES: usize = 10_000;

pub struct Input {
    name: String,
    /// `None` for standard input.
    path: Option<PathBuf>,
    file: Arc<File>,
    /// As it was when the file was opened.
    metadata: Metadata,
    lines: LineReader,
    /// The lines of the shard, if there is one.
    part: Option<Range<u64>>,
    unread: Range<u64>,
    crc: Crc,
    chunk_bytes: usize,
}

pub struct Chunk {
    /// How many lines of the whole input precede it.
    pub first_index: u64,
    /// Each line, and a `\n` after it.
    bytes: Vec<u8>,
    ends: Vec<usize>,
    /// The checksum of the job's lines up to this chunk's end.
    pub crc32: u32,
    /// The share of the job that is done after this chunk. Unknown for a pipe.
    pub share: Option<f64>,
}

impl Input {
    pub fn open(job: &Job) -> Result<Self, Error> {
        let path = job.input.clone();
        let name = path.as_ref().map_or("standard input".into(), |path| path.display().to_string());
        let (file, lines) = open_lines(path.as_deref(), job.max_line_bytes).map_err(Error::reading(&name))?;
        let metadata = file.metadata().map_err(Error::reading(&name))?;
        let (unread, chunk_bytes) = (0..u64::MAX, job.chunk_bytes);
        let input = Self { name, path, file, metadata, lines, part: None, unread, crc: Crc::new(), chunk_bytes };
        if job.shard.is_some() && input.stamp().is_none() { Err(Error::ShardOfPipe) } else { Ok(input) }
    }

    pub fn metadata(&self) -> &Metadata {
        &self.metadata
    }

    /// Only a named file has one. Standard input may be a file in one run and a pipe in the next.
    pub fn stamp(&self) -> Option<FileStamp> {
        self.path.as_ref().and(FileStamp::of(&self.metadata))
    }

    /// Refuses an input whose first lines are not what the job reads.
    pub fn check_content(&mut self, job: &Job, engine: &dyn Engine) -> Result<(), Error> {
        let wrong = file_type::wrong_content(job, engine, &mut self.lines).map_err(Error::reading(&self.name))?;
        wrong.map_or(Ok(()), |cause| Err(Error::FileType { name: self.name.clone(), cause }))
    }

    /// Counts the lines of the whole input, and skips to the shard's first.
    pub fn select(&mut self, shard: Shard) -> Result<(), Error> {
        let total = open_lines(self.path.as_deref(), 0).and_then(|(_, mut lines)| lines.skip(u64::MAX));
        let part = shard.lines(total.map_err(Error::reading(&self.name))?);
        self.lines.skip(part.start).map_err(Error::reading(&self.name))?;
        (self.unread, self.part) = (part.clone(), Some(part));
        Ok(())
    }

    /// Reads the lines that an earlier run has done, and checks that they are the same.
    pub fn skip_done(&mut self, done: &Position) -> Result<(), Error> {
        let stop = self.unread.start.saturating_add(done.counts.lines);
        let end = mem::replace(&mut self.unread.end, stop);
        self.try_for_each(|chunk| chunk.map(drop))?;
        self.unread.end = end;
        if self.unread.start == stop && self.crc.sum() == done.input_crc32 {
            Ok(())
        } else {
            Err(ResumeError::Input.into())
        }
    }

    fn read_chunk(&mut self) -> io::Result<Option<Chunk>> {
        let (first_index, mut bytes, mut ends) = (self.unread.start, Vec::new(), Vec::new());
        while bytes.len() < self.chunk_bytes && ends.len() < MAX_CHUNK_LINES && !self.unread.is_empty() {
            if !self.lines.read(&mut bytes)? {
                break;
            }
            bytes.push(b'\n');
            ends.push(bytes.len());
            self.unread.start += 1;
        }
        self.crc.update(&bytes);
        Ok((!ends.is_empty()).then(|| Chunk { first_index, bytes, ends, crc32: self.crc.sum(), share: self.share() }))
    }

    fn share(&self) -> Option<f64> {
        let (done, all) = match &self.part {
            Some(part) => (self.unread.start - part.start, part.end - part.start),
            None => (FileStamp::of(&self.metadata).and((&*self.file).stream_position().ok())?, self.metadata.len()),
        };
        Some(done as f64 / all as f64)
    }

    /// Whether the file was written to, or another took its name. One that was only moved is intact.
    fn has_changed(&self) -> bool {
        let now = [self.file.metadata().ok(), self.path.as_ref().and_then(|path| fs::metadata(path).ok())];
        now.iter().flatten().any(|now| FileStamp::of(now) != FileStamp::of(&self.metadata))
    }
}

impl Iterator for Input {
    type Item = Result<Chunk, Error>;

    fn next(&mut self) -> Option<Self::Item> {
        let chunk = self.read_chunk();
        // After the read, so that neither a chunk nor the end is ever taken from a changed file.
        if self.has_changed() {
            return Some(Err(Error::InputChanged(self.name.clone())));
        }
        chunk.map_err(Error::reading(&self.name)).transpose()
    }
}

fn open_lines(path: Option<&Path>, max_line_bytes: usize) -> io::Result<(Arc<File>, LineReader)> {
    let file = Arc::new(match path {
        Some(path) => File::open(path)?,
        None => io::stdin().as_fd().try_clone_to_owned()?.into(),
    });
    let bytes = Compression::of(path).decompress(file.clone())?;
    Ok((file, LineReader::new(bytes, max_line_bytes)))
}

impl Chunk {
    pub fn bytes(&self) -> usize {
        self.bytes.len()
    }

    pub fn lines(&self, limit: usize) -> impl Iterator<Item = Result<&str, LineError>> {
        // Checking a whole chunk is several times as fast as checking its lines.
        let whole = simdutf8::basic::from_utf8(&self.bytes).ok();
        let ranges = iter::once(&0).chain(&self.ends).zip(&self.ends).map(|(&start, &end)| start..end - 1);
        ranges.map(move |range| match whole {
            _ if range.len() > limit => Err(LineError::TooLong(limit)),
            Some(whole) => Ok(&whole[range]),
            None => str::from_utf8(&self.bytes[range]).map_err(|error| LineError::NotUtf8(error.valid_up_to())),
        })
    }
}
