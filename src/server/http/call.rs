//! What a route that tokenizes is given, and what it gives back.
//!
//! A route works in two steps. Its [`Handler`] parses the body and makes a plan, which is cheap and
//! tells where the rest should run. The [`Task`] that it returns does the work.

use std::sync::{Arc, OnceLock, Weak};
use std::thread;
use std::time::{Duration, Instant};

use tokend_core::engine::{Demand, Driver, Lease, Threads};
use tokend_core::output::json::{Budget, JsonSink};

use super::dialect::Dialect;
use super::error::ApiError;
use super::models::{self, Wanted};
use crate::config::Limits;
use crate::server::Service;
use crate::server::budget::Claim;
use crate::server::cache::{Answer, Caller, Key, Request};
use crate::server::memory::Account;
use crate::server::registry::{Entry, LoadedModel};

/// Less working memory than this is part of what every thread has.
const FREE_BYTES: usize = 4 << 20;
/// Long texts take turns where memory is short. One that has waited this long is refused.
const MAX_WAIT: Duration = Duration::from_secs(2);
const POLL_INTERVAL: Duration = Duration::from_millis(2);

pub type Handler = for<'a> fn(&Call, &'a [u8]) -> Result<Task<'a>, ApiError>;

/// The work of one request. A task borrows from the body, and running it blocks.
pub struct Task<'a> {
    /// Its time, in [efforts](tokend_core::engine::EncodePlan::effort).
    pub work: usize,
    pub run: Box<Run<'a>>,
}

type Run<'a> = dyn Fn(&Call, &LoadedModel) -> Result<Answer, ApiError> + Send + 'a;

impl<'a> Task<'a> {
    pub fn new(work: usize, run: impl Fn(&Call, &LoadedModel) -> Result<Answer, ApiError> + Send + 'a) -> Self {
        Self { work, run: Box::new(run) }
    }
}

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

pub struct Call<'s> {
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

impl<'s> Call<'s> {
    pub fn limits(&self) -> &Limits {
        &self.service.limits
    }

    /// The model that is `wanted`, if it is ready and has the fingerprint that the client pinned.
    pub fn model(&self, wanted: Wanted, pinned: Option<&str>) -> Result<&'s LoadedModel, ApiError> {
        let Trace { entry, loaded, is_routed, .. } = self.trace;
        let entry = match entry.get() {
            Some(entry) => entry,
            None => models::find(self.service, wanted).map(|found| entry.get_or_init(|| found))?,
        };
        if wanted.name != Some(&entry.definition.name) {
            is_routed.get_or_init(|| ());
        }
        let loaded = match loaded.get() {
            Some(loaded) => loaded,
            None => models::ready(entry).map(|ready| loaded.get_or_init(|| ready))?,
        };
        match pinned {
            Some(pinned) if !pinned.as_bytes().eq_ignore_ascii_case(&loaded.fingerprint) => {
                Err(ApiError::wrong_fingerprint(loaded.model.fingerprint))
            }
            _ => Ok(loaded),
        }
    }

    pub fn driver<'a>(&'a self, loaded: &'a LoadedModel) -> Driver<'a> {
        Driver { model: &loaded.model, threads: self.threads }
    }

    /// The sink for a batch, whose bad items fail alone, or for a request that fails as a whole.
    pub fn sink<'a>(&'a self, loaded: &'a LoadedModel, is_batch: bool) -> JsonSink<'a, Self> {
        JsonSink::new(&loaded.writer, self, is_batch)
    }

    pub fn check_client(&self) -> Result<(), ApiError> {
        if self.client.strong_count() == 0 { Err(ApiError::client_left()) } else { Ok(()) }
    }

    /// Charges an estimate of the memory that is held until the answer is made.
    pub fn admit_working(&self, bytes: usize) -> Result<(), ApiError> {
        if bytes < FREE_BYTES { Ok(()) } else { Ok(self.answer.add_working(bytes)?) }
    }

    /// For work that writes no JSON as it goes.
    pub fn admit(&self, demand: Demand) -> Result<(), ApiError> {
        match demand {
            Demand::Waiting { bytes } if matches!(self.threads, Threads::Pool(_)) => {
                Ok(self.answer.add_working(bytes)?)
            }
            _ => {
                self.pause();
                self.check_client()
            }
        }
    }

    /// The cached answer, or else what `compute` gives.
    pub fn cached(
        &self,
        loaded: &LoadedModel,
        request: Request,
        compute: impl FnOnce() -> Result<Answer, ApiError>,
    ) -> Result<Answer, ApiError> {
        let Some(caller) = self.cached_for else { return compute() };
        let key = Key::new(caller, loaded.version, request);
        let found = self.service.cache.get(&key);
        self.trace.cache_hit.get_or_init(|| found.is_some());
        found.map_or_else(|| compute().inspect(|answer| self.service.cache.insert(key, answer)), Ok)
    }
}

impl Budget for Call<'_> {
    type Error = ApiError;

    /// Checks that an answer of this size is allowed, is still wanted, and has room.
    fn admit_answer(&self, bytes: usize) -> Result<(), ApiError> {
        if bytes > self.limits().answer_bytes {
            return Err(ApiError::answer_too_large(self.limits().answer_bytes));
        }
        self.check_client()?;
        Ok(self.answer.grow_to(bytes)?)
    }

    fn admit_waiting(&self, bytes: usize) -> Result<(), ApiError> {
        Ok(self.answer.add_waiting(bytes)?)
    }

    fn lease(&self, bytes: usize) -> Result<Lease, ApiError> {
        if bytes < FREE_BYTES {
            return Ok(Box::new(()));
        }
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
}
