//! Reads a job's inputs side by side as chunks of rows, and fails if they differ in length or change meanwhile.
//!
//! Where a chunk ends depends only on where it starts, never on how a pipe delivers it, so a job
//! that is resumed compresses the same chunks.

mod chunk;
mod file;
mod file_type;
mod lines;
mod shard;

use std::mem;
use std::ops::Range;
use std::path::PathBuf;

pub use chunk::{Chunk, Lines};
pub use file::InputFile;
pub use file_type::{Expected, Holds};
pub use shard::Shard;

use super::error::{BadLine, Error, LineError, ResumeError};
use super::position::Position;

/// A server's default limit for a batch. It also bounds the output of a chunk of blank lines.
const MAX_CHUNK_ROWS: usize = 10_000;

/// What a job reads, and in what pieces.
pub struct Reading {
    /// `None` is standard input.
    pub paths: Vec<Option<PathBuf>>,
    pub shard: Option<Shard>,
    pub chunk_bytes: usize,
    pub max_line_bytes: usize,
}

/// Reads from a line of the first input how many lines of the others go with it.
pub type LinesPerRow = fn(&str) -> Result<u64, LineError>;

pub struct Input {
    pub files: Vec<InputFile>,
    /// Without it, a row is one line of each file.
    lines_per_row: Option<LinesPerRow>,
    /// The rows of the shard, if there is one.
    part: Option<Range<u64>>,
    /// The row before which reading stops.
    end: u64,
    chunk_bytes: usize,
    max_line_bytes: usize,
}

/// What messages call the inputs.
pub fn names_of(reading: &Reading) -> Vec<String> {
    reading.paths.iter().map(|path| file::name_of(path.as_deref())).collect()
}

impl Input {
    /// Refuses inputs whose names or first lines are not what is `expected`.
    pub fn open(reading: &Reading, expected: &Expected) -> Result<Self, Error> {
        if reading.paths.iter().filter(|path| path.is_none()).count() > 1 {
            return Err(Error::Flags("only one input can be standard input; pass the others as files"));
        }
        let paths = reading.paths.iter().zip(&expected.holds);
        paths
            .filter_map(|(path, holds)| Some((path.as_ref()?, holds)))
            .try_for_each(|(path, holds)| holds.check_name(path))?;
        let mut input = Self::unchecked(reading, expected.lines_per_row)?;
        if reading.shard.is_some() && input.files.iter().any(|file| file.stamp().is_none()) {
            return Err(Error::ShardOfPipe);
        }
        for (file, holds) in input.files.iter_mut().zip(&expected.holds) {
            holds.check_content(file, reading.chunk_bytes, expected.has_ids)?;
        }
        Ok(input)
    }

    /// Refuses the input with this `index`, for which [`Self::open`] was given no expectation, unless it `holds` this.
    pub fn check(&mut self, index: usize, holds: Holds) -> Result<(), Error> {
        let file = &mut self.files[index];
        file.path.iter().try_for_each(|path| holds.check_name(path))?;
        holds.check_content(file, self.chunk_bytes, &|| true)
    }

    fn unchecked(reading: &Reading, lines_per_row: Option<LinesPerRow>) -> Result<Self, Error> {
        let &Reading { chunk_bytes, max_line_bytes, .. } = reading;
        let files = reading.paths.iter().map(|path| InputFile::open(path.as_deref(), max_line_bytes));
        let files = files.collect::<Result<_, _>>()?;
        Ok(Self { files, lines_per_row, part: None, end: u64::MAX, chunk_bytes, max_line_bytes })
    }

    /// Counts the rows of the whole input, and skips to the first of the shard, if there is one.
    pub fn select_shard(&mut self, reading: &Reading) -> Result<(), Error> {
        let Some(shard) = reading.shard else { return Ok(()) };
        let mut whole = Self::unchecked(reading, self.lines_per_row)?;
        whole.skip_to(u64::MAX)?;
        whole.check_lengths(0)?;
        let part = shard.lines(whole.row());
        self.skip_to(part.start)?;
        (self.end, self.part) = (part.end, Some(part));
        Ok(())
    }

    /// Reads the rows that an earlier run has done, and checks that they are the same.
    pub fn skip_done(&mut self, done: &Position) -> Result<(), Error> {
        let stop = self.row().saturating_add(done.counts.lines);
        let end = mem::replace(&mut self.end, stop);
        self.try_for_each(|chunk| chunk.map(drop))?;
        self.end = end;
        if self.row() == stop && self.crc32() == done.input_crc32 { Ok(()) } else { Err(ResumeError::Input.into()) }
    }

    /// The index of the next row.
    fn row(&self) -> u64 {
        self.files[0].lines
    }

    fn crc32(&self) -> u32 {
        self.files.iter().fold(0, |all: u32, file| all.rotate_left(1) ^ file.crc.sum())
    }

    fn skip_to(&mut self, row: u64) -> Result<(), Error> {
        if self.lines_per_row.is_none() {
            return self.files.iter_mut().try_for_each(|file| file.skip(row).map(drop));
        }
        while self.row() < row && self.read_row(&mut self.no_lines())? {}
        Ok(())
    }

    fn no_lines(&self) -> Vec<Lines> {
        let max_line_bytes = self.max_line_bytes;
        let of = |file: &InputFile| Lines {
            first_index: file.lines,
            bytes: vec![],
            ends: vec![],
            columns: file.columns,
            max_line_bytes,
        };
        self.files.iter().map(of).collect()
    }

    fn read_chunk(&mut self) -> Result<Option<Chunk>, Error> {
        let mut chunk = Chunk { first_index: self.row(), files: self.no_lines(), crc32: 0, share: None };
        while chunk.bytes() < self.chunk_bytes && chunk.rows() < MAX_CHUNK_ROWS && self.row() < self.end {
            if !self.read_row(&mut chunk.files)? {
                break;
            }
        }
        self.files.iter_mut().zip(&chunk.files).for_each(|(file, lines)| file.crc.update(&lines.bytes));
        Ok((chunk.rows() > 0).then(|| Chunk { crc32: self.crc32(), share: self.share(), ..chunk }))
    }

    /// Returns false at the end of the input.
    #[inline]
    fn read_row(&mut self, into: &mut [Lines]) -> Result<bool, Error> {
        let Some(wanted) = self.read_first(&mut into[0])? else { return self.check_lengths(0).map(|()| false) };
        for (index, lines) in into.iter_mut().enumerate().skip(1) {
            for read in 0..wanted {
                if self.files[index].read(lines)?.is_none() {
                    return self.check_lengths(wanted - read).map(|()| false);
                }
            }
        }
        Ok(true)
    }

    /// Reads a line of the first file, and returns how many of each other go with it.
    #[inline]
    fn read_first(&mut self, into: &mut Lines) -> Result<Option<u64>, Error> {
        let file = &mut self.files[0];
        let Some(line) = file.read(into)? else { return Ok(None) };
        let Some(count) = self.lines_per_row else { return Ok(Some(1)) };
        // A bad line cannot be passed over, since nothing then says where the next row starts in the other files.
        let bad = |cause| Error::Layouts(BadLine { index: file.lines - 1, place: format!(" of {}", file.name), cause });
        chunk::checked(line, self.max_line_bytes).and_then(count).map(Some).map_err(bad)
    }

    /// Once a file has ended, counts the rest of the others. It was `missing` lines short of its last row.
    fn check_lengths(&mut self, missing: u64) -> Result<(), Error> {
        let wanted = match (&self.files[..], self.lines_per_row) {
            ([_], _) => return Ok(()),
            (_, None) => self.files[0].skip(u64::MAX)?,
            (files, Some(_)) => {
                let mut wanted = files[1].lines.saturating_add(missing);
                while let Some(more) = self.read_first(&mut self.no_lines()[0])? {
                    wanted = wanted.saturating_add(more);
                }
                wanted
            }
        };
        let (first, unit) = (self.files[0].name.clone(), self.lines_per_row.map_or("lines", |_| "segments"));
        for file in &mut self.files[1..] {
            if file.skip(u64::MAX)? != wanted {
                return Err(Error::UnequalLengths { first, wanted, unit, other: file.name.clone(), lines: file.lines });
            }
        }
        Ok(())
    }

    fn share(&self) -> Option<f64> {
        match &self.part {
            Some(part) => Some((self.row() - part.start) as f64 / (part.end - part.start) as f64),
            None => self.files.iter().find_map(InputFile::share),
        }
    }
}

impl Iterator for Input {
    type Item = Result<Chunk, Error>;

    fn next(&mut self) -> Option<Self::Item> {
        let chunk = self.read_chunk();
        // After the read, so that neither a chunk nor the end is ever taken from a changed file.
        match self.files.iter().find(|file| file.has_changed()) {
            Some(file) => Some(Err(Error::InputChanged(file.name.clone()))),
            None => chunk.transpose(),
        }
    }
}
