//! The command line. It exits with 0 on success, 1 after printing every error, and 2 for a wrong flag.

mod check;
mod corpus;
mod health;
mod logging;
mod pull;
mod serve;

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

/// Serves tokenizers over HTTP, with the same tokens as the library a model was trained with.
#[derive(Parser)]
#[command(version, after_help = EXAMPLES)]
struct Cli {
    #[command(subcommand)]
    command: Command,
}

#[derive(Subcommand)]
enum Command {
    /// Serve the configured models
    Serve {
        #[command(flatten)]
        source: Source,
        #[command(flatten)]
        settings: Box<Settings>,
    },
    /// Load every model and report every fault
    Check(Source),
    /// Download the hub files that the config names
    Pull(Source),
    /// Tokenize a corpus row for row, and filter it
    Encode(corpus::Encode),
    /// Turn lines of tokens or ids back into text
    Decode(corpus::Decode),
    /// Prepare a dump of documents for a translator, or put its translation together
    #[command(subcommand)]
    Documents(corpus::Documents),
    /// Show how one or more models cut a corpus
    Stats(corpus::Stats),
    /// Turn alignments between tokens into alignments between words
    Remap(corpus::Remap),
    /// Exit with 0 if the server is ready, and else with 1
    Health {
        #[command(flatten)]
        source: Source,
        /// The server's address [default: the config's, or else 127.0.0.1:8080]
        #[arg(long, env = "TOKEND_LISTEN", value_name = "ADDR")]
        listen: Option<String>,
    },
    /// Print the script that completes this command in a shell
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
    let command = Cli::parse().command;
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
