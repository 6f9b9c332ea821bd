//! A document after the work that needs its whole text: sentences, protected spans and stand-ins.
//!
//! Its sentences can then be encoded in any grouping and on any thread, with the same result.

use std::borrow::Cow;
use std::mem;
use std::sync::atomic::AtomicUsize;

use super::error::Error;
use super::plan::Plan;
use super::probe::Probe;
use super::protection::Class;
use super::respellings::Respellings;
use super::source::{Sentence, Source};
use super::spans::Spans;
use super::stand_ins::{Alphabet, StandIns};
use super::unknown;
use crate::text::Span;

/// Every segment repeats the prefix.
const MAX_PREFIX_BYTES: usize = 256;

/// A text whose sentences are ready to be encoded, in runs and on any thread.
pub struct Document<'a> {
    pub(super) plan: Plan<'a>,
    pub(super) text: Cow<'a, str>,
    pub(super) sentences: Vec<Sentence>,
    pub(super) is_presplit: bool,
    pub(super) protected: Spans,
    pub(super) respellings: Respellings,
    pub(super) stand_ins: StandIns,
    /// If not, the model sees nothing of a protected span, and decoding puts it back by its position.
    pub(super) shows_stand_ins: bool,
    /// One for each sentence, and those that wrapping has added so far.
    pub(super) segment_count: AtomicUsize,
}

impl<'a> Document<'a> {
    pub fn new(source: Source<'a>, plan: Plan<'a>) -> Result<Self, Error> {
        if plan.prefix.len() > MAX_PREFIX_BYTES {
            return Err(Error::TooLong { what: "`prefix`", limit: MAX_PREFIX_BYTES });
        }
        let is_presplit = matches!(source, Source::Sentences(_));
        let (text, sentences, mut protected) = source.read(&plan);
        if sentences.len() > plan.max_segments {
            return Err(Error::TooManySegments { limit: plan.max_segments });
        }
        let probe = Probe::new(plan.model, &plan.encode);
        let respellings = match plan.protection.has(Class::Unknown) {
            true => unknown::protect(probe, &text, sentences.iter().map(|sentence| sentence.bytes), &mut protected)?,
            false => Respellings::default(),
        };
        let most = sentences.iter().map(|sentence| protected.within(sentence.bytes).len()).max().unwrap_or(0);
        let alphabet = if most == 0 { Some(Alphabet::default()) } else { Alphabet::for_model(probe)? };
        if alphabet.is_none() && !plan.protection.is_default {
            return Err(Error::NoStandIn);
        }
        Ok(Self {
            shows_stand_ins: alphabet.is_some(),
            stand_ins: StandIns::new(alphabet.unwrap_or_default(), &text, most),
            segment_count: sentences.len().into(),
            plan,
            text,
            sentences,
            is_presplit,
            protected,
            respellings,
        })
    }

    /// Whether stand-ins that nobody asked for may be why it came to more than `max_segments`. If so,
    /// they are left out from now on, and it is worth encoding again.
    pub(super) fn give_up_stand_ins(&mut self) -> bool {
        let is_too_long = *self.segment_count.get_mut() > self.plan.max_segments;
        *self.segment_count.get_mut() = self.sentences.len();
        is_too_long && self.plan.protection.is_default && mem::take(&mut self.shows_stand_ins)
    }

    /// The protected spans of a segment, each with its stand-in.
    pub(super) fn replacements(&self, segment: Span) -> impl Iterator<Item = (Span, &str)> {
        let spans = self.protected.within(segment);
        spans.iter().copied().zip(self.stand_ins.series(spans.len()))
    }
}
