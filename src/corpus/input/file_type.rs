//! Refuses a file that is not what a job reads, before any output exists.
//!
//! It judges by names and by the input's first lines, and never guesses how else to read them. The
//! first lines are those of the whole input, so every shard and every resumed run agrees.

use std::io;
use std::path::Path;

use super::LinesPerRow;
use super::file::InputFile;
use super::lines::{LineReader, PeekedLine};
use crate::corpus::compression::{self, Compression};
use crate::corpus::error::{Error, WrongFileType};

/// How many lines must have one shape for the input to be judged by it.
const LINES_TO_CHECK: usize = 100;

/// What a job's inputs must be.
pub struct Expected<'a> {
    /// One for each input. Those past its end are left to `Input::check`.
    pub holds: Vec<Holds>,
    pub lines_per_row: Option<LinesPerRow>,
    /// Whether the model has ids. Finding out may take a request.
    pub has_ids: &'a dyn Fn() -> bool,
}

/// What each line of a file is.
#[derive(Clone, Copy, PartialEq)]
pub enum Holds {
    Text,
    /// Tokens or ids. If `is_assumed`, nobody has said that they are tokens.
    Encodings {
        is_assumed: bool,
    },
    Columns,
    Json,
    /// One text or encoding, whatever it looks like.
    Anything,
}

/// What a line looks like. Only a shape that all the first lines share says anything of the input.
#[derive(Clone, Copy, PartialEq)]
enum Shape {
    Text,
    Columns { tabs: usize },
    WithoutColumns,
    Quoted,
    JsonObject,
    Numbers,
}

impl Holds {
    pub(super) fn check_name(self, path: &Path) -> Result<(), Error> {
        let wrong = match (self, &*compression::inner_extension(path)) {
            _ if Compression::is_unsupported(path) => WrongFileType::Compression,
            (Self::Anything | Self::Json, _) | (Self::Columns, "tsv" | "csv") => return Ok(()),
            (_, "tsv") => WrongFileType::Columns,
            (_, "csv") => WrongFileType::Commas,
            (_, "jsonl" | "ndjson") => self.unexpected_json(),
            _ => return Ok(()),
        };
        Err(wrong.of(path.display()))
    }

    /// Judges the file by its first lines, which are left to be read.
    pub(super) fn check_content(
        self,
        file: &mut InputFile,
        chunk_bytes: usize,
        has_ids: &dyn Fn() -> bool,
    ) -> Result<(), Error> {
        let shared = self.peek_shared_shape(&mut file.reader, chunk_bytes).map_err(Error::reading(&file.name))?;
        let head = file.reader.peeked();
        file.columns = usual_columns(head);
        let wrong = match shared {
            _ if is_binary(head) => WrongFileType::Binary,
            _ if self != Self::Anything && has_only_carriage_returns(head) => WrongFileType::CarriageReturns,
            Some((Shape::Columns { .. }, 2..)) => WrongFileType::Columns,
            Some((Shape::WithoutColumns, _)) => WrongFileType::WithoutColumns,
            Some((Shape::Quoted, 2..)) => WrongFileType::Quoted,
            // One line of JSON may well be a text, but is never a line of tokens.
            Some((Shape::JsonObject, count)) if count > 1 || self != Self::Text => self.unexpected_json(),
            Some((Shape::Numbers, _)) if has_ids() => WrongFileType::Ids,
            _ => return Ok(()),
        };
        Err(wrong.of(&file.name))
    }

    /// The shape of the first lines that are not blank, and how many they are. It waits for lines past
    /// the first chunk only while the verdict is open, so a pipe of plain text is answered no later.
    fn peek_shared_shape(self, lines: &mut LineReader, chunk_bytes: usize) -> io::Result<Option<(Shape, usize)>> {
        let (mut shared, mut bytes) = (None, 0);
        for index in 0..LINES_TO_CHECK {
            let Some(line) = lines.peek_next()? else { break };
            if line.bytes.iter().any(|&byte| byte != b' ') {
                let shape = self.shape(&line.bytes);
                let (before, count) = shared.unwrap_or((shape, 0));
                shared = Some((if before == shape { shape } else { Shape::Text }, count + 1));
            }
            bytes += line.bytes.len() + 1;
            let needs_second_line = index == 0 && (carriage_returns(line) > 1 || !is_utf8(line));
            let is_settled = self != Self::Columns && matches!(shared, Some((Shape::Text, _)));
            if bytes >= chunk_bytes && is_settled && !needs_second_line {
                break;
            }
        }
        Ok(shared)
    }

    /// A shape that the file is meant to have counts as text.
    fn shape(self, line: &[u8]) -> Shape {
        let (tabs, trimmed) = (memchr::memchr_iter(b'\t', line).count(), line.trim_ascii());
        let is_json = || trimmed.strip_prefix(b"{").is_some_and(|rest| rest.trim_ascii_start().starts_with(b"\""));
        let is_number = |word: &str| word.parse::<i64>().is_ok();
        let is_numbers = || str::from_utf8(line).is_ok_and(|line| line.split_ascii_whitespace().all(is_number));
        match self {
            Self::Encodings { is_assumed: true } if !trimmed.is_empty() && is_numbers() => Shape::Numbers,
            Self::Anything | Self::Json => Shape::Text,
            _ if is_json() && serde_json::from_slice::<serde::de::IgnoredAny>(line).is_ok() => Shape::JsonObject,
            Self::Columns if tabs == 0 => Shape::WithoutColumns,
            Self::Columns if line.split(|&byte| byte == b'\t').all(|cell| matches!(cell, [b'"', .., b'"'])) => {
                Shape::Quoted
            }
            Self::Text | Self::Encodings { .. } if tabs > 0 => Shape::Columns { tabs },
            _ => Shape::Text,
        }
    }

    fn unexpected_json(self) -> WrongFileType {
        if matches!(self, Self::Encodings { .. }) { WrongFileType::JsonToDecode } else { WrongFileType::JsonToEncode }
    }
}

/// The larger number, where two are equally common.
fn usual_columns(head: &[PeekedLine]) -> usize {
    let tabs = head.iter().map(|line| memchr::memchr_iter(b'\t', &line.bytes).count());
    let tabs: Vec<_> = tabs.filter(|&tabs| tabs > 0).collect();
    let rank = |&count: &usize| (tabs.iter().filter(|&&other| other == count).count(), count);
    1 + tabs.iter().copied().max_by_key(rank).unwrap_or(0)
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
