//! One file or pipe that a job reads.

use std::fs::{self, File, Metadata};
use std::io::{self, Seek};
use std::os::fd::AsFd;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use flate2::Crc;

use super::chunk::Lines;
use super::lines::LineReader;
use crate::corpus::compression::Compression;
use crate::corpus::error::Error;
use crate::corpus::position::FileStamp;

pub struct InputFile {
    pub name: String,
    /// `None` for standard input.
    pub path: Option<PathBuf>,
    /// As it was when the file was opened.
    pub metadata: Metadata,
    pub reader: LineReader,
    /// How many lines have been read or skipped.
    pub lines: u64,
    pub crc: Crc,
    /// How many most of its first lines have, if it is a table.
    pub columns: usize,
    file: Arc<File>,
}

impl InputFile {
    pub fn open(path: Option<&Path>, max_line_bytes: usize) -> Result<Self, Error> {
        let name = name_of(path);
        let open = || {
            let file = Arc::new(match path {
                Some(path) => File::open(path)?,
                None => io::stdin().as_fd().try_clone_to_owned()?.into(),
            });
            Ok((Compression::of(path).decompress(file.clone())?, file.metadata()?, file))
        };
        let (bytes, metadata, file) = open().map_err(Error::reading(&name))?;
        let reader = LineReader::new(bytes, max_line_bytes);
        Ok(Self { name, path: path.map(Path::to_owned), metadata, reader, lines: 0, crc: Crc::new(), columns: 0, file })
    }

    /// Only a named file has one. Standard input may be a file in one run and a pipe in the next.
    pub fn stamp(&self) -> Option<FileStamp> {
        self.path.as_ref().and(FileStamp::of(&self.metadata))
    }

    /// Adds the next line to `lines`, and returns it without its line feed.
    pub fn read<'l>(&mut self, lines: &'l mut Lines) -> Result<Option<&'l [u8]>, Error> {
        let start = lines.bytes.len();
        if !self.reader.read(&mut lines.bytes).map_err(Error::reading(&self.name))? {
            return Ok(None);
        }
        lines.bytes.push(b'\n');
        lines.ends.push(lines.bytes.len());
        self.lines += 1;
        Ok(Some(&lines.bytes[start..lines.bytes.len() - 1]))
    }

    /// The first lines that are not blank, as far as opening the file has looked.
    pub fn first_lines(&mut self) -> impl Iterator<Item = &str> + Clone {
        let lines = self.reader.peeked().iter().flat_map(|line| str::from_utf8(&line.bytes));
        lines.filter(|line| !line.trim_ascii().is_empty())
    }

    /// Skips up to `most` lines, and returns how many are behind it then.
    pub fn skip(&mut self, most: u64) -> Result<u64, Error> {
        self.lines += self.reader.skip(most).map_err(Error::reading(&self.name))?;
        Ok(self.lines)
    }

    /// How much of it has been read, unless it is a pipe.
    pub fn share(&self) -> Option<f64> {
        let done = FileStamp::of(&self.metadata).and((&*self.file).stream_position().ok())?;
        Some(done as f64 / self.metadata.len() as f64)
    }

    /// Whether the file was written to, or another took its name. One that was only moved is intact.
    pub fn has_changed(&self) -> bool {
        let now = [self.file.metadata().ok(), self.path.as_ref().and_then(|path| fs::metadata(path).ok())];
        now.iter().flatten().any(|now| FileStamp::of(now) != FileStamp::of(&self.metadata))
    }
}

pub fn name_of(path: Option<&Path>) -> String {
    path.map_or("standard input".into(), |path| path.display().to_string())
}
