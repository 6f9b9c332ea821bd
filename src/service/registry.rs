//! The configured models by name, each loading, ready or failed.

use std::collections::BTreeMap;
use std::panic::{self, AssertUnwindSafe};
use std::sync::{Arc, OnceLock};
use std::time::Instant;

use bytes::Bytes;

use super::config::Definition;
use super::json::Writer;
use super::metrics::{Metrics, ModelMetrics};
use super::pool;
use crate::model::Model;
use crate::model::load::{Hub, LoadError};

pub struct Registry {
    entries: BTreeMap<String, Arc<Entry>>,
}

pub struct Entry {
    pub definition: Definition,
    pub metrics: ModelMetrics,
    outcome: OnceLock<Result<Ready, LoadError>>,
}

/// A loaded model, with what is prepared for its answers.
pub struct Ready {
    pub model: Model,
    pub writer: Writer,
    pub fingerprint: Bytes,
}

impl Registry {
    pub fn new(definitions: Vec<Definition>, metrics: &Metrics) -> Self {
        let entry = |definition: Definition| {
            let metrics = metrics.for_model(&definition.name);
            (definition.name.clone(), Arc::new(Entry { definition, metrics, outcome: OnceLock::new() }))
        };
        Self { entries: definitions.into_iter().map(entry).collect() }
    }

    pub fn get(&self, name: &str) -> Option<&Arc<Entry>> {
        self.entries.get(name)
    }

    /// In the order of their names.
    pub fn entries(&self) -> impl Iterator<Item = &Entry> {
        self.entries.values().map(Arc::as_ref)
    }

    /// Loads every model, several at a time. Each serves as soon as it is ready.
    pub fn load(&self, hub: &Hub) -> Vec<(&Definition, Result<&Model, &LoadError>)> {
        pool::map_blocking(&self.entries().collect::<Vec<_>>(), |&entry| {
            let outcome = entry.outcome.get_or_init(|| entry.load(hub));
            (&entry.definition, outcome.as_ref().map(|ready| &ready.model))
        })
    }

    /// Whether every model has loaded or, being optional, failed.
    pub fn is_ready(&self) -> bool {
        self.entries().all(|entry| entry.outcome().is_some_and(|outcome| outcome.is_ok() || entry.definition.optional))
    }
}

impl Entry {
    /// `None` while it is loading.
    pub fn outcome(&self) -> Option<&Result<Ready, LoadError>> {
        self.outcome.get()
    }

    fn load(&self, hub: &Hub) -> Result<Ready, LoadError> {
        let Definition { name, path, optional, recipe, .. } = &self.definition;
        let started = Instant::now();
        let outcome = panic::catch_unwind(AssertUnwindSafe(|| self.definition.load(hub).map(Ready::new)))
            .unwrap_or_else(|_| Err(LoadError::new(path.display(), "loading this model met a bug in tokend")));
        match &outcome {
            Ok(ready) => {
                let (fingerprint, ms) = (ready.model.fingerprint(), started.elapsed().as_millis() as u64);
                tracing::info!(model = name, kind = recipe.kind(), %fingerprint, ms, "loaded");
                self.metrics.ready.set(1);
            }
            Err(error) if *optional => tracing::warn!(model = name, %error, "an optional model failed to load"),
            // Whoever started the load stops on these, and reports them.
            Err(_) => {}
        }
        outcome
    }
}

impl Ready {
    fn new(model: Model) -> Self {
        Self { writer: Writer::new(model.vocabulary()), fingerprint: model.fingerprint().to_string().into(), model }
    }
}
