//! The flags that every corpus job has, and how a job is run and reported.

use std::num::{NonZeroU16, NonZeroUsize};
use std::path::{Path, PathBuf};
use std::time::Duration;
use std::{env, thread};

use clap::Args;
use clap::builder::RangedU64ValueParser;

use super::Outcome;
use super::progress::Progress;
use crate::client::{Client, Patience};
use crate::config::{HIGHEST_TEXT_LIMIT, Source};
use crate::corpus::{Backend, Error, Job, OnError, Reading, Shard, Start, Target, Work};

/// Threads that call a server mostly wait, so a small machine can keep many replicas busy.
const MIN_CONNECTIONS: usize = 8;

#[derive(Args)]
#[command(next_help_heading = "Job options")]
pub struct JobFlags {
    /// What to do with a bad line, such as one that is not UTF-8, is too long or cannot be decoded
    #[arg(long, default_value = "stop", value_name = "ACTION", ignore_case = true)]
    on_error: OnError,

    /// Split the input into N parts, and process only part I, counted from 0
    #[arg(long, value_name = "I/N")]
    shard: Option<Shard>,

    /// Continue from the output's checkpoint, which is the default, and also overwrite an OUT.part file that has no
    /// checkpoint
    #[arg(long)]
    resume: bool,

    /// Discard the unfinished output and its checkpoint, and start from the first line
    #[arg(long, conflicts_with = "resume")]
    restart: bool,

    /// Fail unless the model has this fingerprint, the hash of its files and options that `tokend check` prints
    #[arg(long, value_name = "HEX")]
    pub fingerprint: Option<String>,

    #[command(flatten)]
    pub chunks: ChunkFlags,
}

#[derive(Args)]
pub struct ChunkFlags {
    /// The number of chunks to process in parallel [default: one for each available core]
    #[arg(long, env = "TOKEND_THREADS", value_name = "N")]
    threads: Option<NonZeroU16>,

    /// The size of the chunks of lines that the input is processed in
    #[arg(long, alias = "chunk_size", default_value_t = 256 << 10, value_name = "BYTES", value_parser = size())]
    chunk_bytes: usize,

    /// The maximum length of an input line, up to 128 MiB [default: 1 MiB for encode and stats, 16 MiB for decode and
    /// remap, 8 MiB for documents encode, 128 MiB for documents decode]
    #[arg(long, value_name = "BYTES", value_parser = size())]
    max_line_bytes: Option<usize>,
}

#[derive(Args)]
#[command(next_help_heading = "Model location")]
pub struct ModelSource {
    /// Send the work to this tokend server, by default on at least 8 threads; set TOKEND_API_KEY if it needs an API key
    #[arg(long, value_name = "URL")]
    server: Option<String>,

    /// How long to keep retrying while the server is busy or unreachable
    #[arg(long, default_value_t = 120, value_name = "SECONDS", requires = "server")]
    retry_seconds: u32,

    #[command(flatten)]
    source: Source,
}

impl JobFlags {
    /// `max_line_bytes` is the default.
    pub fn reading(&self, paths: impl IntoIterator<Item = Option<PathBuf>>, max_line_bytes: usize) -> Reading {
        Reading { shard: self.shard, ..self.chunks.reading(paths, max_line_bytes) }
    }

    pub fn start(&self) -> Start {
        match (self.restart, self.resume) {
            (true, _) => Start::Restart,
            (_, true) => Start::Resume,
            _ => Start::Auto,
        }
    }

    /// The summary says that it has `verb` so many lines.
    pub fn run(&self, run: Run, reading: Reading, outputs: Vec<Target>, work: impl Work + 'static) -> Outcome {
        let (Run { verb, threads, mut progress }, fingerprint) = (run, work.fingerprint());
        if let Some(pinned) = self.fingerprint.as_ref().filter(|pinned| !pinned.eq_ignore_ascii_case(&fingerprint)) {
            return Err(format!(
                "the model's fingerprint is {fingerprint}, but --fingerprint is {pinned}; use the model that you \
                 pinned, or update --fingerprint"
            )
            .into());
        }
        let job = Job { reading, outputs, start: self.start(), on_error: self.on_error, threads };
        match job.run(work, |event| progress.show(event)) {
            Ok(counts) => progress.summarize(verb, counts, &fingerprint),
            Err(Error::StdoutClosed) => {}
            Err(error) => return Err(error.into()),
        }
        Ok(())
    }
}

/// What is settled before a job's model is loaded.
pub struct Run {
    verb: &'static str,
    pub threads: usize,
    pub progress: Progress,
}

impl ChunkFlags {
    pub fn reading(&self, paths: impl IntoIterator<Item = Option<PathBuf>>, max_line_bytes: usize) -> Reading {
        Reading {
            paths: paths.into_iter().map(|path| file(path, "/dev/stdin")).collect(),
            shard: None,
            chunk_bytes: self.chunk_bytes,
            max_line_bytes: self.max_line_bytes.unwrap_or(max_line_bytes),
        }
    }

    pub fn begin(&self, verb: &'static str, is_remote: bool) -> Run {
        let cores = thread::available_parallelism().map_or(1, NonZeroUsize::get);
        let threads = if is_remote { cores.max(MIN_CONNECTIONS) } else { cores };
        Run { verb, threads: self.threads.map_or(threads, |threads| threads.get().into()), progress: Progress::new() }
    }
}

impl ModelSource {
    pub fn is_remote(&self) -> bool {
        self.server.is_some()
    }

    pub fn backend(&self, model: &str, run: &Run) -> Outcome<Backend> {
        let Some(url) = &self.server else {
            return Ok(Backend::Local(self.source.clone().settled().load(model.as_ref())?.into()));
        };
        let key = env::var("TOKEND_API_KEY").ok().map(|key| key.trim().to_owned());
        let patience =
            Patience { timeout: Duration::from_secs(60), retry_for: Duration::from_secs(self.retry_seconds.into()) };
        Ok(Backend::remote(Client::new(&[url], key, run.threads, patience, run.progress.on_retry()), model))
    }
}

/// `None` for standard output.
pub fn output(path: Option<PathBuf>) -> Option<PathBuf> {
    file(path, "/dev/stdout")
}

fn file(path: Option<PathBuf>, stream: &str) -> Option<PathBuf> {
    path.filter(|path| path != Path::new("-") && path != Path::new(stream))
}

fn size() -> RangedU64ValueParser<usize> {
    (1..=HIGHEST_TEXT_LIMIT as u64).into()
}
