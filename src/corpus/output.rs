//! Where a job's lines go: straight into a pipe or a device, or by way of a draft into a file.

use std::fs::{self, File};
use std::io::{self, Write};
use std::path::Path;

use super::checkpoint::{Identity, Position};
use super::draft::Draft;
use super::{Error, Job};

pub struct Output {
    name: String,
    sink: Sink,
}

enum Sink {
    Stream(Box<dyn Write>),
    Draft(Draft),
}

impl Output {
    /// Also returns how much an earlier run has done.
    pub fn open(job: &Job, identity: Identity) -> Result<(Self, Position), Error> {
        let name = job.output.as_deref().map_or("standard output".into(), |path| path.display().to_string());
        let stream: Box<dyn Write> = match job.output.as_deref() {
            Some(path) if path.is_file() || !path.exists() => {
                // A link is written through, and stays a link.
                let real = |path: &Path| fs::canonicalize(path).unwrap_or_else(|_| path.into());
                if job.input.as_deref().map(real) == Some(real(path)) {
                    return Err(Error::SameFile);
                }
                let (draft, done) = Draft::open(real(path), identity, job.resume)?;
                return Ok((Self { name, sink: Sink::Draft(draft) }, done));
            }
            _ if job.resume => return Err(Error::ResumeOfPipe),
            Some(device) => Box::new(File::options().write(true).open(device).map_err(Error::writing(&name))?),
            None => Box::new(io::stdout()),
        };
        Ok((Self { name, sink: Sink::Stream(stream) }, Position::default()))
    }

    /// Appends the bytes that bring the job to `done`.
    pub fn write(&mut self, bytes: &[u8], done: Position) -> Result<(), Error> {
        let written = match &mut self.sink {
            Sink::Stream(stream) => stream.write_all(bytes),
            Sink::Draft(draft) => draft.write(bytes, done),
        };
        written.map_err(Error::writing(&self.name))
    }

    pub fn finish(self, last_bytes: &[u8]) -> Result<(), Error> {
        let finished = match self.sink {
            Sink::Stream(mut stream) => stream.write_all(last_bytes).and_then(|()| stream.flush()),
            Sink::Draft(draft) => draft.finish(last_bytes),
        };
        finished.map_err(Error::writing(self.name))
    }
}
