//! `tokend documents encode` and `tokend documents decode`.

use std::path::PathBuf;

use clap::{Args, Subcommand};

use super::Outcome;
use super::job::{self, JobFlags, ModelSource};
use crate::corpus::documents::{
    Claims, Decode, DecodeFlags, Encode, EncodeFlags, Format, MAX_DOCUMENT_BYTES, MAX_LAYOUT_BYTES,
};
use crate::corpus::{Content, Target};

#[derive(Subcommand)]
pub enum Documents {
    /// Read documents from JSON Lines, and write one line for each segment and a layouts file
    #[command(mut_arg("field", |field| field.required(true)))]
    Encode(Command<EncodeFlags>),
    /// Rebuild the JSON Lines from the translated segments and the layouts file
    Decode(Command<DecodeFlags>),
}

#[derive(Args)]
pub struct Command<Options: Args> {
    /// The model: a name from the config, the path of a TOML file, model file or folder, or hf://owner/repo
    #[arg(long, value_name = "NAME|PATH")]
    model: String,

    /// The JSON field that contains a document; repeat the flag for several fields
    #[arg(long, value_name = "NAME")]
    field: Vec<String>,

    /// The file to read, which may be compressed [default: standard input]
    #[arg(long, value_name = "FILE")]
    input: Option<PathBuf>,

    /// The file to write, which may be compressed [default: standard output]
    #[arg(long, value_name = "FILE")]
    output: Option<PathBuf>,

    /// The layouts file, which encoding writes and decoding reads. It holds everything that is not translated, such as
    /// markup and the other fields
    #[arg(long, value_name = "FILE")]
    layouts: PathBuf,

    /// How each segment is written [default: tokens to encode; to decode, what the layouts file records]
    #[arg(long, ignore_case = true)]
    format: Option<Format>,

    #[command(flatten, next_help_heading = "Tokenizer options")]
    options: Options,

    #[command(flatten)]
    job: JobFlags,

    #[command(flatten)]
    source: ModelSource,
}

impl Documents {
    pub fn run(self) -> Outcome {
        match self {
            Self::Encode(command) => command.run(),
            Self::Decode(command) => command.run(),
        }
    }
}

impl Command<EncodeFlags> {
    fn run(self) -> Outcome {
        let run = self.job.chunks.begin("encoded", self.source.is_remote());
        let backend = self.source.backend(&self.model, &run)?;
        let reading = self.job.reading([self.input], MAX_DOCUMENT_BYTES);
        let work = Encode::new(backend, self.options, self.field, self.format.unwrap_or(Format::Tokens), &reading)?;
        let outputs = vec![
            Target { path: job::output(self.output), content: Content::Lines },
            Target { path: job::output(Some(self.layouts)), content: Content::Json },
        ];
        self.job.run(run, reading, outputs, work)
    }
}

impl Command<DecodeFlags> {
    fn run(self) -> Outcome {
        let run = self.job.chunks.begin("decoded", self.source.is_remote());
        let reading = self.job.reading([Some(self.layouts), self.input], MAX_LAYOUT_BYTES);
        let claims = Claims { format: self.format, is_model_pinned: self.job.fingerprint.is_some() };
        let work = Decode::new(self.source.backend(&self.model, &run)?, self.options, self.field, claims, &reading)?;
        self.job.run(run, reading, vec![Target { path: job::output(self.output), content: Content::Json }], work)
    }
}
