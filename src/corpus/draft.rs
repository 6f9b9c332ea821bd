//! An output file in the making. It has another name until it is whole, and a checkpoint beside it
//! that never counts a byte which is not on the disk.

use std::fs::{self, File, TryLockError};
use std::io::{self, Seek, SeekFrom, Write};
use std::path::PathBuf;
use std::sync::Arc;
use std::thread::{self, JoinHandle};
use std::time::{Duration, Instant};

use super::checkpoint::{Identity, Position};
use super::error::{Error, Mismatch};

/// What is not on the disk by the end is waited for with every core idle.
const CHECKPOINT_EVERY: Duration = Duration::from_millis(100);

pub struct Draft {
    file: Arc<File>,
    paths: Arc<Paths>,
    job: Identity,
    /// The latest checkpoint, and when it was begun. It waits for the disk on a thread of its own.
    saving: Option<(JoinHandle<io::Result<()>>, Instant)>,
}

struct Paths {
    output: PathBuf,
    draft: PathBuf,
    checkpoint: PathBuf,
    next_checkpoint: PathBuf,
}

impl Draft {
    /// Also returns how much of it is done already.
    pub fn open(output: PathBuf, job: Identity, resume: bool) -> Result<(Self, Position), Error> {
        let paths = Paths {
            draft: output.with_added_extension("part"),
            checkpoint: output.with_added_extension("checkpoint"),
            next_checkpoint: output.with_added_extension("checkpoint.part"),
            output,
        };
        let failed = || Error::writing(paths.output.display());
        let file = File::options().write(true).create(true).truncate(false).open(&paths.draft).map_err(failed())?;
        // Some network file systems have no locks, which is no reason to stop.
        if let Err(TryLockError::WouldBlock) = file.try_lock() {
            return Err(Error::Taken(paths.output));
        }
        let recalled = if resume { job.recall(&paths.checkpoint)? } else { None };
        let done = recalled.unwrap_or_default();
        if file.metadata().map_err(failed())?.len() < done.output_bytes {
            return Err(Mismatch::Damaged(paths.draft).into());
        }
        if recalled.is_none() {
            paths.forget_checkpoint().map_err(failed())?;
        }
        file.set_len(done.output_bytes).and_then(|()| (&file).seek(SeekFrom::End(0))).map_err(failed())?;
        Ok((Self { file: file.into(), paths: paths.into(), job, saving: None }, done))
    }

    /// Appends the bytes that bring the job to `done`.
    pub fn write(&mut self, bytes: &[u8], done: Position) -> io::Result<()> {
        self.file.write_all(bytes)?;
        if self.saving.as_ref().is_none_or(|(save, begun)| save.is_finished() && begun.elapsed() >= CHECKPOINT_EVERY) {
            self.wait_for_checkpoint()?;
            let (file, paths, job) = (self.file.clone(), self.paths.clone(), self.job.clone());
            let save =
                move || file.sync_data().and_then(|()| job.record(done, &paths.checkpoint, &paths.next_checkpoint));
            self.saving = Some((thread::Builder::new().name("checkpoint".into()).spawn(save)?, Instant::now()));
        }
        Ok(())
    }

    /// Appends the last bytes, and gives the file its name.
    pub fn finish(mut self, bytes: &[u8]) -> io::Result<()> {
        self.file.write_all(bytes)?;
        self.file.sync_data()?;
        self.wait_for_checkpoint()?;
        self.paths.forget_checkpoint()?;
        fs::rename(&self.paths.draft, &self.paths.output)
    }

    fn wait_for_checkpoint(&mut self) -> io::Result<()> {
        self.saving.take().map_or(Ok(()), |(save, _)| save.join().expect("saving a checkpoint does not panic"))
    }
}

/// A job that failed leaves its draft only if it can be resumed.
impl Drop for Draft {
    fn drop(&mut self) {
        let _ = self.wait_for_checkpoint();
        if !self.paths.checkpoint.exists() {
            let _ = self.paths.forget_checkpoint();
            let _ = fs::remove_file(&self.paths.draft);
        }
    }
}

impl Paths {
    fn forget_checkpoint(&self) -> io::Result<()> {
        [&self.checkpoint, &self.next_checkpoint].into_iter().filter(|path| path.exists()).try_for_each(fs::remove_file)
    }
}
