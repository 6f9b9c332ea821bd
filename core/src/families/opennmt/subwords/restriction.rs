//! Undoes the BPE merges whose result, with its joiners or its spacer, is not in a vocabulary.

use foldhash::{HashMap, HashSet};

use crate::families::bpe::codes::{self, Codes};
use crate::families::opennmt::markers::SPACER;
use crate::families::opennmt::rules::{Notation, Spacing};
use crate::families::opennmt::token::{Texts, Token};
use crate::files::{File, LoadError};
use crate::text::Span;

/// The tokens counted at least `threshold` times. A line without a count counts once.
pub fn frequent_tokens(file: &File<String>, threshold: i64) -> Result<HashSet<String>, LoadError> {
    let mut tokens = HashSet::default();
    for (number, line) in codes::lines(file) {
        if line.contains('\r') {
            return Err(file
                .error(
                    "this line has a carriage return without a line feed; save the file with LF or CRLF line endings",
                )
                .at_line(number));
        }
        let (token, rest) = line.split_once(' ').or_else(|| line.split_once('\t')).unwrap_or((line, "1"));
        // SentencePiece's own lists have scores, of which the library reads the whole part.
        let count = rest.split_whitespace().next().and_then(|count| count.parse::<f64>().ok());
        let count = count
            .ok_or_else(|| file.error("this line must have a token, optionally followed by a count").at_line(number))?;
        if count as i64 >= threshold {
            tokens.insert(token.into());
        }
    }
    Ok(tokens)
}

/// Some bytes of a word. An empty part can be its first or its last.
#[derive(Clone, Copy)]
pub struct Part {
    pub start: usize,
    pub end: usize,
    pub first: bool,
    pub last: bool,
}

impl Part {
    #[inline]
    pub fn of(self, word: &Token, texts: &Texts) -> Token {
        let (join_left, join_right) = (self.first && word.join_left, self.last && word.join_right);
        let mut text = Span::new(self.start, self.end);
        text.shift(word.text.start as usize);
        Token {
            text,
            source: texts.source(word, self.start..self.end),
            join_left,
            join_right: join_right || !self.last,
            preserve: word.preserve && (join_left || join_right),
            ..Token::default()
        }
    }
}

pub struct Restriction {
    vocabulary: HashSet<String>,
    /// Each result of a merge, and the length of the left symbol that first made it.
    splits: HashMap<String, usize>,
    edges: [String; 2],
    notation: Notation,
}

impl Restriction {
    pub fn new(codes: &Codes, edges: &[String; 2], vocabulary: HashSet<String>, notation: &Notation) -> Self {
        let splits = codes.pairs.iter().rev().map(|&(left, right)| ([left, right].concat(), left.len())).collect();
        Self { vocabulary, splits, edges: edges.clone(), notation: notation.clone() }
    }

    /// Appends `part` of `word`, taken apart until each piece is known or was never merged.
    pub fn apply(&self, word: &Token, part: Part, texts: &Texts, key: &mut String, tokens: &mut Vec<Token>) {
        let token = part.of(word, texts);
        let text = texts.of(&token);
        let split = if self.knows(&token, part, text, key) { None } else { self.split(part, text, key) };
        let Some(at) = split else { return tokens.push(token) };
        self.apply(word, Part { end: part.start + at, last: false, ..part }, texts, key, tokens);
        self.apply(word, Part { start: part.start + at, first: false, ..part }, texts, key, tokens);
    }

    fn knows(&self, token: &Token, part: Part, text: &str, key: &mut String) -> bool {
        let Notation { spacing, joiner, apart, .. } = &self.notation;
        let marker = |wanted: bool, at_edge: bool, marker| match wanted && !apart && !(at_edge && token.preserve) {
            true => marker,
            false => "",
        };
        let (before, after) = match spacing {
            Spacing::Joiners => {
                (marker(token.join_left, part.first, joiner), marker(token.join_right, part.last, joiner))
            }
            // The library looks for a spacer even on a subword that will not get one.
            Spacing::Spacers => (marker(!token.join_left, part.first, SPACER), ""),
            Spacing::Unmarked => ("", ""),
        };
        self.vocabulary.contains(fill(key, [before, text, after]))
    }

    /// Where in `text` its last merge was.
    fn split(&self, part: Part, text: &str, key: &mut String) -> Option<usize> {
        let begin = if part.first { &self.edges[0] } else { "" };
        let end = if part.last { &self.edges[1] } else { "" };
        self.splits.get(fill(key, [begin, text, end]))?.checked_sub(begin.len()).filter(|&at| at <= text.len())
    }
}

fn fill<'k>(key: &'k mut String, parts: [&str; 3]) -> &'k str {
    key.clear();
    key.extend(parts);
    key
}
