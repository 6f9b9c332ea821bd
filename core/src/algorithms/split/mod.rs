//! Splits a text into the words that byte-level BPE merges within.
//!
//! A model gives its split as a regular expression. The published ones are few, and each has a
//! [`Scanner`] that finds the same words in linear time.

mod classes;
mod scanner;
#[cfg(test)]
mod tests;

use std::time::{Duration, Instant};

use fancy_regex::{Regex, RegexBuilder};

pub use scanner::{CL100K, GPT2, O200K, QWEN, R50K, Scanner};

use crate::text::Span;

/// One search may backtrack this often, and all of a text's searches may take this long.
const BACKTRACK_LIMIT: usize = 4 << 20;
const TIME_LIMIT: Duration = Duration::from_secs(1);
const TIME_LIMIT_PER_BYTE: Duration = Duration::from_micros(10);

pub enum Split {
    Scanner(Scanner),
    /// Each match is a word. So is the text between two, unless it is dropped.
    Regex {
        regex: Regex,
        drops_rest: bool,
    },
    /// Each digit is a word, or each run of them.
    Digits {
        one_by_one: bool,
    },
}

/// Whose regular expressions a pattern is written for.
#[derive(Clone, Copy, PartialEq)]
pub enum Syntax {
    /// The tokenizers library's, where `^` and `$` match at each line.
    Oniguruma,
    Tiktoken,
}

#[derive(Debug)]
pub struct TooSlow;

impl Split {
    pub fn new(pattern: &str, syntax: Syntax, drops_rest: bool) -> Result<Self, fancy_regex::Error> {
        match Scanner::for_pattern(pattern, syntax) {
            Some(scanner) => Ok(Self::Scanner(scanner)),
            None => Self::regex(pattern, syntax, drops_rest),
        }
    }

    fn regex(pattern: &str, syntax: Syntax, drops_rest: bool) -> Result<Self, fancy_regex::Error> {
        let is_oniguruma = syntax == Syntax::Oniguruma;
        let mut builder = RegexBuilder::new(pattern);
        builder.oniguruma_mode(is_oniguruma).multi_line(is_oniguruma).backtrack_limit(BACKTRACK_LIMIT);
        builder.build().map(|regex| Self::Regex { regex, drops_rest })
    }

    /// Appends the words of `text`, which starts at byte `offset` of a longer one. None is empty.
    #[inline]
    pub fn words(&self, text: &str, offset: usize, words: &mut Vec<Span>) -> Result<(), TooSlow> {
        let mut start = 0;
        let mut end_word = |end: usize, is_kept: bool| {
            if is_kept && end > start {
                words.push(Span::new(offset + start, offset + end));
            }
            start = end;
        };
        match self {
            Self::Scanner(scanner) => scanner.for_each_end(text, |end| end_word(end, true)),
            Self::Regex { regex, drops_rest } => {
                let deadline = Instant::now() + TIME_LIMIT + TIME_LIMIT_PER_BYTE * text.len() as u32;
                for found in regex.find_iter(text) {
                    let found = found.ok().filter(|_| Instant::now() < deadline).ok_or(TooSlow)?;
                    end_word(found.start(), !drops_rest);
                    end_word(found.end(), true);
                }
                end_word(text.len(), !drops_rest);
            }
            Self::Digits { one_by_one } => {
                let mut follows_digit = false;
                for (at, is_digit) in text.char_indices().map(|(at, c)| (at, c.is_numeric())) {
                    if is_digit != follows_digit || (is_digit && *one_by_one) {
                        end_word(at, true);
                    }
                    follows_digit = is_digit;
                }
                end_word(text.len(), true);
            }
        }
        Ok(())
    }
}
