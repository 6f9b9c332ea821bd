//! The files that a job writes for one output, all in the folder where that output really lies.

use std::fs::{self, Metadata};
use std::io;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

/// As many as Linux follows.
const MAX_LINKS: usize = 40;

pub struct OutputPaths {
    pub output: PathBuf,
    /// The output until it is whole.
    pub part: PathBuf,
    pub checkpoint: PathBuf,
    /// The checkpoint while it is being written.
    pub next_checkpoint: PathBuf,
}

impl OutputPaths {
    /// Follows links, so that a link stays a link.
    pub fn new(output: &Path) -> io::Result<Self> {
        let output = follow_links(output)?;
        Ok(Self {
            part: output.with_added_extension("part"),
            checkpoint: output.with_added_extension("checkpoint"),
            next_checkpoint: output.with_added_extension("checkpoint.part"),
            output,
        })
    }

    /// The one of them that is `file`, under whatever name that was opened.
    pub fn find(&self, file: &Metadata) -> Option<&Path> {
        self.all().into_iter().find(|path| names(path, file))
    }

    /// Whether one of these files is one of the `other`'s, whether or not it exists yet.
    pub fn overlaps(&self, other: &Self) -> bool {
        let others = other.all().map(canonical);
        self.all().map(canonical).into_iter().flatten().any(|path| others.contains(&Some(path)))
    }

    fn all(&self) -> [&Path; 4] {
        [&self.output, &self.part, &self.checkpoint, &self.next_checkpoint]
    }
}

/// Follows them even to a file that does not exist yet.
fn follow_links(path: &Path) -> io::Result<PathBuf> {
    let mut path = path.to_owned();
    for _ in 0..MAX_LINKS {
        if !path.is_symlink() {
            return Ok(path);
        }
        path = path.with_file_name(fs::read_link(&path)?);
    }
    Err(rustix::io::Errno::LOOP.into())
}

/// Unlike [`fs::canonicalize`], this needs only the folder to exist.
fn canonical(path: &Path) -> Option<PathBuf> {
    let path = std::path::absolute(follow_links(path).ok()?).ok()?;
    Some(path.parent()?.canonicalize().ok()?.join(path.file_name()?))
}

/// Whether `path` leads to `file` at this moment.
pub fn names(path: &Path, file: &Metadata) -> bool {
    fs::metadata(path).is_ok_and(|found| is_same_file(&found, file))
}

/// Only regular files count: one terminal is rightly both read and written.
pub fn is_same_file(one: &Metadata, other: &Metadata) -> bool {
    one.is_file() && (one.dev(), one.ino()) == (other.dev(), other.ino())
}
