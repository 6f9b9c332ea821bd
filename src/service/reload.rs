//! Reads the config again while serving: load, run the examples, then swap.
//!
//! A fault never takes away what works. A model that fails keeps its old version, and while any
//! file of the config is unreadable no model is removed. While `tokend.toml` is, none is loaded either.

use serde::Serialize;
use utoipa::ToSchema;

use super::Service;
use super::config::Config;
use super::registry::{Entry, Models};
use crate::model::load::{Hub, LoadError};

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
        // These come first, so that a revoked key does not work on while a model downloads.
        let key_faults = [&self.api_keys, &self.admin_keys].map(|keys| keys.read().err());
        let mut report = self.registry.replace(|old| {
            self.load_next(old, Config::read(self.source.folder()), &Hub::from_env(self.download_dir.clone()))
        });
        for fault in key_faults.into_iter().flatten() {
            report.fail(None, &fault);
        }
        self.metrics.record_reload(report.failed.is_empty());
        let changed = report.loaded.iter().filter(|model| model.changed).count();
        tracing::info!(changed, removed = report.removed.len(), failed = report.failed.len(), "reloaded");
        report
    }

    fn load_next(&self, old: &Models, config: Config, hub: &Hub) -> (Models, Report) {
        let definitions = if config.has_bad_settings { Vec::new() } else { config.definitions };
        let (new, mut report) = (Models::new(definitions, &self.metrics), Report::default());
        new.load(hub);
        let mut entries: Vec<_> = new.entries().map(|entry| report.choose(old, entry)).collect();

        let is_about = |fault: &LoadError, entry: &Entry| fault.is_in(&entry.definition.path);
        for fault in &config.faults {
            report.fail(old.entries().find(|entry| is_about(fault, entry)), fault);
        }
        for missing in old.entries().filter(|entry| new.get(&entry.definition.name).is_none()) {
            match config.faults.iter().find(|fault| is_about(fault, missing)).or(config.faults.first()) {
                Some(fault) => entries.push(missing.kept(fault.clone())),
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
        if let Some(fault) = new.fault() {
            self.fail(Some(new), fault);
            return serving.map_or_else(|| new.clone(), |old| old.kept(fault.clone()));
        }
        let fingerprint = |entry: &Entry| entry.ready().map(|ready| ready.model.fingerprint());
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
