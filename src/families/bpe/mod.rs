//! Byte-pair encoding of words between spaces, with the tokens of subword-nmt 0.3.8.
//!
//! Other kinds build on two levels of it. [`Subwords`] is all that subword-nmt does to a word, and
//! loads from the same [`Settings`]. Below it, a [`segmenter`] only applies the merges of [`codes`].

pub mod codes;
mod glossary;
mod restriction;
pub mod segmenter;
mod subwords;
#[cfg(test)]
mod tests;

use serde::Deserialize;

pub use subwords::{Subwords, Workspace};

use crate::model::load::{LoadError, Loader, Location, Recipe};
use crate::model::{DecodeOptions, Encoded, Language, Scheme, Scratch, Tokenizer, Tokens};
use crate::text::Span;
use glossary::Glossary;

pub const KIND: &str = "bpe";
/// What subword-nmt trims from a line.
const BLANKS: [char; 3] = [' ', '\r', '\n'];

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Settings {
    codes: Location,
    merges: Option<i64>,
    separator: Option<String>,
    vocabulary: Option<Location>,
    vocabulary_threshold: Option<u64>,
    #[serde(default)]
    glossaries: Vec<Glossary>,
}

impl Recipe for Settings {
    fn kind(&self) -> &'static str {
        KIND
    }

    fn revision(&self) -> u32 {
        if self.glossaries.is_empty() { 1 } else { 2 }
    }

    fn files(&self) -> Vec<&Location> {
        [&self.codes].into_iter().chain(&self.vocabulary).collect()
    }

    fn load(&self, loader: &mut Loader) -> Result<Box<dyn Tokenizer>, LoadError> {
        Ok(Box::new(Bpe(Subwords::load(self, loader)?)))
    }
}

struct Bpe(Subwords);

impl Tokenizer for Bpe {
    fn scheme(&self) -> Option<Scheme> {
        Some(Scheme::Dropout)
    }

    fn encode(&self, text: &str, _: Option<Language>, scratch: &mut Scratch, tokens: &mut Tokens) {
        let (memo, (spans, work)) = scratch.open::<(Vec<Span>, Workspace)>();
        spans.clear();
        spans.extend(words(text));
        self.0.encode(text, spans, |piece| piece, (memo, work), tokens);
    }

    fn decode(&self, encoded: Encoded, _: &DecodeOptions, _: &mut Scratch, text: &mut String) {
        let Encoded::Tokens(tokens) = encoded else { return };
        // A translation may stop in the middle of a word.
        let dangling = self.0.join(tokens.iter(), text);
        text.truncate(text.len() - dangling);
    }
}

/// Only a space ends a word.
fn words(text: &str) -> impl Iterator<Item = Span> {
    let trimmed = text.trim_start_matches(BLANKS);
    let mut next = text.len() - trimmed.len();
    trimmed.trim_end_matches(BLANKS).split(' ').filter_map(move |word| {
        let start = next;
        next += word.len() + 1;
        (!word.is_empty()).then(|| Span::new(start, start + word.len()))
    })
}
