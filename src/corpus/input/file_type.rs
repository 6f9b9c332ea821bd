//! Refuses a file that is not what a job reads or writes, before any output exists.
//!
//! It judges by names and by the input's first lines, and never guesses how else to read them. The
//! first lines are those of the whole input, so every shard and every resumed run agrees.

use std::io;
use std::path::Path;

use super::compression::{self, Compression};
use super::lines::{LineReader, PeekedLine};
use super::{Engine, Error, Format, Job, Operation};

/// How many lines must have one shape for the input to be judged by it.
const LINES_TO_CHECK: usize = 100;

/// What a file is, and what to do about it.
#[derive(Debug, thiserror::Error)]
pub enum WrongFileType {
    #[error("only gzip and zstd are built in; use one of those, or a pipe")]
    Compression,
    #[error(
        "it has a NUL byte near its start, so it is not UTF-8 text; if it is compressed, name it .gz or \
         .zst or unpack it; if it is an archive, extract the text; if it is UTF-16, convert it with iconv"
    )]
    Binary,
    #[error("its lines end in CR alone and would become one line; convert them with `tr '\\r' '\\n'`")]
    CarriageReturns,
    #[error(
        "it has {0}-separated columns, which would be merged into one text; take out one column, or pass \
         --whole-lines if each line is one text"
    )]
    Columns(&'static str),
    #[error(
        "it is JSON Lines, which would be tokenized braces and all; take out the text, as with `jq -r .text`, or \
         pass --whole-lines if each line is one text"
    )]
    JsonToEncode,
    #[error("it is JSON Lines; pass `--format jsonl`, or --whole-lines if its lines are tokens")]
    JsonToDecode,
    #[error("its lines hold only numbers; pass `--format ids`, or `--format tokens` if they are tokens")]
    Ids,
    #[error("this name stands for a binary format, and the output is lines of text; choose another --output")]
    BinaryOutput,
    #[error("this name stands for JSON Lines; pass `--format jsonl`, or choose another --output")]
    JsonOutput,
}

/// What a line looks like. Only a shape that all the first lines share says anything of the input.
#[derive(Clone, Copy, PartialEq)]
enum Shape {
    Text,
    Columns { tabs: usize },
    JsonObject,
    Numbers,
}

pub fn check_names(job: &Job) -> Result<(), Error> {
    let check = |path: Option<&Path>, by_extension: fn(&Job, &str) -> Option<WrongFileType>| {
        let Some(path) = path else { return Ok(()) };
        let wrong = if Compression::is_unsupported(path) {
            Some(WrongFileType::Compression)
        } else {
            by_extension(job, &compression::inner_extension(path))
        };
        wrong.map_or(Ok(()), |cause| Err(Error::FileType { name: path.display().to_string(), cause }))
    };
    check(job.input.as_deref(), wrong_input_extension)?;
    check(job.output.as_deref(), wrong_output_extension)
}

fn wrong_input_extension(job: &Job, extension: &str) -> Option<WrongFileType> {
    match extension {
        _ if accepts_records(job) => None,
        "tsv" => Some(WrongFileType::Columns("tab")),
        "csv" => Some(WrongFileType::Columns("comma")),
        "jsonl" | "ndjson" => Some(unexpected_json(job)),
        _ => None,
    }
}

fn wrong_output_extension(job: &Job, extension: &str) -> Option<WrongFileType> {
    match extension {
        "npy" | "npz" | "parquet" | "arrow" | "tar" => Some(WrongFileType::BinaryOutput),
        "jsonl" | "ndjson" if job.task.format != Format::Jsonl && !job.whole_lines => Some(WrongFileType::JsonOutput),
        _ => None,
    }
}

/// Judges the input by its first lines, which are left to be read.
pub fn wrong_content(job: &Job, engine: &dyn Engine, lines: &mut LineReader) -> io::Result<Option<WrongFileType>> {
    let shared = peek_shared_shape(job, lines)?;
    let head = lines.peeked();
    Ok(match shared {
        _ if is_binary(head) => Some(WrongFileType::Binary),
        _ if !job.whole_lines && has_only_carriage_returns(head) => Some(WrongFileType::CarriageReturns),
        Some((Shape::Columns { .. }, 2..)) => Some(WrongFileType::Columns("tab")),
        // One line of JSON may well be a text, but is never a line of tokens.
        Some((Shape::JsonObject, count)) if count > 1 || is_decoding(job) => Some(unexpected_json(job)),
        Some((Shape::Numbers, _)) if engine.has_ids() => Some(WrongFileType::Ids),
        _ => None,
    })
}

/// The shape of the first lines that are not blank, and how many they are. It waits for lines past
/// the first chunk only while the verdict is open, so a pipe of plain text is answered no later.
fn peek_shared_shape(job: &Job, lines: &mut LineReader) -> io::Result<Option<(Shape, usize)>> {
    let (mut shared, mut bytes) = (None, 0);
    for index in 0..LINES_TO_CHECK {
        let Some(line) = lines.peek_next()? else { break };
        if line.bytes.iter().any(|&byte| byte != b' ') {
            let shape = Shape::of(&line.bytes, job);
            let (before, count) = shared.unwrap_or((shape, 0));
            shared = Some((if before == shape { shape } else { Shape::Text }, count + 1));
        }
        bytes += line.bytes.len() + 1;
        let needs_second_line = index == 0 && (carriage_returns(line) > 1 || !is_utf8(line));
        if bytes >= job.chunk_bytes && matches!(shared, Some((Shape::Text, _))) && !needs_second_line {
            break;
        }
    }
    Ok(shared)
}

impl Shape {
    /// A shape that this job is meant to read counts as text.
    fn of(line: &[u8], job: &Job) -> Self {
        let (tabs, trimmed) = (memchr::memchr_iter(b'\t', line).count(), line.trim_ascii());
        let is_json = || trimmed.strip_prefix(b"{").is_some_and(|rest| rest.trim_ascii_start().starts_with(b"\""));
        let is_number = |word: &str| word.parse::<i64>().is_ok();
        let is_numbers = || str::from_utf8(line).is_ok_and(|line| line.split_ascii_whitespace().all(is_number));
        if is_decoding(job) && job.format_is_default && !trimmed.is_empty() && is_numbers() {
            Self::Numbers
        } else if accepts_records(job) {
            Self::Text
        } else if is_json() && serde_json::from_slice::<serde::de::IgnoredAny>(line).is_ok() {
            Self::JsonObject
        } else if tabs > 0 {
            Self::Columns { tabs }
        } else {
            Self::Text
        }
    }
}

/// A stray NUL further on is common in crawled text, and does not count.
fn is_binary(head: &[PeekedLine]) -> bool {
    let has_nul = |line: &PeekedLine| line.bytes.contains(&0);
    let [first, rest @ ..] = head else { return false };
    has_nul(first)
        // The other half of a line feed of two bytes.
        || rest.first().is_some_and(|second| second.bytes.starts_with(&[0]))
        // A binary header can hold a line feed before its first NUL.
        || !is_utf8(first) && rest.iter().any(has_nul)
}

/// Editors and pipes add a final line feed to such a file, so that alone does not clear it.
fn has_only_carriage_returns(head: &[PeekedLine]) -> bool {
    match head {
        [first, ..] if !first.has_line_feed => carriage_returns(first) > 0,
        [only] => carriage_returns(only) > 1,
        _ => false,
    }
}

fn carriage_returns(line: &PeekedLine) -> usize {
    memchr::memchr_iter(b'\r', line.bytes.trim_ascii_end()).count()
}

fn is_utf8(line: &PeekedLine) -> bool {
    str::from_utf8(&line.bytes).is_ok()
}

fn is_decoding(job: &Job) -> bool {
    matches!(job.task.operation, Operation::Decode(_))
}

/// Whether the job is meant to read lines that have columns or fields.
fn accepts_records(job: &Job) -> bool {
    job.whole_lines || is_decoding(job) && job.task.format == Format::Jsonl
}

fn unexpected_json(job: &Job) -> WrongFileType {
    if is_decoding(job) { WrongFileType::JsonToDecode } else { WrongFileType::JsonToEncode }
}
