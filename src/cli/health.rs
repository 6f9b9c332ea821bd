//! `tokend health`: the health check of an image that has no curl.

use std::time::Duration;

use super::{Errors, report};
use crate::config::Config;

const TIMEOUT: Duration = Duration::from_secs(3);

/// Ignores errors in the config, since a running server is still healthy after a bad edit.
pub fn run(config: &Config, listen: Option<&str>) -> Result<(), Errors> {
    let address = listen.unwrap_or(config.settings.listen());
    // A proxy in the environment is there for the hub.
    let request = ureq::get(format!("http://{address}/readyz")).config().proxy(None).timeout_global(Some(TIMEOUT));
    request.build().call().map_err(|error| Errors::of([format!("{address} is not ready: {error}")]))?;
    report(format_args!("{address} is ready"));
    Ok(())
}
