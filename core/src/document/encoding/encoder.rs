//! Encodes sentences as segments: behind their tag and the prefix, with stand-ins, and wrapped to fit.
//!
//! No segment is truncated, and every offset points into the text as it was sent.

use std::sync::atomic::Ordering;

use super::input::Input;
use super::offset_counter::OffsetCounter;
use super::prepared::Document;
use super::source::Sentence;
use super::wrap::BreakPoints;
use crate::document::error::Error;
use crate::document::layout::MAX_TAGS;
use crate::document::spacing::Spacing;
use crate::engine::{Batch, Demand, EncodePlan, SegmentPlace, Sink, Size};
use crate::model::{Field, Scratch};
use crate::text::{OffsetUnit, Span};

const CHARGE_EVERY: usize = 1 << 20;

pub struct Segment {
    pub bytes: Span,
    pub spacing: Spacing,
    /// All that the model reads, if the plan keeps that.
    pub text: String,
    /// What the model reads of it, where decoding needs that.
    pub seen: Option<String>,
    /// With alignment: the places in `seen` of its tags and tokens, and the number of those tokens.
    pub tag_places: Vec<u32>,
    pub offsets: Vec<Span>,
    pub count: Option<u32>,
}

impl<'a> Document<'a> {
    /// The encodings of the segments of neighbouring `sentences`, and those segments.
    pub(super) fn encode_sentences<S: Sink<Error: From<Error>>>(
        &self,
        sentences: &[Sentence],
        sink: &S,
        scratch: &mut Scratch,
    ) -> Result<(Batch<'a>, Vec<Segment>), S::Error> {
        let memory =
            sentences.iter().map(|it| self.plan.encode.memory(self.plan.model, &self.prose.text[it.bytes.range()]));
        let _lease = Some(memory.sum()).filter(|&bytes| bytes > 0).map(|bytes| sink.lease(bytes)).transpose()?;
        let mut batch = Batch::new(self.plan.model, &EncodePlan { offset_unit: OffsetUnit::Byte, ..self.plan.encode });
        if self.plan.aligns() && !self.prose.tags.is_empty() {
            batch = batch.with_offsets();
        }
        batch.reserve(sentences.len(), sentences.iter().map(Sentence::size).sum());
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
        // One sentence can become any number of segments, each with the prefix, so they are charged as they come.
        let mut charged = 0;
        let mut charge = |batch: &Batch, at_least: usize| match batch.held_bytes().checked_sub(charged) {
            Some(bytes) if bytes >= at_least => {
                charged += bytes;
                sink.admit(Demand::Waiting { bytes })
            }
            _ => Ok(()),
        };
        for sentence in sentences {
            encoder.sentence(sentence, |batch| charge(batch, CHARGE_EVERY))?;
        }
        if sentences.len() < self.sentences.len() {
            charge(&encoder.batch, 0)?;
        }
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
    fn sentence<E: From<Error>>(
        &mut self,
        sentence: &Sentence,
        mut charge: impl FnMut(&Batch) -> Result<(), E>,
    ) -> Result<(), E> {
        let Document { prose, plan, hidden, is_presplit, .. } = self.document;
        let start = prose.in_sent(sentence.bytes).start;
        let mut counter = OffsetCounter::new(prose.sent(), plan.encode.offset_unit, start, sentence.start);
        let (index, mut breaks) = (is_presplit.then_some(sentence.index), None);
        self.sample_index = sentence.index as usize;
        self.pending.push(sentence.bytes);
        while let Some(piece) = self.pending.pop() {
            let bytes = prose.with_partners(piece);
            self.input.write(self.document, sentence.tag, bytes);
            let mut excess = self.push()?;
            if excess > 0 {
                let new = || BreakPoints::new(&prose.text, sentence.bytes, hidden.within(sentence.bytes));
                if self.wrap(piece, excess, breaks.get_or_insert_with(new))? {
                    continue;
                }
                if plan.protection.is_default {
                    self.input.write_bare(self.document, sentence.tag, bytes);
                    excess = self.push()?;
                }
            }
            if excess > 0 {
                return Err(
                    Error::DoesNotFit { max_length: plan.max_length(), needed: plan.max_length() + excess }.into()
                );
            }
            if prose.tags_in(bytes).len() > MAX_TAGS {
                return Err(Error::TooComplex { what: "tags in one segment", limit: MAX_TAGS }.into());
            }
            let sent = prose.in_sent(bytes);
            charge(&self.batch)?;
            self.keep(bytes, sentence.tag);
            self.place(
                sent,
                SegmentPlace { span: Span::new(counter.at(sent.start), counter.at(sent.end)), sentence: index },
            );
        }
        Ok(())
    }

    /// Encodes the input if it fits, and returns how many tokens it has too many.
    fn push(&mut self) -> Result<usize, Error> {
        let (index, limit) = (self.sample_index, self.document.plan.max_length());
        self.sample_index += 1;
        Ok(self.batch.push_if_fits(self.input.text(), index, limit, self.scratch)?)
    }

    /// Makes a segment of the piece that was just encoded.
    fn keep(&mut self, bytes: Span, tag: Span) {
        let (input, mut offsets, mut text) = (&self.input, Vec::new(), String::new());
        if self.document.plan.keeps_texts {
            let tag = self.document.plan.language_tag().filter(|_| tag.range().is_empty());
            text.extend(tag.into_iter().flat_map(|tag| [tag, " "]).chain([input.text()]));
        }
        let aligned = self.batch.last().filter(|_| self.document.plan.aligns());
        aligned.iter().filter(|_| !input.tag_places.is_empty()).for_each(|it| it.push_offsets(&mut offsets));
        for Span { start, end } in &mut offsets {
            (*start, *end) = (start.saturating_sub(input.prefix_len), end.saturating_sub(input.prefix_len));
        }
        self.segments.push(Segment {
            bytes,
            text,
            spacing: Spacing::of_text(input.seen()),
            seen: self.document.needs_source(bytes).then(|| input.seen().into()),
            tag_places: input.tag_places.clone(),
            offsets,
            count: aligned.map(|encoding| encoding.count() as u32),
        });
    }

    /// Takes the offsets of the last segment back to the document, where it has the bytes `sent`.
    fn place(&mut self, sent: Span, place: SegmentPlace) {
        let Document { prose, plan, .. } = self.document;
        let (offsets, prefix_len) = (self.batch.place_last(place), self.input.prefix_len);
        if !plan.encode.fields.contains(Field::Offsets) && !plan.encode.fields.contains(Field::Unknown) {
            return;
        }
        let in_prefix = offsets.iter().take_while(|it| prefix_len > 0 && it.end <= prefix_len).count();
        let (added, own) = offsets.split_at_mut(in_prefix);
        added.fill(Span::default());
        for offset in own.iter_mut() {
            let edges = <[u32; 2]>::from(prose.in_sent(self.input.origin(*offset)));
            *offset = edges.map(|at| at.clamp(sent.start, sent.end) - sent.start).into();
        }
        plan.encode.offset_unit.convert(&prose.sent()[sent.range()], own);
        own.iter_mut().for_each(|offset| offset.shift(place.span.start as usize));
    }

    /// Puts the pieces of `bytes`, which has `excess` tokens too many, in its place. Returns false if
    /// it cannot be cut.
    fn wrap(&mut self, bytes: Span, excess: usize, breaks: &BreakPoints) -> Result<bool, Error> {
        let Document { plan, prose, segment_count, .. } = self.document;
        // Pieces are cut by their bytes, so each leaves some room for being denser than the others.
        let count = 1 + (excess + excess / 4).div_ceil(plan.max_length().max(1));
        let Some(pieces) = breaks.cut(bytes, count) else { return Ok(false) };
        let pieces: Vec<_> = pieces.into_iter().filter_map(|piece| prose.trim(piece)).collect();
        let added = pieces.len() - 1;
        if segment_count.fetch_add(added, Ordering::Relaxed) + added > plan.max_segments {
            return Err(Error::TooManySegments { limit: plan.max_segments });
        }
        self.pending.extend(pieces.iter().rev());
        Ok(true)
    }
}
