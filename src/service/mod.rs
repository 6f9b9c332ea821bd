//! The running service, short of HTTP: its config, models, threads, cache and metrics.

pub mod cache;
pub mod config;
pub mod json;
pub mod metrics;
pub mod pool;
pub mod registry;

use cache::Cache;
use config::{Definition, Limits, Settings};
use metrics::Metrics;
use pool::Pool;
use registry::Registry;

pub struct Service {
    pub registry: Registry,
    pub pool: Pool,
    pub cache: Cache,
    pub metrics: Metrics,
    pub limits: Limits,
}

impl Service {
    /// A service whose models are all still to be loaded.
    pub fn new(settings: &Settings, definitions: Vec<Definition>) -> Result<Self, rayon::ThreadPoolBuildError> {
        let metrics = Metrics::new();
        Ok(Self {
            registry: Registry::new(definitions, &metrics),
            pool: Pool::new(settings.threads())?,
            cache: Cache::new(settings.cache_bytes()),
            limits: settings.limits(),
            metrics,
        })
    }
}
