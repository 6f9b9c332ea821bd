//! `tokend check`: loads the config as the server would, and reports every error, not just the first.

use std::net::ToSocketAddrs;

use super::{Errors, report};
use crate::config::Config;
use crate::hub::HubClient;
use crate::server::keys::BearerKeys;
use crate::server::metrics::Metrics;
use crate::server::registry::{LoadedModel, Models};
use tokend_core::algorithms::Vocabulary;

/// Unlike the server, it fails for an optional model too.
pub fn run((config, hub): (Config, HubClient)) -> Result<(), Errors> {
    let models = Models::new(config.definitions, &Metrics::new());
    models.load(&hub);
    for entry in models.entries() {
        if let Some(LoadedModel { model, .. }) = entry.ready() {
            let (name, kind) = (&entry.definition.name, entry.definition.kind());
            let ids = model.source.vocabulary().map_or(0, Vocabulary::len);
            report(format_args!("ok {name}: {kind}, {ids} ids, {}", model.fingerprint));
        }
    }
    let (settings, mut errors) = (&config.settings, Errors::of(&config.errors));
    let keys = [BearerKeys::for_api(settings), BearerKeys::for_admin(settings)];
    errors.0.extend(keys.into_iter().filter_map(Result::err).map(|error| error.to_string()));
    let listen = settings.listen();
    errors.0.extend(listen.to_socket_addrs().err().map(|error| format!("cannot listen on {listen}: {error}")));
    errors.0.extend(Errors::of_models(models.entries()).0);
    errors.into_result()
}
