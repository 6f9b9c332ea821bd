//! Brings one file from the hub into the download folder, and retries transient failures.

use std::cell::Cell;
use std::io::{BufRead, BufReader, Read};
use std::path::PathBuf;
use std::rc::Rc;
use std::time::Duration;
use std::{io, thread};

use backon::{BlockingRetryable, ExponentialBuilder};
use indicatif::{MultiProgress, ProgressBar, ProgressFinish, ProgressStyle};
use tokend_core::files::{HubFile, wrong_file_type};

use super::environment;
use super::error::HubError;
use super::folder::Entry;
use super::request::Endpoint;

const BACKOFF: ExponentialBuilder = ExponentialBuilder::new().with_min_delay(Duration::from_millis(250)).with_jitter();
/// Enough of a file's start to tell a web page by.
const SNIFFED_BYTES: u64 = 1024;

/// How long a download keeps trying.
#[derive(Clone, Copy)]
pub struct RetryPolicy {
    retries: usize,
    /// The longest pause that the hub may ask for.
    longest_pause: Duration,
    /// For each answer to begin.
    timeout: Duration,
}

impl RetryPolicy {
    /// For a file that a model cannot load without: 8 to 16 seconds of pauses, unless the hub asks for more.
    pub fn patient() -> Self {
        let minute = Duration::from_secs(60);
        Self { retries: 5, longest_pause: minute, timeout: environment::timeout().max(minute) }
    }

    /// For when this machine has an answer to fall back on.
    pub fn brief() -> Self {
        Self { retries: 2, longest_pause: Duration::from_secs(1), timeout: environment::timeout() }
    }
}

pub struct Downloader {
    endpoint: Endpoint,
    progress: MultiProgress,
}

impl Downloader {
    pub fn from_env() -> Self {
        Self { endpoint: Endpoint::from_env(), progress: MultiProgress::new() }
    }

    pub fn download(&self, file: &HubFile, entry: &Entry, policy: RetryPolicy) -> Result<PathBuf, HubError> {
        // backon's blocking retries cannot take a pause from an error, so the sleeper does.
        let asked_pause = Rc::new(Cell::new(Duration::ZERO));
        let least_pause = asked_pause.clone();
        (|| self.attempt(file, entry, policy.timeout))
            .retry(BACKOFF.with_max_times(policy.retries))
            .sleep(move |pause: Duration| thread::sleep(pause.max(least_pause.get())))
            .when(|error| error.is_transient() && error.retry_after() <= policy.longest_pause)
            .notify(|error, _| {
                tracing::info!(%file, %error, "trying again");
                asked_pause.set(error.retry_after());
            })
            .call()
    }

    fn attempt(&self, file: &HubFile, entry: &Entry, timeout: Duration) -> Result<PathBuf, HubError> {
        let body = self.endpoint.get(file, timeout)?;
        tracing::info!(%file, "downloading");
        let cut_short =
            |error: io::Error| HubError::CutShort { endpoint: self.endpoint.name(), cause: error.to_string() };
        let bar = self.progress_bar(file, body.content_length());
        let mut body = BufReader::new(bar.wrap_read(body.into_reader()));

        let mut start = Vec::new();
        body.by_ref().take(SNIFFED_BYTES).read_to_end(&mut start).map_err(cut_short)?;
        if wrong_file_type::is_web_page(&start) {
            return Err(HubError::WebPage(self.endpoint.name()));
        }
        let mut part = entry.create()?;
        part.write(&start)?;
        // `io::copy` would not tell a full disk from a broken connection.
        while let chunk @ [_, ..] = body.fill_buf().map_err(cut_short)? {
            let length = chunk.len();
            part.write(chunk)?;
            body.consume(length);
        }
        part.finish().inspect(|_| tracing::info!(%file, bytes = bar.position(), "downloaded"))
    }

    /// Drawn only on a terminal; elsewhere the log lines tell the progress.
    fn progress_bar(&self, file: &HubFile, bytes: Option<u64>) -> ProgressBar {
        let style = ProgressStyle::with_template("{msg} {wide_bar} {bytes}/{total_bytes} {bytes_per_sec}");
        let bar = bytes.map_or_else(ProgressBar::no_length, ProgressBar::new).with_finish(ProgressFinish::AndClear);
        self.progress.add(bar.with_style(style.expect("the template is valid")).with_message(file.to_string()))
    }
}
