//! Whole documents, to a translation model and back.
//!
//! A [`Document`] is cut into sentences, which are encoded as segments: one each, or several where
//! a sentence is too long. Every character but the white space between them is in exactly one
//! segment, with a stand-in for each protected span. What the model does not see goes into the
//! [`Layout`], which is all that it takes to put the translated segments together.

mod assembly;
mod error;
mod language;
mod layout;
mod protection;
mod segments;
mod sentences;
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

use crate::model::{EncodeOptions, Model};
use crate::text::{OffsetUnit, Span, Strings};
use protection::Protected;
use sentences::Splitter;
use stand_ins::StandIns;
use writing::Writing;

/// Every segment repeats the prefix.
const LONGEST_PREFIX: usize = 256;

pub enum Source<'a> {
    Text(&'a str),
    /// A text that is split already.
    Sentences(Strings),
}

impl Source<'_> {
    pub fn bytes(&self) -> usize {
        match self {
            Self::Text(text) => text.len(),
            Self::Sentences(sentences) => sentences.joined().len(),
        }
    }
}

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

pub struct Sentence {
    bytes: Span,
    /// Where it starts in the text that it was sent in, in the unit asked for.
    start: usize,
    /// Its place among the sentences that were sent or found.
    index: u32,
}

impl Sentence {
    pub fn bytes(&self) -> usize {
        self.bytes.range().len()
    }
}

impl<'a> Document<'a> {
    pub fn new(source: Source<'a>, plan: Plan<'a>) -> Result<Self, Error> {
        if plan.prefix.len() > LONGEST_PREFIX {
            return Err(Error::TooLong { what: "`prefix`", limit: LONGEST_PREFIX });
        }
        let came_split = matches!(source, Source::Sentences(_));
        let (text, sentences, protected) = match source {
            Source::Text(text) => split(text, &plan),
            Source::Sentences(given) => join(&given, &plan),
        };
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
            let before = self.text[end..segment.bytes.start as usize].into();
            end = segment.bytes.end as usize;
            let protected = self.replacements(segment.bytes).map(|(span, stand_in)| layout::Hidden {
                stand_in: stand_in.into(),
                text: self.text[span.range()].into(),
            });
            layout::Slot { before, writing: segment.writing, protected: protected.collect() }
        };
        let slots = segments.map(slot).collect();
        Layout::new(slots, &self.text[end..], self.plan.target_lang.map(Writing::of_language))
    }

    /// The protected spans of a segment, each with its stand-in.
    fn replacements(&self, segment: Span) -> impl Iterator<Item = (Span, &str)> {
        let spans = self.protected.within(segment);
        spans.iter().copied().zip(self.stand_ins.series(spans.len()))
    }
}

/// Stops one sentence past the limit.
fn split<'a>(text: &'a str, plan: &Plan) -> (Cow<'a, str>, Vec<Sentence>, Protected) {
    let protected = plan.protection.find(text, [Span::new(0, text.len())].into_iter());
    let mut ruler = Ruler::new(text, plan.options.offset_unit, 0, 0);
    let spans = Splitter::new(text, plan.lang, &protected).take(plan.most_segments + 1);
    let sentences =
        spans.zip(0..).map(|(bytes, index)| Sentence { bytes, start: ruler.at(bytes.start), index }).collect();
    (text.into(), sentences, protected)
}

/// Sentences keep the white space around them, and get a space where they have none and need one.
fn join<'a>(given: &Strings, plan: &Plan) -> (Cow<'a, str>, Vec<Sentence>, Protected) {
    let (mut text, mut sentences) = (String::new(), Vec::new());
    for (index, sentence) in (0..).zip(given.iter()) {
        let abuts = text.ends_with(|c| !sentences::is_gap(c)) && sentence.starts_with(|c| !sentences::is_gap(c));
        if abuts && Writing::of_text(&text) != Writing::Unspaced {
            text.push(' ');
        }
        let origin = text.len();
        text.push_str(sentence);
        if let Some(bytes) = sentences::trim(&text, origin..text.len()) {
            let start = plan.options.offset_unit.len(&text[origin..bytes.start as usize]);
            sentences.push(Sentence { bytes, start, index });
        }
    }
    let protected = plan.protection.find(&text, sentences.iter().map(|sentence| sentence.bytes));
    (text.into(), sentences, protected)
}

/// Turns ascending byte positions into positions in another unit.
struct Ruler<'t> {
    text: &'t str,
    unit: OffsetUnit,
    byte: usize,
    position: usize,
}

impl<'t> Ruler<'t> {
    /// A ruler on which `byte` is at `position`.
    fn new(text: &'t str, unit: OffsetUnit, byte: u32, position: usize) -> Self {
        Self { text, unit, byte: byte as usize, position }
    }

    fn at(&mut self, byte: u32) -> usize {
        self.position += self.unit.len(&self.text[self.byte..byte as usize]);
        self.byte = byte as usize;
        self.position
    }
}
