//! Reads a corpus as chunks of lines. Where a chunk ends depends only on where it starts, never on
//! how a pipe delivers it, so a job that is resumed compresses the same chunks.

use std::fs::{self, File};
use std::io::{self, BufRead, BufReader, Read, Seek};
use std::ops::Range;
use std::path::Path;
use std::sync::Arc;
use std::{iter, mem};

use encoding_rs_io::DecodeReaderBytesBuilder;
use flate2::Crc;

use super::checkpoint::{Position, Stamp};
use super::compression::Compression;
use super::error::{Error, Fault, Mismatch};
use super::{Job, Shard};

/// A server takes this many in a batch by default. It also bounds what a run of blank lines becomes.
const MOST_LINES: usize = 10_000;

pub struct Input {
    name: String,
    text: Text,
    /// What a file has and a pipe lacks.
    stamp: Option<Stamp>,
    /// The lines of the shard, if there is one.
    part: Option<Range<u64>>,
    unread: Range<u64>,
    crc: Crc,
    chunk_bytes: usize,
    max_line_bytes: usize,
}

struct Text {
    reader: BufReader<Box<dyn Read + Send>>,
    file: Option<Arc<File>>,
}

pub struct Chunk {
    /// How many lines of the whole input precede it.
    pub first_index: u64,
    /// Each line, and a `\n` after it.
    bytes: Vec<u8>,
    ends: Vec<usize>,
    /// The checksum of the job's lines, and their share of all it has to do, up to this chunk's end.
    pub crc32: u32,
    pub share: Option<f64>,
}

impl Input {
    pub fn open(job: &Job) -> Result<Self, Error> {
        let path = job.input.as_deref();
        let name = path.map_or("standard input".into(), |path| path.display().to_string());
        let stamp = path.map(fs::metadata).transpose().map_err(Error::reading(&name))?.and_then(Stamp::of);
        if job.shard.is_some() && stamp.is_none() {
            return Err(Error::ShardOfPipe);
        }
        let (text, part) = Text::open_part(path, job.shard).map_err(Error::reading(&name))?;
        let (unread, chunk_bytes, max_line_bytes) =
            (part.clone().unwrap_or(0..u64::MAX), job.chunk_bytes, job.max_line_bytes);
        Ok(Self { name, text, stamp, part, unread, crc: Crc::new(), chunk_bytes, max_line_bytes })
    }

    pub fn stamp(&self) -> Option<Stamp> {
        self.stamp
    }

    /// Reads the lines that an earlier run has done, and checks that they are the same.
    pub fn pass_over(&mut self, done: &Position) -> Result<(), Error> {
        let stop = self.unread.start.saturating_add(done.counts.lines);
        let end = mem::replace(&mut self.unread.end, stop);
        self.try_for_each(|chunk| chunk.map(drop))?;
        self.unread.end = end;
        if self.unread.start == stop && self.crc.sum() == done.input_crc32 {
            Ok(())
        } else {
            Err(Mismatch::Input.into())
        }
    }

    fn read_chunk(&mut self) -> io::Result<Option<Chunk>> {
        let (first_index, mut bytes, mut ends) = (self.unread.start, Vec::new(), Vec::new());
        while bytes.len() < self.chunk_bytes && ends.len() < MOST_LINES && !self.unread.is_empty() {
            if self.text.read_line(self.max_line_bytes, &mut bytes)? {
                ends.push(bytes.len());
                self.unread.start += 1;
            } else {
                // A terminal would wait for more if it were asked again.
                self.unread.end = self.unread.start;
            }
        }
        self.crc.update(&bytes);
        Ok((!ends.is_empty()).then(|| Chunk { first_index, bytes, ends, crc32: self.crc.sum(), share: self.share() }))
    }

    fn share(&self) -> Option<f64> {
        let (done, all) = match &self.part {
            Some(part) => (self.unread.start - part.start, part.end - part.start),
            None => (self.text.file.as_deref()?.stream_position().ok()?, self.stamp?.bytes),
        };
        Some(done as f64 / all as f64)
    }
}

impl Iterator for Input {
    type Item = Result<Chunk, Error>;

    fn next(&mut self) -> Option<Self::Item> {
        self.read_chunk().map_err(Error::reading(&self.name)).transpose()
    }
}

impl Text {
    /// UTF-8, or whichever encoding a byte order mark declares.
    fn open(path: Option<&Path>) -> io::Result<Self> {
        let file = path.map(File::open).transpose()?.map(Arc::new);
        let bytes = match &file {
            Some(file) => Compression::of(path).unpack(file.clone())?,
            None => Box::new(io::stdin()),
        };
        let text = DecodeReaderBytesBuilder::new().utf8_passthru(true).strip_bom(true).build(bytes);
        Ok(Self { reader: BufReader::with_capacity(64 << 10, Box::new(text)), file })
    }

    /// The text from the start of a shard, and the shard's lines.
    fn open_part(path: Option<&Path>, shard: Option<Shard>) -> io::Result<(Self, Option<Range<u64>>)> {
        let mut text = Self::open(path)?;
        let Some(shard) = shard else { return Ok((text, None)) };
        let part = shard.lines(Self::open(path)?.skip_lines(u64::MAX)?);
        text.skip_lines(part.start)?;
        Ok((text, Some(part)))
    }

    /// Returns how many there were.
    fn skip_lines(&mut self, most: u64) -> io::Result<u64> {
        let mut lines = 0;
        while lines < most && self.reader.skip_until(b'\n')? > 0 {
            lines += 1;
        }
        Ok(lines)
    }

    /// Appends the next line, if there is one, ended by `\n` however it was saved. Of a line over
    /// `limit`, only enough is kept to show that it is.
    fn read_line(&mut self, limit: usize, bytes: &mut Vec<u8>) -> io::Result<bool> {
        let (start, room) = (bytes.len(), limit + "\r\n".len());
        let read = (&mut self.reader).take(room as u64).read_until(b'\n', bytes)?;
        if read == 0 {
            return Ok(false);
        }
        if bytes.pop_if(|last| *last == b'\n').is_none() && read == room {
            self.reader.skip_until(b'\n')?;
        }
        if bytes[start..].ends_with(b"\r") {
            bytes.pop();
        }
        bytes.push(b'\n');
        Ok(true)
    }
}

impl Chunk {
    pub fn bytes(&self) -> usize {
        self.bytes.len()
    }

    pub fn lines(&self, limit: usize) -> impl Iterator<Item = Result<&str, Fault>> {
        // Checking a whole chunk is several times as fast as checking its lines.
        let whole = simdutf8::basic::from_utf8(&self.bytes).ok();
        let ranges = iter::once(&0).chain(&self.ends).zip(&self.ends).map(|(&start, &end)| start..end - 1);
        ranges.map(move |range| match whole {
            _ if range.len() > limit => Err(Fault::TooLong(limit)),
            Some(whole) => Ok(&whole[range]),
            None => str::from_utf8(&self.bytes[range]).map_err(|error| Fault::NotUtf8(error.valid_up_to())),
        })
    }
}
