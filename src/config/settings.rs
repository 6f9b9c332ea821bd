//! The server's settings. Each is declared once, as a flag, a variable and a key of `tokend.toml`.

use std::num::{NonZeroU32, NonZeroUsize};
use std::path::PathBuf;
use std::thread;
use std::time::Duration;

use clap::builder::BoolishValueParser;
use clap::{Args, ValueEnum};
use serde::Deserialize;
use tokend_core::files::{Folder, LoadError, Location, TomlFile, absolute_lexically};
use tokend_core::load::{Dictionaries, Load};
use tracing::level_filters::LevelFilter;

use super::{Origin, memory};

const MIB: usize = 1 << 20;
/// Positions are 32 bits wide, and normalizing can make a text many times longer.
pub const HIGHEST_TEXT_LIMIT: usize = 128 * MIB;
pub const DEFAULT_BODY_BYTES: usize = 16 * MIB;
pub const DEFAULT_SEGMENTS: usize = 100_000;
/// Parsing keeps no more items than this, whatever a body holds.
pub const MAX_BATCH_ITEMS: usize = 1_000_000;

#[derive(Args, Default, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Settings {
    /// The address to listen on [default: 127.0.0.1:8080]
    #[arg(long, env = "TOKEND_LISTEN", value_name = "ADDR")]
    listen: Option<String>,

    /// The model for requests to the TEI, vLLM and llama.cpp routes that name none [default: the only model, if there
    /// is just one]
    #[arg(long, env = "TOKEND_DEFAULT_MODEL", value_name = "NAME")]
    pub default_model: Option<String>,

    /// The number of threads that tokenize [default: one for each available core]
    #[arg(long, env = "TOKEND_THREADS", value_name = "N")]
    threads: Option<NonZeroUsize>,

    /// When to load a model whose TOML file does not say: `eager` loads it at startup, and `lazy` on its first request
    /// [default: eager]
    #[arg(long, env = "TOKEND_LOAD", value_name = "WHEN", value_parser = load)]
    load: Option<Load>,

    /// The memory limit for the whole process [default: the cgroup's limit, or else the machine's memory]
    #[arg(long, env = "TOKEND_MAX_MEMORY_BYTES", value_name = "BYTES")]
    max_memory_bytes: Option<NonZeroUsize>,

    /// The memory limit for lazily loaded models; above it, the least recently used one is unloaded [default: a quarter
    /// of the memory limit]
    #[arg(long, env = "TOKEND_MAX_MODEL_BYTES", value_name = "BYTES")]
    max_model_bytes: Option<usize>,

    /// The size of the response cache; 0 turns the cache off [default: 64 MiB, or a sixteenth of the memory limit if
    /// that is less]
    #[arg(long, env = "TOKEND_CACHE_BYTES", value_name = "BYTES")]
    cache_bytes: Option<usize>,

    /// The maximum size of a request body [default: 16 MiB]
    #[arg(long, env = "TOKEND_MAX_BODY_BYTES", value_name = "BYTES")]
    max_body_bytes: Option<NonZeroUsize>,

    /// The maximum size of one text, up to 128 MiB [default: 1 MiB]
    #[arg(long, env = "TOKEND_MAX_TEXT_BYTES", value_name = "BYTES")]
    max_text_bytes: Option<NonZeroUsize>,

    /// The maximum number of items in a batch, up to 1000000 [default: 10000]
    #[arg(long, env = "TOKEND_MAX_BATCH_ITEMS", value_name = "N")]
    max_batch_items: Option<NonZeroUsize>,

    /// The maximum number of segments in a document, up to 1000000 [default: 100000]
    #[arg(long, env = "TOKEND_MAX_SEGMENTS", value_name = "N")]
    max_segments: Option<NonZeroUsize>,

    /// The maximum size of a response [default: 256 MiB]
    #[arg(long, env = "TOKEND_MAX_ANSWER_BYTES", value_name = "BYTES")]
    max_answer_bytes: Option<NonZeroUsize>,

    /// The maximum total size of the bodies of all open requests [default: 64 MiB, or a sixteenth of the memory limit
    /// if that is less]
    #[arg(long, env = "TOKEND_MAX_IN_FLIGHT_BYTES", value_name = "BYTES")]
    max_in_flight_bytes: Option<NonZeroUsize>,

    /// The maximum total size of all responses that are waiting to be sent [default: twice --max-answer-bytes]
    #[arg(long, env = "TOKEND_MAX_UNSENT_BYTES", value_name = "BYTES")]
    max_unsent_bytes: Option<NonZeroUsize>,

    /// The maximum number of open connections; above it, the one that has been idle longest is closed [default: 4096]
    #[arg(long, env = "TOKEND_MAX_CONNECTIONS", value_name = "N")]
    max_connections: Option<NonZeroUsize>,

    /// How long a connection may stay open without a request [default: 620]
    #[arg(long, env = "TOKEND_IDLE_SECONDS", value_name = "SECONDS")]
    idle_seconds: Option<NonZeroU32>,

    /// How long a client may pause while it sends a request body or reads a response [default: 10]
    #[arg(long, env = "TOKEND_STALL_SECONDS", value_name = "SECONDS")]
    stall_seconds: Option<NonZeroU32>,

    /// Check the config folder at this interval, and reload it when it has changed [default: never]
    #[arg(long, env = "TOKEND_WATCH_SECONDS", value_name = "SECONDS")]
    watch_seconds: Option<NonZeroU32>,

    /// A file with one API key on each line; keys can also be set in TOKEND_API_KEYS [default: no keys, which is
    /// allowed only on a loopback address]
    #[arg(long, env = "TOKEND_API_KEYS_FILE", value_name = "FILE")]
    pub api_keys_file: Option<PathBuf>,

    /// Allow the server to listen on an address other than loopback without an API key [default: false]
    #[arg(long, env = "TOKEND_NO_AUTH", value_name = "BOOL", num_args = 0..=1, default_missing_value = "true")]
    #[arg(value_parser = BoolishValueParser::new(), hide_possible_values = true)]
    no_auth: Option<bool>,

    /// A file with the key for /v1/admin; the key can also be set in TOKEND_ADMIN_KEY [default: no key, which disables
    /// that route]
    #[arg(long, env = "TOKEND_ADMIN_KEY_FILE", value_name = "FILE")]
    pub admin_key_file: Option<PathBuf>,

    /// The origins of the web pages that may call the API [default: none]
    #[arg(long, env = "TOKEND_CORS_ORIGINS", value_name = "ORIGIN,…", value_delimiter = ',')]
    cors_origins: Option<Vec<Origin>>,

    /// How long to keep accepting requests after SIGTERM, while /readyz already fails [default: 1]
    #[arg(long, env = "TOKEND_DRAIN_SECONDS", value_name = "SECONDS")]
    drain_seconds: Option<u32>,

    /// How long open requests may take to finish once --drain-seconds have passed [default: 20]
    #[arg(long, env = "TOKEND_STOP_SECONDS", value_name = "SECONDS")]
    stop_seconds: Option<u32>,

    /// The format of the log [default: text on a terminal, and json otherwise]
    #[arg(long, env = "TOKEND_LOG_FORMAT", value_name = "FORMAT", ignore_case = true)]
    pub log_format: Option<LogFormat>,

    /// The least severe level that is logged; `debug` logs every request, but never its text [default: info]
    #[arg(long, env = "TOKEND_LOG_LEVEL", value_name = "LEVEL", ignore_case = true)]
    log_level: Option<LogLevel>,

    /// Every command takes this flag, so [`super::Source`] declares it.
    #[arg(skip)]
    pub download_dir: Option<PathBuf>,

    /// A table of paths, which only `tokend.toml` can hold.
    #[arg(skip)]
    #[serde(default)]
    pub dictionaries: Dictionaries,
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
    pub memory_bytes: usize,
    pub model_bytes: usize,
    pub cache_bytes: usize,
    pub body_bytes: usize,
    pub text_bytes: usize,
    pub batch_items: usize,
    pub segments: usize,
    pub answer_bytes: usize,
    pub in_flight_bytes: usize,
    pub unsent_bytes: usize,
    pub connections: usize,
    pub idle: Duration,
    pub stall: Duration,
}

impl Settings {
    pub(super) fn read(path: PathBuf) -> Result<Self, LoadError> {
        let file = TomlFile::read(path)?;
        let mut settings: Self = file.table()?.finish()?;
        for path in [&mut settings.download_dir, &mut settings.api_keys_file, &mut settings.admin_key_file] {
            *path = path.take().map(|path| file.path.with_file_name(path));
        }
        for (name, address) in &mut settings.dictionaries {
            let invalid = |cause| file.error(None, format!("the dictionary `{name}`: {cause}"));
            Folder::try_from(address.clone()).map_err(invalid)?;
            // These paths are handed to models, whose own relative paths start elsewhere.
            if let Ok(Location::Path(path)) = Location::try_from(address.clone()) {
                *address = absolute_lexically(&file.path.with_file_name(path)).to_string_lossy().into();
            }
        }
        Ok(settings)
    }

    /// Fills each setting that is unset here from `other`.
    pub fn or(self, other: Self) -> Self {
        Self {
            listen: self.listen.or(other.listen),
            default_model: self.default_model.or(other.default_model),
            threads: self.threads.or(other.threads),
            load: self.load.or(other.load),
            max_memory_bytes: self.max_memory_bytes.or(other.max_memory_bytes),
            max_model_bytes: self.max_model_bytes.or(other.max_model_bytes),
            cache_bytes: self.cache_bytes.or(other.cache_bytes),
            max_body_bytes: self.max_body_bytes.or(other.max_body_bytes),
            max_text_bytes: self.max_text_bytes.or(other.max_text_bytes),
            max_batch_items: self.max_batch_items.or(other.max_batch_items),
            max_segments: self.max_segments.or(other.max_segments),
            max_answer_bytes: self.max_answer_bytes.or(other.max_answer_bytes),
            max_in_flight_bytes: self.max_in_flight_bytes.or(other.max_in_flight_bytes),
            max_unsent_bytes: self.max_unsent_bytes.or(other.max_unsent_bytes),
            max_connections: self.max_connections.or(other.max_connections),
            idle_seconds: self.idle_seconds.or(other.idle_seconds),
            stall_seconds: self.stall_seconds.or(other.stall_seconds),
            watch_seconds: self.watch_seconds.or(other.watch_seconds),
            api_keys_file: self.api_keys_file.or(other.api_keys_file),
            no_auth: self.no_auth.or(other.no_auth),
            admin_key_file: self.admin_key_file.or(other.admin_key_file),
            cors_origins: self.cors_origins.or(other.cors_origins),
            drain_seconds: self.drain_seconds.or(other.drain_seconds),
            stop_seconds: self.stop_seconds.or(other.stop_seconds),
            log_format: self.log_format.or(other.log_format),
            log_level: self.log_level.or(other.log_level),
            dictionaries: other.dictionaries,
            download_dir: self.download_dir.or(other.download_dir),
        }
    }

    pub fn listen(&self) -> &str {
        self.listen.as_deref().unwrap_or("127.0.0.1:8080")
    }

    pub fn no_auth(&self) -> bool {
        self.no_auth.unwrap_or(false)
    }

    pub fn threads(&self) -> usize {
        self.threads.or_else(|| thread::available_parallelism().ok()).map_or(1, NonZeroUsize::get)
    }

    pub fn load(&self) -> Load {
        self.load.unwrap_or_default()
    }

    pub fn limits(&self) -> Limits {
        let or = |limit: Option<NonZeroUsize>, default| limit.map_or(default, NonZeroUsize::get);
        let body_bytes = or(self.max_body_bytes, DEFAULT_BODY_BYTES);
        let answer_bytes = or(self.max_answer_bytes, 256 * MIB);
        let memory_bytes = self.max_memory_bytes.map_or_else(memory::available, NonZeroUsize::get);
        let share = (memory_bytes / 16).min(64 * MIB);
        Limits {
            memory_bytes,
            model_bytes: self.max_model_bytes.unwrap_or(memory_bytes / 4),
            cache_bytes: self.cache_bytes.unwrap_or(share),
            body_bytes,
            text_bytes: or(self.max_text_bytes, MIB).min(HIGHEST_TEXT_LIMIT),
            batch_items: or(self.max_batch_items, 10_000).min(MAX_BATCH_ITEMS),
            segments: or(self.max_segments, DEFAULT_SEGMENTS).min(MAX_BATCH_ITEMS),
            answer_bytes,
            // Any body within its limit must fit, compressed and plain at once.
            in_flight_bytes: or(self.max_in_flight_bytes, share).max(body_bytes.saturating_mul(2)),
            unsent_bytes: or(self.max_unsent_bytes, answer_bytes.saturating_mul(2)).max(answer_bytes),
            connections: or(self.max_connections, 4096),
            idle: seconds(self.idle_seconds.map_or(620, NonZeroU32::get)),
            stall: seconds(self.stall_seconds.map_or(10, NonZeroU32::get)),
        }
    }

    pub fn watch_period(&self) -> Option<Duration> {
        self.watch_seconds.map(|period| seconds(period.get()))
    }

    pub fn cors_origins(&self) -> &[Origin] {
        self.cors_origins.as_deref().unwrap_or_default()
    }

    pub fn drain(&self) -> Duration {
        seconds(self.drain_seconds.unwrap_or(1))
    }

    pub fn stop_deadline(&self) -> Duration {
        seconds(self.stop_seconds.unwrap_or(20))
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

fn load(name: &str) -> Result<Load, toml::de::Error> {
    toml::Value::from(name.to_ascii_lowercase()).try_into()
}

fn seconds(count: u32) -> Duration {
    Duration::from_secs(count.into())
}
