//! A document after the work that needs its whole text: sentences, protected spans and stand-ins.
//!
//! Its sentences can then be encoded in any grouping and on any thread, with the same result.

use std::borrow::Cow;
use std::sync::atomic::AtomicUsize;

use super::error::Error;
use super::plan::Plan;
use super::source::{Sentence, Source};
use super::spans::Spans;
use super::stand_ins::{self, StandIns};
use crate::text::Span;

/// Every segment repeats the prefix.
const MAX_PREFIX_BYTES: usize = 256;

/// A text whose sentences are ready to be encoded, in runs and on any thread.
pub struct Document<'a> {
    pub(super) plan: Plan<'a>,
    pub(super) text: Cow<'a, str>,
    sentences: Vec<Sentence>,
    pub(super) is_presplit: bool,
    pub(super) protected: Spans,
    stand_ins: StandIns,
    /// One for each sentence, and those that wrapping has added so far.
    pub(super) segment_count: AtomicUsize,
}

impl<'a> Document<'a> {
    pub fn new(source: Source<'a>, plan: Plan<'a>) -> Result<Self, Error> {
        if plan.prefix.len() > MAX_PREFIX_BYTES {
            return Err(Error::TooLong { what: "`prefix`", limit: MAX_PREFIX_BYTES });
        }
        let is_presplit = matches!(source, Source::Sentences(_));
        let (text, sentences, protected) = source.read(&plan);
        if sentences.len() > plan.max_segments {
            return Err(Error::TooManySegments { limit: plan.max_segments });
        }
        let stand_ins = if plan.protection.is_off() {
            StandIns::default()
        } else {
            let most = sentences.iter().map(|sentence| protected.within(sentence.bytes).len()).max();
            StandIns::new(stand_ins::stem_for(plan.model, &plan.options)?, &text, most.unwrap_or(0))
        };
        Ok(Self { segment_count: sentences.len().into(), plan, text, sentences, is_presplit, protected, stand_ins })
    }

    pub fn sentences(&self) -> &[Sentence] {
        &self.sentences
    }

    /// The protected spans of a segment, each with its stand-in.
    pub(super) fn replacements(&self, segment: Span) -> impl Iterator<Item = (Span, &str)> {
        let spans = self.protected.within(segment);
        spans.iter().copied().zip(self.stand_ins.series(spans.len()))
    }
}
