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
        let (memo, work) = scratch.open::<Workspace>();
        for (word_id, (start, word)) in (0..).zip(words(text)) {
            let pieces = match self.0.cut(word, memo, work) {
                Ok(pieces) => pieces,
                Err(refusal) => return tokens.refuse(refusal),
            };
            for piece in pieces {
                let span = Span::new(start + piece.range.start, start + piece.range.end);
                tokens.push_spelled(span, word_id, |token| token.extend([&word[piece.range], piece.separator]));
            }
        }
    }

    fn decode(&self, encoded: Encoded, _: &DecodeOptions, _: &mut Scratch, text: &mut String) {
        let Encoded::Tokens(tokens) = encoded else { return };
        // A translation may stop in the middle of a word.
        let dangling = self.0.join(tokens.iter(), text);
        text.truncate(text.len() - dangling);
    }
}

/// Each word and where it starts. Only a space ends one.
fn words(text: &str) -> impl Iterator<Item = (usize, &str)> {
    let trimmed = text.trim_start_matches(BLANKS);
    let mut next = text.len() - trimmed.len();
    trimmed.trim_end_matches(BLANKS).split(' ').filter_map(move |word| {
        let start = next;
        next += word.len() + 1;
        (!word.is_empty()).then_some((start, word))
    })
}
