//! Why a line, or a whole job, failed. No message quotes the corpus.

use std::io;
use std::path::PathBuf;

use super::ATTEMPTS;
use crate::model::Refusal;

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("cannot read {name}: {cause}")]
    Read { name: String, cause: io::Error },
    #[error("cannot write {name}: {cause}")]
    Write { name: String, cause: io::Error },
    #[error("cannot start threads: {0}")]
    Threads(io::Error),
    #[error("{0}; mend it, or pass `--on-error blank` to write an empty line for it")]
    Line(BadLine),
    #[error("{0}; gave up after {ATTEMPTS} attempts; pass --resume once the tokenizer works again")]
    Tokenizer(BadLine),
    #[error(transparent)]
    Refused(#[from] Refusal),
    #[error("{}: only gzip and zstd are built in; use one of those, or a pipe", .0.display())]
    Compression(PathBuf),
    #[error("--shard reads its input twice, and so needs a file and not a pipe")]
    ShardOfPipe,
    #[error("--resume needs --output to name a file")]
    ResumeOfPipe,
    #[error("the output would replace the input; choose another --output")]
    SameFile,
    #[error("another job is writing {}; wait for it, or choose another --output", .0.display())]
    Taken(PathBuf),
    #[error("cannot resume: {0}; run without --resume to start again")]
    Resume(#[from] Mismatch),
    #[error("{server}: {cause}")]
    Server { server: String, cause: String },
}

/// Why a checkpoint is of no use.
#[derive(Debug, thiserror::Error)]
pub enum Mismatch {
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
#[error("line {}: {fault}", index + 1)]
pub struct BadLine {
    /// From 0, in the whole input.
    pub index: u64,
    pub fault: Fault,
}

/// What is wrong with one line.
#[derive(Debug, thiserror::Error)]
pub enum Fault {
    #[error("byte {} is not UTF-8", .0 + 1)]
    NotUtf8(usize),
    #[error("it is longer than --max-line-bytes, which is {0}")]
    TooLong(usize),
    #[error("item {} is not an id, which is a whole number from 0", .0 + 1)]
    NotAnId(usize),
    #[error("it is not a JSON object with a list of `tokens` or `ids`")]
    NotAnEncoding,
    /// By the model or its server, in their words.
    #[error("{0}")]
    Refused(String),
    /// The line may be a good one: the model's analyzer has crashed or hung.
    #[error("{0}")]
    TokenizerFailed(String),
}

impl Fault {
    /// That of an error with the API's `code`.
    pub(super) fn coded(code: &str, message: String) -> Self {
        if code == "tokenizer_failed" { Self::TokenizerFailed(message) } else { Self::Refused(message) }
    }
}

impl From<Refusal> for Fault {
    fn from(refusal: Refusal) -> Self {
        Self::coded(refusal.code(), refusal.to_string())
    }
}

impl Error {
    /// Whether the output's reader has left, as `head` does.
    pub fn is_closed_pipe(&self) -> bool {
        matches!(self, Self::Write { cause, .. } if cause.kind() == io::ErrorKind::BrokenPipe)
    }

    pub(super) fn reading(name: impl ToString) -> impl FnOnce(io::Error) -> Self {
        move |cause| Self::Read { name: name.to_string(), cause }
    }

    pub(super) fn writing(name: impl ToString) -> impl FnOnce(io::Error) -> Self {
        move |cause| Self::Write { name: name.to_string(), cause }
    }
}
