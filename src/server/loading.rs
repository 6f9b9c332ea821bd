//! Loads models while the server runs: the lazy ones on demand and within their budget, and the failed
//! ones again.

use std::sync::Arc;
use std::time::Duration;

use tokend_core::files::{Hub, LoadError};
use tokio::{task, time};

use super::Service;
use super::registry::{Entry, LoadedModel, Models, State};

/// How often the models are looked over for one to try again.
const TICK: Duration = Duration::from_millis(250);

impl Service {
    /// The first load, which blocks.
    pub fn load(&self, hub: &dyn Hub) -> Arc<Models> {
        let models = self.registry.load(hub);
        self.settle_models(None);
        models
    }

    /// Loads a lazy model, unless an earlier caller has done so or has failed to. The load goes on even
    /// if this caller leaves.
    pub async fn load_on_demand(self: &Arc<Self>, entry: &Arc<Entry>) -> Result<Arc<LoadedModel>, LoadError> {
        let turn = entry.turn.clone().lock_owned().await;
        match &*entry.state() {
            State::Ready(loaded) => Ok(loaded.clone()),
            State::Failed(error) => Err(error.clone()),
            State::Unloaded | State::Loading => self.load_in_turn(entry, turn).await,
        }
    }

    async fn load_in_turn(
        self: &Arc<Self>,
        entry: &Arc<Entry>,
        turn: impl Send + 'static,
    ) -> Result<Arc<LoadedModel>, LoadError> {
        // A download would keep the models on disk waiting.
        let loads = &self.loads[usize::from(entry.definition.may_download())];
        let (permit, service, entry) = (loads.clone().acquire_owned().await, self.clone(), entry.clone());
        let load = move || {
            let _held = (turn, permit);
            entry.mark_used();
            let outcome = entry.load(&service.hub());
            service.settle_models(Some(&entry));
            outcome
        };
        task::spawn_blocking(load).await.unwrap_or_else(|error| Err(LoadError::new("tokend", error)))
    }

    /// Unloads the lazy models that were used longest ago, but never `spared`, until the others fit
    /// `max_model_bytes`. Then tells the memory what all models take.
    pub(super) fn settle_models(&self, spared: Option<&Arc<Entry>>) {
        let _alone = self.settling.lock();
        let models = self.registry.models();
        let mut loaded: Vec<_> =
            models.entries().filter_map(|entry| Some((entry, entry.ready()?.model.bytes))).collect();
        loaded.sort_by_cached_key(|(entry, _)| entry.last_used());
        let mut lazy_bytes: usize = loaded.iter().filter(|(entry, _)| entry.is_lazy).map(|(_, bytes)| bytes).sum();
        loaded.retain(|&(entry, bytes)| {
            let goes = entry.is_lazy
                && lazy_bytes > self.limits.model_bytes
                && !spared.is_some_and(|it| Arc::ptr_eq(it, entry));
            if goes {
                tracing::info!(model = entry.definition.name, "unloaded");
                entry.unload();
                lazy_bytes -= bytes;
            }
            !goes
        });
        self.memory.set_models(loaded.iter().map(|(_, bytes)| bytes).sum());
    }

    /// Loads, once, each lazy model that tells its languages in no other way.
    pub async fn learn_languages(self: &Arc<Self>) {
        for entry in self.registry.models().entries().filter(|entry| entry.is_lazy && entry.hides_languages()) {
            // The entry keeps its error.
            let _ = self.load_on_demand(entry).await;
        }
    }

    /// Tries each failed model again when its pause is over. A lazy one waits for its next request.
    pub async fn retry_failed_models(self: Arc<Self>) {
        loop {
            time::sleep(TICK).await;
            for entry in self.registry.models().entries() {
                match entry.successor() {
                    Some(next) if next.take_retry() => {
                        drop(tokio::spawn(self.clone().retry(next, Some(entry.clone()))))
                    }
                    _ if !entry.take_retry() => {}
                    _ if entry.is_lazy => entry.unload(),
                    _ => drop(tokio::spawn(self.clone().retry(entry.clone(), None))),
                }
            }
        }
    }

    /// If it loads, it takes the place of the `stale` version, unless a reload has replaced that meanwhile.
    async fn retry(self: Arc<Self>, entry: Arc<Entry>, stale: Option<Arc<Entry>>) {
        let turn = entry.turn.clone().lock_owned().await;
        let (Ok(_), Some(stale)) = (self.load_in_turn(&entry, turn).await, stale) else { return };
        task::spawn_blocking(move || {
            self.registry.replace(|models| {
                let is_next = stale.successor().is_some_and(|next| Arc::ptr_eq(&next, &entry));
                let newest = |old| if is_next && Arc::ptr_eq(old, &stale) { &entry } else { old };
                (models.entries().map(newest).cloned().collect(), ())
            });
            self.settle_models(None);
        });
    }
}
