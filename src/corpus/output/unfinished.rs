//! The output files of a job until they are whole, with one checkpoint beside the first.
//!
//! - No output gets its name before all are whole, and the first gets it last.
//! - A checkpoint never counts a byte that is not on the disk.
//! - A job continues only files that still hold what its checkpoint recorded.
//! - No failure deletes finished work, and only a restart deletes another job's.

use std::path::Path;
use std::sync::Arc;
use std::thread::{self, JoinHandle};
use std::time::{Duration, Instant};
use std::{fs, io};

use super::checkpoint::{Checkpoint, JobIdentity};
use super::part_file::PartFile;
use super::paths::OutputPaths;
use super::target::Content;
use super::written::Written;
use crate::corpus::error::{Error, ResumeError};
use crate::corpus::position::{FileProgress, Position};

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
    /// Also returns what each of the `files` holds already. There must be at least one.
    pub fn open(
        files: Vec<(OutputPaths, Content)>,
        job: JobIdentity,
        start: Start,
        can_resume: bool,
    ) -> Result<(Self, Vec<Written>), Error> {
        let (paths, contents): (Vec<_>, Vec<_>) = files.into_iter().unzip();
        let mut paths = paths.into_iter().enumerate();
        let parts = vec![PartFile::lock(paths.next().expect("there is a file").1)?.into()];
        let mut files = Self { parts, done: Position::default(), job, can_resume, saving: None };
        let checkpoint = if start == Start::Restart { None } else { Checkpoint::read(&files.paths().checkpoint)? };
        let was_renaming = checkpoint.as_ref().is_some_and(|it| it.is_whole);
        let saved = checkpoint.map(|checkpoint| checkpoint.position_of(&files.job));
        for (index, paths) in paths {
            if was_renaming && let Some(Ok(done)) = &saved {
                undo_rename(&paths, contents[index], done.of_file(index))?;
            }
            files.parts.push(PartFile::lock(paths)?.into());
        }
        if start != Start::Restart {
            files.done = files.earlier_work(saved, start)?;
        }
        let verify = |(index, part): (_, &Arc<PartFile>)| {
            Written::verify(&part.paths.part, contents[index], files.done.of_file(index))
        };
        let written: Vec<_> = files.parts.iter().enumerate().map(verify).collect::<Result<_, _>>()?;
        files.prepare(&written).map_err(Error::writing(files.paths().output.display()))?;
        Ok((files, written))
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

    /// Where an earlier run of this job stopped. Fails if the files are another job's, or a user's.
    fn earlier_work(&self, saved: Option<Result<Position, ResumeError>>, start: Start) -> Result<Position, Error> {
        let mut in_use = Vec::new();
        for (index, part) in self.parts.iter().enumerate() {
            match part.length()? {
                0 => {}
                // A job keeps its checkpoint beside its first output only.
                _ if index > 0 && part.paths.checkpoint.exists() => {
                    return Err(ResumeError::OtherJob(part.paths.part.clone()).into());
                }
                _ => in_use.push(&part.paths.part),
            }
        }
        let Some(&first) = in_use.first() else { return Ok(Position::default()) };
        match saved.transpose()? {
            Some(done) => Ok(done),
            None if start == Start::Resume || self.paths().next_checkpoint.exists() => Ok(Position::default()),
            None => Err(Error::ForeignPart(first.clone())),
        }
    }

    /// Truncates each file to what is `written`, and removes the checkpoints that no longer describe them.
    fn prepare(&self, written: &[Written]) -> io::Result<()> {
        if self.done.counts.lines == 0 {
            // Until the first checkpoint, this shows that the files are a job's and not a user's.
            fs::File::create(&self.paths().next_checkpoint)?;
            remove_if_present(&self.paths().checkpoint)?;
        }
        self.parts[1..].iter().try_for_each(|part| remove_if_present(&part.paths.checkpoint))?;
        self.parts.iter().zip(written).try_for_each(|(part, written)| part.truncate(written.length))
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

/// Takes back an output that got its name before a later rename failed, unless it has changed since.
fn undo_rename(paths: &OutputPaths, content: Content, done: FileProgress) -> Result<(), Error> {
    if paths.part.exists() || !paths.output.is_file() {
        return Ok(());
    }
    Written::verify(&paths.output, content, done)?;
    fs::rename(&paths.output, &paths.part).map_err(Error::reading(paths.output.display()))
}

fn remove_if_present(path: &Path) -> io::Result<()> {
    fs::remove_file(path).or_else(|error| if error.kind() == io::ErrorKind::NotFound { Ok(()) } else { Err(error) })
}
