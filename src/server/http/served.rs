//! The server as the [`Host`] of one request: its registry, its budgets of memory and its cache.

use std::sync::{Arc, OnceLock, Weak};
use std::thread;
use std::time::{Duration, Instant};

use tokend_core::engine::{Lease, Threads};

use super::call::{Call, Charge, Compute, Host};
use super::dialect::Dialect;
use super::error::ApiError;
use super::models::{self, Wanted};
use crate::config::Limits;
use crate::server::Service;
use crate::server::budget::Claim;
use crate::server::cache::{Answer, Caller, Key, Request};
use crate::server::memory::Account;
use crate::server::registry::{Entry, LoadedModel};

/// Long texts take turns where memory is short. One that has waited this long is refused.
const MAX_WAIT: Duration = Duration::from_secs(2);
const POLL_INTERVAL: Duration = Duration::from_millis(2);

/// What is known of a request so far, for its headers, its log line and the metrics.
#[derive(Default)]
pub struct Trace {
    pub entry: OnceLock<Arc<Entry>>,
    /// The one version of its model that the request sees, whatever is reloaded or unloaded meanwhile.
    pub loaded: OnceLock<Arc<LoadedModel>>,
    /// Set if the request did not give the model's own name.
    pub is_routed: OnceLock<()>,
    pub cache_hit: OnceLock<bool>,
    /// Set where the body tells more than the route.
    pub dialect: OnceLock<Dialect>,
}

pub struct Served<'s> {
    pub service: &'s Service,
    pub account: &'s Arc<Account>,
    pub trace: &'s Trace,
    pub threads: Threads<'s>,
    /// That of its task, once it runs.
    pub work: usize,
    /// `None` if the request bypasses the cache.
    pub cached_for: Option<Caller>,
    /// Has no strong reference left once the client has gone.
    pub client: &'s Weak<()>,
    pub answer: &'s Claim,
}

impl Served<'_> {
    pub fn call(&self) -> Call<'_> {
        Call { host: self, threads: self.threads }
    }
}

impl Host for Served<'_> {
    fn limits(&self) -> &Limits {
        &self.service.limits
    }

    fn model(&self, wanted: Wanted) -> Result<&LoadedModel, ApiError> {
        let Trace { entry, loaded, is_routed, .. } = self.trace;
        let entry = match entry.get() {
            Some(entry) => entry,
            None => models::find(self.service, wanted).map(|found| entry.get_or_init(|| found))?,
        };
        if wanted.name != Some(&entry.definition.name) {
            is_routed.get_or_init(|| ());
        }
        match loaded.get() {
            Some(loaded) => Ok(loaded),
            None => models::ready(entry).map(|ready| &**loaded.get_or_init(|| ready)),
        }
    }

    fn check_client(&self) -> Result<(), ApiError> {
        if self.client.strong_count() == 0 { Err(ApiError::client_left()) } else { Ok(()) }
    }

    fn default_model(&self) -> Result<Option<String>, ApiError> {
        models::default_name(self.service).map(Some)
    }

    fn set_dialect(&self, dialect: Dialect) {
        self.trace.dialect.get_or_init(|| dialect);
    }

    fn charge(&self, charge: Charge) -> Result<(), ApiError> {
        Ok(match charge {
            Charge::Answer(bytes) => self.answer.grow_to(bytes),
            Charge::Working(bytes) => self.answer.add_working(bytes),
            Charge::Waiting(bytes) => self.answer.add_waiting(bytes),
        }?)
    }

    fn lease(&self, bytes: usize) -> Result<Lease, ApiError> {
        let (memory, mut held, started) = (&self.service.memory, self.account.hold(), Instant::now());
        loop {
            let may_end_soon = Arc::strong_count(&memory.leases) > 1 && bytes <= memory.limit();
            let Err(refusal) = held.resize(bytes) else { return Ok(Box::new((held, memory.leases.clone()))) };
            if !may_end_soon || started.elapsed() > MAX_WAIT || matches!(self.threads, Threads::Caller) {
                return Err(refusal.into());
            }
            self.check_client()?;
            thread::sleep(POLL_INTERVAL);
        }
    }

    fn pause(&self) {
        if let Threads::Pool(_) = self.threads {
            self.service.pool.make_way(self.work);
        }
    }

    fn cached(&self, loaded: &LoadedModel, request: Request, compute: &Compute) -> Result<Answer, ApiError> {
        let Some(caller) = self.cached_for else { return compute() };
        let key = Key::new(caller, loaded.version, request);
        let found = self.service.cache.get(&key);
        self.trace.cache_hit.get_or_init(|| found.is_some());
        found.map_or_else(|| compute().inspect(|answer| self.service.cache.insert(key, answer)), Ok)
    }
}
