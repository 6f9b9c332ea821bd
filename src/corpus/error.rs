//! Why a line, or a whole job, failed. No message quotes the corpus.

use std::io;
use std::path::PathBuf;

use super::ATTEMPTS;
use super::file_type::WrongFileType;
use crate::client;
use tokend_core::model::TokenizeError;
use tokend_core::output::lines::SpaceInToken;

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
    #[error("{0} changed while it was being read; pass --restart once nothing writes to it")]
    InputChanged(String),
    #[error("cannot start threads: {0}")]
    Threads(io::Error),
    #[error("{0}; {remedy}", remedy = .0.cause.remedy())]
    Line(BadLine),
    #[error("{0}; gave up after {ATTEMPTS} attempts; run the job again once the tokenizer works again")]
    Tokenizer(BadLine),
    #[error(transparent)]
    Tokenize(#[from] TokenizeError),
    #[error("{name}: {cause}")]
    FileType { name: String, cause: WrongFileType },
    #[error("--shard reads its input twice, and so needs a file and not a pipe")]
    ShardOfPipe,
    #[error("--resume needs --output to name a file")]
    ResumeOfPipe,
    #[error("writing {0} would replace a file of the model; choose another --output")]
    ModelFile(String),
    #[error("writing {0} would replace the input; choose another --output")]
    SameFile(String),
    #[error("{} exists and has no checkpoint; move it, or pass --restart to overwrite it", .0.display())]
    ForeignPart(PathBuf),
    #[error("another job is writing {}; wait for it, or choose another --output", .0.display())]
    OutputLocked(PathBuf),
    #[error("cannot resume: {0}; pass --restart to discard the unfinished output, or choose another --output")]
    Resume(#[from] ResumeError),
    #[error(transparent)]
    Server(#[from] client::Error),
}

/// Why a job cannot go on from a checkpoint.
#[derive(Debug, thiserror::Error)]
pub enum ResumeError {
    #[error("the input has changed")]
    Input,
    #[error("the model has changed, from fingerprint {was} to {is}")]
    Model { was: String, is: String },
    #[error("the first run had another `{0}`")]
    Setting(String),
    #[error("the checkpoint has version {0}, which this release does not read")]
    Version(u32),
    #[error("{} is damaged", .0.display())]
    Damaged(PathBuf),
}

#[derive(Debug, thiserror::Error)]
#[error("line {}: {cause}", index + 1)]
pub struct BadLine {
    /// Counted from 0, in the whole input and not in the shard.
    pub index: u64,
    pub cause: LineError,
}

/// What is wrong with one line.
#[derive(Debug, thiserror::Error)]
pub enum LineError {
    #[error("byte {} is not UTF-8", .0 + 1)]
    NotUtf8(usize),
    #[error("it is longer than --max-line-bytes, which is {0}")]
    TooLong(usize),
    #[error("item {} is not an id, which is a whole number from 0", .0 + 1)]
    NotAnId(usize),
    #[error("it is not a JSON object with a list of `tokens` or `ids`")]
    NotAnEncoding,
    #[error("a token holds a space, which `--format tokens` would lose")]
    SpaceInToken,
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
            _ => "fix the line, or pass `--on-error blank` to write an empty line for it",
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

impl From<SpaceInToken> for LineError {
    fn from(_: SpaceInToken) -> Self {
        Self::SpaceInToken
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
