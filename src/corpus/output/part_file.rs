//! An output file that is being written, as `OUT.part`, by the one job that holds its lock.

use std::fs::{self, File, Permissions, TryLockError};
use std::io::{self, Seek, SeekFrom};
use std::os::unix::fs::{MetadataExt, OpenOptionsExt, PermissionsExt, fchown};

use super::paths::{self, OutputPaths};
use crate::corpus::error::Error;

const OWNER_READ_WRITE: u32 = 0o600;

pub struct PartFile {
    pub file: File,
    pub paths: OutputPaths,
}

impl PartFile {
    /// Opens and locks it, and leaves what it holds.
    pub fn lock(paths: OutputPaths) -> Result<Self, Error> {
        let lock = || {
            // The output that it replaces may be private.
            let mode = if paths.output.exists() { OWNER_READ_WRITE } else { 0o666 };
            let file = File::options().write(true).create(true).truncate(false).mode(mode).open(&paths.part)?;
            // Some network file systems have no locks, which is no reason to stop.
            let is_held = matches!(file.try_lock(), Err(TryLockError::WouldBlock));
            // Between the open and the lock, the last holder may have made this very file its output.
            Ok((!is_held && paths::names(&paths.part, &file.metadata()?)).then_some(file))
        };
        match lock().map_err(Error::writing(paths.output.display()))? {
            Some(file) => Ok(Self { file, paths }),
            None => Err(Error::OutputLocked(paths.output)),
        }
    }

    pub fn length(&self) -> Result<u64, Error> {
        Ok(self.file.metadata().map_err(Error::reading(self.paths.part.display()))?.len())
    }

    /// Cuts it back to `length`, and goes on from there.
    pub fn truncate(&self, length: u64) -> io::Result<()> {
        self.copy_permissions(OWNER_READ_WRITE)?;
        self.file.set_len(length)?;
        (&self.file).seek(SeekFrom::End(0)).map(drop)
    }

    /// Once the file is renamed, whatever has its name belongs to the next job.
    pub fn is_unused(&self) -> bool {
        self.file.metadata().is_ok_and(|file| file.len() == 0 && paths::names(&self.paths.part, &file))
    }

    /// Gives the file the owner and mode of the output that it replaces, and `extra_mode`.
    pub fn copy_permissions(&self, extra_mode: u32) -> io::Result<()> {
        let Some(old) = fs::metadata(&self.paths.output).ok().filter(fs::Metadata::is_file) else { return Ok(()) };
        // Only root may give a file away, and only a member may give it to a group.
        let _ =
            fchown(&self.file, Some(old.uid()), Some(old.gid())).or_else(|_| fchown(&self.file, None, Some(old.gid())));
        let mode = old.mode() & 0o777 | extra_mode;
        // A file system without modes refuses to set any, and shows every file with the same one.
        if self.file.metadata()?.mode() & 0o777 == mode {
            return Ok(());
        }
        self.file.set_permissions(Permissions::from_mode(mode))
    }
}
