//! A document after the work that needs its whole text: sentences, protected spans and stand-ins.
//!
//! Its sentences can then be encoded in any grouping and on any thread, with the same result.

use std::mem;
use std::sync::atomic::AtomicUsize;

use super::plan::Plan;
use super::source::{Content, Sentence, Source};
use crate::document::error::Error;
use crate::document::format::Prose;
use crate::document::probe::Probe;
use crate::document::protection::Class;
use crate::document::respellings::Respellings;
use crate::document::spans::Spans;
use crate::document::stand_ins::{Alphabet, StandIns};
use crate::document::unknown;
use crate::text::Span;

/// Every segment repeats the prefix.
const MAX_PREFIX_BYTES: usize = 256;

/// A text whose sentences are ready to be encoded, in runs and on any thread.
pub struct Document<'a> {
    pub(super) plan: Plan<'a>,
    pub(super) prose: Prose<'a>,
    pub(super) sentences: Vec<Sentence>,
    pub(super) is_presplit: bool,
    /// All that the model does not read: protected spans, and each inline tag and each term by itself.
    pub(super) hidden: Spans,
    /// Those of the glossary.
    pub(super) terms: Vec<Span>,
    pub(super) language_tags: Vec<Span>,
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
        let Content { prose, sentences, protected, terms, language_tags } = source.read(&plan)?;
        if sentences.len() > plan.max_segments {
            return Err(Error::TooManySegments { limit: plan.max_segments });
        }
        let (text, probe) = (&*prose.text, Probe::new(plan.model, &plan.encode));
        let apart = Spans::default().with(prose.tags.iter().map(|tag| tag.place).chain(terms.iter().copied()));
        let set_apart = |spans: Spans| spans.without(apart.all(), text).with(apart.all().iter().copied());
        let (mut hidden, mut respellings) = (set_apart(protected), Respellings::default());
        if plan.protection.has(Class::Unknown)
            && let Some((all, found)) = unknown::protect(probe, text, sentences.iter().map(|it| it.bytes), &hidden)?
        {
            (hidden, respellings) = (set_apart(all), found);
        }

        let counts = sentences.iter().map(|it| stand_in_count(&plan, &prose, &hidden, prose.with_partners(it.bytes)));
        let most = counts.max().unwrap_or(0);
        let alphabet = if most == 0 { Some(Alphabet::default()) } else { Alphabet::for_model(probe)? };
        if alphabet.is_none() && !plan.protection.is_default {
            return Err(Error::NoStandIn);
        }
        Ok(Self {
            shows_stand_ins: alphabet.is_some(),
            stand_ins: StandIns::new(alphabet.unwrap_or_default(), text, most),
            segment_count: sentences.len().into(),
            plan,
            prose,
            sentences,
            is_presplit,
            hidden,
            terms,
            language_tags,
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

    /// Enough stand-ins for a segment.
    pub(super) fn stand_ins_of(&self, segment: Span) -> impl Iterator<Item = &str> {
        self.stand_ins.series(stand_in_count(&self.plan, &self.prose, &self.hidden, segment))
    }
}

/// Neighbouring tags share a stand-in, so a segment may need fewer.
fn stand_in_count(plan: &Plan, prose: &Prose, hidden: &Spans, segment: Span) -> usize {
    hidden.within(segment).len() - if plan.aligns() { prose.tags_in(segment).len() } else { 0 }
}
