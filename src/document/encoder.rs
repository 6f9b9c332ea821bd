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
        Ok(self.part.batch.push_whole(&self.input.text, self.document.plan.max_length(), self.scratch)?)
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
