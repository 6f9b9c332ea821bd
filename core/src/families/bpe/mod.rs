//! Byte-pair encoding of words between spaces, with the tokens of subword-nmt 0.3.8.
//!
//! Other kinds build on this one at two levels. [`Subwords`] is all that subword-nmt does to a word,
//! and loads from the same [`Settings`]. Below it, a [`merger`] only applies the merges of [`codes`].

pub mod codes;
mod glossary;
pub mod merger;
mod restriction;
mod subwords;
#[cfg(test)]
mod tests;

use serde::Deserialize;

pub use subwords::{Subwords, Workspace};

use crate::families::KindSettings;
use crate::files::{LoadError, Loader, Location, required};
use crate::model::{
    Encoded, JoinOptions, Pace, Pipeline, Result, Sampling, Scratch, SegmentOptions, Segmenter, Side, Tokens,
};
use crate::text::Span;
use glossary::Glossary;

pub const KIND: &str = "bpe";
/// What subword-nmt trims from a line.
const BLANKS: [char; 3] = [' ', '\r', '\n'];

#[derive(Default, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Settings {
    pub codes: Option<Location>,
    pub target_codes: Option<Location>,
    merges: Option<i64>,
    separator: Option<String>,
    vocabulary: Option<Location>,
    vocabulary_threshold: Option<u64>,
    #[serde(default)]
    glossaries: Vec<Glossary>,
}

impl KindSettings for Settings {
    fn revision(&self) -> u32 {
        if self.glossaries.is_empty() { 1 } else { 2 }
    }

    fn files(&self) -> Vec<&Location> {
        self.codes.iter().chain(&self.target_codes).chain(&self.vocabulary).collect()
    }

    fn check(&self) -> Result<(), String> {
        required("codes", self.codes.as_ref()).map(drop)
    }

    fn load(&self, loader: &mut Loader) -> Result<Pipeline, LoadError> {
        Ok(Pipeline::new(Bpe(Subwords::load(self, Side::Source, loader)?)))
    }

    fn load_target(&self, loader: &mut Loader) -> Result<Option<Pipeline>, LoadError> {
        let subwords = self.target_codes.as_ref().map(|_| Subwords::load(self, Side::Target, loader)).transpose()?;
        Ok(subwords.map(|subwords| Pipeline::new(Bpe(subwords))))
    }
}

struct Bpe(Subwords);

impl Segmenter for Bpe {
    fn pace(&self) -> Pace {
        self.0.pace()
    }

    fn sampling(&self) -> Option<Sampling> {
        Some(Sampling::Dropout)
    }

    fn segment(&self, text: &str, _: SegmentOptions, scratch: &mut Scratch, tokens: &mut Tokens) -> Result<()> {
        let (context, (spans, work)) = scratch.open::<(Vec<Span>, Workspace)>();
        spans.clear();
        spans.extend(words(text));
        self.0.encode(text, spans, |piece| piece, (context, work), tokens)
    }

    fn join(&self, encoded: Encoded, _: JoinOptions, _: &mut Scratch, text: &mut String) -> Result<()> {
        let Encoded::Tokens(tokens) = encoded else { return Ok(()) };
        // A translation may stop in the middle of a word.
        let dangling = self.0.join(tokens.iter(), text);
        text.truncate(text.len() - dangling);
        Ok(())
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
