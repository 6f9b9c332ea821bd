//! `tokend check`: loads the config as the server would, and reports every error, not just the first.

use std::net::ToSocketAddrs;

use super::{Errors, report};
use crate::model::load::Hub;
use crate::parts::Vocabulary;
use crate::service::config::Config;
use crate::service::keys::BearerKeys;
use crate::service::metrics::Metrics;
use crate::service::registry::{Models, Ready};

/// Unlike the server, it fails for an optional model too.
pub fn run((config, hub): (Config, Hub)) -> Result<(), Errors> {
    let models = Models::new(config.definitions, &Metrics::new());
    models.load(&hub);
    for entry in models.entries() {
        if let Some(Ready { model, .. }) = entry.ready() {
            let (name, kind) = (&entry.definition.name, entry.definition.recipe.kind());
            let ids = model.vocabulary().map_or(0, Vocabulary::len);
            report(format_args!("ok {name}: {kind}, {ids} ids, {}", model.fingerprint()));
        }
    }
    let (settings, mut faults) = (&config.settings, Errors::of(&config.faults));
    let keys = [BearerKeys::for_api(settings), BearerKeys::for_admin(settings)];
    faults.0.extend(keys.into_iter().filter_map(Result::err).map(|fault| fault.to_string()));
    let listen = settings.listen();
    faults.0.extend(listen.to_socket_addrs().err().map(|error| format!("cannot listen on {listen}: {error}")));
    faults.0.extend(Errors::of_models(models.entries()).0);
    faults.into_result()
}
