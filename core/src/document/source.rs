//! Reads a request's `text` or `sentences` as one text, with its sentences and its protected spans.
//!
//! Sentences are in order and never empty, and no protected span crosses from one to the next.

use std::borrow::Cow;

use super::offset_counter::OffsetCounter;
use super::plan::Plan;
use super::sentences::Splitter;
use super::spacing::Spacing;
use super::spans::Spans;
use super::whitespace::{is_space, trim};
use crate::engine::Size;
use crate::model::LanguageTokens;
use crate::text::{Span, Strings};

pub enum Source<'a> {
    Text(&'a str),
    /// A text that is split already.
    Sentences(Strings),
}

pub struct Sentence {
    pub(super) bytes: Span,
    /// The last `>>tag<<` before it, or an empty span.
    pub(super) tag: Span,
    /// Where it starts in the text that it was sent in, in the unit asked for.
    pub(super) start: usize,
    /// Its place among the sentences that were sent or found.
    pub(super) index: u32,
}

impl Size for Sentence {
    fn size(&self) -> usize {
        self.bytes.range().len()
    }
}

impl<'a> Source<'a> {
    pub fn bytes(&self) -> usize {
        match self {
            Self::Text(text) => text.len(),
            Self::Sentences(sentences) => sentences.joined().len(),
        }
    }

    pub(super) fn read(self, plan: &Plan) -> (Cow<'a, str>, Vec<Sentence>, Spans) {
        match self {
            Self::Text(text) => split(text, plan),
            Self::Sentences(given) => join(&given, plan),
        }
    }
}

/// Stops one sentence past `max_segments`, which is enough to refuse the document.
fn split<'a>(text: &'a str, plan: &Plan) -> (Cow<'a, str>, Vec<Sentence>, Spans) {
    let protected = plan.find_protected(text, [Span::new(0, text.len())].into_iter());
    let (mut tags, mut counter) = (Tags::new(plan), OffsetCounter::new(text, plan.encode.offset_unit, 0, 0));
    let found = Splitter::new(text, plan.encode.lang, &protected).filter_map(|bytes| tags.take(text, bytes));
    let sentence =
        |([tag, bytes], index): ([Span; 2], _)| Sentence { bytes, tag, start: counter.at(bytes.start), index };
    let sentences = found.take(plan.max_segments + 1).zip(0..).map(sentence).collect();
    (text.into(), sentences, protected)
}

/// Sentences keep the white space around them, and get a space where they have none and need one.
fn join<'a>(given: &Strings, plan: &Plan) -> (Cow<'a, str>, Vec<Sentence>, Spans) {
    let (mut text, mut sentences, mut tags) = (String::new(), Vec::new(), Tags::new(plan));
    for (index, sentence) in (0..).zip(given.iter()) {
        let abuts = text.ends_with(|c| !is_space(c)) && sentence.starts_with(|c| !is_space(c));
        if abuts && Spacing::of_text(&text) != Spacing::Unspaced {
            text.push(' ');
        }
        let origin = text.len();
        text.push_str(sentence);
        if let Some([tag, bytes]) = trim(&text, origin..text.len()).and_then(|bytes| tags.take(&text, bytes)) {
            let start = plan.encode.offset_unit.len(&text[origin..bytes.start as usize]);
            sentences.push(Sentence { bytes, tag, start, index });
        }
    }
    let protected = plan.find_protected(&text, sentences.iter().map(|sentence| sentence.bytes));
    (text.into(), sentences, protected)
}

/// A model needs its `>>tag<<` in every segment, so each one that it knows holds up to the next.
struct Tags<'m> {
    known: Option<&'m LanguageTokens>,
    last: Span,
}

impl<'m> Tags<'m> {
    fn new(plan: &Plan<'m>) -> Self {
        Self { known: plan.model.side(plan.encode.side).languages.tokens(), last: Span::default() }
    }

    /// The tag that holds for the next `sentence`, and the sentence without it, unless it has no more.
    fn take(&mut self, text: &str, sentence: Span) -> Option<[Span; 2]> {
        let Some((_, len)) = self.known.and_then(|known| known.leading_tag(&text[sentence.range()]).ok()?) else {
            return Some([self.last, sentence]);
        };
        self.last = Span { end: sentence.start + len as u32, ..sentence };
        Some([self.last, trim(text, self.last.end as usize..sentence.end as usize)?])
    }
}
