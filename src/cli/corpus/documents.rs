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
    /// Turn JSON Lines of documents into a line for each segment, and a file of layouts
    #[command(mut_arg("field", |field| field.required(true)))]
    Encode(Command<EncodeFlags>),
    /// Put translated lines back into the rows that their layouts hold
    Decode(Command<DecodeFlags>),
}

#[derive(Args)]
pub struct Command<Options: Args> {
    /// A configured name, a model's TOML, a model file or folder, or hf://owner/repo
    #[arg(long, value_name = "NAME|PATH")]
    model: String,

    /// The field that holds a document; may be repeated
    #[arg(long, value_name = "NAME")]
    field: Vec<String>,

    /// The file to read, which may be compressed [default: standard input]
    #[arg(long, value_name = "FILE")]
    input: Option<PathBuf>,

    /// The file to write, which may be compressed [default: standard output]
    #[arg(long, value_name = "FILE")]
    output: Option<PathBuf>,

    /// The file that carries each row's layout and other fields from encoding to decoding
    #[arg(long, value_name = "FILE")]
    layouts: PathBuf,

    /// How each segment is written [default: tokens to encode; to decode, what the layouts file records]
    #[arg(long, ignore_case = true)]
    format: Option<Format>,

    #[command(flatten, next_help_heading = "Options of the API")]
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
