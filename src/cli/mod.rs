//! The command line. It exits with 0 on success, 1 after printing every error, and 2 for a wrong flag.

mod check;
mod corpus;
mod health;
mod logging;
mod pull;
mod serve;

use std::env;
use std::ffi::OsString;
use std::fmt::Display;
use std::io::{self, Write};
use std::process::ExitCode;
use std::sync::Arc;

use clap::{CommandFactory, Parser, Subcommand};
use clap_complete::Shell;

use crate::config::{Settings, Source};
use crate::server::registry::Entry;

const EXAMPLES: &str = "\
Examples:
  tokend serve
  tokend serve --config ./config --listen 0.0.0.0:8080 --api-keys-file keys.txt
  echo 'Hello, world!' | tokend encode --model moses
  tokend encode --model vocab.spm --format ids --input train.en.gz --output train.ids.gz
  tokend encode --model hf://google-t5/t5-small --input train.en
  tokend encode --model t5 --columns 1,2 --max-ratio 2 --input train.tsv --output train.sp.tsv
  tokend stats --model t5 --model gpt2 --input train.en
  source <(tokend completions bash)";

/// Tokenize text over HTTP or from the command line, with the same tokens as the library that a model was trained with
#[derive(Parser)]
#[command(version, after_help = EXAMPLES)]
struct Cli {
    #[command(subcommand)]
    command: Command,
}

#[derive(Subcommand)]
enum Command {
    /// Start the HTTP server with the configured models
    Serve {
        #[command(flatten)]
        source: Source,
        #[command(flatten)]
        settings: Box<Settings>,
    },
    /// Load the config and every model, and report all errors
    Check(Source),
    /// Download the model files that the config needs from the Hugging Face Hub
    Pull(Source),
    /// Tokenize a corpus line by line, and optionally filter it
    Encode(corpus::Encode),
    /// Turn lines of tokens or ids back into text
    Decode(corpus::Decode),
    /// Split documents into segments for a translation model, or rebuild them from its translations
    #[command(subcommand)]
    Documents(corpus::Documents),
    /// Show token statistics of a corpus for one or more models
    Stats(corpus::Stats),
    /// Convert token alignments into word alignments
    Remap(corpus::Remap),
    /// Check whether a server is ready; the exit code is 0 if it is, and 1 if not
    Health {
        #[command(flatten)]
        source: Source,
        /// The server's address [default: `listen` in the config, or else 127.0.0.1:8080]
        #[arg(long, env = "TOKEND_LISTEN", value_name = "ADDR")]
        listen: Option<String>,
    },
    /// Print a completion script for a shell
    Completions { shell: Shell },
}

/// Everything that went wrong, a line each.
#[derive(Default)]
struct Errors(Vec<String>);

impl Errors {
    fn of(errors: impl IntoIterator<Item = impl Display>) -> Self {
        Self(errors.into_iter().map(|error| error.to_string()).collect())
    }

    fn of_models<'a>(entries: impl Iterator<Item = &'a Arc<Entry>>) -> Self {
        let mut errors = Self::default();
        for (entry, error) in entries.filter_map(|entry| Some((entry, entry.error()?))) {
            errors.add_for_model(&entry.definition.name, error);
        }
        errors
    }

    fn add_for_model(&mut self, model: &str, error: impl Display) {
        self.0.push(format!("model `{model}`: {error}"));
    }

    fn into_result(self) -> Result<(), Self> {
        if self.0.is_empty() { Ok(()) } else { Err(self) }
    }
}

/// Prints a line on standard output. A closed pipe, as after `head`, is not an error.
fn report(line: impl Display) {
    let _ = writeln!(io::stdout(), "{line}");
}

fn completions(shell: Shell) -> Result<(), Errors> {
    let mut script = Vec::new();
    clap_complete::generate(shell, &mut Cli::command(), "tokend", &mut script);
    report(String::from_utf8_lossy(&script));
    Ok(())
}

/// Runs the `tokend` command with this process's arguments.
pub fn run() -> ExitCode {
    run_with(env::args_os())
}

/// Runs the `tokend` command with these `arguments`, of which the first is the program's name.
pub fn run_with(arguments: impl IntoIterator<Item = OsString>) -> ExitCode {
    let command = Cli::parse_from(arguments).command;
    if !matches!(command, Command::Serve { .. }) {
        logging::show_hub_warnings();
    }
    let outcome = match command {
        Command::Serve { source, settings } => serve::run(source.settled(), *settings),
        Command::Check(source) => check::run(source.settled().open()),
        Command::Pull(source) => pull::run(source.settled().open()),
        Command::Encode(command) => corpus::outcome(command.run()),
        Command::Decode(command) => corpus::outcome(command.run()),
        Command::Documents(command) => corpus::outcome(command.run()),
        Command::Stats(command) => corpus::outcome(command.run()),
        Command::Remap(command) => corpus::outcome(command.run()),
        Command::Health { source, listen } => health::run(&source.settled().open().0, listen.as_deref()),
        Command::Completions { shell } => completions(shell),
    };
    let Err(Errors(errors)) = outcome else { return ExitCode::SUCCESS };
    errors.iter().for_each(|error| eprintln!("error: {error}"));
    ExitCode::FAILURE
}
