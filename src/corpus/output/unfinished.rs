//! The output files of a job until they are whole, with one checkpoint beside the first.
//!
//! - No output gets its name before all are whole, and the first gets it last.
//! - A checkpoint never counts a byte that is not on the disk.
//! - No failure deletes finished work, and only a restart deletes another job's.

use std::path::Path;
use std::sync::Arc;
use std::thread::{self, JoinHandle};
use std::time::{Duration, Instant};
use std::{fs, io, iter};

use super::checkpoint::{Checkpoint, JobIdentity};
use super::part_file::PartFile;
use super::paths::OutputPaths;
use crate::corpus::error::{Error, ResumeError};
use crate::corpus::position::Position;

/// Often, because the job ends by waiting, with every core idle, for what is not yet on the disk.
const CHECKPOINT_EVERY: Duration = Duration::from_millis(100);

/// What a job does with the files that an unfinished one left for its output.
#[derive(Clone, Copy, PartialEq)]
pub enum Start {
    /// Continues the same job, and refuses to overwrite anything else.
    Auto,
    /// Like `Auto`, but needs an output file, and takes any `OUT.part` for a job's.
    Resume,
    /// Discards them.
    Restart,
}

pub struct Unfinished {
    pub parts: Vec<Arc<PartFile>>,
    /// How much is written, by this run and earlier ones.
    pub done: Position,
    job: JobIdentity,
    /// False if some of the output goes into a pipe, which the next run could not continue.
    can_resume: bool,
    /// The latest checkpoint, and when it was begun. It waits for the disk on a thread of its own.
    saving: Option<(JoinHandle<io::Result<()>>, Instant)>,
}

impl Unfinished {
    pub fn open(
        first: OutputPaths,
        others: impl Iterator<Item = OutputPaths>,
        job: JobIdentity,
        start: Start,
        can_resume: bool,
    ) -> Result<Self, Error> {
        let parts = vec![PartFile::lock(first)?.into()];
        let mut files = Self { parts, done: Position::default(), job, can_resume, saving: None };
        let checkpoint = if start == Start::Restart { None } else { Checkpoint::read(&files.paths().checkpoint)? };
        let was_renaming = checkpoint.as_ref().is_some_and(|it| it.is_whole);
        let saved = checkpoint.map(|checkpoint| checkpoint.position_of(&files.job));
        for paths in others {
            if was_renaming && matches!(saved, Some(Ok(_))) && !paths.part.exists() && paths.output.is_file() {
                fs::rename(&paths.output, &paths.part).map_err(Error::reading(paths.output.display()))?;
            }
            files.parts.push(PartFile::lock(paths)?.into());
        }
        if start != Start::Restart {
            files.done = files.earlier_work(saved, start)?;
        }
        files.done.other_output_bytes.resize(files.parts.len() - 1, 0);
        files.prepare().map_err(Error::writing(files.paths().output.display()))?;
        Ok(files)
    }

    /// Takes note that the files now hold what is `done`.
    pub fn advance(&mut self, done: Position) -> io::Result<()> {
        self.done = done;
        let is_due =
            |(save, begun): &(JoinHandle<_>, Instant)| save.is_finished() && begun.elapsed() >= CHECKPOINT_EVERY;
        if self.saving.as_ref().is_none_or(is_due) { self.begin_checkpoint(false) } else { Ok(()) }
    }

    /// Gives the files their names. If that fails, the next run only renames.
    pub fn finish(mut self) -> io::Result<()> {
        if self.parts.len() > 1 {
            self.begin_checkpoint(true)?;
        }
        self.parts.iter().try_for_each(|part| part.file.sync_data().and_then(|()| part.copy_permissions(0)))?;
        self.wait_for_checkpoint()?;
        let rename = |paths: &OutputPaths| fs::rename(&paths.part, &paths.output);
        self.parts[1..].iter().try_for_each(|part| rename(&part.paths))?;
        // The rename lets the next job in, and from then on the checkpoint's name is that job's.
        self.remove_checkpoint()?;
        rename(self.paths()).inspect_err(|_| drop(self.begin_checkpoint(true)))
    }

    fn paths(&self) -> &OutputPaths {
        &self.parts[0].paths
    }

    /// Where an earlier run of this job stopped. Fails if the files hold anything else.
    fn earlier_work(&self, saved: Option<Result<Position, ResumeError>>, start: Start) -> Result<Position, Error> {
        let found = self.parts.iter().map(|part| Ok((&part.paths.part, part.length()?)));
        let found: Vec<_> = found.collect::<Result<_, Error>>()?;
        let Some(&(written, _)) = found.iter().find(|(_, length)| *length > 0) else { return Ok(Position::default()) };
        match saved.transpose()? {
            Some(done) => {
                let short = found.iter().zip(lengths(&done)).find(|((_, length), wanted)| length < wanted);
                short.map_or(Ok(done), |((part, _), _)| Err(ResumeError::Damaged(part.into()).into()))
            }
            None if start == Start::Resume || self.paths().next_checkpoint.exists() => Ok(Position::default()),
            None => Err(Error::ForeignPart(written.clone())),
        }
    }

    /// Cuts the files back to what is done.
    fn prepare(&self) -> io::Result<()> {
        if self.done.counts.lines == 0 {
            // Until the first checkpoint, this shows that the files are a job's and not a user's.
            fs::File::create(&self.paths().next_checkpoint)?;
            remove_if_present(&self.paths().checkpoint)?;
        }
        self.parts.iter().zip(lengths(&self.done)).try_for_each(|(part, length)| part.truncate(length))
    }

    fn begin_checkpoint(&mut self, is_whole: bool) -> io::Result<()> {
        self.wait_for_checkpoint()?;
        if self.can_resume {
            let (parts, mut checkpoint) = (self.parts.clone(), Checkpoint::new(self.job.clone(), self.done.clone()));
            checkpoint.is_whole = is_whole;
            let save = move || {
                parts.iter().try_for_each(|part| part.file.sync_data())?;
                checkpoint.save(&parts[0].paths)
            };
            self.saving = Some((thread::Builder::new().name("checkpoint".into()).spawn(save)?, Instant::now()));
        }
        Ok(())
    }

    fn wait_for_checkpoint(&mut self) -> io::Result<()> {
        self.saving.take().map_or(Ok(()), |(save, _)| save.join().expect("saving a checkpoint does not panic"))
    }

    fn remove_checkpoint(&self) -> io::Result<()> {
        remove_if_present(&self.paths().checkpoint).and_then(|()| remove_if_present(&self.paths().next_checkpoint))
    }
}

/// A job that failed before it wrote anything leaves nothing.
impl Drop for Unfinished {
    fn drop(&mut self) {
        let _ = self.wait_for_checkpoint();
        if self.parts.iter().all(|part| part.is_unused()) {
            let _ = fs::remove_file(&self.paths().next_checkpoint);
        }
        self.parts.iter().filter(|part| part.is_unused()).for_each(|part| drop(fs::remove_file(&part.paths.part)));
    }
}

/// That of each file, in order.
pub fn lengths(position: &Position) -> impl Iterator<Item = u64> {
    iter::once(position.output_bytes).chain(position.other_output_bytes.iter().copied())
}

fn remove_if_present(path: &Path) -> io::Result<()> {
    fs::remove_file(path).or_else(|error| if error.kind() == io::ErrorKind::NotFound { Ok(()) } else { Err(error) })
}
