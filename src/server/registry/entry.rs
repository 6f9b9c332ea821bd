//! One version of one configured model, and the state that it is in.

use std::panic::{self, AssertUnwindSafe};
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant, SystemTime};

use arc_swap::ArcSwap;
use bytes::Bytes;
use tokend_core::document;
use tokend_core::files::{Hub, LoadError};
use tokend_core::load::{Definition, Load};
use tokend_core::model::{Coverage, Model, Pace};
use tokend_core::output::json::JsonWriter;

use super::stamps::Stamps;
use crate::server::metrics::{Metrics, ModelMetrics};

/// The pause before a failed model is tried again doubles from the one to the other.
const RETRY_PAUSES: [Duration; 2] = [Duration::from_secs(1), Duration::from_secs(300)];

pub struct Entry {
    pub definition: Definition,
    pub metrics: ModelMetrics,
    pub is_lazy: bool,
    /// Held by whoever loads it on demand, so that it is loaded once however many wait.
    pub turn: Arc<tokio::sync::Mutex<()>>,
    state: ArcSwap<State>,
    /// Its languages, which outlast an unloading.
    coverage: ArcSwap<Coverage>,
    last_used: AtomicU64,
    history: Mutex<History>,
}

pub enum State {
    Unloaded,
    Loading,
    Ready(Arc<LoadedModel>),
    Failed(LoadError),
}

#[derive(Default)]
struct History {
    stamps: Option<Stamps>,
    has_loaded: bool,
    failures: u32,
    retry_at: Option<Instant>,
    /// Why the last reload left this version in place, and the version that failed, if there was one.
    stale: Option<(LoadError, Option<Arc<Entry>>)>,
}

/// A loaded model, with its JSON writer and its fingerprint as a header's value.
pub struct LoadedModel {
    pub model: Model,
    pub writer: JsonWriter,
    pub document_defaults: document::Options,
    pub fingerprint: Bytes,
    pub version: Version,
}

/// A number that is unique to one load of one model.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Version(u64);

impl Entry {
    pub fn new(definition: Definition, load: Load, metrics: &Metrics) -> Self {
        let is_lazy = definition.load.unwrap_or(load) == Load::Lazy;
        Self {
            metrics: metrics.for_model(&definition.name),
            turn: Arc::default(),
            state: ArcSwap::from_pointee(if is_lazy { State::Unloaded } else { State::Loading }),
            coverage: ArcSwap::from_pointee(definition.coverage()),
            last_used: 0.into(),
            history: Mutex::default(),
            is_lazy,
            definition,
        }
    }

    pub fn state(&self) -> Arc<State> {
        self.state.load_full()
    }

    pub fn ready(&self) -> Option<Arc<LoadedModel>> {
        if let State::Ready(loaded) = &**self.state.load() { Some(loaded.clone()) } else { None }
    }

    /// Of an eager model, or of a lazy one that has been asked for.
    pub fn error(&self) -> Option<LoadError> {
        if let State::Failed(error) = &**self.state.load() { Some(error.clone()) } else { None }
    }

    pub fn coverage(&self) -> Arc<Coverage> {
        self.coverage.load_full()
    }

    /// Whether its languages are known only once it has been loaded, and it has not been.
    pub fn hides_languages(&self) -> bool {
        self.definition.may_be_multilingual() && !self.history().has_loaded && self.error().is_none()
    }

    pub fn mark_used(&self) {
        static CLOCK: AtomicU64 = AtomicU64::new(1);
        if self.is_lazy {
            self.last_used.store(CLOCK.fetch_add(1, Ordering::Relaxed), Ordering::Relaxed);
        }
    }

    /// Higher is later.
    pub fn last_used(&self) -> u64 {
        self.last_used.load(Ordering::Relaxed)
    }

    /// Loads an eager model. Of a lazy one it finds what it can without a download.
    pub fn prepare(&self, hub: &dyn Hub) {
        if !self.is_lazy {
            return drop(self.load(hub));
        }
        let started = SystemTime::now();
        // An error is met again, and reported, when the model is asked for.
        if !self.definition.may_download() && self.guarded(|| self.definition.recognize(hub)).is_ok() {
            self.history()
                .stamps
                .get_or_insert_with(|| Stamps::new(self.definition.package_path().into_iter(), started));
            self.coverage
                .store(self.ready().map_or_else(|| self.definition.coverage(), |it| it.model.coverage.clone()).into());
        }
    }

    /// Blocks. The caller has the [turn](Self::turn), or knows that no request can ask for the model yet.
    pub fn load(&self, hub: &dyn Hub) -> Result<Arc<LoadedModel>, LoadError> {
        let (Definition { name, optional, .. }, started) = (&self.definition, SystemTime::now());
        if matches!(**self.state.load(), State::Unloaded) {
            self.state.store(State::Loading.into());
        }
        let outcome = self.guarded(|| self.definition.load(hub)).map(|model| Arc::new(LoadedModel::new(model)));
        let mut history = self.history();
        match &outcome {
            Ok(loaded) => {
                let LoadedModel { model, .. } = &**loaded;
                let ms = started.elapsed().unwrap_or_default().as_millis() as u64;
                tracing::info!(model = name, kind = model.kind, fingerprint = %model.fingerprint, ms, "loaded");
                let files = model.paths.iter().filter(|path| *path != self.definition.path()).cloned();
                // Another program may have changed, and nothing shows that.
                let stamps = (model.source.segmenter.pace() != Pace::External)
                    .then(|| Stamps::new(files.chain(self.definition.package_path()), started));
                *history = History { stamps, has_loaded: true, stale: history.stale.take(), ..History::default() };
                self.coverage.store(model.coverage.clone().into());
            }
            Err(error) => {
                // Whoever started the load reports the error of a model that the server needs.
                if *optional || self.is_lazy {
                    tracing::warn!(model = name, %error, "an optional model failed to load");
                }
                let pause = RETRY_PAUSES[1].min(RETRY_PAUSES[0] * (1 << history.failures.min(16)));
                history.retry_at = (self.is_lazy || self.definition.may_download()).then(|| Instant::now() + pause);
                (history.stamps, history.failures) = (None, history.failures + 1);
            }
        }
        self.state.store(outcome.clone().map_or_else(State::Failed, State::Ready).into());
        outcome
    }

    /// The next request for it loads it again. Those under way keep it until they end.
    pub fn unload(&self) {
        self.state.store(State::Unloaded.into());
    }

    /// True once each time that a failed model has waited long enough to be tried again.
    pub fn take_retry(&self) -> bool {
        self.history().retry_at.take_if(|at| *at <= Instant::now()).is_some()
    }

    /// Whether a reload that finds `definition` has nothing to do.
    pub fn is_current(&self, definition: &Definition) -> bool {
        self.definition.is_same_as(definition) && self.history().stamps.as_ref().is_some_and(Stamps::are_current)
    }

    /// Why the last reload left this version in place.
    pub fn reload_error(&self) -> Option<LoadError> {
        self.history().stale.as_ref().map(|(error, _)| error.clone())
    }

    /// The version that was to take its place, and failed.
    pub fn successor(&self) -> Option<Arc<Self>> {
        self.history().stale.as_ref()?.1.clone()
    }

    pub fn set_stale(&self, cause: Option<(LoadError, Option<Arc<Self>>)>) {
        self.history().stale = cause;
    }

    fn history(&self) -> MutexGuard<'_, History> {
        self.history.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn guarded<T>(&self, work: impl FnOnce() -> Result<T, LoadError>) -> Result<T, LoadError> {
        let bug = |_| {
            Err(LoadError::new(
                self.definition.path().display(),
                "loading this model triggered a bug in tokend; please report it",
            ))
        };
        panic::catch_unwind(AssertUnwindSafe(work)).unwrap_or_else(bug)
    }
}

impl LoadedModel {
    pub fn new(model: Model) -> Self {
        static LOADS: AtomicU64 = AtomicU64::new(0);
        Self {
            writer: JsonWriter::new(&model),
            document_defaults: document::Options::of_defaults(&model.defaults.others)
                .expect("the config has checked them"),
            fingerprint: model.fingerprint.to_string().into(),
            version: Version(LOADS.fetch_add(1, Ordering::Relaxed)),
            model,
        }
    }
}
