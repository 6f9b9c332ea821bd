//! Reads a request's `text` or `sentences` as prose, with its sentences and its protected spans.
//!
//! Sentences are in order and have words, and no protected span crosses from one to the next.

use super::offset_counter::OffsetCounter;
use super::plan::Plan;
use super::sentences::Splitter;
use crate::document::error::Error;
use crate::document::format::{Format, Prose};
use crate::document::spacing::Spacing;
use crate::document::spans::{self, Spans};
use crate::document::whitespace::{is_space, trim};
use crate::engine::Size;
use crate::model::LanguageTokens;
use crate::text::{OffsetUnit, Span, Strings};

pub enum Source<'a> {
    Text {
        text: &'a str,
        format: Format,
        /// More spans to protect, in the plan's offset unit.
        spans: &'a [[usize; 2]],
    },
    /// Plain text that is split already.
    Sentences(Strings),
}

pub struct Sentence {
    /// It neither starts nor ends with an inline tag.
    pub bytes: Span,
    /// The last `>>tag<<` before it, or an empty span.
    pub tag: Span,
    /// Where it starts in the text that it was sent in, in the unit asked for.
    pub start: usize,
    /// Its place among the sentences that were sent or found.
    pub index: u32,
}

impl Size for Sentence {
    fn size(&self) -> usize {
        self.bytes.range().len()
    }
}

/// A source, read.
pub struct Content<'a> {
    pub prose: Prose<'a>,
    pub sentences: Vec<Sentence>,
    /// These take in the glossary's terms, and may still hold inline tags.
    pub protected: Spans,
    pub terms: Vec<Span>,
    /// The places of the `>>tags<<`, which no translation has.
    pub language_tags: Vec<Span>,
}

impl<'a> Source<'a> {
    pub fn bytes(&self) -> usize {
        match self {
            Self::Text { text, .. } => text.len(),
            Self::Sentences(sentences) => sentences.joined().len(),
        }
    }

    /// The most memory that its parse, its sentences and its layout take. Only ASCII can be syntax, and few of its letters.
    pub fn memory(&self) -> usize {
        let text = match self {
            Self::Text { text, .. } => text,
            Self::Sentences(sentences) => sentences.joined(),
        };
        let is_plain = |byte: &u8| byte.is_ascii_alphabetic() || *byte == b' ' || (0x80..0xC0).contains(byte);
        8 * text.len() + 160 * text.bytes().filter(|byte| !is_plain(byte)).count()
    }

    pub(super) fn read(self, plan: &Plan) -> Result<Content<'a>, Error> {
        match self {
            Self::Text { text, format, spans } => {
                let prose = format.read(text, plan.format_options)?;
                let given = prose.places(in_bytes(text, spans, plan.encode.offset_unit)?.all());
                Ok(split(prose, given, plan))
            }
            Self::Sentences(given) => Ok(join(&given, plan)),
        }
    }
}

/// Stops one sentence past `max_segments`, which is enough to refuse the document.
fn split<'a>(prose: Prose<'a>, given: Vec<Span>, plan: &Plan) -> Content<'a> {
    let (text, all) = (&*prose.text, Span::new(0, prose.text.len()));
    let block_ends = Vec::from_iter(prose.blocks.iter().map(|block| Span { start: block.end, end: block.end + 1 }));
    let mut protected =
        plan.find_protected(text, [all].into_iter()).union(given.into_iter().chain(prose.verbatim.iter().copied()));
    protected = protected.without(&block_ends, text);
    let terms = find_terms(plan, text, all, &protected);
    let protected = protected.union(terms.iter().copied());

    let mut tags = Tags::new(plan, prose.blocks.is_empty());
    let mut counter = OffsetCounter::new(prose.sent(), plan.encode.offset_unit, 0, 0);
    let found =
        Splitter::new(text, plan.encode.lang, &protected).filter_map(|bytes| tags.take(text, prose.trim(bytes)?));
    let found = found.filter(|&[_, bytes]| has_words(text, bytes, &protected, &terms));
    let sentence = |([tag, bytes], index): ([Span; 2], _)| Sentence {
        bytes,
        tag,
        start: counter.at(prose.in_sent(bytes).start),
        index,
    };
    let sentences = found.take(plan.max_segments + 1).zip(0..).map(sentence).collect();
    Content { sentences, protected, terms, language_tags: tags.all, prose }
}

/// Sentences keep the white space around them, and get a space where they have none and need one.
fn join<'a>(given: &Strings, plan: &Plan) -> Content<'a> {
    let (mut text, mut sentences, mut tags) = (String::new(), Vec::new(), Tags::new(plan, true));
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
    let (found, mut protected) = (plan.find_protected(&text, sentences.iter().map(|it| it.bytes)), Spans::default());
    let mut terms = Vec::new();
    for sentence in &sentences {
        let own = find_terms(plan, &text, sentence.bytes, &found);
        protected.append(found.within(sentence.bytes).iter().chain(&own).copied());
        terms.extend(own);
    }
    sentences.retain(|sentence| has_words(&text, sentence.bytes, &protected, &terms));
    Content { prose: Prose::plain(text.into()), sentences, protected, terms, language_tags: tags.all }
}

/// The glossary's terms in `part`, but for those in an address, in code and the like.
fn find_terms(plan: &Plan, text: &str, part: Span, protected: &Spans) -> Vec<Span> {
    let found = plan.protection.glossary.find(&text[part.range()]);
    let placed = found.map(|term| Span { start: part.start + term.start, end: part.start + term.end });
    placed.filter(|&term| protected.overlapping(term).is_empty()).collect()
}

/// Whether `sentence` has anything to translate.
fn has_words(text: &str, sentence: Span, protected: &Spans, terms: &[Span]) -> bool {
    let mut visible = spans::between(sentence, protected.overlapping(sentence));
    visible.any(|part| text.get(part.range()).is_some_and(|part| part.contains(char::is_alphabetic)))
        || !spans::within(terms, sentence).is_empty()
}

fn in_bytes(text: &str, spans: &[[usize; 2]], unit: OffsetUnit) -> Result<Spans, Error> {
    let mut edges = spans.as_flattened().to_vec();
    edges.sort_unstable();
    let last = edges.last().copied();
    let boundaries = unit.boundaries(text).take_while(|&(units, _)| Some(units) <= last);
    let bytes: Vec<_> = boundaries.filter(|(units, _)| edges.binary_search(units).is_ok()).collect();
    let byte = |units| bytes.binary_search_by_key(&units, |&(units, _)| units).ok().map(|index| bytes[index].1);
    let spans = spans.iter().map(|&[start, end]| match (byte(start), byte(end)) {
        (Some(start), Some(end)) if start <= end => Ok(Span::new(start, end)),
        _ => Err(Error::InvalidSpan(start, end)),
    });
    Ok(Spans::default().union(spans.collect::<Result<Vec<_>, _>>()?.into_iter().filter(|span| span.start < span.end)))
}

/// A model needs its `>>tag<<` in every segment, so each one that it knows holds up to the next.
struct Tags<'m> {
    known: Option<&'m LanguageTokens>,
    all: Vec<Span>,
}

impl<'m> Tags<'m> {
    /// Only plain text has tags.
    fn new(plan: &Plan<'m>, is_plain: bool) -> Self {
        Self { known: plan.model.side(plan.encode.side).languages.tokens().filter(|_| is_plain), all: Vec::new() }
    }

    /// The tag that holds for the next `sentence`, and the sentence without it, unless it has no more.
    fn take(&mut self, text: &str, sentence: Span) -> Option<[Span; 2]> {
        let Some((_, len)) = self.known.and_then(|known| known.leading_tag(&text[sentence.range()]).ok()?) else {
            return Some([self.all.last().copied().unwrap_or_default(), sentence]);
        };
        let tag = Span { end: sentence.start + len as u32, ..sentence };
        self.all.push(tag);
        Some([tag, trim(text, tag.end as usize..sentence.end as usize)?])
    }
}
