//! Where a job's rows go: straight into pipes or devices, or by way of `OUT.part` into files.
//! None of these may be an input, or be shared by two outputs.

mod checkpoint;
mod collisions;
mod npy;
mod part_file;
mod paths;
mod target;
mod unfinished;
mod written;

use std::fs::{self, File, Metadata};
use std::io::{self, Write};
use std::os::unix::fs::FileExt;
use std::path::PathBuf;
use std::sync::Arc;

pub use checkpoint::{JobIdentity, saved_seed};
pub use target::{Content, Target};
pub use unfinished::Start;

use super::error::Error;
use super::position::{Counts, Position};
use part_file::PartFile;
use paths::{OutputPaths, is_same_file};
use unfinished::Unfinished;
use written::Written;

pub struct Outputs {
    outputs: Vec<Output>,
    /// `None` if none of them is a file.
    unfinished: Option<Unfinished>,
}

/// The files that a job must not write.
pub struct Protected<'a> {
    pub inputs: Vec<&'a Metadata>,
    pub model_paths: &'a [PathBuf],
}

struct Output {
    target: Target,
    sink: Sink,
    written: Written,
}

enum Sink {
    /// Standard output, a device or a named pipe.
    Stream(File),
    File(Arc<PartFile>),
}

impl Outputs {
    pub fn open(targets: Vec<Target>, protected: &Protected, job: JobIdentity, start: Start) -> Result<Self, Error> {
        let paths = targets.iter().map(|target| protected.paths_of(target)).collect::<Result<Vec<_>, _>>()?;
        collisions::check(&targets, &paths)?;
        let is_file: Vec<_> = paths.iter().map(Option::is_some).collect();
        let can_resume = !is_file.contains(&false);
        if start == Start::Resume && !can_resume {
            return Err(Error::ResumeOfPipe);
        }
        let files = paths.into_iter().zip(&targets).filter_map(|(paths, target)| Some((paths?, target.content)));
        let opened = is_file.contains(&true).then(|| Unfinished::open(files.collect(), job, start, can_resume));
        let (unfinished, written) = opened.transpose()?.unzip();
        let mut parts = unfinished.iter().flat_map(|files| &files.parts).zip(written.unwrap_or_default());
        let open = |(target, is_file): (Target, bool)| {
            let (sink, written) = match is_file.then(|| parts.next()).flatten() {
                Some((part, written)) => (Sink::File(part.clone()), written),
                None => (Sink::Stream(protected.open_stream(&target)?), Written::new(target.content)),
            };
            Ok(Output { target, sink, written })
        };
        let outputs = targets.into_iter().zip(is_file).map(open).collect::<Result<_, Error>>()?;
        Ok(Self { outputs, unfinished })
    }

    /// How much an earlier run has done.
    pub fn resumed_at(&self) -> Position {
        self.unfinished.as_ref().map(|files| files.done.clone()).unwrap_or_default()
    }

    /// Appends to each output the bytes that bring the job to these `counts`.
    pub fn write(&mut self, chunk: Vec<Vec<u8>>, counts: Counts, input_crc32: u32) -> Result<(), Error> {
        let mut ids_before = 0;
        for (output, mut bytes) in self.outputs.iter_mut().zip(chunk) {
            match output.target.content {
                Content::Ids(id_bytes) => ids_before = npy::items(id_bytes, output.written.length),
                Content::Offsets => npy::shift(&mut bytes, ids_before),
                Content::Lines | Content::Json => {}
            }
            if output.written.length == 0 {
                output.write(&output.target.content.header(0).unwrap_or_default())?;
            }
            output.write(&bytes)?;
        }
        let Some(files) = &mut self.unfinished else { return Ok(()) };
        let written = self.outputs.iter().filter(|it| matches!(it.sink, Sink::File(_))).map(|it| &it.written);
        let (mut lengths, output_crc32) = (written.clone().map(|it| it.length), written.map(Written::crc32).collect());
        let (output_bytes, other_output_bytes) = (lengths.next().unwrap_or(0), lengths.collect());
        let saved = files.advance(Position { counts, input_crc32, output_bytes, other_output_bytes, output_crc32 });
        saved.map_err(Error::writing(self.outputs[0].target.name()))
    }

    pub fn finish(mut self) -> Result<(), Error> {
        self.outputs.iter_mut().try_for_each(Output::complete)?;
        let name = self.outputs.iter().map(|output| output.target.name()).collect::<Vec<_>>().join(" or ");
        self.unfinished.map_or(Ok(()), Unfinished::finish).map_err(|cause| Error::Finish { name, cause })
    }
}

impl Output {
    fn write(&mut self, bytes: &[u8]) -> Result<(), Error> {
        let mut file = match &self.sink {
            Sink::Stream(stream) => stream,
            Sink::File(part) => &part.file,
        };
        self.written.add(bytes);
        file.write_all(bytes).map_err(|error| match (error.kind(), &self.target.path) {
            (io::ErrorKind::BrokenPipe, None) => Error::StdoutClosed,
            _ => Error::writing(self.target.name())(error),
        })
    }

    /// Makes it a valid file of its kind.
    fn complete(&mut self) -> Result<(), Error> {
        if self.written.length == 0 {
            // An empty file is neither an array nor valid gzip.
            let empty = self.target.content.header(0).unwrap_or_default();
            self.write(&self.target.compression().compress(empty))?;
        }
        match (self.target.content.header(self.written.length), &self.sink) {
            (Some(header), Sink::File(part)) => {
                part.file.write_all_at(&header, 0).map_err(Error::writing(self.target.name()))
            }
            _ => Ok(()),
        }
    }
}

impl Protected<'_> {
    /// `None` for a stream.
    fn paths_of(&self, target: &Target) -> Result<Option<OutputPaths>, Error> {
        let Some(path) = target.file() else { return Ok(None) };
        let paths = OutputPaths::new(path).map_err(Error::writing(target.name()))?;
        if let Some(path) = self.inputs.iter().find_map(|input| paths.find(input)) {
            return Err(Error::SameFile(path.display().to_string()));
        }
        // A member of an archive has the archive among its ancestors.
        let mut read = self.model_paths.iter().flat_map(|path| path.ancestors()).flat_map(fs::metadata);
        match read.find_map(|file| paths.find(&file)) {
            Some(path) => Err(Error::ModelFile(path.display().to_string())),
            None => Ok(Some(paths)),
        }
    }

    fn open_stream(&self, target: &Target) -> Result<File, Error> {
        let stream = match &target.path {
            Some(device) => File::options().write(true).open(device),
            None => target::standard_output(),
        };
        let (metadata, stream) =
            stream.and_then(|stream| Ok((stream.metadata()?, stream))).map_err(Error::writing(target.name()))?;
        let is_input = self.inputs.iter().any(|input| is_same_file(&metadata, input));
        if is_input { Err(Error::SameFile(target.name())) } else { Ok(stream) }
    }
}
