//! Corpus jobs: N lines in and N lines out, in order and in constant memory.
//!
//! The input is read in chunks of lines. Each thread has an [`Engine`] convert a chunk, and
//! compresses the result, and one thread writes the results in order. The output depends neither on
//! the engine nor on the threads, nor on where the job was interrupted.

mod checkpoint;
mod chunk_output;
mod compression;
mod encoded_line;
mod error;
mod file_type;
mod input;
mod lines;
mod local;
mod ordered;
mod output;
mod part_file;
mod paths;
mod remote;
mod shard;
mod task;

use std::hash::{BuildHasher, RandomState};
use std::path::PathBuf;

pub use chunk_output::Counts;
pub use error::{BadLine, Error};
pub use local::Local;
pub use remote::Remote;
pub use shard::Shard;
pub use task::{DecodeFlags, EncodeFlags, Format, OnError, Operation, Task};

use checkpoint::{Checkpoint, Position};
use chunk_output::ChunkOutput;
use compression::Compression;
use input::{Chunk, Input};
use output::Output;
use paths::OutputPaths;

/// How often a chunk is given to a tokenizer that fails on it.
const ATTEMPTS: usize = 3;

/// Carries out a job's [`Task`]: a model in this process, or a server.
pub trait Engine: Send + Sync {
    /// The fingerprint of the model that converts every line.
    fn fingerprint(&self) -> String;

    /// Whether the model has ids, and not only tokens.
    fn has_ids(&self) -> bool;

    /// Whether this model may be one whose output has been corrected without a new fingerprint.
    fn may_be_corrected(&self) -> bool {
        true
    }

    /// The model's files on this machine, which no job may write.
    fn model_paths(&self) -> &[PathBuf] {
        &[]
    }

    /// Adds one line to `converted` for each of `lines`. `first_index` is the first one's index in the whole input.
    fn convert(&self, lines: &[&str], first_index: u64, converted: &mut ChunkOutput) -> Result<(), Error>;
}

pub struct Job {
    pub task: Task,
    /// `None` for standard input.
    pub input: Option<PathBuf>,
    /// `None` for standard output.
    pub output: Option<PathBuf>,
    pub shard: Option<Shard>,
    pub start: Start,
    /// Whether each line is one text, even if it looks like a row of a table or like JSON.
    pub whole_lines: bool,
    /// Whether nobody chose the task's format, so that input in another one is likely a mistake.
    pub format_is_default: bool,
    pub on_error: OnError,
    pub threads: usize,
    pub chunk_bytes: usize,
    pub max_line_bytes: usize,
}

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

/// What a job reports while it runs.
pub enum Event<'a> {
    /// An earlier run did this much.
    Resumed(Counts),
    Blanked(&'a BadLine),
    /// `share` goes from 0 to 1, and is unknown for a pipe.
    Advanced {
        counts: Counts,
        share: Option<f64>,
    },
}

/// A chunk that is ready to be written.
struct CompressedChunk {
    converted: ChunkOutput,
    input_crc32: u32,
    share: Option<f64>,
}

impl Job {
    /// Gives a job that samples without a seed the one in its checkpoint, or else a new one, and returns it.
    pub fn choose_seed(&mut self) -> Option<u64> {
        let Operation::Encode(EncodeFlags { sample: Some(sample), .. }) = &mut self.task.operation else { return None };
        if sample.seed.is_some() {
            return None;
        }
        // `run` reads the checkpoint again under its lock, and reports what is wrong with it.
        let output = self.output.as_deref().filter(|_| self.start != Start::Restart);
        let saved =
            output.and_then(|output| Checkpoint::read(&OutputPaths::new(output).ok()?.checkpoint).ok()??.seed());
        // 32 bits are short to type, and exact in any reader of JSON.
        sample.seed = saved.or_else(|| Some(RandomState::new().hash_one(()) >> 32));
        sample.seed
    }

    pub fn run(self, engine: Box<dyn Engine>, mut report: impl FnMut(Event)) -> Result<Counts, Error> {
        file_type::check_names(&self)?;
        let mut input = Input::open(&self)?;
        // Before the output is opened, so that a restart on the wrong input discards nothing.
        input.check_content(&self, &*engine)?;
        let mut output = Output::open(&self, &*engine, &input)?;
        if let Some(shard) = self.shard {
            input.select(shard)?;
        }
        let mut position = output.resumed_at();
        if position.counts.lines > 0 {
            input.skip_done(&position)?;
            report(Event::Resumed(position.counts));
        }

        let (on_error, compression) = (self.on_error, Compression::of(self.output.as_deref()));
        let threads = self.threads;
        let convert = move |chunk: Result<Chunk, Error>| self.convert(&chunk?, &*engine, compression);
        for result in ordered::map(input, threads, convert).map_err(Error::Threads)? {
            let CompressedChunk { converted, input_crc32, share } = result?;
            for bad in converted.bad_lines {
                match on_error {
                    OnError::Stop => return Err(Error::Line(bad)),
                    OnError::Blank => report(Event::Blanked(&bad)),
                }
            }
            let output_bytes = position.output_bytes + converted.bytes.len() as u64;
            position = Position { counts: position.counts + converted.counts, input_crc32, output_bytes };
            output.write(&converted.bytes, position)?;
            report(Event::Advanced { counts: position.counts, share });
        }
        // An empty file is not valid gzip or zstd, so an empty corpus gets one empty frame.
        output.finish(&if position.output_bytes == 0 { compression.compress(Vec::new()) } else { Vec::new() })?;
        Ok(position.counts)
    }

    fn convert(&self, chunk: &Chunk, engine: &dyn Engine, compression: Compression) -> Result<CompressedChunk, Error> {
        let mut attempts = 0;
        let mut converted = loop {
            attempts += 1;
            match self.attempt(chunk, engine) {
                Err(Error::Tokenizer(_)) if attempts < ATTEMPTS => {}
                outcome => break outcome?,
            }
        };
        converted.bytes = compression.compress(converted.bytes);
        Ok(CompressedChunk { converted, input_crc32: chunk.crc32, share: chunk.share })
    }

    fn attempt(&self, chunk: &Chunk, engine: &dyn Engine) -> Result<ChunkOutput, Error> {
        let mut converted = ChunkOutput::new(chunk.first_index, chunk.bytes());
        let mut lines = Vec::new();
        for (index, line) in (chunk.first_index..).zip(chunk.lines(self.max_line_bytes)) {
            // An empty line stands in for a bad one, so that the others keep their places.
            let line = line.map_err(|cause| converted.mark_bad(index, cause)).unwrap_or_default();
            lines.push(self.task.trim(line));
        }
        engine.convert(&lines, chunk.first_index, &mut converted)?;
        assert_eq!(converted.counts.lines, lines.len() as u64, "an engine answers each line once");
        converted.take_tokenizer_failure().map_or(Ok(converted), |failed| Err(Error::Tokenizer(failed)))
    }
}
