//! `tokend check`

use super::{Faults, report};
use crate::model::load::Hub;
use crate::parts::Vocabulary;
use crate::service::config::Config;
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
    Faults([Faults::of(&config.faults).0, Faults::of_models(models.entries()).0].concat()).into_result()
}
