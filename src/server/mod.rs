//! The running server: its models, threads, budgets, keys, cache and metrics, and the [`http`] in front of them.

pub mod budget;
pub mod cache;
pub mod http;
pub mod keys;
mod loading;
pub mod memory;
pub mod metrics;
pub mod pool;
pub mod registry;
pub mod reload;
pub mod watch;

use std::path::PathBuf;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex};
use std::time::Duration;

use tokend_core::files::LoadError;
use tokend_core::load::{Definition, Load};
use tokio::sync::Semaphore;

use crate::config::{Limits, Origin, Settings, Source};
use crate::hub::HubClient;
use budget::Budget;
use cache::Cache;
use keys::BearerKeys;
use memory::Memory;
use metrics::{HeldBytes, Metrics};
use pool::Pool;
use registry::{Models, Registry, State};

/// Up to this size, a request takes less time than handing it to the pool and back would justify.
pub const SMALL_BODY_BYTES: usize = 16 << 10;
/// An answer of up to this size fits the socket's buffer, so it never waits in ours.
const SMALL_ANSWER_BYTES: usize = 64 << 10;

/// A load takes a few times the memory of its model, so only this many run on demand at once.
const LOADS: usize = 2;

/// A burst is over after this long without a large request.
const QUIET: Duration = Duration::from_secs(1);

pub struct Service {
    pub registry: Registry,
    pub pool: Pool,
    pub cache: Cache,
    pub metrics: Metrics,
    pub limits: Limits,
    pub default_model: Option<String>,
    pub origins: Vec<Origin>,
    pub memory: Arc<Memory>,
    /// Requests and answers have a budget each, or a queue of requests would leave no room to
    /// answer any of them.
    pub bodies: Arc<Budget>,
    pub answers: Arc<Budget>,
    pub api_keys: BearerKeys,
    pub admin_keys: BearerKeys,
    source: Source,
    /// Fixed at the start, so that no edit of `tokend.toml` has a reload download every model again.
    download_dir: Option<PathBuf>,
    /// For the models that do not say.
    load: Load,
    /// Turns to load from the disk, and from the hub.
    loads: [Arc<Semaphore>; 2],
    /// Held while lazy models are unloaded.
    settling: Mutex<()>,
    stopping: AtomicBool,
}

#[derive(Debug, thiserror::Error)]
pub enum StartError {
    #[error("cannot start threads: {0}")]
    Threads(#[from] rayon::ThreadPoolBuildError),
    #[error(transparent)]
    Keys(#[from] LoadError),
}

impl Service {
    /// A service whose models, which were read from `source`, are all still to be loaded.
    pub fn new(settings: &Settings, source: Source, definitions: Vec<Definition>) -> Result<Self, StartError> {
        let (metrics, limits) = (Metrics::new(), settings.limits());
        let (memory, pool) = (Memory::new(&limits, settings.threads()), Pool::new(settings.threads())?);
        pool.on_every_thread(memory::when_idle(settings));
        Ok(Self {
            registry: Registry::new(Models::new(definitions, settings.load(), &metrics)),
            pool,
            cache: Cache::new(limits.cache_bytes),
            bodies: Budget::new(limits.in_flight_bytes, SMALL_BODY_BYTES, &memory),
            answers: Budget::new(limits.unsent_bytes, SMALL_ANSWER_BYTES, &memory),
            api_keys: BearerKeys::for_api(settings)?,
            admin_keys: BearerKeys::for_admin(settings)?,
            default_model: settings.default_model.clone(),
            download_dir: source.download_dir(settings),
            origins: settings.cors_origins().into(),
            load: settings.load(),
            loads: [(); 2].map(|()| Semaphore::new(LOADS).into()),
            settling: Mutex::default(),
            stopping: AtomicBool::new(false),
            memory,
            limits,
            metrics,
            source,
        })
    }

    /// After each burst, returns the memory that the burst took to the system. The allocator would do
    /// so only in the course of further work.
    pub async fn return_memory(self: Arc<Self>) {
        let mut was_busy = true;
        loop {
            tokio::time::sleep(QUIET).await;
            let is_busy = self.memory.take_was_used() || !self.registry.is_ready();
            if std::mem::replace(&mut was_busy, is_busy) && !is_busy {
                mimalloc::collect(true);
                self.pool.on_every_thread(|| mimalloc::collect(true));
            }
        }
    }

    fn hub(&self) -> HubClient {
        HubClient::from_env(self.download_dir.clone())
    }

    pub fn begin_stopping(&self) {
        self.stopping.store(true, Ordering::Relaxed);
    }

    pub fn is_stopping(&self) -> bool {
        self.stopping.load(Ordering::Relaxed)
    }

    /// The text format that Prometheus scrapes.
    pub fn render_metrics(&self) -> String {
        let models = self.registry.models();
        let states = models.entries().map(|entry| metrics::ModelState {
            name: &entry.definition.name,
            is_ready: !matches!((&*entry.state(), entry.is_lazy), (State::Failed(_), _) | (State::Loading, false)),
            is_loaded: entry.ready().is_some(),
            is_stale: entry.reload_error().is_some(),
        });
        let held = HeldBytes {
            cache: self.cache.bytes(),
            bodies: self.bodies.held(),
            answers: self.answers.held(),
            all: self.memory.held(),
        };
        self.metrics.render(held, states)
    }
}
