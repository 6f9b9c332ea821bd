//! An output of a job, and what it holds.

use std::fs::File;
use std::io;
use std::os::fd::AsFd;
use std::path::{Path, PathBuf};

use super::npy;
use crate::corpus::compression::{self, Compression};
use crate::corpus::error::{Error, WrongFileType};

pub struct Target {
    /// `None` for standard output.
    pub path: Option<PathBuf>,
    pub content: Content,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Content {
    Lines,
    /// Lines that are JSON, or may be.
    Json,
    /// An array of all ids, of this many bytes each.
    Ids(usize),
    /// An array of where each row ends in the output before this one. A chunk counts from its own start.
    Offsets,
}

impl Target {
    /// `x.npy` and `x.offsets.npy`.
    pub fn arrays(path: Option<&Path>, id_bytes: usize) -> [Self; 2] {
        [
            Self { path: path.map(Path::to_owned), content: Content::Ids(id_bytes) },
            Self { path: path.map(|path| path.with_extension("offsets.npy")), content: Content::Offsets },
        ]
    }

    pub fn name(&self) -> String {
        self.path.as_ref().map_or("standard output".into(), |path| path.display().to_string())
    }

    pub fn compression(&self) -> Compression {
        Compression::of(self.path.as_deref())
    }

    /// Unless it is a pipe or a device.
    pub fn file(&self) -> Option<&Path> {
        self.path.as_deref().filter(|path| path.is_file() || !path.exists())
    }

    /// Refuses a name that stands for something else than it will hold.
    pub fn check_name(&self) -> Result<(), Error> {
        let path = self.path.as_deref().unwrap_or(Path::new(""));
        let can_be_mapped = self.file().is_some() && self.compression() == Compression::None;
        let wrong = match (self.content, &*compression::inner_extension(path)) {
            _ if Compression::is_unsupported(path) => WrongFileType::Compression,
            (Content::Ids(_) | Content::Offsets, "npy") if can_be_mapped => return Ok(()),
            (Content::Ids(_) | Content::Offsets, _) => WrongFileType::ArrayOutput,
            (_, "npy" | "npz" | "parquet" | "arrow" | "tar") => WrongFileType::BinaryOutput,
            (Content::Lines, "jsonl" | "ndjson") => WrongFileType::JsonOutput,
            _ => return Ok(()),
        };
        Err(wrong.of(self.name()))
    }
}

impl Content {
    /// What an array of this `length` in bytes starts with.
    pub fn header(self, length: u64) -> Option<Vec<u8>> {
        match self {
            Self::Lines | Self::Json => None,
            Self::Ids(id_bytes) => Some(npy::header('u', id_bytes, length)),
            // The first row starts at 0.
            Self::Offsets => Some([npy::header('i', npy::OFFSET_BYTES, length), vec![0; npy::OFFSET_BYTES]].concat()),
        }
    }
}

pub fn standard_output() -> io::Result<File> {
    io::stdout().as_fd().try_clone_to_owned().map(File::from)
}
