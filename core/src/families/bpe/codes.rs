//! Reads a codes file: subword-nmt's, of version 0.1 or 0.2, or fastBPE's, which counts each merge
//! in a third column. For OpenNMT it may also be Lua OpenNMT's.

use super::BLANKS;
use crate::files::{File, LoadError};

/// The symbol for the end of a word.
pub const END_OF_WORD: &str = "</w>";
const VERSION_HEADER: &str = "#version:";

/// Where [`END_OF_WORD`] stands before any merge.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Ending {
    /// `o l d </w>`, in version 0.1.
    Apart,
    /// `o l d</w>`, in version 0.2 and in fastBPE.
    Attached,
}

pub struct Codes<'f> {
    pub ending: Ending,
    /// The symbols to merge, earliest first. None is empty, and a pair may be listed twice.
    pub pairs: Vec<(&'f str, &'f str)>,
}

/// What the first line of Lua OpenNMT's codes says: `v3;prefix;suffix;case_insensitive;<w>;</w>`.
pub struct LuaHeader<'f> {
    /// The symbols before and after a word. A symbol that is not used is empty.
    pub begin: &'f str,
    pub end: &'f str,
    pub case_insensitive: bool,
}

impl<'f> LuaHeader<'f> {
    /// The values for codes without a header.
    const IMPLIED: Self = Self { begin: "", end: END_OF_WORD, case_insensitive: false };

    fn parse(line: &'f str) -> Option<Self> {
        let fields: Vec<_> = line.split(';').collect();
        let ["v3", prefix, suffix, case_insensitive, begin, end] = fields[..] else { return None };
        let used = |flag, symbol| if flag == "true" { symbol } else { "" };
        Some(Self { begin: used(prefix, begin), end: used(suffix, end), case_insensitive: case_insensitive == "true" })
    }
}

impl<'f> Codes<'f> {
    pub fn parse(file: &'f File<String>) -> Result<Self, LoadError> {
        Self::from_lines(file, lines(file))
    }

    /// Reads as pyonmttok does, for which the lines with `#` at the top are comments.
    pub fn parse_for_opennmt(file: &'f File<String>) -> Result<(Self, LuaHeader<'f>), LoadError> {
        let mut lines = lines(file).peekable();
        let version = lines.next_if(|(_, line)| line.starts_with(VERSION_HEADER));
        let lua = lines.next_if_map(|line| LuaHeader::parse(line.1).ok_or(line));
        let merges = lines.skip_while(|(_, line)| line.starts_with('#'));
        Ok((Self::from_lines(file, version.into_iter().chain(merges))?, lua.unwrap_or(LuaHeader::IMPLIED)))
    }

    fn from_lines(file: &File<String>, lines: impl Iterator<Item = (usize, &'f str)>) -> Result<Self, LoadError> {
        let mut lines = lines.peekable();
        let header = lines.next_if(|(_, line)| line.starts_with(VERSION_HEADER));
        let declared = header.map(|(number, line)| version(line).map_err(|cause| file.error(cause).at_line(number)));
        let declared = declared.transpose()?;

        let &(_, first) = lines
            .peek()
            .ok_or_else(|| file.error("this file has no BPE merges; use the codes file that BPE training wrote"))?;
        let (read, ending): (ReadPair, _) = match counted_pair(first) {
            Ok(_) => (counted_pair, Ending::Attached),
            Err(_) => (pair, Ending::Apart),
        };
        let pairs = lines.map(|(number, line)| read(line).map_err(|cause| file.error(cause).at_line(number)));
        Ok(Self { ending: declared.unwrap_or(ending), pairs: pairs.collect::<Result<_, _>>()? })
    }
}

/// The lines that are not blank, trimmed, and their numbers.
pub fn lines(file: &File<String>) -> impl Iterator<Item = (usize, &str)> {
    (1..).zip(file.contents.lines().map(|line| line.trim_matches(BLANKS))).filter(|(_, line)| !line.is_empty())
}

fn version(header: &str) -> Result<Ending, String> {
    let version = header[VERSION_HEADER.len()..].trim();
    match version.trim_end_matches(".0") {
        "0.1" => Ok(Ending::Apart),
        "0.2" => Ok(Ending::Attached),
        _ => Err(format!("this BPE codes file has version `{version}`, but tokend reads only versions 0.1 and 0.2")),
    }
}

type ReadPair = fn(&str) -> Result<(&str, &str), &'static str>;

fn pair(line: &str) -> Result<(&str, &str), &'static str> {
    let pair = line.split_once(' ').filter(|(_, right)| !right.is_empty() && !right.contains(' '));
    pair.ok_or("this line must be a BPE merge: two symbols with one space between them")
}

fn counted_pair(line: &str) -> Result<(&str, &str), &'static str> {
    let counted = line.rsplit_once(' ').filter(|(_, count)| count.parse::<u64>().is_ok());
    counted
        .and_then(|(symbols, _)| pair(symbols).ok())
        .ok_or("this line must have two symbols and a count, as the first line does")
}
