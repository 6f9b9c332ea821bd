//! Encodes sentences as segments: behind their tag and the prefix, with stand-ins, and wrapped to fit.
//!
//! No segment is truncated, and every offset points into the text as it was sent.

use std::sync::atomic::Ordering;

use super::error::Error;
use super::input::Input;
use super::offset_counter::OffsetCounter;
use super::prepared::Document;
use super::source::Sentence;
use super::spacing::Spacing;
use super::wrap::BreakPoints;
use crate::engine::{Batch, EncodePlan, SegmentPlace, Size};
use crate::model::Scratch;
use crate::text::{OffsetUnit, Span};

pub struct Segment {
    pub bytes: Span,
    pub spacing: Spacing,
}

impl<'a> Document<'a> {
    /// The encodings of the segments of neighbouring `sentences`, and those segments.
    pub(super) fn encode_sentences(
        &self,
        sentences: &[Sentence],
        scratch: &mut Scratch,
    ) -> Result<(Batch<'a>, Vec<Segment>), Error> {
        let mut batch = Batch::new(self.plan.model, &EncodePlan { offset_unit: OffsetUnit::Byte, ..self.plan.encode });
        batch.reserve(sentences.len(), sentences.iter().map(Sentence::size).sum());
        batch.prefetch(sentences.iter().map(|sentence| &self.text[sentence.bytes.range()]), scratch);
        let segments = Vec::with_capacity(sentences.len());
        let mut encoder = Encoder {
            document: self,
            scratch,
            batch,
            segments,
            input: Input::default(),
            pending: Vec::new(),
            sample_index: 0,
        };
        sentences.iter().try_for_each(|sentence| encoder.sentence(sentence))?;
        Ok((encoder.batch, encoder.segments))
    }
}

struct Encoder<'e, 'a> {
    document: &'e Document<'a>,
    scratch: &'e mut Scratch,
    batch: Batch<'a>,
    segments: Vec<Segment>,
    input: Input,
    /// The pieces of a sentence that are still to be encoded, the first one last.
    pending: Vec<Span>,
    /// What the next draw depends on. It rises within a sentence, so that its pieces are cut differently.
    sample_index: usize,
}

impl Encoder<'_, '_> {
    fn sentence(&mut self, sentence: &Sentence) -> Result<(), Error> {
        let Document { text, plan, protected, is_presplit, .. } = self.document;
        let mut counter = OffsetCounter::new(text, plan.encode.offset_unit, sentence.bytes.start, sentence.start);
        let (index, mut breaks) = (is_presplit.then_some(sentence.index), None);
        self.sample_index = sentence.index as usize;
        self.pending.push(sentence.bytes);
        while let Some(bytes) = self.pending.pop() {
            self.input.write(self.document, sentence.tag, bytes);
            let mut excess = self.push()?;
            if excess > 0 {
                let new = || BreakPoints::new(text, sentence.bytes, protected.within(sentence.bytes));
                if self.wrap(bytes, excess, breaks.get_or_insert_with(new))? {
                    continue;
                }
                if plan.protection.is_default {
                    self.input.write_bare(self.document, sentence.tag, bytes);
                    excess = self.push()?;
                }
            }
            if excess > 0 {
                return Err(Error::DoesNotFit { max_length: plan.max_length(), needed: plan.max_length() + excess });
            }
            self.keep(bytes, Span::new(counter.at(bytes.start), counter.at(bytes.end)), index);
        }
        Ok(())
    }

    /// Encodes the input if it fits, and returns how many tokens it has too many.
    fn push(&mut self) -> Result<usize, Error> {
        let (index, limit) = (self.sample_index, self.document.plan.max_length());
        self.sample_index += 1;
        Ok(self.batch.push_if_fits(&self.input.text, index, limit, self.scratch)?)
    }

    /// Makes a segment of the piece that was just encoded.
    fn keep(&mut self, bytes: Span, span: Span, sentence: Option<u32>) {
        let Document { text, plan, .. } = self.document;
        let offsets = self.batch.place_last(SegmentPlace { span, sentence });
        let prefix_len = self.input.prefix_len;
        let in_prefix = offsets.iter().take_while(|it| prefix_len > 0 && it.end <= prefix_len).count();
        let (added, own) = offsets.split_at_mut(in_prefix);
        added.fill(Span::default());
        own.iter_mut().for_each(|offset| *offset = self.input.origin(*offset));
        plan.encode.offset_unit.convert(&text[bytes.range()], own);
        own.iter_mut().for_each(|offset| offset.shift(span.start as usize));

        let spacing = Spacing::of_text(&self.input.text[prefix_len as usize..]);
        self.segments.push(Segment { bytes, spacing });
    }

    /// Puts the pieces of `bytes`, which has `excess` tokens too many, in its place. Returns false if
    /// it cannot be cut.
    fn wrap(&mut self, bytes: Span, excess: usize, breaks: &BreakPoints) -> Result<bool, Error> {
        let Document { plan, segment_count, .. } = self.document;
        // Pieces are cut by their bytes, so each leaves some room for being denser than the others.
        let count = 1 + (excess + excess / 4).div_ceil(plan.max_length().max(1));
        let Some(pieces) = breaks.cut(bytes, count) else { return Ok(false) };
        let added = pieces.len() - 1;
        if segment_count.fetch_add(added, Ordering::Relaxed) + added > plan.max_segments {
            return Err(Error::TooManySegments { limit: plan.max_segments });
        }
        self.pending.extend(pieces.iter().rev());
        Ok(true)
    }
}
