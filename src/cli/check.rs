//! `tokend check`

use super::{Faults, report};
use crate::model::load::Hub;
use crate::parts::Vocabulary;
use crate::service::config::Config;
use crate::service::metrics::Metrics;
use crate::service::registry::Registry;

/// Loads the models as the server would. Here an optional model's fault counts too.
pub fn run((config, hub): (Config, Hub)) -> Result<(), Faults> {
    let mut faults = Faults::of(&config.faults);
    let registry = Registry::new(config.definitions, &Metrics::new());
    for (definition, outcome) in registry.load(&hub) {
        let (name, kind) = (&definition.name, definition.recipe.kind());
        match outcome {
            Ok(model) => {
                report(format_args!(
                    "ok {name}: {kind}, {} ids, {}",
                    model.vocabulary().map_or(0, Vocabulary::len),
                    model.fingerprint()
                ));
            }
            Err(fault) => faults.add_for_model(name, fault),
        }
    }
    faults.into_result()
}
