//! Prometheus metrics. Every label value is a configured name or one of a fixed set, and a model's
//! handles are resolved once, so a successful request looks nothing up.

use std::sync::{Mutex, OnceLock};
use std::time::Duration;

use prometheus::core::Collector;
use prometheus::{
    Histogram, HistogramOpts, HistogramVec, IntCounter, IntCounterVec, IntGauge, IntGaugeVec, Opts, Registry,
    TextEncoder,
};
use tokend_core::engine::Counts;

const SECONDS: [f64; 14] = [25e-6, 5e-5, 1e-4, 25e-5, 5e-4, 1e-3, 25e-4, 5e-3, 0.01, 0.025, 0.1, 0.25, 1.0, 10.0];
const OK: &str = "200";
/// An alert on an increase misses a series that starts at 1, so these start at 0: the failures of a
/// request that has no model yet, and of one that has.
const FAILURES: [&[&str]; 2] =
    [&["400", "401", "404", "408", "413", "415", "500", "503"], &["400", "409", "413", "422", "500", "503"]];
const RELOAD_OUTCOMES: [&str; 2] = ["failed", "ok"];

/// The routes that tokenize.
#[derive(Clone, Copy)]
pub enum Route {
    Encode,
    BatchEncode,
    Decode,
    BatchDecode,
    DocumentEncode,
    BatchDocumentEncode,
    DocumentDecode,
    BatchDocumentDecode,
    Tokenize,
    TeiDecode,
    Detokenize,
}

impl Route {
    const ALL: [Self; 11] = [
        Self::Encode,
        Self::BatchEncode,
        Self::Decode,
        Self::BatchDecode,
        Self::DocumentEncode,
        Self::BatchDocumentEncode,
        Self::DocumentDecode,
        Self::BatchDocumentDecode,
        Self::Tokenize,
        Self::TeiDecode,
        Self::Detokenize,
    ];

    pub fn path(self) -> &'static str {
        match self {
            Self::Encode => "/v1/encode",
            Self::BatchEncode => "/v1/batch/encode",
            Self::Decode => "/v1/decode",
            Self::BatchDecode => "/v1/batch/decode",
            Self::DocumentEncode => "/v1/documents/encode",
            Self::DocumentDecode => "/v1/documents/decode",
            Self::BatchDocumentEncode => "/v1/batch/documents/encode",
            Self::BatchDocumentDecode => "/v1/batch/documents/decode",
            Self::Tokenize => "/tokenize",
            Self::TeiDecode => "/decode",
            Self::Detokenize => "/detokenize",
        }
    }

    fn operation(self) -> &'static str {
        if self.path().ends_with("encode") || matches!(self, Self::Tokenize) { "encode" } else { "decode" }
    }
}

pub struct Metrics {
    registry: Registry,
    requests: IntCounterVec,
    durations: HistogramVec,
    tokens: IntCounterVec,
    input_bytes: IntCounterVec,
    unknown_tokens: IntCounterVec,
    failed_items: IntCounterVec,
    cache_hits: IntCounterVec,
    cache_misses: IntCounterVec,
    cache_bytes: IntGauge,
    held_bytes: IntGaugeVec,
    ready: IntGaugeVec,
    loaded: IntGaugeVec,
    memory: IntGauge,
    stale: IntGaugeVec,
    reloads: IntCounterVec,
    /// Held during a scrape, which empties and refills the gauges of the models.
    rendering: Mutex<()>,
}

/// The bytes held just now.
pub struct HeldBytes {
    pub cache: u64,
    pub bodies: usize,
    pub answers: usize,
    /// With working memory.
    pub all: usize,
}

pub struct ModelState<'a> {
    pub name: &'a str,
    pub is_ready: bool,
    pub is_loaded: bool,
    pub is_stale: bool,
}

pub struct ModelMetrics {
    name: String,
    routes: [RouteMetrics; Route::ALL.len()],
    durations: HistogramVec,
    input_bytes: IntCounter,
    unknown_tokens: IntCounter,
    failed_items: IntCounter,
    pub cache_hits: IntCounter,
    pub cache_misses: IntCounter,
}

struct RouteMetrics {
    successes: IntCounter,
    /// With hundreds of models, the buckets of unused routes would be most of a scrape.
    duration: OnceLock<Histogram>,
    tokens: IntCounter,
}

impl Metrics {
    pub fn new() -> Self {
        let registry = Registry::new();
        let counter =
            |name: &str, help: &str, labels: &[&str]| add(&registry, IntCounterVec::new(Opts::new(name, help), labels));
        let by_model = |name, help| counter(name, help, &["model"]);
        let durations = HistogramOpts::new(
            "tokend_request_duration_seconds",
            "Time from receiving a request's headers to its response.",
        );
        let gauge = |name: &str, help: &str, label| add(&registry, IntGaugeVec::new(Opts::new(name, help), &[label]));
        let reloads = counter("tokend_reloads_total", "Reloads of the config.", &["outcome"]);
        RELOAD_OUTCOMES.iter().for_each(|outcome| reloads.with_label_values(&[outcome]).reset());
        let requests = counter("tokend_requests_total", "Requests to encode or decode.", &["route", "model", "status"]);
        start_at_zero(&requests, "", FAILURES[0]);
        Self {
            requests,
            durations: add(&registry, HistogramVec::new(durations.buckets(SECONDS.into()), &["route", "model"])),
            tokens: counter(
                "tokend_tokens_total",
                "Tokens encoded or decoded, not counting padding.",
                &["model", "operation"],
            ),
            input_bytes: by_model("tokend_input_bytes_total", "Bytes of text encoded."),
            unknown_tokens: by_model("tokend_unknown_tokens_total", "Unknown tokens produced by encoding."),
            failed_items: by_model("tokend_failed_items_total", "Batch items that failed."),
            cache_hits: by_model("tokend_cache_hits_total", "Requests answered from the cache."),
            cache_misses: by_model("tokend_cache_misses_total", "Requests that were not found in the cache."),
            cache_bytes: add(&registry, IntGauge::new("tokend_cache_bytes", "The size of the cache.")),
            held_bytes: gauge("tokend_in_flight_bytes", "Bytes that large requests hold.", "part"),
            ready: gauge("tokend_model_ready", "1 if the model serves, or is lazy and has not failed.", "model"),
            loaded: gauge("tokend_model_loaded", "1 if the model is in memory.", "model"),
            memory: add(
                &registry,
                IntGauge::new("tokend_request_memory_bytes", "The memory that is reserved for open requests."),
            ),
            stale: gauge("tokend_model_stale", "1 if a reload failed, and the old version serves.", "model"),
            rendering: Mutex::new(()),
            reloads,
            registry,
        }
    }

    pub fn for_model(&self, model: &str) -> ModelMetrics {
        start_at_zero(&self.requests, model, FAILURES[1]);
        ModelMetrics {
            name: model.into(),
            durations: self.durations.clone(),
            routes: Route::ALL.map(|route| RouteMetrics {
                successes: self.requests.with_label_values(&[route.path(), model, OK]),
                duration: OnceLock::new(),
                tokens: self.tokens.with_label_values(&[model, route.operation()]),
            }),
            input_bytes: self.input_bytes.with_label_values(&[model]),
            unknown_tokens: self.unknown_tokens.with_label_values(&[model]),
            failed_items: self.failed_items.with_label_values(&[model]),
            cache_hits: self.cache_hits.with_label_values(&[model]),
            cache_misses: self.cache_misses.with_label_values(&[model]),
        }
    }

    /// `model` is a configured name, or empty for a request that named none.
    pub fn record_failure(&self, route: &str, model: &str, status: &str, took: Duration) {
        self.requests.with_label_values(&[route, model, status]).inc();
        self.durations.with_label_values(&[route, model]).observe(took.as_secs_f64());
    }

    pub fn record_reload(&self, is_ok: bool) {
        self.reloads.with_label_values(&[RELOAD_OUTCOMES[usize::from(is_ok)]]).inc();
    }

    pub(super) fn render<'a>(&self, held: HeldBytes, models: impl Iterator<Item = ModelState<'a>>) -> String {
        let _alone = self.rendering.lock().expect("no holder panics");
        self.cache_bytes.set(held.cache as i64);
        self.held_bytes.with_label_values(&["bodies"]).set(held.bodies as i64);
        self.held_bytes.with_label_values(&["answers"]).set(held.answers as i64);
        self.memory.set(held.all as i64);
        self.ready.reset();
        self.loaded.reset();
        self.stale.reset();
        for model in models {
            self.ready.with_label_values(&[model.name]).set(model.is_ready.into());
            self.loaded.with_label_values(&[model.name]).set(model.is_loaded.into());
            self.stale.with_label_values(&[model.name]).set(model.is_stale.into());
        }
        TextEncoder::new().encode_to_string(&self.registry.gather()).expect("gathered metrics are well formed")
    }
}

impl ModelMetrics {
    pub fn record_success(&self, route: Route, counts: Counts, took: Duration) {
        let (path, route) = (route.path(), &self.routes[route as usize]);
        route.successes.inc();
        route
            .duration
            .get_or_init(|| self.durations.with_label_values(&[path, &self.name]))
            .observe(took.as_secs_f64());
        route.tokens.inc_by(counts.tokens as u64);
        self.input_bytes.inc_by(counts.input_bytes as u64);
        self.unknown_tokens.inc_by(counts.unknown_tokens as u64);
        self.failed_items.inc_by(counts.failed_items as u64);
    }
}

fn start_at_zero(requests: &IntCounterVec, model: &str, statuses: &[&str]) {
    for route in Route::ALL {
        statuses.iter().for_each(|status| drop(requests.with_label_values(&[route.path(), model, status])));
    }
}

fn add<C: Collector + Clone + 'static>(registry: &Registry, metric: prometheus::Result<C>) -> C {
    let metric = metric.expect("the metric is well formed");
    registry.register(Box::new(metric.clone())).expect("the metric's name is its own");
    metric
}
