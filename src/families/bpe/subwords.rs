//! What subword-nmt does to one word, and the way back: isolate the glossaries, merge the rest,
//! undo what the vocabulary lacks, and mark each piece but the last.

use std::mem;
use std::ops::Range;

use fancy_regex::Error;

use super::Settings;
use super::codes::Codes;
use super::glossary::Glossary;
use super::restriction::{self, Restriction};
use super::segmenter::{self, Segmenter};
use crate::model::Refusal;
use crate::model::load::{LoadError, Loader};
use crate::parts::memo::{Memo, Owner};
use crate::parts::merges::Order;
use crate::parts::sampler::Sampler;

const ALL_MERGES: i64 = -1;
const DEFAULT_SEPARATOR: &str = "@@";
/// Among the lengths of a word's pieces, marks where the next one starts. Glossaries can drop a
/// part of a word, or repeat it.
const JUMP: u32 = 1 << 31;
/// Ends the lengths of a word in which a glossary could not be searched for, so the memo keeps that too.
const GAVE_UP: u32 = u32::MAX;

pub struct Subwords {
    glossaries: Vec<Glossary>,
    segmenter: Segmenter,
    restriction: Option<Restriction>,
    separator: String,
    owner: Owner,
}

/// A token is the bytes `range` of its word, and then `separator`.
pub struct Piece<'a> {
    pub range: Range<usize>,
    /// Empty for the last piece.
    pub separator: &'a str,
}

#[derive(Default)]
pub struct Workspace {
    lengths: Vec<u32>,
    stages: Stages,
}

/// Buffers for a word that is not remembered.
#[derive(Default)]
struct Stages {
    segments: Vec<Range<usize>>,
    parts: Vec<Range<usize>>,
    segmenter: segmenter::Workspace,
    merged: Vec<u32>,
}

impl Subwords {
    pub fn load(settings: &Settings, loader: &mut Loader) -> Result<Self, LoadError> {
        let separator = loader.option("separator", settings.separator.as_deref(), DEFAULT_SEPARATOR);
        loader.option("glossaries", Some(settings.glossaries.iter().map(Glossary::pattern).collect()), Vec::new());
        let file = loader.text("codes", &settings.codes)?;
        let mut codes = Codes::parse(&file)?;
        match loader.option("merges", settings.merges, ALL_MERGES) {
            ALL_MERGES => {}
            merges => codes.pairs.truncate(merges.max(0) as usize),
        }
        let mut restriction = None;
        if let Some(vocabulary) = &settings.vocabulary {
            let file = loader.text("vocabulary", vocabulary)?;
            let threshold = loader.option("vocabulary_threshold", settings.vocabulary_threshold, 0);
            restriction = Restriction::new(&codes, &restriction::frequent_tokens(&file, threshold)?, separator);
        }
        Ok(Self {
            glossaries: settings.glossaries.clone(),
            segmenter: Segmenter::new(&codes, Order::InRounds),
            restriction,
            separator: separator.into(),
            owner: Owner::unique(),
        })
    }

    /// The pieces of `word`, in order.
    #[inline]
    pub fn cut<'a>(
        &'a self,
        word: &str,
        memo: &mut Memo,
        work: &'a mut Workspace,
    ) -> Result<impl Iterator<Item = Piece<'a>> + use<'a>, Refusal> {
        let Workspace { lengths, stages } = work;
        lengths.clear();
        memo.encode_word(self.owner, word, lengths, |lengths, sampler| {
            self.measure(word, stages, sampler, lengths).unwrap_or_else(|_| lengths.push(GAVE_UP));
        });
        if lengths.last() == Some(&GAVE_UP) {
            return Err(Refusal::PatternTooSlow("glossaries"));
        }
        let (count, mut end) = (lengths.len(), 0);
        Ok((1..).zip(&*lengths).filter_map(move |(number, &length)| {
            let start = end;
            let jumps = length & JUMP != 0;
            end = if jumps { (length ^ JUMP) as usize } else { start + length as usize };
            let separator = if number < count { &self.separator } else { "" };
            (!jumps).then_some(Piece { range: start..end, separator })
        }))
    }

    /// Appends `tokens`, with a space after each that has no separator, and without the separators.
    /// The last token stays as it is: returns the length of the separator that it ends in, or zero.
    pub fn join<'t>(&self, tokens: impl Iterator<Item = &'t str>, text: &mut String) -> usize {
        let (mut tokens, mut dangling) = (tokens.peekable(), 0);
        while let Some(token) = tokens.next() {
            match (token.strip_suffix(&self.separator), tokens.peek()) {
                (Some(piece), Some(_)) => text.push_str(piece),
                (None, Some(_)) => text.extend([token, " "]),
                (piece, None) => {
                    text.push_str(token);
                    dangling = piece.map_or(0, |_| self.separator.len());
                }
            }
        }
        dangling
    }

    /// Appends the lengths of the pieces of `word`, and any [`JUMP`] between them.
    fn measure(
        &self,
        word: &str,
        stages: &mut Stages,
        mut sampler: Option<&mut Sampler>,
        lengths: &mut Vec<u32>,
    ) -> Result<(), Error> {
        self.isolate_glossaries(word, stages)?;
        let Stages { segments, segmenter, merged, .. } = stages;
        let mut done = 0;
        for range in segments.drain(..) {
            if range.start != done {
                lengths.push(JUMP | range.start as u32);
            }
            done = range.end;
            let segment = &word[range];
            if self.stays_whole(segment)? {
                lengths.push(segment.len() as u32);
            } else if let Some(restriction) = &self.restriction {
                self.segmenter.cut(segment, segmenter, sampler.as_deref_mut(), merged);
                restriction.apply(segment, merged, lengths);
            } else {
                self.segmenter.cut(segment, segmenter, sampler.as_deref_mut(), lengths);
            }
        }
        Ok(())
    }

    /// Each glossary cuts the segments that those before it left.
    fn isolate_glossaries(&self, word: &str, Stages { segments, parts, .. }: &mut Stages) -> Result<(), Error> {
        segments.extend((!word.is_empty()).then_some(0..word.len()));
        for glossary in &self.glossaries {
            parts.clear();
            segments.drain(..).try_for_each(|segment| glossary.isolate(word, segment, parts))?;
            mem::swap(segments, parts);
        }
        Ok(())
    }

    fn stays_whole(&self, segment: &str) -> Result<bool, Error> {
        let is_single = segment.chars().nth(1).is_none();
        self.glossaries.iter().try_fold(is_single, |stays, glossary| Ok(stays || glossary.matches(segment)?))
    }
}
