//! The configured models by name, each loading, ready or failed.
//!
//! A reload replaces the whole set at once, and a request keeps the set that it started with.

use std::collections::BTreeMap;
use std::panic::{self, AssertUnwindSafe};
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, Mutex, OnceLock, PoisonError};
use std::time::Instant;

use arc_swap::ArcSwap;
use bytes::Bytes;
use tokend_core::files::{Hub, LoadError};
use tokend_core::load::Definition;
use tokend_core::model::Model;
use tokend_core::output::json::JsonWriter;

use super::metrics::{Metrics, ModelMetrics};
use super::pool;

pub struct Registry {
    models: ArcSwap<Models>,
    /// Set once the first load has succeeded. No reload takes that back: one bad file would
    /// otherwise take every replica out of service.
    ready: OnceLock<()>,
    /// Held during a load or a reload, so that only one runs at a time.
    loading: Mutex<()>,
}

pub struct Models(BTreeMap<String, Arc<Entry>>);

#[derive(Clone)]
pub struct Entry {
    pub definition: Arc<Definition>,
    pub metrics: Arc<ModelMetrics>,
    outcome: OnceLock<Result<Arc<LoadedModel>, LoadError>>,
    /// Why the last reload left this version in place.
    pub reload_error: Option<LoadError>,
}

/// A loaded model, with its JSON writer and its fingerprint as a header's value.
pub struct LoadedModel {
    pub model: Model,
    pub writer: JsonWriter,
    pub fingerprint: Bytes,
    pub version: Version,
}

/// A number that is unique to one load of one model.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Version(u64);

impl Registry {
    pub fn new(definitions: Vec<Definition>, metrics: &Metrics) -> Self {
        let models = Models::new(definitions, metrics);
        Self { models: ArcSwap::from_pointee(models), ready: OnceLock::new(), loading: Mutex::new(()) }
    }

    pub fn models(&self) -> Arc<Models> {
        self.models.load_full()
    }

    /// The first load. Each model serves as soon as it is ready.
    pub fn load(&self, hub: &dyn Hub) -> Arc<Models> {
        let _alone = self.loading.lock().unwrap_or_else(PoisonError::into_inner);
        let models = self.models();
        models.load(hub);
        if models.entries().all(|entry| entry.ready().is_some() || entry.definition.optional) {
            self.ready.get_or_init(|| ());
        }
        models
    }

    /// Whether every model has loaded or, being optional, failed.
    pub fn is_ready(&self) -> bool {
        self.ready.get().is_some()
    }

    /// Swaps in the models that `next` makes of the present ones.
    pub(super) fn replace<T>(&self, next: impl FnOnce(&Models) -> (Models, T)) -> T {
        let _alone = self.loading.lock().unwrap_or_else(PoisonError::into_inner);
        let (models, result) = next(&self.models());
        self.models.store(models.into());
        result
    }
}

impl Models {
    /// Entries for `definitions`, none of which is loaded yet.
    pub fn new(definitions: Vec<Definition>, metrics: &Metrics) -> Self {
        let entry = |definition: Definition| Entry {
            metrics: metrics.for_model(&definition.name).into(),
            definition: definition.into(),
            outcome: OnceLock::new(),
            reload_error: None,
        };
        definitions.into_iter().map(entry).collect()
    }

    pub fn get(&self, name: &str) -> Option<&Arc<Entry>> {
        self.0.get(name)
    }

    /// In the order of their names.
    pub fn entries(&self) -> impl Iterator<Item = &Entry> {
        self.0.values().map(Arc::as_ref)
    }

    /// Loads every model, several at a time.
    pub fn load(&self, hub: &dyn Hub) {
        pool::map_blocking(&self.entries().collect::<Vec<_>>(), |entry| {
            entry.outcome.get_or_init(|| entry.load(hub));
        });
    }
}

impl FromIterator<Entry> for Models {
    fn from_iter<I: IntoIterator<Item = Entry>>(entries: I) -> Self {
        Self(entries.into_iter().map(|entry| (entry.definition.name.clone(), entry.into())).collect())
    }
}

impl Entry {
    /// `None` while the model is loading.
    pub fn outcome(&self) -> Option<Result<&LoadedModel, &LoadError>> {
        self.outcome.get().map(Result::as_deref)
    }

    pub fn ready(&self) -> Option<&LoadedModel> {
        self.outcome()?.ok()
    }

    pub fn error(&self) -> Option<&LoadError> {
        self.outcome()?.err()
    }

    /// This version, kept in service because the new one failed with `error`.
    pub(super) fn kept(&self, error: LoadError) -> Self {
        Self { reload_error: Some(error), ..self.clone() }
    }

    fn load(&self, hub: &dyn Hub) -> Result<Arc<LoadedModel>, LoadError> {
        let Definition { name, optional, .. } = &*self.definition;
        let started = Instant::now();
        let outcome = panic::catch_unwind(AssertUnwindSafe(|| self.definition.load(hub).map(LoadedModel::new)))
            .unwrap_or_else(|_| {
                Err(LoadError::new(self.definition.path().display(), "loading this model met a bug in tokend"))
            });
        match &outcome {
            Ok(ready) => {
                let (fingerprint, ms) = (ready.model.fingerprint, started.elapsed().as_millis() as u64);
                tracing::info!(model = name, kind = self.definition.kind(), %fingerprint, ms, "loaded");
            }
            Err(error) if *optional => tracing::warn!(model = name, %error, "an optional model failed to load"),
            // Whoever started the load reports a required model's error.
            Err(_) => {}
        }
        outcome.map(Arc::new)
    }
}

impl LoadedModel {
    fn new(model: Model) -> Self {
        static LOADS: AtomicU64 = AtomicU64::new(0);
        let version = Version(LOADS.fetch_add(1, Ordering::Relaxed));
        Self { writer: JsonWriter::new(&model), fingerprint: model.fingerprint.to_string().into(), version, model }
    }
}
