//! An output file that is being written, as `OUT.part` with a checkpoint beside it.
//!
//! - The output gets its name only when it is whole, and only from the job that holds the lock.
//! - A checkpoint never counts a byte that is not on the disk.
//! - No failure deletes finished work, and only a restart deletes another job's.

use std::fs::{self, File, Permissions, TryLockError};
use std::io::{self, Seek, SeekFrom, Write};
use std::os::unix::fs::{MetadataExt, OpenOptionsExt, PermissionsExt, fchown};
use std::path::Path;
use std::sync::Arc;
use std::thread::{self, JoinHandle};
use std::time::{Duration, Instant};

use super::Start;
use super::checkpoint::{Checkpoint, JobIdentity, Position};
use super::error::{Error, ResumeError};
use super::paths::{self, OutputPaths};

/// Often, because the job ends by waiting, with every core idle, for what is not yet on the disk.
const CHECKPOINT_EVERY: Duration = Duration::from_millis(100);
const OWNER_READ_WRITE: u32 = 0o600;

pub struct PartFile {
    file: Arc<File>,
    paths: Arc<OutputPaths>,
    job: JobIdentity,
    done: Position,
    /// The latest checkpoint, and when it was begun. It waits for the disk on a thread of its own.
    saving: Option<(JoinHandle<io::Result<()>>, Instant)>,
}

impl PartFile {
    pub fn open(paths: OutputPaths, job: JobIdentity, start: Start) -> Result<Self, Error> {
        let name = paths.output.clone();
        let Some(file) = lock_part(&paths).map_err(Error::writing(name.display()))? else {
            return Err(Error::OutputLocked(name));
        };
        let mut part = Self { file: file.into(), paths: paths.into(), job, done: Position::default(), saving: None };
        if start != Start::Restart {
            part.done = part.earlier_work(start)?;
        }
        part.prepare().map_err(Error::writing(name.display()))?;
        Ok(part)
    }

    /// How much is written, by this run and earlier ones.
    pub fn done(&self) -> Position {
        self.done
    }

    /// Appends the bytes that bring the job to `done`.
    pub fn write(&mut self, bytes: &[u8], done: Position) -> io::Result<()> {
        self.file.write_all(bytes)?;
        self.done = done;
        if self.saving.as_ref().is_none_or(|(save, begun)| save.is_finished() && begun.elapsed() >= CHECKPOINT_EVERY) {
            self.begin_checkpoint()?;
        }
        Ok(())
    }

    /// Appends the last bytes, and gives the file its name. If that fails, the next run only renames.
    pub fn finish(mut self, bytes: &[u8]) -> io::Result<()> {
        self.file.write_all(bytes)?;
        self.file.sync_data()?;
        self.wait_for_checkpoint()?;
        self.copy_permissions(0)?;
        // The rename lets the next job in, and from then on the checkpoint's name is that job's.
        self.remove_checkpoint()?;
        fs::rename(&self.paths.part, &self.paths.output).inspect_err(|_| drop(self.begin_checkpoint()))
    }

    /// Where an earlier run of this job stopped. Fails if the files hold anything else.
    fn earlier_work(&self, start: Start) -> Result<Position, Error> {
        let OutputPaths { part, checkpoint, next_checkpoint, .. } = &*self.paths;
        let length = self.file.metadata().map_err(Error::reading(part.display()))?.len();
        match Checkpoint::read(checkpoint)? {
            _ if length == 0 => Ok(Position::default()),
            Some(checkpoint) => {
                let done = checkpoint.position_of(&self.job)?;
                if length < done.output_bytes { Err(ResumeError::Damaged(part.clone()).into()) } else { Ok(done) }
            }
            None if start == Start::Resume || next_checkpoint.exists() => Ok(Position::default()),
            None => Err(Error::ForeignPart(part.clone())),
        }
    }

    /// Cuts the file back to what is done.
    fn prepare(&mut self) -> io::Result<()> {
        if self.done.output_bytes == 0 {
            // Until the first checkpoint, this shows that the file is a job's and not a user's.
            File::create(&self.paths.next_checkpoint)?;
            remove_if_present(&self.paths.checkpoint)?;
        }
        self.copy_permissions(OWNER_READ_WRITE)?;
        self.file.set_len(self.done.output_bytes)?;
        self.file.seek(SeekFrom::End(0)).map(drop)
    }

    /// Gives the file the owner and mode of the output that it replaces, and `extra_mode`.
    fn copy_permissions(&self, extra_mode: u32) -> io::Result<()> {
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

    fn begin_checkpoint(&mut self) -> io::Result<()> {
        self.wait_for_checkpoint()?;
        let (file, paths) = (self.file.clone(), self.paths.clone());
        let checkpoint = Checkpoint::new(self.job.clone(), self.done);
        let save = move || file.sync_data().and_then(|()| checkpoint.save(&paths));
        self.saving = Some((thread::Builder::new().name("checkpoint".into()).spawn(save)?, Instant::now()));
        Ok(())
    }

    fn wait_for_checkpoint(&mut self) -> io::Result<()> {
        self.saving.take().map_or(Ok(()), |(save, _)| save.join().expect("saving a checkpoint does not panic"))
    }

    fn remove_checkpoint(&self) -> io::Result<()> {
        remove_if_present(&self.paths.checkpoint).and_then(|()| remove_if_present(&self.paths.next_checkpoint))
    }
}

/// A job that failed before it wrote anything leaves nothing.
impl Drop for PartFile {
    fn drop(&mut self) {
        let _ = self.wait_for_checkpoint();
        // Once the file is renamed, whatever has these names belongs to the next job.
        if self.file.metadata().is_ok_and(|file| file.len() == 0 && paths::names(&self.paths.part, &file)) {
            let _ = fs::remove_file(&self.paths.next_checkpoint);
            let _ = fs::remove_file(&self.paths.part);
        }
    }
}

/// Opens and locks `OUT.part`, or returns `None` if another job has it.
fn lock_part(paths: &OutputPaths) -> io::Result<Option<File>> {
    // The output that it replaces may be private.
    let mode = if paths.output.exists() { OWNER_READ_WRITE } else { 0o666 };
    let file = File::options().write(true).create(true).truncate(false).mode(mode).open(&paths.part)?;
    // Some network file systems have no locks, which is no reason to stop.
    let is_held = matches!(file.try_lock(), Err(TryLockError::WouldBlock));
    // Between the open and the lock, the last holder may have made this very file its output.
    Ok((!is_held && paths::names(&paths.part, &file.metadata()?)).then_some(file))
}

fn remove_if_present(path: &Path) -> io::Result<()> {
    fs::remove_file(path).or_else(|error| if error.kind() == io::ErrorKind::NotFound { Ok(()) } else { Err(error) })
}
