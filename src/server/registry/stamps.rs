//! Tells whether files have changed, without reading them.

use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

use walkdir::{DirEntry, WalkDir};

/// A file's clock may be behind the system's by this much.
const CLOCK_TICK: Duration = Duration::from_millis(10);

#[derive(Clone, PartialEq)]
pub struct FileStamp {
    path: PathBuf,
    inode: u64,
    bytes: u64,
    changed: Duration,
}

/// Those of the files that one version of a model was made from.
pub struct Stamps {
    roots: Vec<PathBuf>,
    /// `None` if a file changed while it was being read.
    files: Option<Vec<FileStamp>>,
}

impl Stamps {
    /// For the files and folders that have been read since `started`. A member of an archive stands for that.
    pub fn new(paths: impl Iterator<Item = PathBuf>, started: SystemTime) -> Self {
        let outermost = |path: PathBuf| path.ancestors().find(|it| it.is_file()).unwrap_or(&path).to_owned();
        let mut roots: Vec<_> = paths.map(outermost).collect();
        roots.sort();
        roots.dedup_by(|inner, outer| inner.starts_with(outer));
        let files = Vec::from_iter(roots.iter().flat_map(|root| stamps(root)));
        let started = started.duration_since(SystemTime::UNIX_EPOCH).unwrap_or_default();
        Self { files: files.iter().all(|file| file.changed + CLOCK_TICK < started).then_some(files), roots }
    }

    pub fn are_current(&self) -> bool {
        self.files
            .as_ref()
            .is_some_and(|files| self.roots.iter().flat_map(|root| stamps(root)).eq(files.iter().cloned()))
    }
}

/// Those of a file, or of the visible files in a folder. Links are followed.
pub fn stamps(root: &Path) -> Vec<FileStamp> {
    let is_visible = |entry: &DirEntry| entry.depth() == 0 || !entry.file_name().as_encoded_bytes().starts_with(b".");
    let entries = WalkDir::new(root).follow_links(true).sort_by_file_name().into_iter().filter_entry(is_visible);
    let stamp = |entry: DirEntry| {
        let file = entry.path().metadata().ok().filter(|metadata| metadata.is_file())?;
        let changed = Duration::new(file.ctime().try_into().unwrap_or(0), file.ctime_nsec() as u32);
        Some(FileStamp { path: entry.into_path(), inode: file.ino(), bytes: file.len(), changed })
    };
    entries.flatten().filter_map(stamp).collect()
}
