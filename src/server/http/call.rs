//! What a route that tokenizes is given, and what it gives back.
//!
//! A route works in two steps. Its [`Handler`] parses the body and makes a plan, which is cheap and
//! tells where the rest should run. The [`Task`] that it returns does the work.

use std::sync::{Arc, OnceLock, Weak};

use tokend_core::engine::{Driver, Threads};
use tokend_core::output::json::{Budget, JsonSink};

use super::dialect::Dialect;
use super::error::ApiError;
use super::models;
use crate::config::Limits;
use crate::server::Service;
use crate::server::budget::Claim;
use crate::server::cache::{Answer, Caller, Key, Request};
use crate::server::registry::{Entry, LoadedModel};

pub type Handler = for<'a> fn(&Call, &'a [u8]) -> Result<Task<'a>, ApiError>;

/// The work of one request. A task borrows from the body, and running it blocks.
pub struct Task<'a> {
    /// Whether the work is too much for a thread that serves sockets, however small its body.
    pub is_heavy: bool,
    pub run: Box<Run<'a>>,
}

type Run<'a> = dyn Fn(&Call, &LoadedModel) -> Result<Answer, ApiError> + Send + 'a;

impl<'a> Task<'a> {
    pub fn new(is_heavy: bool, run: impl Fn(&Call, &LoadedModel) -> Result<Answer, ApiError> + Send + 'a) -> Self {
        Self { is_heavy, run: Box::new(run) }
    }
}

/// What is known of a request so far, for its headers, its log line and the metrics.
#[derive(Default)]
pub struct Trace {
    /// The one version of its model that the request sees, whatever is reloaded meanwhile.
    pub entry: OnceLock<Arc<Entry>>,
    pub cache_hit: OnceLock<bool>,
    /// Set where the body tells more than the route.
    pub dialect: OnceLock<Dialect>,
}

pub struct Call<'s> {
    pub service: &'s Service,
    pub trace: &'s Trace,
    pub threads: Threads<'s>,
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

    /// The model called `name`, if it is ready and has the fingerprint that the client pinned.
    pub fn model(&self, name: &str, pinned: Option<&str>) -> Result<&'s LoadedModel, ApiError> {
        let found = models::find(self.service, name)?;
        let loaded = models::ready(self.trace.entry.get_or_init(|| found))?;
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
        Ok(self.answer.add_working(bytes)?)
    }
}
