//! The server's settings. Each is declared once, as a flag, a variable and a key of `tokend.toml`.

use std::num::NonZeroUsize;
use std::path::PathBuf;
use std::thread;
use std::time::Duration;

use clap::{Args, ValueEnum};
use serde::Deserialize;
use tracing::level_filters::LevelFilter;

use super::toml_file::TomlFile;
use crate::model::load::LoadError;

const MIB: usize = 1 << 20;
/// Positions are 32 bits wide, and normalizing can make a text many times longer.
const HIGHEST_TEXT_LIMIT: usize = 128 * MIB;

#[derive(Args, Default, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Settings {
    /// The address to listen on [default: 127.0.0.1:8080]
    #[arg(long, env = "TOKEND_LISTEN", value_name = "ADDR")]
    listen: Option<String>,

    /// Threads that tokenize [default: one for each available core]
    #[arg(long, env = "TOKEND_THREADS", value_name = "N")]
    threads: Option<NonZeroUsize>,

    /// The memory for cached answers; 0 turns the cache off [default: 64 MiB]
    #[arg(long, env = "TOKEND_CACHE_BYTES", value_name = "BYTES")]
    cache_bytes: Option<usize>,

    /// The largest request body [default: 16 MiB]
    #[arg(long, env = "TOKEND_MAX_BODY_BYTES", value_name = "BYTES")]
    max_body_bytes: Option<NonZeroUsize>,

    /// The largest text, up to 128 MiB [default: 1 MiB]
    #[arg(long, env = "TOKEND_MAX_TEXT_BYTES", value_name = "BYTES")]
    max_text_bytes: Option<NonZeroUsize>,

    /// The most items in a batch [default: 10000]
    #[arg(long, env = "TOKEND_MAX_BATCH_ITEMS", value_name = "N")]
    max_batch_items: Option<NonZeroUsize>,

    /// The largest answer [default: 256 MiB]
    #[arg(long, env = "TOKEND_MAX_ANSWER_BYTES", value_name = "BYTES")]
    max_answer_bytes: Option<NonZeroUsize>,

    /// How long requests may take to finish after a signal to stop [default: 20]
    #[arg(long, env = "TOKEND_STOP_SECONDS", value_name = "SECONDS")]
    stop_seconds: Option<u32>,

    /// [default: text on a terminal, json elsewhere]
    #[arg(long, env = "TOKEND_LOG_FORMAT", value_name = "FORMAT", ignore_case = true)]
    pub log_format: Option<LogFormat>,

    /// At debug, each request is logged, without its text [default: info]
    #[arg(long, env = "TOKEND_LOG_LEVEL", value_name = "LEVEL", ignore_case = true)]
    log_level: Option<LogLevel>,

    /// Its flag belongs to every command, so the command line declares it.
    #[arg(skip)]
    pub download_dir: Option<PathBuf>,
}

#[derive(Clone, Copy, Deserialize, ValueEnum)]
#[serde(rename_all = "snake_case")]
pub enum LogFormat {
    Text,
    Json,
}

#[derive(Clone, Copy, Deserialize, ValueEnum)]
#[serde(rename_all = "snake_case")]
enum LogLevel {
    Error,
    Warn,
    Info,
    Debug,
}

#[derive(Clone, Copy)]
pub struct Limits {
    pub body_bytes: usize,
    pub text_bytes: usize,
    pub batch_items: usize,
    pub answer_bytes: usize,
}

impl Settings {
    pub(super) fn read(path: PathBuf) -> Result<Self, LoadError> {
        let file = TomlFile::read(path)?;
        let mut settings: Self = toml::from_str(&file.text).map_err(|error| file.refused(error))?;
        settings.download_dir = settings.download_dir.map(|dir| file.path.with_file_name(dir));
        Ok(settings)
    }

    /// These settings, with `other`'s where these are silent.
    pub fn or(self, other: Self) -> Self {
        Self {
            listen: self.listen.or(other.listen),
            threads: self.threads.or(other.threads),
            cache_bytes: self.cache_bytes.or(other.cache_bytes),
            max_body_bytes: self.max_body_bytes.or(other.max_body_bytes),
            max_text_bytes: self.max_text_bytes.or(other.max_text_bytes),
            max_batch_items: self.max_batch_items.or(other.max_batch_items),
            max_answer_bytes: self.max_answer_bytes.or(other.max_answer_bytes),
            stop_seconds: self.stop_seconds.or(other.stop_seconds),
            log_format: self.log_format.or(other.log_format),
            log_level: self.log_level.or(other.log_level),
            download_dir: self.download_dir.or(other.download_dir),
        }
    }

    pub fn listen(&self) -> &str {
        self.listen.as_deref().unwrap_or("127.0.0.1:8080")
    }

    pub fn threads(&self) -> usize {
        self.threads.or_else(|| thread::available_parallelism().ok()).map_or(1, NonZeroUsize::get)
    }

    pub fn cache_bytes(&self) -> usize {
        self.cache_bytes.unwrap_or(64 * MIB)
    }

    pub fn limits(&self) -> Limits {
        let or = |limit: Option<NonZeroUsize>, default| limit.map_or(default, NonZeroUsize::get);
        Limits {
            body_bytes: or(self.max_body_bytes, 16 * MIB),
            text_bytes: or(self.max_text_bytes, MIB).min(HIGHEST_TEXT_LIMIT),
            batch_items: or(self.max_batch_items, 10_000),
            answer_bytes: or(self.max_answer_bytes, 256 * MIB),
        }
    }

    pub fn stop_deadline(&self) -> Duration {
        Duration::from_secs(self.stop_seconds.unwrap_or(20).into())
    }

    pub fn log_level(&self) -> LevelFilter {
        match self.log_level {
            Some(LogLevel::Error) => LevelFilter::ERROR,
            Some(LogLevel::Warn) => LevelFilter::WARN,
            Some(LogLevel::Info) | None => LevelFilter::INFO,
            Some(LogLevel::Debug) => LevelFilter::DEBUG,
        }
    }
}
