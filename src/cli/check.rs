//! `tokend check`: loads the config as the server would, and reports every error, not just the first.

use std::net::ToSocketAddrs;

use super::{Errors, report};
use crate::config::Config;
use crate::hub::HubClient;
use crate::server::keys::BearerKeys;
use crate::server::metrics::Metrics;
use crate::server::pool;
use crate::server::registry::{LoadedModel, Models};
use tokend_core::algorithms::Vocabulary;
use tokend_core::load::Load;

/// Unlike the server, it fails for an optional or a lazy model too.
pub fn run((config, hub): (Config, HubClient)) -> Result<(), Errors> {
    let models = Models::new(config.definitions, Load::Eager, &Metrics::new());
    let lines = pool::map_blocking(&Vec::from_iter(models.entries()), |entry| {
        let LoadedModel { model, .. } = &*entry.load(&hub).ok()?;
        // Hundreds of models need not fit into memory together.
        entry.unload();
        let ids = model.source.vocabulary().map_or(0, Vocabulary::len);
        Some(format!("ok {}: {}, {ids} ids, {}", entry.definition.name, model.kind, model.fingerprint))
    });
    lines.into_iter().flatten().for_each(report);
    let (settings, mut errors) = (&config.settings, Errors::of(&config.errors));
    let keys = [BearerKeys::for_api(settings), BearerKeys::for_admin(settings)];
    errors.0.extend(keys.into_iter().filter_map(Result::err).map(|error| error.to_string()));
    let listen = settings.listen();
    errors.0.extend(listen.to_socket_addrs().err().map(|error| format!("cannot listen on {listen}: {error}")));
    errors.0.extend(Errors::of_models(models.entries()).0);
    errors.into_result()
}
