//! What a route that tokenizes is given: the models, the cache, and the limits on its work.

use std::sync::{Arc, OnceLock, Weak};

use super::error::ApiError;
use super::models;
use crate::service::budget::Claim;
use crate::service::cache::{Answer, Caller, Key};
use crate::service::config::Limits;
use crate::service::registry::{Entry, Ready};
use crate::service::{Service, pool};

/// More padding than this is too much work for a thread that serves sockets.
pub const INLINE_PADDING_BYTES: usize = 256 << 10;

/// One route's own work, from the body to the answer. It blocks.
pub type Handler = fn(&mut Call, &[u8]) -> Result<Answer, Stop>;

/// Why a handler gave no answer.
pub enum Stop {
    Failed(ApiError),
    /// A small body asks for much work, or for a wait. The handler is run again on the pool.
    NeedsPool,
}

impl<E: Into<ApiError>> From<E> for Stop {
    fn from(error: E) -> Self {
        Self::Failed(error.into())
    }
}

/// What has been learnt of a request.
#[derive(Default)]
pub struct Trace {
    /// The one version of its model that the request sees, whatever is reloaded meanwhile.
    pub entry: OnceLock<Arc<Entry>>,
    pub cache_hit: OnceLock<bool>,
}

pub struct Call<'s> {
    pub service: &'s Service,
    pub trace: &'s Trace,
    pub may_cache: bool,
    pub caller: Caller,
    /// Dead once the client has left.
    pub client: &'s Weak<()>,
    pub answer: &'s Claim,
}

impl<'s> Call<'s> {
    pub fn limits(&self) -> &Limits {
        &self.service.limits
    }

    /// The model called `name`, if it is ready and has the fingerprint that the client pinned.
    pub fn model(&mut self, name: &str, pinned: Option<&str>) -> Result<&'s Ready, ApiError> {
        let found = models::find(self.service, name)?;
        let ready = models::ready(self.trace.entry.get_or_init(|| found))?;
        match pinned {
            Some(pinned) if !pinned.as_bytes().eq_ignore_ascii_case(&ready.fingerprint) => {
                Err(ApiError::wrong_fingerprint(ready.model.fingerprint()))
            }
            _ => Ok(ready),
        }
    }

    /// The cached answer, or else what `compute` gives.
    pub fn cached(
        &mut self,
        key: impl FnOnce() -> Key,
        compute: impl FnOnce(&Self) -> Result<Answer, Stop>,
    ) -> Result<Answer, Stop> {
        if !self.may_cache {
            return compute(self);
        }
        let key = (self.caller, key());
        let found = self.service.cache.get(&key);
        self.trace.cache_hit.get_or_init(|| found.is_some());
        found.map_or_else(|| compute(self).inspect(|answer| self.service.cache.insert(key, answer)), Ok)
    }

    /// Checks that this model may encode on this thread. Sampling is slow, and is never cached.
    pub fn admit_encoding(&mut self, ready: &Ready, samples: bool) -> Result<(), Stop> {
        self.may_cache &= !samples;
        if ready.model.blocks() || samples { self.require_pool() } else { Ok(()) }
    }

    /// Checks that this many bytes of padding may be written, and on this thread.
    pub fn admit_padding(&self, bytes: usize) -> Result<(), Stop> {
        self.check_answer(bytes)?;
        if bytes > INLINE_PADDING_BYTES {
            self.require_pool()?;
        }
        Ok(self.admit_answer(bytes)?)
    }

    pub fn require_pool(&self) -> Result<(), Stop> {
        if pool::is_current() { Ok(()) } else { Err(Stop::NeedsPool) }
    }

    /// Checks that an answer of this size is allowed, has room, and is still wanted.
    pub fn admit_answer(&self, bytes: usize) -> Result<(), ApiError> {
        self.check_answer(bytes)?;
        self.check_client()?;
        Ok(self.answer.grow_to(bytes)?)
    }

    pub fn check_client(&self) -> Result<(), ApiError> {
        if self.client.strong_count() == 0 { Err(ApiError::client_left()) } else { Ok(()) }
    }

    fn check_answer(&self, bytes: usize) -> Result<(), ApiError> {
        let limit = self.limits().answer_bytes;
        if bytes > limit { Err(ApiError::answer_too_large(limit)) } else { Ok(()) }
    }
}
