//! The configured models by name.
//!
//! A reload replaces the whole set at once, and a request keeps the version that it started with.

mod entry;
mod routing;
mod stamps;

use std::collections::BTreeMap;
use std::sync::{Arc, Mutex, OnceLock, PoisonError};

use arc_swap::ArcSwap;
use tokend_core::files::Hub;
use tokend_core::load::{Definition, Load};

pub use entry::{Entry, LoadedModel, State, Version};
pub use routing::Pair;
pub use stamps::{FileStamp, stamps};

use super::metrics::Metrics;
use super::pool;

pub struct Registry {
    models: ArcSwap<Models>,
    /// Set once the first load has succeeded. No reload takes that back: one bad file would
    /// otherwise take every replica out of service.
    ready: OnceLock<()>,
    /// Held during the first load or a reload, so that only one runs at a time.
    loading: Mutex<()>,
}

pub struct Models {
    by_name: BTreeMap<String, Arc<Entry>>,
    by_alias: BTreeMap<String, Arc<Entry>>,
}

impl Registry {
    pub fn new(models: Models) -> Self {
        Self { models: ArcSwap::from_pointee(models), ready: OnceLock::new(), loading: Mutex::new(()) }
    }

    pub fn models(&self) -> Arc<Models> {
        self.models.load_full()
    }

    /// The first load. Each model serves as soon as it is ready.
    pub(super) fn load(&self, hub: &dyn Hub) -> Arc<Models> {
        let _alone = self.loading.lock().unwrap_or_else(PoisonError::into_inner);
        let models = self.models();
        models.prepare(hub);
        if models.entries().all(|entry| entry.error().is_none() || entry.definition.optional || entry.is_lazy) {
            self.ready.get_or_init(|| ());
        }
        models
    }

    /// Whether every eager model has loaded or, being optional, failed.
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
    /// Entries for `definitions`, none of which is loaded yet. `load` is for those that do not say.
    pub fn new(definitions: Vec<Definition>, load: Load, metrics: &Metrics) -> Self {
        definitions.into_iter().map(|definition| Entry::new(definition, load, metrics).into()).collect()
    }

    pub fn get(&self, name: &str) -> Option<&Arc<Entry>> {
        self.by_name.get(name).or_else(|| self.by_alias.get(name))
    }

    /// In the order of their names.
    pub fn entries(&self) -> impl Iterator<Item = &Arc<Entry>> + Clone {
        self.by_name.values()
    }

    /// Loads the eager models and looks at the lazy ones, several at a time.
    pub fn prepare(&self, hub: &dyn Hub) {
        pool::map_blocking(&self.entries().collect::<Vec<_>>(), |entry| entry.prepare(hub));
    }
}

impl FromIterator<Arc<Entry>> for Models {
    fn from_iter<I: IntoIterator<Item = Arc<Entry>>>(entries: I) -> Self {
        let by_name: BTreeMap<_, _> = entries.into_iter().map(|entry| (entry.definition.name.clone(), entry)).collect();
        let aliases =
            by_name.values().flat_map(|entry| entry.definition.aliases.iter().map(|it| (it.clone(), entry.clone())));
        Self { by_alias: aliases.collect(), by_name }
    }
}
