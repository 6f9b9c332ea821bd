//! `tokend pull`: downloads every hub file that the config names, so that the server can start offline.
//!
//! An optional model gets only a warning, since the server starts without it too.

use super::{Errors, report};
use crate::config::Config;
use crate::hub::HubClient;
use crate::server::pool;
use tokend_core::files::{LoadError, Location};
use tokend_core::load::Definition;

pub fn run((config, hub): (Config, HubClient)) -> Result<(), Errors> {
    let mut errors = Errors::of(&config.errors);
    let mut fail = |model: &Definition, error: LoadError| match model.optional {
        true => eprintln!("warning: optional model `{}`: {error}", model.name),
        false => errors.add_for_model(&model.name, error),
    };
    let explored = pool::map_blocking(&config.definitions, |model| model.recognize(&hub));
    for (model, outcome) in config.definitions.iter().zip(explored) {
        outcome.unwrap_or_else(|error| fail(model, error));
    }
    let files = config.definitions.iter().flat_map(|model| model.files().into_iter().map(move |file| (model, file)));
    let remote: Vec<_> = files.filter(|(_, file)| matches!(file, Location::Hub(_))).collect();
    let outcomes = pool::map_blocking(&remote, |(model, file)| file.resolve(model.folder(), &hub));
    for ((model, _), outcome) in remote.iter().zip(outcomes) {
        match outcome {
            Ok(path) => report(format_args!("ok {}: {}", model.name, path.display())),
            Err(error) => fail(model, error),
        }
    }
    errors.into_result()
}
