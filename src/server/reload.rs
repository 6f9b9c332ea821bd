//! Reads the config again while serving: load, run the examples, then swap.
//!
//! An error never takes away what works. A model that fails keeps its old version, and while any file of the config
//! is unreadable no model is removed. While `tokend.toml` is unreadable, none is loaded either.

use serde::Serialize;
use tokend_core::files::LoadError;
use utoipa::ToSchema;

use super::Service;
use super::registry::{Entry, Models};
use crate::config::Config;
use crate::hub::HubClient;

/// What a reload did.
#[derive(Default, Serialize, ToSchema)]
#[schema(as = ReloadReport)]
pub struct Report {
    loaded: Vec<Loaded>,
    removed: Vec<String>,
    failed: Vec<Failed>,
}

#[derive(Serialize, ToSchema)]
#[schema(as = LoadedModel)]
struct Loaded {
    name: String,
    fingerprint: String,
    /// Whether the fingerprint is another than before.
    changed: bool,
}

#[derive(Serialize, ToSchema)]
#[schema(as = ReloadFault)]
struct Failed {
    /// Null for a fault of no known model, such as one in a key file.
    name: Option<String>,
    error: String,
}

impl Service {
    /// Blocks until the new models serve.
    pub fn reload(&self) -> Report {
        // The keys come first, so that a revoked key does not work on while a model downloads.
        let key_errors = [&self.api_keys, &self.admin_keys].map(|keys| keys.read().err());
        let mut report = self.registry.replace(|old| {
            self.load_next(old, Config::read(self.source.folder()), &HubClient::from_env(self.download_dir.clone()))
        });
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
        let (new, mut report) = (Models::new(definitions, &self.metrics), Report::default());
        new.load(hub);
        let mut entries: Vec<_> = new.entries().map(|entry| report.choose(old, entry)).collect();

        let is_about = |error: &LoadError, entry: &Entry| error.is_in(entry.definition.path());
        for error in &config.errors {
            report.fail(old.entries().find(|entry| is_about(error, entry)), error);
        }
        for missing in old.entries().filter(|entry| new.get(&entry.definition.name).is_none()) {
            match config.errors.iter().find(|error| is_about(error, missing)).or(config.errors.first()) {
                Some(error) => entries.push(missing.kept(error.clone())),
                None => report.removed.push(missing.definition.name.clone()),
            }
        }
        (entries.into_iter().collect(), report)
    }
}

impl Report {
    /// The version of a model that serves from now on.
    fn choose(&mut self, old: &Models, new: &Entry) -> Entry {
        let name = &new.definition.name;
        let serving = old.get(name).filter(|old| old.ready().is_some());
        if let Some(error) = new.error() {
            self.fail(Some(new), error);
            return serving.map_or_else(|| new.clone(), |old| old.kept(error.clone()));
        }
        let fingerprint = |entry: &Entry| entry.ready().map(|ready| ready.model.fingerprint);
        let changed = serving.and_then(|old| fingerprint(old)) != fingerprint(new);
        self.loaded.extend(fingerprint(new).map(|it| Loaded {
            name: name.clone(),
            fingerprint: it.to_string(),
            changed,
        }));
        new.clone()
    }

    fn fail(&mut self, model: Option<&Entry>, error: &LoadError) {
        let name = model.map(|entry| entry.definition.name.clone());
        tracing::error!(model = name, %error, "not reloaded");
        self.failed.push(Failed { name, error: error.to_string() });
    }
}
