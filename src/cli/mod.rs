//! The command line.

mod check;
mod logging;
mod pull;
mod serve;

use std::fmt::Display;
use std::io::{self, Write};
use std::path::PathBuf;
use std::process::ExitCode;

use clap::{Args, Parser, Subcommand};

use crate::model::load::Hub;
use crate::service::config::{Config, Settings};

/// Serves tokenizers over HTTP, with the same tokens as the library a model was trained with.
#[derive(Parser)]
#[command(version)]
struct Cli {
    #[command(subcommand)]
    command: Command,
}

#[derive(Subcommand)]
enum Command {
    /// Serve the configured models
    Serve {
        #[command(flatten)]
        folders: Folders,
        #[command(flatten)]
        settings: Settings,
    },
    /// Load every model and report every fault
    Check(Folders),
    /// Download the hub files that the config names
    Pull(Folders),
}

#[derive(Args)]
struct Folders {
    /// The config folder [default: ./config, or else the built-in models]
    #[arg(long, env = "TOKEND_CONFIG", value_name = "DIR")]
    config: Option<PathBuf>,

    /// Where hub files are kept [default: $HF_HOME/tokend, or ~/.cache/huggingface/tokend]
    #[arg(long, env = "TOKEND_DOWNLOAD_DIR", value_name = "DIR")]
    download_dir: Option<PathBuf>,
}

impl Folders {
    fn open(self) -> (Config, Hub) {
        let config = Config::read(self.config.as_deref());
        let hub = Hub::from_env(self.download_dir.or_else(|| config.settings.download_dir.clone()));
        (config, hub)
    }
}

/// Everything that went wrong, a line each.
#[derive(Default)]
struct Faults(Vec<String>);

impl Faults {
    fn of(faults: impl IntoIterator<Item = impl Display>) -> Self {
        Self(faults.into_iter().map(|fault| fault.to_string()).collect())
    }

    fn add_for_model(&mut self, model: &str, fault: impl Display) {
        self.0.push(format!("model `{model}`: {fault}"));
    }

    fn into_result(self) -> Result<(), Self> {
        if self.0.is_empty() { Ok(()) } else { Err(self) }
    }
}

/// Prints a line of a command's report. A reader that has left is no fault.
fn report(line: impl Display) {
    let _ = writeln!(io::stdout(), "{line}");
}

/// Runs the `tokend` command with this process's arguments.
pub fn run() -> ExitCode {
    let outcome = match Cli::parse().command {
        Command::Serve { folders, settings } => serve::run(folders.open(), settings),
        Command::Check(folders) => check::run(folders.open()),
        Command::Pull(folders) => pull::run(folders.open()),
    };
    let Err(Faults(faults)) = outcome else { return ExitCode::SUCCESS };
    faults.iter().for_each(|fault| eprintln!("error: {fault}"));
    ExitCode::FAILURE
}
