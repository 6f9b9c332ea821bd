//! `tokend encode` and `tokend decode`: turns the flags into a corpus job and its engine, and runs it.

mod mozilla;
mod progress;

use std::env;
use std::num::{NonZeroU16, NonZeroUsize};
use std::path::{Path, PathBuf};
use std::thread;
use std::time::Duration;

use clap::builder::RangedU64ValueParser;
use clap::{ArgGroup, Args};

use super::Errors;
use crate::client::Client;
use crate::config::{HIGHEST_TEXT_LIMIT, Source};
use crate::corpus::{
    DecodeFlags, EncodeFlags, Engine, Error, Format, Job, Local, OnError, Operation, Remote, Shard, Start, Task,
};
use progress::Progress;

/// Threads that call a server mostly wait, so a small machine can keep many replicas busy.
const MIN_CONNECTIONS: usize = 8;

#[derive(Args)]
#[command(group = ArgGroup::new("what").required(true).args(["model", "tokenizer"]))]
pub struct Flags {
    /// A configured name, a model's TOML, a model file or folder, or hf://owner/repo
    #[arg(long, value_name = "NAME|PATH")]
    model: Option<String>,

    /// Do as Mozilla's alignment tokenizer script does, with no config
    #[arg(long, value_name = "NAME", conflicts_with = "server")]
    tokenizer: Option<mozilla::Tokenizer>,

    /// The file to read, which may end in .gz or .zst [default: standard input]
    #[arg(long, alias = "input_path", value_name = "FILE")]
    input: Option<PathBuf>,

    /// The file to write, which may end in .gz or .zst [default: standard output]
    #[arg(long, alias = "output_path", value_name = "FILE")]
    output: Option<PathBuf>,

    /// The form of the encoded lines [default: tokens]
    #[arg(long, ignore_case = true)]
    format: Option<Format>,

    /// Take each line as one text, even if the input looks like TSV or JSON Lines
    #[arg(long)]
    whole_lines: bool,

    /// What to do at a line that is not UTF-8, is too long or cannot be decoded
    #[arg(long, default_value = "stop", value_name = "ACTION", ignore_case = true)]
    on_error: OnError,

    /// Do only this part of the input, counted from 0
    #[arg(long, value_name = "I/N")]
    shard: Option<Shard>,

    /// Go on from the output's checkpoint, as is the default, and overwrite an OUT.part that has none
    #[arg(long)]
    resume: bool,

    /// Discard the output's checkpoint, and start from the first line
    #[arg(long, conflicts_with = "resume")]
    restart: bool,

    /// Refuse a model that has another fingerprint
    #[arg(long, value_name = "HEX")]
    fingerprint: Option<String>,

    /// Have this server do the work; TOKEND_API_KEY holds its key, if it wants one
    #[arg(long, value_name = "URL")]
    server: Option<String>,

    /// How long to try again while the server is busy or away
    #[arg(long, default_value_t = 120, value_name = "SECONDS", requires = "server")]
    retry_seconds: u32,

    /// Chunks to work on at once [default: one for each available core; at least 8 with --server]
    #[arg(long, env = "TOKEND_THREADS", value_name = "N")]
    threads: Option<NonZeroU16>,

    /// The size of a chunk of lines
    #[arg(long, alias = "chunk_size", default_value_t = 256 << 10, value_name = "BYTES", value_parser = size())]
    chunk_bytes: usize,

    /// The longest line, up to 128 MiB [default: 1 MiB to encode, 16 MiB to decode]
    #[arg(long, value_name = "BYTES", value_parser = size())]
    max_line_bytes: Option<usize>,

    #[command(flatten)]
    source: Source,
}

pub fn encode(flags: Flags, options: EncodeFlags) -> Result<(), Errors> {
    if options.fields.is_some() && flags.format != Some(Format::Jsonl) {
        return Err(Errors::of(["--fields needs `--format jsonl`"]));
    }
    run(&flags, flags.job(Operation::Encode(options), 1 << 20), "encoded")
}

pub fn decode(flags: Flags, options: DecodeFlags) -> Result<(), Errors> {
    run(&flags, flags.job(Operation::Decode(options), 16 << 20), "decoded")
}

fn run(flags: &Flags, mut job: Job, verb: &str) -> Result<(), Errors> {
    let mut progress = Progress::new();
    let chosen_seed = job.choose_seed();
    let engine = flags.engine(&job, &progress).map_err(|error| Errors::of([error]))?;
    let fingerprint = engine.fingerprint();
    if let Some(pinned) = flags.fingerprint.as_ref().filter(|pinned| !pinned.eq_ignore_ascii_case(&fingerprint)) {
        return Err(Errors::of([format!("the model's fingerprint is {fingerprint}, and not {pinned}")]));
    }
    if let Some(seed) = chosen_seed {
        progress.show_seed(seed);
    }
    match job.run(engine, |event| progress.show(event)) {
        Ok(counts) => progress.summarize(verb, counts, &fingerprint),
        Err(Error::StdoutClosed) => {}
        Err(error) => return Err(Errors::of([error])),
    }
    Ok(())
}

impl Flags {
    fn job(&self, operation: Operation, max_line_bytes: usize) -> Job {
        let cores = thread::available_parallelism().map_or(1, NonZeroUsize::get);
        let threads = if self.server.is_some() { cores.max(MIN_CONNECTIONS) } else { cores };
        let file = |path: &Option<PathBuf>, stream: &str| {
            path.clone().filter(|path| path != Path::new("-") && path != Path::new(stream))
        };
        let strips_lines = self.tokenizer.is_some() && matches!(operation, Operation::Encode(_));
        Job {
            task: Task { operation, format: self.format.unwrap_or(Format::Tokens), strips_lines },
            input: file(&self.input, "/dev/stdin"),
            output: file(&self.output, "/dev/stdout"),
            shard: self.shard,
            start: match (self.restart, self.resume) {
                (true, _) => Start::Restart,
                (_, true) => Start::Resume,
                _ => Start::Auto,
            },
            whole_lines: self.whole_lines,
            format_is_default: self.format.is_none(),
            on_error: self.on_error,
            threads: self.threads.map_or(threads, |threads| threads.get().into()),
            chunk_bytes: self.chunk_bytes,
            max_line_bytes: self.max_line_bytes.unwrap_or(max_line_bytes),
        }
    }

    fn engine(&self, job: &Job, progress: &Progress) -> Result<Box<dyn Engine>, Box<dyn std::error::Error>> {
        let name = self.model.as_deref().unwrap_or_default();
        if let Some(url) = &self.server {
            let key = env::var("TOKEND_API_KEY").ok().map(|key| key.trim().to_owned());
            let retry_for = Duration::from_secs(self.retry_seconds.into());
            let client = Client::new(url, key, job.threads, retry_for, progress.on_retry());
            return Ok(Box::new(Remote::connect(client, name, &job.task)?));
        }
        let model = match self.tokenizer {
            Some(tokenizer) => tokenizer.load()?,
            None => self.source.clone().settled().load(name.as_ref())?,
        };
        Ok(Box::new(Local::new(model, &job.task)?))
    }
}

fn size() -> RangedU64ValueParser<usize> {
    (1..=HIGHEST_TEXT_LIMIT as u64).into()
}
