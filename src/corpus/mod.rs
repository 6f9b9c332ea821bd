//! Corpus jobs: N lines in and N lines out, in order and in constant memory.
//!
//! The input is read in chunks of lines. Each thread has an [`Engine`] convert a chunk, and
//! compresses the result, and one thread writes the results in order. The output depends neither on
//! the engine nor on the threads, nor on where the job was interrupted.

mod checkpoint;
mod compression;
mod draft;
mod error;
mod file_type;
mod input;
mod lines;
mod list;
mod local;
mod ordered;
mod output;
mod paths;
mod remote;
mod shard;
mod sheet;
mod spaced;
mod task;

use std::hash::{BuildHasher, RandomState};
use std::path::PathBuf;

pub use error::{BadLine, Error};
pub use local::Local;
pub use remote::{Client, Remote};
pub use shard::Shard;
pub use sheet::Counts;
pub use task::{DecodeFlags, EncodeFlags, Format, OnError, Operation, Task};

use checkpoint::{Checkpoint, Identity, Position};
use compression::Compression;
use input::{Chunk, Input};
use output::Output;
use paths::OutputPaths;
use sheet::Sheet;

/// How often a chunk is given to a tokenizer that fails on it.
const ATTEMPTS: usize = 3;

/// What does a job's [`Task`]: a model in this process, or a server.
pub trait Engine: Send + Sync {
    /// That of the one model which converts every line.
    fn fingerprint(&self) -> String;

    /// Whether the model has ids, and not only tokens.
    fn has_ids(&self) -> bool;

    /// Adds a line to `sheet` for each of `lines`. Of the whole input, `first_index` lines precede them.
    fn convert(&self, lines: &[&str], first_index: u64, sheet: &mut Sheet) -> Result<(), Error>;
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

/// What a job tells while it runs.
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
struct Converted {
    sheet: Sheet,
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

    pub fn run(self, engine: Box<dyn Engine>, mut tell: impl FnMut(Event)) -> Result<Counts, Error> {
        file_type::check_names(&self)?;
        let mut input = Input::open(&self)?;
        // Before the output is opened, so that a restart on the wrong input discards nothing.
        input.check_content(&self, &*engine)?;
        let mut output = Output::open(&self, Identity::new(&self, &*engine, input.stamp()), input.metadata())?;
        if let Some(shard) = self.shard {
            input.select(shard)?;
        }
        let mut position = output.resumed_at();
        if position.counts.lines > 0 {
            input.pass_over(&position)?;
            tell(Event::Resumed(position.counts));
        }

        let (on_error, compression) = (self.on_error, Compression::of(self.output.as_deref()));
        let threads = self.threads;
        let convert = move |chunk: Result<Chunk, Error>| self.convert(&chunk?, &*engine, compression);
        for converted in ordered::map(input, threads, convert).map_err(Error::Threads)? {
            let Converted { sheet, input_crc32, share } = converted?;
            for bad in sheet.bad_lines {
                match on_error {
                    OnError::Stop => return Err(Error::Line(bad)),
                    OnError::Blank => tell(Event::Blanked(&bad)),
                }
            }
            let output_bytes = position.output_bytes + sheet.bytes.len() as u64;
            position = Position { counts: position.counts + sheet.counts, input_crc32, output_bytes };
            output.write(&sheet.bytes, position)?;
            tell(Event::Advanced { counts: position.counts, share });
        }
        // A file of no bytes is not a compressed file.
        output.finish(&if position.output_bytes == 0 { compression.pack(Vec::new()) } else { Vec::new() })?;
        Ok(position.counts)
    }

    fn convert(&self, chunk: &Chunk, engine: &dyn Engine, compression: Compression) -> Result<Converted, Error> {
        let mut attempts = 0;
        let mut sheet = loop {
            attempts += 1;
            match self.attempt(chunk, engine) {
                Err(Error::Tokenizer(_)) if attempts < ATTEMPTS => {}
                outcome => break outcome?,
            }
        };
        sheet.bytes = compression.pack(sheet.bytes);
        Ok(Converted { sheet, input_crc32: chunk.crc32, share: chunk.share })
    }

    fn attempt(&self, chunk: &Chunk, engine: &dyn Engine) -> Result<Sheet, Error> {
        let mut sheet = Sheet::new(chunk.first_index, chunk.bytes());
        let mut lines = Vec::new();
        for (index, line) in (chunk.first_index..).zip(chunk.lines(self.max_line_bytes)) {
            // An empty line stands in for a bad one, so that the others keep their places.
            let line = line.map_err(|fault| sheet.rule_out(index, fault)).unwrap_or_default();
            lines.push(self.task.trim(line));
        }
        engine.convert(&lines, chunk.first_index, &mut sheet)?;
        assert_eq!(sheet.counts.lines, lines.len() as u64, "an engine answers each line once");
        sheet.take_failure().map_or(Ok(sheet), |failed| Err(Error::Tokenizer(failed)))
    }
}
