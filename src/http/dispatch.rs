//! Takes a request that tokenizes from its body to its response: admits it, chooses its thread,
//! and counts it.

use std::panic::{self, AssertUnwindSafe};
use std::sync::{Arc, Weak};
use std::time::Instant;

use axum::extract::Request;
use axum::http::{HeaderMap, HeaderValue, header};
use axum::response::{IntoResponse, Response};
use bytes::Bytes;

use super::body::{self, Gathered};
use super::call::{Call, Handler, Stop, Trace};
use super::coding::{Coding, SHORTEST_TO_COMPRESS};
use super::error::ApiError;
use super::front::ServedBy;
use super::{headers, wire};
use crate::service::cache::Caller;
use crate::service::metrics::{Route, Work};
use crate::service::{SMALL_BODY_BYTES, Service};

pub async fn answer(service: Arc<Service>, route: Route, handler: Handler, request: Request) -> Response {
    let (head, body) = request.into_parts();
    // This future is dropped when its client leaves, and takes these two with it.
    let client = Arc::new(());
    let mut tally = Tally { job: Job::new(service, handler, &head.headers, &client), route, outcome: None };
    let job = &tally.job;
    let outcome = async { job.run(body::read(&job.service, body).await?, Coding::of_body(&head.headers)?).await }.await;
    tally.outcome = Some(outcome.as_ref().map(|reply| reply.work).map_err(|error| error.status.as_u16()));
    respond(route, &tally.job.trace, outcome)
}

struct Job {
    service: Arc<Service>,
    handler: Handler,
    may_cache: bool,
    caller: Caller,
    accepted: Option<Coding>,
    client: Weak<()>,
    started: Instant,
    trace: Trace,
}

struct Reply {
    bytes: Bytes,
    coding: Option<Coding>,
    work: Work,
}

impl Job {
    fn new(service: Arc<Service>, handler: Handler, headers: &HeaderMap, client: &Arc<()>) -> Arc<Self> {
        let no_store = headers::list(headers, header::CACHE_CONTROL).any(|it| it.eq_ignore_ascii_case("no-store"));
        Arc::new(Self {
            may_cache: service.cache.is_on() && !no_store,
            caller: Caller::new(headers::bearer_key(headers)),
            accepted: Coding::for_answer(headers),
            client: Arc::downgrade(client),
            started: Instant::now(),
            trace: Trace::default(),
            service,
            handler,
        })
    }

    /// Runs a small request on this thread, and any other on the pool.
    async fn run(self: &Arc<Self>, body: Bytes, coding: Option<Coding>) -> Result<Reply, ApiError> {
        if body.len() <= SMALL_BODY_BYTES && coding.is_none() {
            match self.attempt(&body) {
                Ok(reply) => return Ok(reply),
                Err(Stop::Failed(error)) => return Err(error),
                Err(Stop::NeedsPool) => {}
            }
        }
        let job = self.clone();
        let on_pool = self.service.pool.run(body.len(), move || {
            let plain = coding.map(|coding| coding.decompress(&body, Gathered::new(&job.service))).transpose()?;
            job.attempt(&plain.unwrap_or(body)).map_err(|stop| match stop {
                Stop::Failed(error) => error,
                Stop::NeedsPool => ApiError::bug(),
            })
        });
        on_pool.await
    }

    fn attempt(&self, body: &[u8]) -> Result<Reply, Stop> {
        let Self { service, trace, client, may_cache, caller, .. } = self;
        let claim = service.answers.claim();
        let mut call = Call { service, trace, may_cache: *may_cache, caller: *caller, client, answer: &claim };
        let answer = panic::catch_unwind(AssertUnwindSafe(|| (self.handler)(&mut call, body)));
        let answer = answer.map_err(|_| ApiError::bug())??;
        call.admit_answer(answer.json.len())?;
        let coding = self.accepted.filter(|_| answer.json.len() >= SHORTEST_TO_COMPRESS);
        let packed = coding.map(|coding| coding.compress(&answer.json));
        Ok(Reply { bytes: claim.attach(packed.unwrap_or(answer.json)), coding, work: answer.work })
    }
}

/// Counts a request when it is dropped, so that one whose client left is counted too.
struct Tally {
    job: Arc<Job>,
    route: Route,
    outcome: Option<Result<Work, u16>>,
}

impl Drop for Tally {
    fn drop(&mut self) {
        let Job { service, trace, started, .. } = &*self.job;
        let (entry, took) = (trace.entry.get(), started.elapsed());
        if let (Some(entry), Some(&hit)) = (entry, trace.cache_hit.get()) {
            (if hit { &entry.metrics.cache_hits } else { &entry.metrics.cache_misses }).inc();
        }
        match self.outcome.unwrap_or_else(|| Err(ApiError::client_left().status.as_u16())) {
            Ok(work) => entry.into_iter().for_each(|entry| entry.metrics.record_success(self.route, work, took)),
            Err(status) => {
                let model = entry.map_or("", |entry| &entry.definition.name);
                service.metrics.record_failure(self.route.path(), model, &status.to_string(), took);
            }
        }
    }
}

fn respond(route: Route, trace: &Trace, outcome: Result<Reply, ApiError>) -> Response {
    let mut response = outcome.map_or_else(ApiError::into_response, |reply| {
        let mut response = wire::json_response(reply.bytes);
        if let Some(coding) = reply.coding {
            response.headers_mut().insert(header::CONTENT_ENCODING, coding.header());
            response.headers_mut().insert(header::VARY, header::ACCEPT_ENCODING.into());
        }
        response
    });
    if matches!(route, Route::Encode | Route::Decode) {
        let cache = if trace.cache_hit.get() == Some(&true) { "hit" } else { "miss" };
        response.headers_mut().insert(headers::CACHE, HeaderValue::from_static(cache));
    }
    if let Some(entry) = trace.entry.get() {
        if let Some(ready) = entry.ready() {
            let fingerprint = HeaderValue::from_maybe_shared(ready.fingerprint.clone());
            response.headers_mut().insert(headers::FINGERPRINT, fingerprint.expect("a fingerprint is hexadecimal"));
        }
        response.extensions_mut().insert(ServedBy(entry.clone()));
    }
    response
}

#[cfg(test)]
mod tests {
    use std::sync::atomic::{AtomicBool, Ordering};
    use std::sync::mpsc;
    use std::thread;

    use super::*;
    use crate::http::call::INLINE_PADDING_BYTES;
    use crate::http::encode;
    use crate::model::Scratch;
    use crate::model::load::Hub;
    use crate::service::config::{Config, Settings, Source};
    use crate::testing;

    fn one_thread() -> Arc<Service> {
        let mut definitions = Config::read(Some(&testing::data())).definitions;
        definitions.retain(|definition| definition.name == "bert-cased");
        let settings: Settings = toml::from_str("threads = 1").unwrap();
        let service = Service::new(&settings, Source::default(), definitions).unwrap();
        service.registry.load(&Hub::from_env(None));
        service.into()
    }

    fn ask(service: &Arc<Service>, handler: Handler, keys: &str) -> tokio::task::JoinHandle<Response> {
        let request = Request::new(format!(r#"{{"model": "bert-cased", {keys}}}"#).into());
        tokio::spawn(answer(service.clone(), Route::Encode, handler, request))
    }

    fn long_text() -> String {
        format!(r#""text": "{}""#, "a ".repeat(SMALL_BODY_BYTES))
    }

    #[tokio::test]
    async fn a_small_request_does_not_wait_for_the_pool_and_a_large_one_does() {
        let (service, (release, held)) = (one_thread(), mpsc::channel::<()>());
        let busy = service.clone();
        tokio::spawn(async move { busy.pool.run(0, move || held.recv()).await });
        let long = ask(&service, encode::one, &long_text());
        let padding = format!(r#""text": "a", "padding": "max_length", "max_length": {INLINE_PADDING_BYTES}"#);
        let padded = ask(&service, encode::one, &padding);
        assert_eq!(ask(&service, encode::one, r#""text": "a""#).await.unwrap().status(), 200);
        assert!(!long.is_finished() && !padded.is_finished());

        drop(release);
        assert_eq!([long.await.unwrap().status(), padded.await.unwrap().status()], [200, 200]);
    }

    #[tokio::test]
    async fn a_panic_fails_one_request_and_nothing_else() {
        let service = one_thread();
        for text in [r#""text": "a""#.to_owned(), long_text()] {
            let broken = ask(&service, |_, _| Scratch::with(|_| panic!("on purpose")), &text);
            assert_eq!(broken.await.unwrap().status(), 500);
            assert_eq!(ask(&service, encode::one, &text).await.unwrap().status(), 200);
        }
        assert_eq!((service.bodies.held(), service.answers.held()), (0, 0));
    }

    #[tokio::test]
    async fn work_under_way_learns_that_its_client_has_left() {
        static STARTED: AtomicBool = AtomicBool::new(false);
        let endless: Handler = |call, _| loop {
            STARTED.store(true, Ordering::Relaxed);
            call.admit_answer(0)?;
            thread::yield_now();
        };
        let service = one_thread();
        let request = ask(&service, endless, &long_text());
        while !STARTED.load(Ordering::Relaxed) {
            tokio::task::yield_now().await;
        }
        request.abort();
        assert_eq!(ask(&service, encode::one, &long_text()).await.unwrap().status(), 200);
        assert!(service.render_metrics().contains(r#"status="499"} 1"#));
    }
}
