//! Hides the matches of `protected_patterns` from the rules.
//!
//! Each byte of a match is overwritten with a mask that the rules take for part of a word. Nothing
//! moves, so the words of the masked text are those of the text.

use std::cmp::Reverse;
use std::mem;
use std::ops::Range;

use fancy_regex::Regex;
use memchr::memmem::Finder;
use serde::Deserialize;

use super::words::Word;
use crate::model::{Result, TokenizeError};
use crate::text::Span;
use crate::text::pattern::compile;

/// sacremoses also protects each match's text wherever else it occurs, and refuses more matches than
/// this. Past it a match is protected only where it stands, which keeps the time linear.
const MAX_MATCHES_SEARCHED: usize = 1000;

#[derive(Clone, Deserialize)]
#[serde(try_from = "String")]
pub struct Pattern {
    pub source: String,
    regex: Regex,
}

impl TryFrom<String> for Pattern {
    type Error = String;

    fn try_from(source: String) -> Result<Self, String> {
        // Compiled without the flag first, so that a message quotes what the user wrote.
        compile(&source)?;
        Ok(Self { regex: compile(&format!("(?i){source}"))?, source })
    }
}

#[derive(Default)]
pub struct Protector {
    matches: Vec<Match>,
    masked: Vec<u8>,
    words: Vec<Word>,
}

struct Match {
    /// The longest goes first, and the first found among equals.
    priority: (Reverse<usize>, usize),
    range: Range<usize>,
}

impl Protector {
    /// `text` with `mask`, which is ASCII, over each byte that is protected.
    pub fn mask(&mut self, text: &str, patterns: &[Pattern], mask: u8) -> Result<&str> {
        self.find(text, patterns)?;
        self.masked.clear();
        self.masked.extend_from_slice(text.as_bytes());
        for Match { range, .. } in &self.matches {
            let scope = if self.matches.len() <= MAX_MATCHES_SEARCHED { 0..text.len() } else { range.clone() };
            let (finder, mut rest) = (Finder::new(&text[range.clone()]), &mut self.masked[scope]);
            while let Some(at) = finder.find(rest) {
                let (found, after) = rest[at..].split_at_mut(range.len());
                found.fill(mask);
                rest = after;
            }
        }
        Ok(str::from_utf8(&self.masked).expect("only whole characters are masked"))
    }

    fn find(&mut self, text: &str, patterns: &[Pattern]) -> Result<()> {
        self.matches.clear();
        for found in patterns.iter().flat_map(|pattern| pattern.regex.find_iter(text)) {
            let found = found.map_err(|_| TokenizeError::PatternTooSlow("protected_patterns"))?;
            let priority = (Reverse(found.as_str().chars().count()), self.matches.len());
            self.matches.extend((!found.as_str().is_empty()).then_some(Match { priority, range: found.range() }));
        }
        self.matches.sort_unstable_by_key(|found| found.priority);
        Ok(())
    }

    /// Cuts `words` at the white space that the mask hid: no token has any.
    pub fn cut_at_spaces(&mut self, text: &str, words: &mut Vec<Word>) {
        mem::swap(words, &mut self.words);
        words.clear();
        for word in &self.words {
            let mut start = word.span.start as usize;
            for part in text[word.span.range()].split_inclusive(char::is_whitespace) {
                let span = Span::new(start, start + part.trim_end().len());
                words.extend((span.start < span.end).then_some(Word { span, ..*word }));
                start += part.len();
            }
        }
    }
}
