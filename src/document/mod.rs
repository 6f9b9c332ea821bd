//! Whole documents, to a translation model and back.
//!
//! A [`Document`] is cut into sentences, which are encoded as segments: one each, or several where
//! a sentence is too long. Every character but the white space and the `>>tags<<` between them is in
//! exactly one segment, with a stand-in for each protected span. What the model does not see goes
//! into the [`Layout`], which is all that it takes to put the translated segments together.

mod assembly;
mod error;
mod layout;
mod protection;
mod ruler;
mod segments;
mod sentences;
mod source;
mod stand_ins;
mod terms;
#[cfg(test)]
mod tests;
mod wrap;
mod writing;

use std::borrow::Cow;
use std::sync::atomic::AtomicUsize;

pub use assembly::Lost;
pub use error::Error;
pub use layout::Layout;
pub use protection::{Class, Protection};
pub use segments::{Part, Segment};
pub use source::{Sentence, Source};

use crate::model::{EncodeOptions, Model};
use crate::text::Span;
use protection::Protected;
use stand_ins::StandIns;
use writing::Writing;

/// Every segment repeats the prefix.
const LONGEST_PREFIX: usize = 256;

/// How a document is to be prepared.
pub struct Plan<'a> {
    pub model: &'a Model,
    pub options: EncodeOptions,
    pub lang: Option<&'a str>,
    pub target_lang: Option<&'a str>,
    pub prefix: &'a str,
    pub protection: Protection,
    pub most_segments: usize,
}

/// A text whose sentences are ready to be encoded, in runs and on any thread.
pub struct Document<'a> {
    plan: Plan<'a>,
    text: Cow<'a, str>,
    sentences: Vec<Sentence>,
    came_split: bool,
    protected: Protected,
    stand_ins: StandIns,
    /// One for each sentence, and those that wrapping has added so far.
    segment_count: AtomicUsize,
}

impl<'a> Document<'a> {
    pub fn new(source: Source<'a>, plan: Plan<'a>) -> Result<Self, Error> {
        if plan.prefix.len() > LONGEST_PREFIX {
            return Err(Error::TooLong { what: "`prefix`", limit: LONGEST_PREFIX });
        }
        let came_split = matches!(source, Source::Sentences(_));
        let (text, sentences, protected) = source.read(&plan);
        if sentences.len() > plan.most_segments {
            return Err(Error::TooManySegments { limit: plan.most_segments });
        }
        let stand_ins = if plan.protection.is_off() {
            StandIns::default()
        } else {
            let most = sentences.iter().map(|sentence| protected.within(sentence.bytes).len()).max();
            StandIns::new(stand_ins::stem_for(plan.model, &plan.options)?, &text, most.unwrap_or(0))
        };
        Ok(Self { segment_count: sentences.len().into(), plan, text, sentences, came_split, protected, stand_ins })
    }

    pub fn sentences(&self) -> &[Sentence] {
        &self.sentences
    }

    /// The layout of all its `segments`, in order.
    pub fn layout<'s>(&self, segments: impl Iterator<Item = &'s Segment>) -> Layout<'_> {
        let mut end = 0;
        let slot = |segment: &Segment| {
            let before = leading_gap(&self.text[end..segment.bytes.start as usize]).into();
            end = segment.bytes.end as usize;
            let protected = self.replacements(segment.bytes).map(|(span, stand_in)| layout::Hidden {
                stand_in: stand_in.into(),
                text: self.text[span.range()].into(),
            });
            layout::Slot { before, writing: segment.writing, protected: protected.collect() }
        };
        let slots = segments.map(slot).collect();
        Layout::new(slots, leading_gap(&self.text[end..]), self.plan.target_lang.map(Writing::of_language))
    }

    /// The protected spans of a segment, each with its stand-in.
    fn replacements(&self, segment: Span) -> impl Iterator<Item = (Span, &str)> {
        let spans = self.protected.within(segment);
        spans.iter().copied().zip(self.stand_ins.series(spans.len()))
    }
}

/// What a translation keeps of the text `between` two segments: all that comes before a tag.
fn leading_gap(between: &str) -> &str {
    between.split(|c| !sentences::is_gap(c)).next().unwrap_or_default()
}
