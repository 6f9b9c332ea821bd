//! Takes a request that tokenizes from its body to its response: admits it, chooses its thread,
//! and counts it.

use std::panic::{self, AssertUnwindSafe};
use std::sync::{Arc, Weak};
use std::time::Instant;

use axum::extract::Request;
use axum::http::{HeaderMap, HeaderValue, header};
use axum::response::{IntoResponse, Response};
use bytes::Bytes;
use self_cell::self_cell;
use tokend_core::engine::{Counts, Threads};
use tokend_core::output::json::Budget;

use super::body::{self, BodyBuffer};
use super::call::{Handler, Task};
use super::compression::{Coding, MIN_BYTES_TO_COMPRESS};
use super::dialect::Dialect;
use super::error::{ApiError, UNLOADED};
use super::middleware::ServedBy;
use super::served::{Served, Trace};
use super::{headers, models};
use crate::server::budget::Claim;
use crate::server::cache::Caller;
use crate::server::memory::{Account, Held};
use crate::server::metrics::Route;
use crate::server::{SMALL_BODY_BYTES, Service};

/// The most work for a thread that serves sockets: about a millisecond.
pub const INLINE_WORK: usize = 48 << 10;
const USUAL_COMPRESSION: usize = 4;

pub async fn answer(service: Arc<Service>, route: Route, handler: Handler, request: Request) -> Response {
    let (head, body) = request.into_parts();
    // This future is dropped when its client leaves, and drops `client` and `guard` with it.
    let client = Arc::new(());
    let mut guard = MetricsGuard { job: Job::new(service, handler, &head.headers, &client), route, outcome: None };
    let job = &guard.job;
    let outcome =
        async { job.run(body::read(&job.service, &job.account, body).await?, Coding::of_body(&head.headers)?).await }
            .await;
    let dialect = || job.trace.dialect.get().copied().unwrap_or(Dialect::of_route(route.path()));
    let outcome = outcome.map_err(|error| error.in_dialect(dialect()));
    guard.outcome = Some(outcome.as_ref().map(|reply| reply.counts).map_err(|error| error.status.as_u16()));
    respond(route, &guard.job.trace, outcome)
}

struct Job {
    service: Arc<Service>,
    account: Arc<Account>,
    handler: Handler,
    cached_for: Option<Caller>,
    accepted: Option<Coding>,
    client: Weak<()>,
    started: Instant,
    trace: Trace,
}

self_cell! {
    /// A body with the task that borrows from it, so that the two can move to another thread.
    struct Planned {
        owner: Bytes,
        #[not_covariant]
        dependent: Task,
    }
}

struct Reply {
    bytes: Bytes,
    coding: Option<Coding>,
    counts: Counts,
}

impl Job {
    fn new(service: Arc<Service>, handler: Handler, headers: &HeaderMap, client: &Arc<()>) -> Arc<Self> {
        let no_store = headers::list(headers, header::CACHE_CONTROL).any(|it| it.eq_ignore_ascii_case("no-store"));
        Arc::new(Self {
            cached_for: (service.cache.is_on() && !no_store).then(|| Caller::new(headers::bearer_key(headers))),
            accepted: Coding::for_answer(headers),
            client: Arc::downgrade(client),
            started: Instant::now(),
            trace: Trace::default(),
            account: service.memory.account(),
            service,
            handler,
        })
    }

    /// A request that meets a lazy model waits for it, and starts again.
    async fn run(self: &Arc<Self>, body: Bytes, coding: Option<Coding>) -> Result<Reply, ApiError> {
        let small = coding.filter(|_| body.len() <= SMALL_BODY_BYTES);
        let plain =
            small.and_then(|it| it.decompress_small(&body, SMALL_BODY_BYTES.min(self.service.limits.body_bytes)));
        let (body, coding) = plain.map_or((body, coding), |plain| (plain, None));
        loop {
            match (self.attempt(body.clone(), coding).await, self.trace.entry.get()) {
                (Err(error), Some(entry)) if error.code == UNLOADED => {
                    let loaded = models::loaded(&self.service, entry).await?;
                    self.trace.loaded.get_or_init(|| loaded);
                }
                (Err(error), None) if error.code == UNLOADED => self.service.learn_languages().await,
                (outcome, _) => return outcome,
            }
        }
    }

    /// Runs little work on this thread, and any other on the pool. No request is parsed twice for that.
    async fn attempt(self: &Arc<Self>, body: Bytes, coding: Option<Coding>) -> Result<Reply, ApiError> {
        if body.len() > SMALL_BODY_BYTES || coding.is_some() {
            let job = self.clone();
            let work = body.len().max(SMALL_BODY_BYTES) * if coding.is_some() { USUAL_COMPRESSION } else { 1 };
            let on_pool = self.service.pool.run(work, move || {
                let plain = coding
                    .map(|coding| coding.decompress(&body, BodyBuffer::new(&job.service, &job.account)))
                    .transpose()?;
                let body = plain.unwrap_or(body);
                let _lists = job.admit_lists(&body)?;
                job.finish(&job.plan(body)?, job.service.pool.threads())
            });
            return on_pool.await;
        }
        let planned = self.plan(body)?;
        match planned.with_dependent(|_, task| task.work) {
            ..=INLINE_WORK => self.finish(&planned, Threads::Caller),
            work => {
                let job = self.clone();
                self.service.pool.run(work, move || job.finish(&planned, job.service.pool.threads())).await
            }
        }
    }

    /// An item of two bytes takes sixteen once it is parsed, and its list grows by doubling.
    fn admit_lists(&self, body: &[u8]) -> Result<Held, ApiError> {
        let mut held = self.account.hold();
        if body.len() > 1 << 20 {
            held.resize(
                (32 * memchr::memchr_iter(b',', body).count()).min(4 * body.len()).min(self.service.memory.limit() / 4),
            )?;
        }
        Ok(held)
    }

    fn plan(&self, body: Bytes) -> Result<Planned, ApiError> {
        let claim = self.service.answers.claim(&self.account);
        let host = self.host(Threads::Caller, &claim);
        without_panic(|| Planned::try_new(body, |body| (self.handler)(&host.call(), body)))
    }

    fn finish(&self, planned: &Planned, threads: Threads) -> Result<Reply, ApiError> {
        let claim = self.service.answers.claim(&self.account);
        let host = Served { work: planned.with_dependent(|_, task| task.work), ..self.host(threads, &claim) };
        let (call, loaded) = (host.call(), self.trace.loaded.get().ok_or_else(ApiError::bug)?);
        let answer = without_panic(|| planned.with_dependent(|_, task| (task.run)(&call, loaded)))?;
        call.admit_answer(answer.json.len())?;
        let coding = self.accepted.filter(|_| answer.json.len() >= MIN_BYTES_TO_COMPRESS);
        let packed = coding.map(|coding| coding.compress(&answer.json));
        Ok(Reply { bytes: claim.attach(packed.unwrap_or(answer.json)), coding, counts: answer.counts })
    }

    fn host<'a>(&'a self, threads: Threads<'a>, answer: &'a Claim) -> Served<'a> {
        let Self { service, account, trace, client, cached_for, .. } = self;
        Served { service, account, trace, threads, work: 0, cached_for: *cached_for, client, answer }
    }
}

/// A panic fails its own request, and nothing else.
fn without_panic<T>(work: impl FnOnce() -> Result<T, ApiError>) -> Result<T, ApiError> {
    panic::catch_unwind(AssertUnwindSafe(work)).unwrap_or_else(|_| Err(ApiError::bug()))
}

/// Records a request in the metrics on drop, so that a request whose client left is counted too.
struct MetricsGuard {
    job: Arc<Job>,
    route: Route,
    outcome: Option<Result<Counts, u16>>,
}

impl Drop for MetricsGuard {
    fn drop(&mut self) {
        let Job { service, trace, started, .. } = &*self.job;
        let (entry, took) = (trace.entry.get(), started.elapsed());
        if let (Some(entry), Some(&hit)) = (entry, trace.cache_hit.get()) {
            (if hit { &entry.metrics.cache_hits } else { &entry.metrics.cache_misses }).inc();
        }
        match self.outcome.unwrap_or_else(|| Err(ApiError::client_left().status.as_u16())) {
            Ok(counts) => entry.into_iter().for_each(|entry| entry.metrics.record_success(self.route, counts, took)),
            Err(status) => {
                let model = entry.map_or("", |entry| &entry.definition.name);
                service.metrics.record_failure(self.route.path(), model, &status.to_string(), took);
            }
        }
    }
}

fn respond(route: Route, trace: &Trace, outcome: Result<Reply, ApiError>) -> Response {
    let mut response = outcome.map_or_else(ApiError::into_response, |reply| {
        let mut response = headers::json_response(reply.bytes);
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
        if let Some(name) = trace.is_routed.get().and_then(|()| HeaderValue::try_from(&entry.definition.name).ok()) {
            response.headers_mut().insert(headers::MODEL, name);
        }
        if let Some(ready) = trace.loaded.get() {
            let fingerprint = HeaderValue::from_maybe_shared(ready.fingerprint.clone());
            response.headers_mut().insert(headers::FINGERPRINT, fingerprint.expect("a fingerprint is hexadecimal"));
        }
        response.extensions_mut().insert(ServedBy(entry.clone()));
    }
    response
}

#[cfg(test)]
mod tests {
    use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering};
    use std::sync::mpsc;
    use std::thread;

    use tokend_core::files::NoHub;
    use tokend_core::model::Scratch;

    use super::*;
    use crate::config::{Config, Settings, Source};
    use crate::server::http::encode;
    use crate::testing;

    fn one_thread() -> Arc<Service> {
        let mut definitions = Config::read(Some(&testing::data())).definitions;
        definitions.retain(|definition| definition.name == "bert-cased");
        let settings: Settings = toml::from_str("threads = 1").unwrap();
        let service = Service::new(&settings, Source::default(), definitions).unwrap();
        service.load(&NoHub);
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
        let padding = format!(r#""text": "a", "padding": "max_length", "max_length": {INLINE_WORK}"#);
        let padded = ask(&service, encode::one, &padding);
        assert_eq!(ask(&service, encode::one, r#""text": "a""#).await.unwrap().status(), 200);
        assert!(!long.is_finished() && !padded.is_finished());

        drop(release);
        assert_eq!([long.await.unwrap().status(), padded.await.unwrap().status()], [200, 200]);
    }

    #[tokio::test]
    async fn a_small_request_that_goes_to_the_pool_is_parsed_once() {
        static PARSED: AtomicUsize = AtomicUsize::new(0);
        let counting: Handler = |call, body| {
            PARSED.fetch_add(1, Ordering::Relaxed);
            encode::one(call, body).inspect(|task| assert!(task.work > INLINE_WORK))
        };
        let padding = format!(r#""text": "a", "padding": "max_length", "max_length": {INLINE_WORK}"#);
        assert_eq!(ask(&one_thread(), counting, &padding).await.unwrap().status(), 200);
        assert_eq!(PARSED.load(Ordering::Relaxed), 1);
    }

    #[tokio::test]
    async fn a_panic_fails_one_request_and_nothing_else() {
        let service = one_thread();
        for text in [r#""text": "a""#.to_owned(), long_text()] {
            let in_planning: Handler = |_, _| panic!("on purpose");
            let in_running: Handler = |call, _| {
                call.model(models::Wanted { name: Some("bert-cased"), ..Default::default() }, None)?;
                Ok(Task::new(0, |_, _| Scratch::with(|_| panic!("on purpose"))))
            };
            for broken in [in_planning, in_running] {
                assert_eq!(ask(&service, broken, &text).await.unwrap().status(), 500);
            }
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
