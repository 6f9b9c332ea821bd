//! What the four routes that tokenize have in common: reading the body, choosing a thread, finding
//! the model, the cache, the headers, the metrics and the log.

use std::sync::Arc;
use std::time::Instant;

use axum::extract::Request;
use axum::http::{HeaderMap, HeaderName, HeaderValue, header};
use axum::response::{IntoResponse, Response};
use bytes::Bytes;

use super::error::ApiError;
use super::{body, models, wire};
use crate::service::cache::{Answer, Key};
use crate::service::config::Limits;
use crate::service::metrics::Route;
use crate::service::registry::{Entry, Ready};
use crate::service::{Service, pool};

/// Up to these sizes, a request takes less time than handing it to the pool and back would justify.
const INLINE_BODY_BYTES: usize = 16 << 10;
const INLINE_PADDING_BYTES: usize = 256 << 10;

const FINGERPRINT: HeaderName = HeaderName::from_static("x-model-fingerprint");
const CACHE: HeaderName = HeaderName::from_static("x-cache");

/// One route's own work, from the body to the answer. It blocks.
pub type Handler = fn(&mut Call, &[u8]) -> Result<Answer, Stop>;

/// Why a handler gave no answer.
pub enum Stop {
    Failed(ApiError),
    /// A small body asks for much work. The handler is run again on the pool.
    NeedsPool,
}

impl<E: Into<ApiError>> From<E> for Stop {
    fn from(error: E) -> Self {
        Self::Failed(error.into())
    }
}

/// One request, and what has been learnt of it.
pub struct Call<'s> {
    service: &'s Service,
    may_cache: bool,
    trace: Trace,
}

#[derive(Default)]
struct Trace {
    entry: Option<Arc<Entry>>,
    cache_hit: Option<bool>,
}

impl<'s> Call<'s> {
    pub fn limits(&self) -> Limits {
        self.service.limits
    }

    /// The model called `name`, if it is ready and has the fingerprint that the client pinned.
    pub fn model(&mut self, name: &str, pinned: Option<&str>) -> Result<&'s Ready, ApiError> {
        let entry = models::find(self.service, name)?;
        self.trace.entry = Some(entry.clone());
        let ready = models::ready(entry)?;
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
        let key = key();
        let found = self.service.cache.get(&key);
        self.trace.cache_hit = Some(found.is_some());
        found.map_or_else(|| compute(self).inspect(|answer| self.service.cache.insert(key, answer)), Ok)
    }

    /// Checks that this many bytes of padding may be written, and on this thread.
    pub fn admit_padding(&self, bytes: usize) -> Result<(), Stop> {
        self.admit_answer(bytes)?;
        if bytes > INLINE_PADDING_BYTES && !pool::is_current() { Err(Stop::NeedsPool) } else { Ok(()) }
    }

    pub fn admit_answer(&self, bytes: usize) -> Result<(), ApiError> {
        let limit = self.limits().answer_bytes;
        if bytes > limit { Err(ApiError::answer_too_large(limit)) } else { Ok(()) }
    }
}

pub async fn answer(service: Arc<Service>, route: Route, handler: Handler, request: Request) -> Response {
    let started = Instant::now();
    let may_cache = service.cache.is_on() && !says_no_store(request.headers());
    let (trace, outcome) = match body::read(request.into_body(), service.limits.body_bytes).await {
        Ok(body) => dispatch(&service, handler, may_cache, body).await,
        Err(error) => (Trace::default(), Err(error)),
    };
    record(&service, route, &trace, &outcome, started);
    respond(route, &trace, outcome)
}

/// Runs a small request on this thread, and any other on the pool.
async fn dispatch(
    service: &Arc<Service>,
    handler: Handler,
    may_cache: bool,
    body: Bytes,
) -> (Trace, Result<Answer, ApiError>) {
    let is_small = body.len() <= INLINE_BODY_BYTES;
    let attempt = move |service: &Service| {
        let mut call = Call { service, may_cache, trace: Trace::default() };
        match handler(&mut call, &body) {
            Ok(answer) => Some((call.trace, Ok(answer))),
            Err(Stop::Failed(error)) => Some((call.trace, Err(error))),
            Err(Stop::NeedsPool) => None,
        }
    };
    if is_small && let Some(done) = attempt(service) {
        return done;
    }
    let shared = service.clone();
    service.pool.run(move || attempt(&shared)).await.expect("no handler asks for the pool from inside it")
}

fn says_no_store(headers: &HeaderMap) -> bool {
    let mut directives =
        headers.get_all(header::CACHE_CONTROL).iter().flat_map(|value| value.as_bytes().split(|&byte| byte == b','));
    directives.any(|directive| directive.trim_ascii().eq_ignore_ascii_case(b"no-store"))
}

fn record(service: &Service, route: Route, trace: &Trace, outcome: &Result<Answer, ApiError>, started: Instant) {
    let took = started.elapsed();
    let model = trace.entry.as_ref().map_or("", |entry| &entry.definition.name);
    if let Some(Entry { metrics, .. }) = trace.entry.as_deref() {
        if let Some(hit) = trace.cache_hit {
            (if hit { &metrics.cache_hits } else { &metrics.cache_misses }).inc();
        }
        if let Ok(answer) = outcome {
            metrics.record_success(route, answer.work, took);
        }
    }
    let error = outcome.as_ref().err();
    if let Some(error) = error {
        service.metrics.record_failure(route, model, error.status.as_str(), took);
    }
    // An error's message may quote the request, so only its code is logged.
    let (status, code) = (error.map_or(200, |error| error.status.as_u16()), error.map(|error| error.code));
    tracing::debug!(route = route.path(), model, status, code, micros = took.as_micros() as u64, "request");
}

fn respond(route: Route, trace: &Trace, outcome: Result<Answer, ApiError>) -> Response {
    let mut response = outcome.map_or_else(ApiError::into_response, |answer| wire::json_response(answer.json));
    let headers = response.headers_mut();
    if let Some(Ok(ready)) = trace.entry.as_ref().and_then(|entry| entry.outcome()) {
        let fingerprint = HeaderValue::from_maybe_shared(ready.fingerprint.clone());
        headers.insert(FINGERPRINT, fingerprint.expect("a fingerprint is hexadecimal"));
    }
    if matches!(route, Route::Encode | Route::Decode) {
        headers.insert(CACHE, HeaderValue::from_static(if trace.cache_hit == Some(true) { "hit" } else { "miss" }));
    }
    response
}

#[cfg(test)]
mod tests {
    use std::sync::mpsc;

    use super::*;
    use crate::http::encode;
    use crate::model::load::Hub;
    use crate::service::config::{Config, Settings};
    use crate::testing;

    #[tokio::test]
    async fn a_small_request_does_not_wait_for_the_pool_and_a_large_one_does() {
        let mut definitions = Config::read(Some(&testing::data())).definitions;
        definitions.retain(|definition| definition.name == "bert-cased");
        let settings: Settings = toml::from_str("threads = 1").unwrap();
        let service = Arc::new(Service::new(&settings, definitions).unwrap());
        service.registry.load(&Hub::from_env(None));
        let ask = |options: String| {
            let request = Request::new(format!(r#"{{"model": "bert-cased", {options}}}"#).into());
            tokio::spawn(answer(service.clone(), Route::Encode, encode::one, request))
        };

        let (release, held) = mpsc::channel::<()>();
        let busy = service.clone();
        tokio::spawn(async move { busy.pool.run(move || held.recv()).await });
        let long = ask(format!(r#""text": "{}""#, "a ".repeat(INLINE_BODY_BYTES)));
        let padded = ask(format!(r#""text": "a", "padding": "max_length", "max_length": {INLINE_PADDING_BYTES}"#));
        assert_eq!(ask(r#""text": "a""#.into()).await.unwrap().status(), 200);
        assert!(!long.is_finished() && !padded.is_finished());

        drop(release);
        assert_eq!([long.await.unwrap().status(), padded.await.unwrap().status()], [200, 200]);
    }
}
