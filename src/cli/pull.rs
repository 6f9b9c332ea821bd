//! `tokend pull`: downloads every hub file that the config names, so that the server can start offline.

use super::{Errors, report};
use crate::model::load::{Hub, Location};
use crate::service::config::Config;
use crate::service::pool;

pub fn run((config, hub): (Config, Hub)) -> Result<(), Errors> {
    let mut faults = Errors::of(&config.faults);
    let explored = pool::map_blocking(&config.definitions, |model| model.recipe.explore(model.folder(), &hub));
    for (model, outcome) in config.definitions.iter().zip(explored) {
        outcome.unwrap_or_else(|fault| faults.add_for_model(&model.name, fault));
    }
    let files =
        config.definitions.iter().flat_map(|model| model.recipe.files().into_iter().map(move |file| (model, file)));
    let remote: Vec<_> = files.filter(|(_, file)| matches!(file, Location::Hub(_))).collect();
    let outcomes = pool::map_blocking(&remote, |(model, file)| file.resolve(model.folder(), &hub));
    for ((model, _), outcome) in remote.iter().zip(outcomes) {
        match outcome {
            Ok(path) => report(format_args!("ok {}: {}", model.name, path.display())),
            Err(fault) => faults.add_for_model(&model.name, fault),
        }
    }
    faults.into_result()
}
