//! Tokens that are found in a text as they are written, before the rest of it is segmented.
//!
//! An ordinary added token is always found, and a special one only where a request asks for that.

use std::ops::Range;

use aho_corasick::{AhoCorasick, BuildError, MatchKind};
use regex_syntax::is_word_character;
use serde::{Deserialize, Serialize};

use super::error::Result;
use crate::text::python;

/// A token with the flags of the tokenizers library.
#[derive(Clone, Debug, PartialEq, Deserialize, Serialize)]
pub struct AddedToken {
    pub content: String,
    #[serde(default)]
    pub special: bool,
    /// Whether it is looked for in the normalized text.
    #[serde(default)]
    pub normalized: bool,
    /// Whether it takes in the white space before it, and after it.
    #[serde(default)]
    pub lstrip: bool,
    #[serde(default)]
    pub rstrip: bool,
    /// Whether it stays text inside a word.
    #[serde(default)]
    pub single_word: bool,
}

impl AddedToken {
    pub fn new(content: &str, special: bool) -> Self {
        let content = content.into();
        Self { content, special, normalized: !special, lstrip: false, rstrip: false, single_word: false }
    }
}

/// Whose reading of a token's flags applies.
#[derive(Clone, Copy, Default, PartialEq)]
pub enum Dialect {
    /// A word ends at any character that is no letter or digit, and stripped spaces belong to the token.
    #[default]
    Tokenizers,
    /// Transformers' Python tokenizers: a word ends only at a space, and stripped spaces are dropped.
    Python,
}

/// A stretch of a text.
pub enum Part {
    Text(Range<usize>),
    Token(u32, Range<usize>),
}

/// Finds the leftmost and longest of some added tokens.
#[derive(Default)]
pub struct TokenFinder {
    dialect: Dialect,
    /// Pattern `i` is the content of token `i`.
    tokens: Vec<(u32, AddedToken)>,
    patterns: Option<AhoCorasick>,
    has_ordinary: bool,
}

impl TokenFinder {
    pub fn new(mut tokens: Vec<(u32, AddedToken)>, dialect: Dialect) -> Result<Self, BuildError> {
        tokens.retain(|(_, token)| !token.content.is_empty());
        let contents = tokens.iter().map(|(_, token)| &token.content);
        let patterns = AhoCorasick::builder().match_kind(MatchKind::LeftmostLongest).build(contents)?;
        let has_ordinary = tokens.iter().any(|(_, token)| !token.special);
        Ok(Self { dialect, patterns: (!tokens.is_empty()).then_some(patterns), tokens, has_ordinary })
    }

    pub fn tokens(&self) -> &[(u32, AddedToken)] {
        &self.tokens
    }

    /// Whether [`split`](Self::split) can find anything.
    #[inline]
    pub fn is_needed(&self, parse_special_tokens: bool) -> bool {
        self.has_ordinary || (parse_special_tokens && self.patterns.is_some())
    }

    /// Each token that `text` spells, whatever stands around it.
    pub fn find_in<'a>(&'a self, text: &'a str) -> impl Iterator<Item = (u32, &'a AddedToken, Range<usize>)> {
        self.patterns.iter().flat_map(move |patterns| patterns.find_iter(text)).map(|found| {
            let (id, token) = &self.tokens[found.pattern()];
            (*id, token, found.range())
        })
    }

    /// Visits the tokens in `text` and the texts between them, in order. None is empty.
    pub fn split(
        &self,
        text: &str,
        parse_special_tokens: bool,
        mut visit: impl FnMut(Part) -> Result<()>,
    ) -> Result<()> {
        let mut visit = |part| match &part {
            Part::Text(range) if range.is_empty() => Ok(()),
            _ => visit(part),
        };
        let is_space = if self.dialect == Dialect::Python { python::is_space } else { char::is_whitespace };
        let mut start = 0;
        for (id, token, found) in self.find_in(text).filter(|(_, token, _)| parse_special_tokens || !token.special) {
            let (before, after) = (&text[start.min(found.start)..found.start], &text[found.end..]);
            let from =
                found.start - if token.lstrip { before.len() - before.trim_end_matches(is_space).len() } else { 0 };
            let to = found.end + if token.rstrip { after.len() - after.trim_start_matches(is_space).len() } else { 0 };
            let is_glued = |neighbour: Option<char>| token.single_word && neighbour.is_some_and(|c| self.glues(c));
            let glued = [text[..found.start].chars().next_back(), after.chars().next()].map(is_glued);
            match (self.dialect, glued) {
                (Dialect::Tokenizers, [false, false]) => {
                    visit(Part::Text(start..from))?;
                    visit(Part::Token(id, from..to))?;
                }
                (Dialect::Tokenizers, _) => continue,
                // Such a token stays text, but the text is cut on its other side all the same.
                (Dialect::Python, [true, _]) if !before.is_empty() => visit(Part::Text(start..found.end))?,
                (Dialect::Python, [_, true]) => {
                    visit(Part::Text(start..from))?;
                    start = found.start;
                    continue;
                }
                (Dialect::Python, _) => {
                    visit(Part::Text(start..from))?;
                    visit(Part::Token(id, found))?;
                }
            }
            start = to;
        }
        visit(Part::Text(start..text.len()))
    }

    fn glues(&self, neighbour: char) -> bool {
        match self.dialect {
            Dialect::Tokenizers => is_word_character(neighbour),
            Dialect::Python => neighbour != ' ',
        }
    }
}
