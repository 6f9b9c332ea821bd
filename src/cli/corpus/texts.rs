//! `tokend encode` and `tokend decode`.

use std::hash::{BuildHasher, RandomState};
use std::num::NonZeroUsize;
use std::path::PathBuf;

use clap::{ArgGroup, Args};

use super::job::{self, JobFlags, ModelSource};
use super::{Outcome, mozilla};
use crate::corpus::{self, Backend, DecodeFlags, EncodeFlags, Filter, Format, Operation, Rows, Start, Task, Texts};

#[derive(Args)]
pub struct Encode {
    #[command(flatten)]
    files: Files,

    #[command(flatten, next_help_heading = "Tokenizer options")]
    options: EncodeFlags,

    #[command(flatten, next_help_heading = "Filters")]
    filter: Filter,

    /// Write the line number of each row that a filter drops, and the reason, to this file as JSON Lines
    #[arg(long, value_name = "FILE")]
    rejects: Option<PathBuf>,

    #[command(flatten)]
    job: JobFlags,

    #[command(flatten)]
    source: ModelSource,
}

#[derive(Args)]
pub struct Decode {
    #[command(flatten)]
    files: Files,

    #[command(flatten, next_help_heading = "Tokenizer options")]
    options: DecodeFlags,

    #[command(flatten)]
    job: JobFlags,

    #[command(flatten)]
    source: ModelSource,
}

#[derive(Args)]
#[command(group = ArgGroup::new("what").required(true).args(["model", "tokenizer"]))]
struct Files {
    /// The model: a name from the config, the path of a TOML file, model file or folder, or hf://owner/repo
    #[arg(long, value_name = "NAME|PATH")]
    model: Option<String>,

    /// Use a tokenizer of Mozilla's word alignment pipeline instead of --model; this needs no config
    #[arg(long, value_name = "NAME", conflicts_with = "server")]
    tokenizer: Option<mozilla::Tokenizer>,

    /// The file to read, which may be compressed; pass it twice for the source and the target of a parallel corpus
    /// [default: standard input]
    #[arg(long, alias = "input_path", value_name = "FILE")]
    input: Vec<PathBuf>,

    /// The file to write, which may be compressed; repeat the flag to write each input, column or field to its own file
    /// [default: standard output]
    #[arg(long, alias = "output_path", value_name = "FILE")]
    output: Vec<PathBuf>,

    /// The format that `encode` writes and `decode` reads [default: tokens]
    #[arg(long, ignore_case = true)]
    format: Option<Format>,

    #[command(flatten)]
    rows: RowFlags,
}

#[derive(Args)]
#[group(multiple = false)]
pub struct RowFlags {
    /// Read TSV, and process these columns, counted from 1; two columns are a source text and its translation
    #[arg(long, value_name = "N,…", value_delimiter = ',')]
    columns: Vec<NonZeroUsize>,

    /// Read JSON Lines, and process this field, such as translation.en; two fields are a source text and its
    /// translation
    #[arg(long, value_name = "NAME")]
    field: Vec<String>,

    /// Treat each line as one text, even if the input looks like TSV or JSON Lines
    #[arg(long)]
    pub whole_lines: bool,
}

impl Encode {
    pub fn run(mut self) -> Outcome {
        if self.options.fields.is_some() && self.files.format != Some(Format::Jsonl) {
            return Err("--fields works only with `--format jsonl`; add that, or leave out --fields".into());
        }
        if self.rejects.is_some() && !self.filter.is_on() {
            return Err(
                "--rejects lists the rows that a filter drops, so it needs a filter such as --max-tokens".into()
            );
        }
        let mut drawn_seed = None;
        if let Some(seed @ None) = self.options.sample.as_mut().map(|sample| &mut sample.seed) {
            let output = self.files.output.first().filter(|_| self.job.start() != Start::Restart);
            // 32 bits are short to type, and exact in any reader of JSON.
            *seed =
                output.and_then(|it| corpus::saved_seed(it)).or_else(|| Some(RandomState::new().hash_one(()) >> 32));
            drawn_seed = *seed;
        }
        let texts =
            Texts { filter: self.filter, rejects: self.rejects, ..self.files.texts(Operation::Encode(self.options)) };
        self.files.run(texts, &self.job, &self.source, drawn_seed)
    }
}

impl Decode {
    pub fn run(self) -> Outcome {
        self.files.run(self.files.texts(Operation::Decode(self.options)), &self.job, &self.source, None)
    }
}

impl Files {
    fn texts(&self, operation: Operation) -> Texts {
        let strips_lines = self.tokenizer.is_some() && matches!(operation, Operation::Encode(_));
        Texts {
            task: Task { operation, format: self.format.unwrap_or(Format::Tokens), strips_lines },
            rows: self.rows.rows(),
            filter: Filter::default(),
            whole_lines: self.rows.whole_lines,
            format_is_default: self.format.is_none(),
            outputs: or_stream(&self.output).map(job::output).collect(),
            rejects: None,
        }
    }

    fn run(&self, texts: Texts, job: &JobFlags, source: &ModelSource, drawn_seed: Option<u64>) -> Outcome {
        let (verb, max_line_bytes) = match texts.task.operation {
            Operation::Encode(_) => ("encoded", 1 << 20),
            Operation::Decode(_) => ("decoded", 16 << 20),
        };
        let (run, reading) =
            (job.chunks.begin(verb, source.is_remote()), job.reading(or_stream(&self.input), max_line_bytes));
        let backend = match self.tokenizer {
            Some(tokenizer) => Backend::Local(tokenizer.load()?.into()),
            None => source.backend(self.model.as_deref().unwrap_or_default(), &run)?,
        };
        let work = texts.start(backend, &reading)?;
        drawn_seed.into_iter().for_each(|seed| run.progress.show_seed(seed));
        job.run(run, reading, work.targets(), work)
    }
}

impl RowFlags {
    pub fn rows(&self) -> Rows {
        match (&self.columns[..], &self.field[..]) {
            ([], []) => Rows::Lines,
            ([], names) => Rows::Fields(names.into()),
            (columns, _) => Rows::Columns(columns.iter().map(|column| column.get()).collect()),
        }
    }

    pub fn count(&self) -> usize {
        self.columns.len() + self.field.len()
    }
}

/// The standard stream if there is no path.
fn or_stream(paths: &[PathBuf]) -> impl Iterator<Item = Option<PathBuf>> {
    paths.iter().cloned().map(Some).chain(paths.is_empty().then_some(None))
}
