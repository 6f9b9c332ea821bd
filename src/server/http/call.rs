//! What a route that tokenizes is given, and what it gives back.
//!
//! A route works in two steps. Its [`Handler`] parses the body and makes a plan, which is cheap and
//! tells where the rest should run. The [`Task`] that it returns does the work. Both reach models and
//! memory only through a [`Host`], so they also run without a server.

use tokend_core::engine::{Demand, Driver, Lease, Threads};
use tokend_core::output::json::{Budget, JsonSink};

use super::dialect::Dialect;
use super::error::ApiError;
use super::models::Wanted;
use crate::config::Limits;
use crate::server::cache::{Answer, Request};
use crate::server::registry::LoadedModel;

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

/// Where one request runs. The provided methods suit a host that has no cache and counts no memory.
pub trait Host: Sync {
    fn limits(&self) -> &Limits;

    /// The model that is `wanted`, if it is ready.
    fn model(&self, wanted: Wanted) -> Result<&LoadedModel, ApiError>;

    /// Fails once nobody waits for the answer.
    fn check_client(&self) -> Result<(), ApiError>;

    /// The name of the model for the routes on which a request need not give one.
    fn default_model(&self) -> Result<Option<String>, ApiError> {
        Ok(None)
    }

    /// Has errors written as another server writes them.
    fn set_dialect(&self, _: Dialect) {}

    fn charge(&self, _: Charge) -> Result<(), ApiError> {
        Ok(())
    }

    /// Waits until there is this much memory for a long item.
    fn lease(&self, _bytes: usize) -> Result<Lease, ApiError> {
        Ok(Box::new(()))
    }

    /// Comes between two chunks, when the thread is free for other work.
    fn pause(&self) {}

    /// The cached answer, or else what `compute` gives.
    fn cached(&self, _: &LoadedModel, _: Request, compute: &Compute) -> Result<Answer, ApiError> {
        compute()
    }
}

pub type Compute<'a> = dyn Fn() -> Result<Answer, ApiError> + 'a;

/// Bytes that a request is about to hold.
pub enum Charge {
    /// The answer's size so far.
    Answer(usize),
    /// More that is held until the answer is made.
    Working(usize),
    /// More tokens that wait to be written.
    Waiting(usize),
}

/// Less working memory than this is part of what every thread has.
const FREE_BYTES: usize = 4 << 20;

pub struct Call<'s> {
    pub host: &'s dyn Host,
    pub threads: Threads<'s>,
}

impl<'s> Call<'s> {
    pub fn limits(&self) -> &Limits {
        self.host.limits()
    }

    /// The model that is `wanted`, if it is ready and has the fingerprint that the client pinned.
    pub fn model(&self, wanted: Wanted, pinned: Option<&str>) -> Result<&'s LoadedModel, ApiError> {
        let loaded = self.host.model(wanted)?;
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

    /// Charges an estimate of the memory that is held until the answer is made.
    pub fn admit_working(&self, bytes: usize) -> Result<(), ApiError> {
        if bytes < FREE_BYTES { Ok(()) } else { self.host.charge(Charge::Working(bytes)) }
    }

    /// For work that writes no JSON as it goes.
    pub fn admit(&self, demand: Demand) -> Result<(), ApiError> {
        match demand {
            Demand::Waiting { bytes } if matches!(self.threads, Threads::Pool(_)) => {
                self.host.charge(Charge::Working(bytes))
            }
            _ => {
                self.host.pause();
                self.host.check_client()
            }
        }
    }

    /// The cached answer, or else what `compute` gives.
    pub fn cached(
        &self,
        loaded: &LoadedModel,
        request: Request,
        compute: impl Fn() -> Result<Answer, ApiError>,
    ) -> Result<Answer, ApiError> {
        self.host.cached(loaded, request, &compute)
    }
}

impl Budget for Call<'_> {
    type Error = ApiError;

    /// Checks that an answer of this size is allowed, is still wanted, and has room.
    fn admit_answer(&self, bytes: usize) -> Result<(), ApiError> {
        if bytes > self.limits().answer_bytes {
            return Err(ApiError::answer_too_large(self.limits().answer_bytes));
        }
        self.host.check_client()?;
        self.host.charge(Charge::Answer(bytes))
    }

    fn admit_waiting(&self, bytes: usize) -> Result<(), ApiError> {
        self.host.charge(Charge::Waiting(bytes))
    }

    fn lease(&self, bytes: usize) -> Result<Lease, ApiError> {
        if bytes < FREE_BYTES { Ok(Box::new(())) } else { self.host.lease(bytes) }
    }

    fn pause(&self) {
        self.host.pause();
    }
}
