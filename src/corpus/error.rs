//! Why a line, or a whole job, failed. No message quotes the corpus.

use std::io;
use std::path::PathBuf;

use tokend_core::document;
use tokend_core::model::TokenizeError;
use tokend_core::output::lines::SpaceInToken;

use crate::client;

/// How often a chunk is given to a tokenizer that fails on it.
pub const ATTEMPTS: usize = 3;

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("cannot read {name}: {cause}")]
    Read { name: String, cause: io::Error },
    #[error("cannot write {name}: {cause}")]
    Write { name: String, cause: io::Error },
    #[error("cannot write {name}: {cause}; the work is kept, so run the job again once that is fixed")]
    Finish { name: String, cause: io::Error },
    /// The reader has left early, as `head` does.
    #[error("standard output was closed")]
    StdoutClosed,
    #[error(
        "{0} changed while it was being read; wait until nothing writes to it, and run the job again with --restart"
    )]
    InputChanged(String),
    #[error("cannot start threads: {0}")]
    Threads(io::Error),
    #[error("{0}; {remedy}", remedy = .0.cause.remedy())]
    Line(BadLine),
    #[error("{0}; fix the line, or remove it")]
    Uncounted(BadLine),
    #[error("{0}; gave up after {ATTEMPTS} attempts; run the job again once the tokenizer works")]
    Tokenizer(BadLine),
    #[error(transparent)]
    Tokenize(#[from] TokenizeError),
    #[error(transparent)]
    Document(#[from] document::Error),
    #[error("{0}")]
    Flags(&'static str),
    #[error("the model's [defaults] table is invalid: {0}")]
    Defaults(String),
    #[error("{first} has {wanted} {unit}, but {other} has {lines} lines; the two numbers must be equal")]
    UnequalLengths { first: String, wanted: u64, unit: &'static str, other: String, lines: u64 },
    #[error("{0}; {remedy}", remedy = .0.cause.remedy_for_layouts())]
    Layouts(BadLine),
    #[error(
        "the layouts were written with `--format {written}`, not `--format {given}`; leave out --format, or encode \
         the documents again in the format that the translator uses"
    )]
    LayoutsOfOtherFormat { written: String, given: String },
    #[error(
        "the layouts were written with the model whose fingerprint is {written}, but --model has {given}; use the \
         model that encoded the documents, or pass `--fingerprint {given}` if the translations really are this model's"
    )]
    LayoutsOfOtherModel { written: String, given: String },
    #[error("{name}: {cause}")]
    FileType { name: String, cause: WrongFileType },
    #[error("--shard reads the input twice, so it needs a file and not a pipe; pass the file as --input")]
    ShardOfPipe,
    #[error("--resume needs --output to name a file, because output to a pipe cannot be resumed")]
    ResumeOfPipe,
    #[error("writing {0} would replace a file of the model; choose another --output")]
    ModelFile(String),
    #[error("writing {0} would replace the input; choose another --output")]
    SameFile(String),
    #[error(
        "the two outputs {first} and {second} would write to the same file; give each a name of its own, and not \
         another's with `.part` or `.checkpoint` added"
    )]
    OutputsCollide { first: String, second: String },
    #[error("{} exists and has no checkpoint; move it, or pass --restart to overwrite it", .0.display())]
    ForeignPart(PathBuf),
    #[error("another job is writing {}; wait for it, or choose another --output", .0.display())]
    OutputLocked(PathBuf),
    #[error("cannot resume: {0}; pass --restart to discard the unfinished output, or choose another --output")]
    Resume(#[from] ResumeError),
    #[error(transparent)]
    Server(#[from] client::Error),
}

/// What a file is, and what to do about it.
#[derive(Debug, thiserror::Error)]
pub enum WrongFileType {
    #[error(
        "tokend supports only gzip, zstd, xz and bzip2 compression; use one of those, or pipe the data through \
         another program"
    )]
    Compression,
    #[error(
        "it has a NUL byte near its start, so it is not UTF-8 text; if it is compressed, give it that \
         extension or unpack it; if it is an archive, extract the text; if it is UTF-16, convert it with iconv"
    )]
    Binary,
    #[error(
        "its lines end in a carriage return alone and would be read as one line; convert them with `tr '\\r' '\\n'`"
    )]
    CarriageReturns,
    #[error(
        "it has tab-separated columns, which would be merged into one text; choose the columns with --columns, or \
         pass --whole-lines if each line is one text"
    )]
    Columns,
    #[error(
        "it has comma-separated columns, which would be merged into one text; convert it to TSV for --columns, or \
         pass --whole-lines if each line is one text"
    )]
    Commas,
    #[error("its first lines have no tab, so it has no columns; convert it to TSV, or leave out --columns")]
    WithoutColumns,
    #[error("all its cells are in quotes, which would be tokenized as part of the text; export it without quoting")]
    Quoted,
    #[error(
        "it is JSON Lines, so the JSON syntax would be tokenized too; choose the field with --field, or pass \
         --whole-lines if each line is one text"
    )]
    JsonToEncode,
    #[error("it is JSON Lines; pass `--format jsonl` or --field, or pass --whole-lines if its lines are tokens")]
    JsonToDecode,
    #[error("its lines contain only numbers; pass `--format ids`, or `--format tokens` if the numbers are tokens")]
    Ids,
    #[error(
        "it looks like plain text, but the documents were encoded as tokens; for a translator that reads and writes \
         text, encode them with `--format text`, or pass `--format tokens` if these lines really are tokens"
    )]
    TextForTokens,
    #[error(
        "it looks like tokens, but the documents were encoded with `--format text`; have the translator write text, \
         or pass `--format text` if these lines really are text"
    )]
    TokensForText,
    #[error(
        "this file extension is that of a binary format, but the output is lines of text; choose another --output, or \
         pass `--format npy`"
    )]
    BinaryOutput,
    #[error(
        "this file extension means JSON Lines, but the output is not JSON; pass `--format jsonl`, or choose another \
         --output"
    )]
    JsonOutput,
    #[error("`--format npy` writes an uncompressed NumPy file; pass an --output that ends in .npy")]
    ArrayOutput,
}

/// Why a job cannot go on from a checkpoint.
#[derive(Debug, thiserror::Error)]
pub enum ResumeError {
    #[error("the input has changed since the job stopped")]
    Input,
    #[error("the model has changed, from fingerprint {was} to {is}")]
    Model { was: String, is: String },
    #[error("the unfinished job was started with a different `{0}`")]
    Setting(String),
    #[error("the checkpoint has version {0}, which this release of tokend cannot read")]
    Version(u32),
    #[error("{} is damaged", .0.display())]
    Damaged(PathBuf),
    #[error("{} has been changed since the job stopped", .0.display())]
    Rewritten(PathBuf),
    #[error("{} is the unfinished output of another job", .0.display())]
    OtherJob(PathBuf),
}

#[derive(Debug, thiserror::Error)]
#[error("line {}{place}: {cause}", index + 1)]
pub struct BadLine {
    /// Counted from 0, in the whole input and not in the shard.
    pub index: u64,
    /// Which file or column, as ` of a.de`, where a row has several.
    pub place: String,
    pub cause: LineError,
}

/// What is wrong with one line.
#[derive(Clone, Debug, thiserror::Error)]
pub enum LineError {
    #[error("byte {} is not valid UTF-8", .0 + 1)]
    NotUtf8(usize),
    #[error("it is longer than --max-line-bytes, which is {0}")]
    TooLong(usize),
    #[error("item {} is not a token id, which must be a non-negative integer", .0 + 1)]
    NotAnId(usize),
    #[error("it is not a JSON object with a list of `tokens` or `ids`")]
    NotAnEncoding,
    #[error("a token contains a space, which `--format tokens` cannot represent")]
    SpaceInToken,
    #[error("its result contains a tab, which would add a column")]
    TabInColumn,
    #[error("it has no column {0}")]
    NoColumn(usize),
    #[error("it has more columns than the usual {0}, so one of its texts may contain a tab")]
    TooManyColumns(usize),
    #[error("it is not a JSON object")]
    NotAnObject,
    #[error("it has no field `{0}`")]
    NoField(String),
    #[error("the value is not a string of valid Unicode")]
    NotAString,
    #[error("item {} is not a link between a source token and a target token of this line, such as `0-1`", .0 + 1)]
    NotALink(usize),
    #[error("its tokens do not match the text that they should come from")]
    OtherTokens,
    #[error("it is not a row of layouts as `tokend documents encode` writes them")]
    NotALayout,
    #[error(
        "decoding this document would take a request of about {size} {unit}, but a server with default settings \
         accepts at most {limit}"
    )]
    TooLargeForServer { size: usize, unit: &'static str, limit: usize },
    #[error("its layouts would make a line of {bytes} bytes, but `tokend documents decode` reads at most {limit}")]
    LayoutTooLong { bytes: usize, limit: usize },
    /// The model or the server refused the line, with this message.
    #[error("{0}")]
    Refused(String),
    /// The line may be a good one: the model's analyzer has crashed or hung.
    #[error("{0}")]
    TokenizerFailed(String),
}

impl LineError {
    fn remedy(&self) -> &'static str {
        match self {
            Self::SpaceInToken => "use `--format jsonl` or `--format ids`",
            Self::TabInColumn => "pass a separate --output for each column",
            Self::OtherTokens => {
                "check that the files belong together, and pass the --tokenizer or --model and the languages that \
                 produced the tokens"
            }
            Self::TooLargeForServer { .. } => {
                "split the document, or raise --max-line-bytes above 8 MiB and decode without --server or on a server \
                 with higher limits"
            }
            Self::LayoutTooLong { .. } => "split the row, or pass `--on-error blank` to leave it out",
            _ => "fix the line, or pass `--on-error blank` to write an empty line for it",
        }
    }

    fn remedy_for_layouts(&self) -> &'static str {
        match self {
            Self::TooLong(_) => "raise --max-line-bytes, or leave it out",
            _ => "give --layouts the file that `tokend documents encode` wrote, unchanged",
        }
    }

    /// From an error of the API, by its `code`.
    pub(super) fn from_code(code: &str, message: String) -> Self {
        if code == "tokenizer_failed" { Self::TokenizerFailed(message) } else { Self::Refused(message) }
    }
}

impl From<TokenizeError> for LineError {
    fn from(error: TokenizeError) -> Self {
        Self::from_code(error.code(), error.to_string())
    }
}

impl From<document::Error> for LineError {
    fn from(error: document::Error) -> Self {
        Self::from_code(error.code(), error.to_string())
    }
}

impl From<SpaceInToken> for LineError {
    fn from(_: SpaceInToken) -> Self {
        Self::SpaceInToken
    }
}

impl WrongFileType {
    pub(super) fn of(self, name: impl ToString) -> Error {
        Error::FileType { name: name.to_string(), cause: self }
    }
}

impl Error {
    pub(super) fn reading(name: impl ToString) -> impl FnOnce(io::Error) -> Self {
        move |cause| Self::Read { name: name.to_string(), cause }
    }

    pub(super) fn writing(name: impl ToString) -> impl FnOnce(io::Error) -> Self {
        move |cause| Self::Write { name: name.to_string(), cause }
    }
}
