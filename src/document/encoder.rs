//! Encodes sentences as segments: behind their tag and the prefix, with stand-ins, and wrapped to fit.
//!
//! No segment is truncated, and every offset points into the text as it was sent.

use std::sync::atomic::Ordering;

use super::error::Error;
use super::offset_counter::OffsetCounter;
use super::prepared::Document;
use super::source::Sentence;
use super::spacing::Spacing;
use super::wrap::BreakPoints;
use crate::model::{Batch, EncodeOptions, Scratch};
use crate::text::{OffsetUnit, Span};

/// The segments of neighbouring sentences, and an encoding for each.
pub struct EncodedChunk<'m> {
    pub batch: Batch<'m>,
    pub segments: Vec<Segment>,
}

pub struct Segment {
    /// Its place in the text that it was sent in, in the unit asked for.
    pub span: Span,
    /// The index of its item in `sentences`, if the document came split.
    pub sentence: Option<u32>,
    pub(super) bytes: Span,
    pub(super) spacing: Spacing,
}

impl<'a> Document<'a> {
    pub fn encode(&self, sentences: &[Sentence], scratch: &mut Scratch) -> Result<EncodedChunk<'a>, Error> {
        let mut batch = self.plan.model.batch(&EncodeOptions { offset_unit: OffsetUnit::Byte, ..self.plan.options });
        batch.reserve(sentences.len(), sentences.iter().map(Sentence::bytes).sum());
        batch.foresee(sentences.iter().map(|sentence| &self.text[sentence.bytes.range()]), scratch);
        let part = EncodedChunk { batch, segments: Vec::with_capacity(sentences.len()) };
        let mut encoder = Encoder { document: self, scratch, part, input: Input::default(), pending: Vec::new() };
        sentences.iter().try_for_each(|sentence| encoder.sentence(sentence))?;
        Ok(encoder.part)
    }
}

struct Encoder<'e, 'a> {
    document: &'e Document<'a>,
    scratch: &'e mut Scratch,
    part: EncodedChunk<'a>,
    input: Input,
    /// The pieces of a sentence that are still to be encoded, the first one last.
    pending: Vec<Span>,
}

impl Encoder<'_, '_> {
    fn sentence(&mut self, sentence: &Sentence) -> Result<(), Error> {
        let Document { text, plan, protected, is_presplit, .. } = self.document;
        let mut counter = OffsetCounter::new(text, plan.options.offset_unit, sentence.bytes.start, sentence.start);
        let (index, mut breaks) = (is_presplit.then_some(sentence.index), None);
        self.part.batch.place = sentence.index.into();
        self.pending.push(sentence.bytes);
        while let Some(bytes) = self.pending.pop() {
            self.input.write(self.document, sentence.tag, bytes);
            match self.part.batch.push_whole(&self.input.text, self.scratch)? {
                0 => self.keep(bytes, Span::new(counter.at(bytes.start), counter.at(bytes.end)), index),
                excess => {
                    let new = || BreakPoints::new(text, sentence.bytes, protected.within(sentence.bytes));
                    self.wrap(bytes, excess, breaks.get_or_insert_with(new))?;
                }
            }
        }
        Ok(())
    }

    /// Makes a segment of the piece that was just encoded.
    fn keep(&mut self, bytes: Span, span: Span, sentence: Option<u32>) {
        let Document { text, plan, .. } = self.document;
        let offsets = self.part.batch.last_offsets_mut();
        let prefix_len = self.input.prefix_len;
        let in_prefix = offsets.iter().take_while(|it| prefix_len > 0 && it.end <= prefix_len).count();
        let (added, own) = offsets.split_at_mut(in_prefix);
        added.fill(Span::default());
        own.iter_mut().for_each(|offset| *offset = self.input.origin(*offset));
        plan.options.offset_unit.convert(&text[bytes.range()], own);
        own.iter_mut().for_each(|offset| offset.shift(span.start as usize));

        let spacing = Spacing::of_text(&self.input.text[prefix_len as usize..]);
        self.part.segments.push(Segment { span, sentence, bytes, spacing });
    }

    /// Puts the pieces of `bytes`, which has `excess` tokens too many, in its place.
    fn wrap(&mut self, bytes: Span, excess: usize, breaks: &BreakPoints) -> Result<(), Error> {
        let Document { plan, segment_count, .. } = self.document;
        let max_length = plan.options.max_length.unwrap_or(usize::MAX);
        // Pieces are cut by their bytes, so each leaves some room for being denser than the others.
        let count = 1 + (excess + excess / 4).div_ceil(max_length.max(1));
        let pieces = breaks.cut(bytes, count).ok_or(Error::DoesNotFit { max_length, needed: max_length + excess })?;
        let added = pieces.len() - 1;
        if segment_count.fetch_add(added, Ordering::Relaxed) + added > plan.max_segments {
            return Err(Error::TooManySegments { limit: plan.max_segments });
        }
        self.pending.extend(pieces.iter().rev());
        Ok(())
    }
}

/// A segment as the model reads it, with what it takes to map offsets back to the source.
#[derive(Default)]
struct Input {
    text: String,
    /// The length of the tag and the prefix.
    prefix_len: u32,
    /// Each stand-in's place in `text`, and its span's place in the segment.
    replaced: Vec<[Span; 2]>,
}

impl Input {
    fn write(&mut self, document: &Document, tag: Span, segment: Span) {
        self.text.clear();
        self.replaced.clear();
        if !tag.range().is_empty() {
            self.text.extend([&document.text[tag.range()], " "]);
        }
        self.text.push_str(document.plan.prefix);
        self.prefix_len = self.text.len() as u32;
        let mut done = segment.start as usize;
        for (span, stand_in) in document.replacements(segment) {
            self.text.push_str(&document.text[done..span.start as usize]);
            let place = Span::new(self.text.len(), self.text.len() + stand_in.len());
            self.replaced.push([place, Span { start: span.start - segment.start, end: span.end - segment.start }]);
            self.text.push_str(stand_in);
            done = span.end as usize;
        }
        self.text.push_str(&document.text[done..segment.end as usize]);
    }

    /// The bytes of the segment that `token` came from. Any part of a stand-in is its whole span.
    fn origin(&self, token: Span) -> Span {
        let last_before = |at| self.replaced[..self.replaced.partition_point(|[place, _]| place.start < at)].last();
        let origin = |at: u32, within: fn(Span) -> u32| match last_before(at) {
            None => at.saturating_sub(self.prefix_len),
            Some(&[place, span]) if at < place.end => within(span),
            Some(&[place, span]) => span.end + (at - place.end),
        };
        Span { start: origin(token.start, |span| span.start), end: origin(token.end, |span| span.end) }
    }
}
