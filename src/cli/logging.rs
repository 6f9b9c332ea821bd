//! The log, on standard error. It never holds a user's text.

use std::io::{self, IsTerminal};
use std::panic;

use tracing::Level;
use tracing_subscriber::filter::Targets;
use tracing_subscriber::fmt;
use tracing_subscriber::prelude::*;

use crate::config::{LogFormat, Settings};

/// For the commands that keep no log. They must still say when they go on without the hub.
pub fn show_hub_warnings() {
    let layer = fmt::layer().with_writer(io::stderr).with_target(false).with_ansi(false).without_time();
    let hub = Targets::new().with_target(concat!(env!("CARGO_CRATE_NAME"), "::hub"), Level::WARN);
    // A program that calls `run` may have a subscriber of its own.
    let _ = tracing_subscriber::registry().with(layer).with(hub).try_init();
}

pub fn start(settings: &Settings) {
    let on_terminal = io::stderr().is_terminal();
    let layer = fmt::layer().with_writer(io::stderr).with_target(false);
    let layer = match settings.log_format.unwrap_or(if on_terminal { LogFormat::Text } else { LogFormat::Json }) {
        LogFormat::Text => layer.with_ansi(on_terminal).boxed(),
        LogFormat::Json => layer.json().flatten_event(true).boxed(),
    };
    // Only this crate's events, since a library's might hold a user's text.
    let ours = Targets::new().with_target(env!("CARGO_CRATE_NAME"), settings.log_level());
    tracing_subscriber::registry().with(layer).with(ours).init();

    // A panic's message may quote the text that was being cut.
    panic::set_hook(Box::new(|panic| tracing::error!(at = panic.location().map(tracing::field::display), "panicked")));
}
