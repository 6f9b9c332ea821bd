//! `tokend check`

use std::net::ToSocketAddrs;

use super::{Faults, report};
use crate::model::load::Hub;
use crate::parts::Vocabulary;
use crate::service::config::Config;
use crate::service::keys::Keys;
use crate::service::metrics::Metrics;
use crate::service::registry::{Models, Ready};

/// Loads the models as the server would. Here an optional model's fault counts too.
pub fn run((config, hub): (Config, Hub)) -> Result<(), Faults> {
    let models = Models::new(config.definitions, &Metrics::new());
    models.load(&hub);
    for entry in models.entries() {
        if let Some(Ready { model, .. }) = entry.ready() {
            let (name, kind) = (&entry.definition.name, entry.definition.recipe.kind());
            let ids = model.vocabulary().map_or(0, Vocabulary::len);
            report(format_args!("ok {name}: {kind}, {ids} ids, {}", model.fingerprint()));
        }
    }
    let (settings, mut faults) = (&config.settings, Faults::of(&config.faults));
    let keys = [Keys::for_api(settings), Keys::for_admin(settings)];
    faults.0.extend(keys.into_iter().filter_map(Result::err).map(|fault| fault.to_string()));
    let listen = settings.listen();
    faults.0.extend(listen.to_socket_addrs().err().map(|error| format!("cannot listen on {listen}: {error}")));
    faults.0.extend(Faults::of_models(models.entries()).0);
    faults.into_result()
}
