//! Reads the config again while serving: load what has changed, run its examples, then swap.
//!
//! An error never takes away what works. A model that fails keeps its old version, and while any file of the config
//! is unreadable no model is removed. While `tokend.toml` is unreadable, none is loaded either.

use std::sync::Arc;

use serde::Serialize;
use tokend_core::files::LoadError;
use utoipa::ToSchema;

use super::registry::{Entry, Models};
use super::{Service, pool};
use crate::config::Config;
use crate::hub::HubClient;

/// The result of a reload.
#[derive(Default, Serialize, ToSchema)]
#[schema(as = ReloadReport)]
pub struct Report {
    /// The models that loaded.
    loaded: Vec<Loaded>,
    /// The names of the models that are no longer in the config.
    removed: Vec<String>,
    /// The errors that occurred.
    failed: Vec<Failed>,
}

#[derive(Serialize, ToSchema)]
#[schema(as = LoadedModel)]
struct Loaded {
    name: String,
    fingerprint: String,
    /// Whether the fingerprint differs from the one before the reload.
    changed: bool,
}

#[derive(Serialize, ToSchema)]
#[schema(as = ReloadFault)]
struct Failed {
    /// The model's name, or null if the error is not about a known model, such as one in a key file.
    name: Option<String>,
    error: String,
}

impl Service {
    /// Blocks until the new models serve.
    pub fn reload(&self) -> Report {
        // The keys come first, so that a revoked key does not work on while a model downloads.
        let key_errors = [&self.api_keys, &self.admin_keys].map(|keys| keys.read().err());
        let mut report =
            self.registry.replace(|old| self.load_next(old, Config::read(self.source.folder()), &self.hub()));
        self.settle_models(None);
        for error in key_errors.into_iter().flatten() {
            report.fail(None, &error);
        }
        self.metrics.record_reload(report.failed.is_empty());
        let changed = report.loaded.iter().filter(|model| model.changed).count();
        tracing::info!(changed, removed = report.removed.len(), failed = report.failed.len(), "reloaded");
        report
    }

    fn load_next(&self, old: &Models, config: Config, hub: &HubClient) -> (Models, Report) {
        let definitions = if config.has_bad_settings { Vec::new() } else { config.definitions };
        let previous = |name: &String| old.get(name).filter(|old| old.definition.name == *name);
        let (mut entries, mut changed, mut report) = (Vec::new(), Vec::new(), Report::default());
        for definition in definitions {
            match previous(&definition.name).filter(|old| old.is_current(&definition)) {
                Some(same) => entries.push(same.clone()),
                None => changed.push(Arc::new(Entry::new(definition, self.load, &self.metrics))),
            }
        }
        let serving = |entry: &Entry| previous(&entry.definition.name).filter(|old| old.ready().is_some());
        // A lazy model that is in use must prove itself before it takes the old version's place.
        pool::map_blocking(&changed, |new| if serving(new).is_some() { drop(new.load(hub)) } else { new.prepare(hub) });
        entries.extend(changed);
        entries.sort_by(|a, b| a.definition.name.cmp(&b.definition.name));
        let mut entries: Vec<_> = entries.into_iter().map(|new| report.choose(serving(&new), new)).collect();

        let is_about = |error: &LoadError, entry: &Entry| error.is_in(entry.definition.path());
        for error in &config.errors {
            report.fail(old.entries().find(|entry| is_about(error, entry)).map(Arc::as_ref), error);
        }
        let new: Models = entries.iter().cloned().collect();
        let is_missing = |old: &&Arc<Entry>| {
            new.get(&old.definition.name).is_none_or(|it| it.definition.name != old.definition.name)
        };
        for missing in old.entries().filter(is_missing) {
            match config.errors.iter().find(|error| is_about(error, missing)).or(config.errors.first()) {
                Some(error) => {
                    missing.set_stale(Some((error.clone(), None)));
                    entries.push(missing.clone());
                }
                None => report.removed.push(missing.definition.name.clone()),
            }
        }
        (entries.into_iter().collect(), report)
    }
}

impl Report {
    /// The version of a model that serves from now on.
    fn choose(&mut self, serving: Option<&Arc<Entry>>, new: Arc<Entry>) -> Arc<Entry> {
        if let Some(error) = new.error() {
            self.fail(Some(&new), &error);
            serving.inspect(|old| old.set_stale(Some((error, Some(new.clone())))));
            return serving.cloned().unwrap_or(new);
        }
        let fingerprint = |entry: &Entry| entry.ready().map(|ready| ready.model.fingerprint);
        let (name, changed) =
            (new.definition.name.clone(), serving.and_then(|old| fingerprint(old)) != fingerprint(&new));
        self.loaded.extend(fingerprint(&new).map(|it| Loaded { name, fingerprint: it.to_string(), changed }));
        new.set_stale(None);
        new
    }

    fn fail(&mut self, model: Option<&Entry>, error: &LoadError) {
        let name = model.map(|entry| entry.definition.name.clone());
        tracing::error!(model = name, %error, "not reloaded");
        self.failed.push(Failed { name, error: error.to_string() });
    }
}
