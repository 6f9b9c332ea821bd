//! What subword-nmt does to one word, and the way back: isolate the glossaries, merge the rest,
//! undo what the vocabulary lacks, and mark each piece but the last.

use std::hint::select_unpredictable;
use std::mem;
use std::ops::Range;

use fancy_regex::Error;

use super::Settings;
use super::codes::Codes;
use super::glossary::Glossary;
use super::merger::{self, Merger};
use super::restriction::{self, Restriction};
use crate::algorithms::merges::Order;
use crate::algorithms::sampler::Sampler;
use crate::algorithms::word_cache::{CacheId, NOT_REUSABLE, NewWords, REUSABLE, WordEncoder};
use crate::files::{LoadError, Loader};
use crate::model::{Context, Pace, Result, SHRINK_ABOVE_BYTES, Side, TokenizeError, Tokens};
use crate::text::{Span, Words};

const ALL_MERGES: i64 = -1;
const DEFAULT_SEPARATOR: &str = "@@";
/// Among the lengths of a word's pieces, marks where the next one starts. Glossaries can drop a
/// part of a word, or repeat it.
const JUMP: u32 = 1 << 31;
/// Marks the last of a word's lengths.
const LAST: u32 = 1 << 30;
/// Ends the lengths of a word in which a glossary could not be searched for, so the word cache keeps that too.
const GAVE_UP: u32 = u32::MAX;

pub struct Subwords {
    glossaries: Vec<Glossary>,
    merger: Merger,
    restriction: Option<Restriction>,
    separator: String,
    cache_id: CacheId,
}

#[derive(Default)]
pub struct Workspace {
    words: Words,
    lengths: Vec<u32>,
    stages: Stages,
    pieces: Pieces,
}

/// The pieces of many words.
#[derive(Default)]
struct Pieces {
    spans: Vec<Span>,
    /// Those that are not the last of their word.
    unfinished: Vec<u32>,
    /// How many come before each word, and before the end.
    counts: Vec<u32>,
}

/// Buffers for a word that is not cached.
#[derive(Default)]
struct Stages {
    segments: Vec<Range<usize>>,
    parts: Vec<Range<usize>>,
    merger: merger::Workspace,
    merged: Vec<u32>,
    new_words: Vec<Span>,
}

impl Subwords {
    pub fn load(settings: &Settings, side: Side, loader: &mut Loader) -> Result<Self, LoadError> {
        let separator = loader.option("separator", settings.separator.as_deref(), DEFAULT_SEPARATOR);
        loader.option("glossaries", Some(settings.glossaries.iter().map(Glossary::pattern).collect()), Vec::new());
        let file = match side {
            Side::Source => loader.text("codes", &settings.codes)?,
            Side::Target => loader.text("target_codes", &settings.target_codes)?,
        };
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
            merger: Merger::new(&codes, Order::InRounds),
            restriction,
            separator: separator.into(),
            cache_id: CacheId::unique(),
        })
    }

    /// Appends the pieces of these `words` of `text`, none of which is empty. `locate` maps a span of `text` to the
    /// offsets to report.
    #[inline]
    pub fn encode(
        &self,
        text: &str,
        words: &[Span],
        locate: impl Fn(Span) -> Span,
        (context, work): (&mut Context, &mut Workspace),
        tokens: &mut Tokens,
    ) -> Result<()> {
        self.measure_all(text, words, context, work)?;
        // The quicker way takes more memory.
        match tokens.positions.are_wanted() || !self.glossaries.is_empty() || text.len() > SHRINK_ABOVE_BYTES {
            true => self.emit(text, words, &work.lengths, locate, tokens),
            false => self.emit_without_positions(text, words, work, tokens),
        }
        Ok(())
    }

    /// [`Self::encode`] at a quick pace and without positions. Returns how many tokens come before each word, and
    /// before the end.
    pub fn encode_counting<'w>(
        &self,
        text: &str,
        words: &[Span],
        (context, work): (&mut Context, &'w mut Workspace),
        tokens: &mut Tokens,
    ) -> Result<&'w [u32]> {
        self.measure_all(text, words, context, work)?;
        self.emit_without_positions(text, words, work, tokens);
        Ok(&work.pieces.counts)
    }

    #[inline]
    fn measure_all(&self, text: &str, words: &[Span], context: &mut Context, work: &mut Workspace) -> Result<()> {
        let Workspace { words: cut, lengths, stages, .. } = work;
        let mut encoder = TextEncoder { subwords: self, text, stages, has_given_up: false };
        lengths.clear();
        if let Some(sampler) = &mut context.sampler {
            words.iter().for_each(|word| encoder.measure(word.range(), Some(sampler), lengths));
        } else {
            cut.set_text(text);
            cut.set_words(words.iter().copied());
            context.cache.encode(self.cache_id, cut, &mut encoder, |_, found| lengths.extend_from_slice(found));
        }
        if lengths.contains(&GAVE_UP) {
            return Err(TokenizeError::PatternTooSlow("glossaries"));
        }
        Ok(())
    }

    /// [`Self::emit`] for lengths without a [`JUMP`], with no branch on where a word ends.
    #[inline]
    fn emit_without_positions(&self, text: &str, words: &[Span], work: &mut Workspace, tokens: &mut Tokens) {
        let Workspace { lengths, pieces: Pieces { spans, unfinished, counts }, .. } = work;
        debug_assert!(lengths.iter().all(|entry| entry & JUMP == 0));
        spans.resize(lengths.len(), Span::default());
        unfinished.resize(lengths.len(), 0);
        counts.resize(words.len() + 1, 0);
        let (mut word, mut done, mut count) = (0, 0, 0);
        for (index, (span, &entry)) in (0..).zip(spans.iter_mut().zip(&*lengths)) {
            let (start, length, is_last) = (words[word].start + done, entry & !LAST, entry & LAST != 0);
            (*span, unfinished[count], counts[word + 1]) = (Span { start, end: start + length }, index, index + 1);
            done = select_unpredictable(is_last, 0, done + length);
            (word, count) = (word + usize::from(is_last), count + usize::from(!is_last));
        }
        let (first, stored) = (tokens.len(), tokens.store(text));
        tokens.push_parts(stored, spans.iter().copied());
        unfinished[..count].iter().for_each(|&index| tokens.surround(first + index as usize, "", &self.separator));
    }

    #[inline]
    fn emit(&self, text: &str, words: &[Span], lengths: &[u32], locate: impl Fn(Span) -> Span, tokens: &mut Tokens) {
        let (stored, mut entries) = (tokens.store(text), lengths.iter());
        for (word_id, word) in (0..).zip(words) {
            let mut start = word.start;
            for &entry in &mut entries {
                let length = entry & !(JUMP | LAST);
                let piece = Span { start, end: start + length };
                start = piece.end;
                match entry & (JUMP | LAST) {
                    LAST => tokens.push_stored(locate(piece), word_id, stored, piece.range()),
                    0 => tokens.push_text(locate(piece), word_id, |token| {
                        token.push_str(&text[piece.range()]);
                        token.push_str(&self.separator);
                    }),
                    _ => start = word.start + length,
                }
                if entry & LAST != 0 {
                    break;
                }
            }
        }
    }

    pub fn pace(&self) -> Pace {
        if self.glossaries.is_empty() { Pace::Quick } else { Pace::Unbounded }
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
        let Stages { segments, merger, merged, .. } = stages;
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
                self.merger.cut(segment, merger, sampler.as_deref_mut(), merged);
                restriction.apply(segment, merged, lengths);
            } else {
                self.merger.cut(segment, merger, sampler.as_deref_mut(), lengths);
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

/// One text, whose words the word cache asks for.
struct TextEncoder<'a> {
    subwords: &'a Subwords,
    text: &'a str,
    stages: &'a mut Stages,
    /// Giving up takes long, so after one such word no other is searched.
    has_given_up: bool,
}

impl TextEncoder<'_> {
    /// Appends the lengths of a word's pieces, and marks the [`LAST`].
    fn measure(&mut self, word: Range<usize>, sampler: Option<&mut Sampler>, lengths: &mut Vec<u32>) {
        let first = lengths.len();
        self.has_given_up =
            self.has_given_up || self.subwords.measure(&self.text[word], self.stages, sampler, lengths).is_err();
        match lengths[first..].last_mut() {
            _ if self.has_given_up => lengths.push(GAVE_UP),
            Some(last) => *last |= LAST,
            None => lengths.push(JUMP | LAST),
        }
    }
}

impl WordEncoder for TextEncoder<'_> {
    fn encode(&mut self, word: Range<usize>, lengths: &mut Vec<u32>) {
        self.measure(word, None, lengths);
    }

    fn encode_new(&mut self, words: &mut NewWords) {
        if let (Subwords { merger, restriction: None, .. }, []) = (self.subwords, &self.subwords.glossaries[..]) {
            let Stages { new_words, merger: work, .. } = self.stages;
            new_words.clear();
            new_words
                .extend((0..words.len()).map(|index| words.range(index)).map(|word| Span::new(word.start, word.end)));
            return merger.cut_each(self.text, new_words, work, |index, lengths| {
                if let Some(last) = lengths.last_mut() {
                    *last |= LAST;
                }
                words.insert(index, lengths, REUSABLE);
            });
        }
        words.insert_rest(|word, lengths| {
            let is_searched = !self.has_given_up;
            self.encode(word, lengths);
            if is_searched { REUSABLE } else { NOT_REUSABLE }
        });
    }
}
