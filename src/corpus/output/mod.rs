//! Where a job's lines go: straight into a pipe or a device, or by way of `OUT.part` into a file.
//! None of these may be the input.

use std::fs::{self, File};
use std::io::{self, Write};
use std::os::fd::AsFd;
use std::path::Path;

use super::checkpoint::{JobIdentity, Position};
use super::input::Input;
use super::part_file::PartFile;
use super::paths::{OutputPaths, is_same_file};
use super::{Engine, Error, Job, Start};

pub struct Output {
    name: String,
    sink: Sink,
}

enum Sink {
    Stdout(File),
    /// A device or a named pipe.
    Stream(File),
    File(PartFile),
}

impl Output {
    pub fn open(job: &Job, engine: &dyn Engine, input: &Input) -> Result<Self, Error> {
        let (identity, input) = (JobIdentity::new(job, engine, input.stamp()), input.metadata());
        let name = job.output.as_deref().map_or("standard output".into(), |path| path.display().to_string());
        let sink = match job.output.as_deref() {
            Some(path) if is_file_or_absent(path) => {
                let paths = OutputPaths::new(path).map_err(Error::writing(&name))?;
                if let Some(path) = paths.find(input) {
                    return Err(Error::SameFile(path.display().to_string()));
                }
                // A member of an archive has the archive among its ancestors.
                let mut read = engine.model_paths().iter().flat_map(|path| path.ancestors()).flat_map(fs::metadata);
                if let Some(path) = read.find_map(|file| paths.find(&file)) {
                    return Err(Error::ModelFile(path.display().to_string()));
                }
                Sink::File(PartFile::open(paths, identity, job.start)?)
            }
            _ if job.start == Start::Resume => return Err(Error::ResumeOfPipe),
            Some(device) => Sink::Stream(File::options().write(true).open(device).map_err(Error::writing(&name))?),
            None => {
                let stdout = File::from(io::stdout().as_fd().try_clone_to_owned().map_err(Error::writing(&name))?);
                if is_same_file(&stdout.metadata().map_err(Error::writing(&name))?, input) {
                    return Err(Error::SameFile(name));
                }
                Sink::Stdout(stdout)
            }
        };
        Ok(Self { name, sink })
    }

    /// How much an earlier run has done.
    pub fn resumed_at(&self) -> Position {
        if let Sink::File(file) = &self.sink { file.done() } else { Position::default() }
    }

    /// Appends the bytes that bring the job to `done`.
    pub fn write(&mut self, bytes: &[u8], done: Position) -> Result<(), Error> {
        let written = match &mut self.sink {
            Sink::Stdout(stdout) => match stdout.write_all(bytes) {
                Err(error) if error.kind() == io::ErrorKind::BrokenPipe => return Err(Error::StdoutClosed),
                written => written,
            },
            Sink::Stream(stream) => stream.write_all(bytes),
            Sink::File(file) => file.write(bytes, done),
        };
        written.map_err(Error::writing(&self.name))
    }

    pub fn finish(self, last_bytes: &[u8]) -> Result<(), Error> {
        match self.sink {
            Sink::Stdout(mut stream) | Sink::Stream(mut stream) => {
                stream.write_all(last_bytes).map_err(Error::writing(self.name))
            }
            Sink::File(file) => file.finish(last_bytes).map_err(|cause| Error::Finish { name: self.name, cause }),
        }
    }
}

fn is_file_or_absent(path: &Path) -> bool {
    path.is_file() || !path.exists()
}
