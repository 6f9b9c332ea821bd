//! The only loop over a batch: cuts it into chunks, runs them on the given threads, and feeds a sink.
//!
//! Results keep the order of their items and never depend on the chunks or the threads. An item is
//! read on the thread that tokenizes it, which spreads the parsing too, and a bad one fails alone.

use std::ops::{AddAssign, Range};

use super::batch::Batch;
use super::cost::DOCUMENT_EFFORT;
use super::decoding::Decoded;
use super::encoding::PadTo;
use super::input::{Input, ListBuffers};
use super::plan::{DecodePlan, EncodePlan};
use super::sink::{Demand, Item, Lease, Sink};
use super::threads::Threads;
use crate::model::{Encoded, Model, Padding, Scratch};

/// A chunk is long enough to pay for handing it over, and short enough to keep the cores even and
/// to let other work in. This is its length for an effort of one.
const CHUNK_BYTES: usize = 32 << 10;

#[derive(Clone, Copy)]
pub struct Driver<'a> {
    pub model: &'a Model,
    pub threads: Threads<'a>,
}

/// An item of a batch, before it is read.
pub trait Size: Sync {
    /// The item's approximate size in bytes of text.
    fn size(&self) -> usize;

    /// The ids of a list to decode, if they need no reading.
    fn ids(&self) -> &[u32] {
        &[]
    }
}

impl Size for &str {
    fn size(&self) -> usize {
        self.len()
    }
}

impl Size for &serde_json::value::RawValue {
    fn size(&self) -> usize {
        self.get().len()
    }
}

impl<T: Sync> Size for &[T] {
    /// A token decodes to about four bytes.
    fn size(&self) -> usize {
        1 + 4 * self.len()
    }
}

/// What a sink made of each chunk, in order.
pub struct Output<C> {
    pub chunks: Vec<C>,
    pub counts: Counts,
}

#[derive(Clone, Copy, Default)]
pub struct Counts {
    pub input_bytes: usize,
    /// Not counting padding.
    pub tokens: usize,
    pub unknown_tokens: usize,
    pub failed_items: usize,
}

/// A chunk whose tokens are still to be written.
pub struct Tokenized<'m, E> {
    pub batch: Batch<'m>,
    /// The index of the chunk's first item in the whole batch.
    pub first: usize,
    /// The items that have no encoding in `batch`, by ascending index.
    pub errors: Vec<(usize, E)>,
}

impl<'a> Driver<'a> {
    pub fn encode<'i, T: Size, S: Sink>(
        self,
        plan: &EncodePlan,
        items: &'i [T],
        read: impl Fn(&'i T) -> Result<Input<'i>, S::Error> + Sync,
        sink: &S,
    ) -> Result<Output<S::Chunk>, S::Error> {
        let tokenize = |items: &'i [T], first, scratch: &mut Scratch| {
            let inputs: Vec<_> = items.iter().map(&read).collect();
            let lease = lease(sink, inputs.iter().flatten().map(|input| plan.memory_for(self.model, input)).sum())?;
            let mut batch = Batch::new(self.model, plan);
            batch.reserve(items.len(), items.iter().map(T::size).sum());
            let mut texts = Vec::with_capacity(inputs.len());
            texts.extend(inputs.iter().map_while(|input| input.as_ref().ok()?.as_text()));
            if texts.len() == inputs.len() && texts.len() > 1 && batch.push_all(&texts, scratch) {
                return Ok((Tokenized { batch, first, errors: Vec::new() }, lease));
            }
            let errors = (first..).zip(inputs).filter_map(|(index, input)| {
                input.and_then(|input| Ok(batch.push(&input, index, scratch)?)).err().map(|error| (index, error))
            });
            let errors = errors.collect();
            Ok::<_, S::Error>((Tokenized { batch, first, errors }, lease))
        };
        let effort = plan.effort(self.model);
        if plan.can_amplify() {
            let chunks = self.map_chunks(items, effort, sink, |chunk, first, scratch| {
                let (tokenized, lease) = tokenize(chunk, first, scratch)?;
                // A batch of one short chunk holds no more than one that is written at once.
                if chunk.len() < items.len() || lease.is_some() {
                    sink.admit(Demand::Waiting { bytes: tokenized.batch.held_bytes() })?;
                }
                Ok(tokenized)
            });
            return self.write_all(plan, chunks?, sink);
        }
        // Each chunk's tokens are written and dropped while they are still in the processor's cache.
        let written = self.map_chunks(items, effort, sink, |items, first, scratch| {
            tokenize(items, first, scratch).and_then(|(tokenized, _lease)| tokenized.write(PadTo::NONE, sink))
        });
        written.map(Output::from_iter)
    }

    pub fn decode<T: Size, S: Sink>(
        self,
        plan: &DecodePlan,
        items: &[T],
        read: impl for<'b> Fn(&'b T, &'b mut ListBuffers) -> Result<Encoded<'b>, S::Error> + Sync,
        sink: &S,
    ) -> Result<Output<S::Chunk>, S::Error> {
        let pipeline = self.model.side(plan.side);
        let written = self.map_chunks(items, plan.effort(), sink, |items, first, scratch| {
            let (mut chunk, mut counts, mut buffers, mut decoded) =
                <(S::Chunk, Counts, ListBuffers, Decoded)>::default();
            sink.begin(None, items.iter().map(T::size).sum(), &mut chunk);
            for (index, item) in (first..).zip(items) {
                if let Some(next) = items.get(index - first + 1).filter(|_| pipeline.id_map.is_none()) {
                    pipeline.segmenter.prefetch(next.ids());
                }
                buffers.ids.clear();
                buffers.tokens.clear();
                let encoded = read(item, &mut buffers);
                let _lease = lease(sink, encoded.as_ref().map_or(0, |&encoded| plan.memory(pipeline, encoded)))?;
                let tokens = encoded.and_then(|encoded| {
                    decoded.set(pipeline, plan, encoded, scratch)?;
                    Ok(encoded.count())
                });
                counts.tokens += tokens.as_ref().unwrap_or(&0);
                counts.failed_items += usize::from(tokens.is_err());
                let (text, offsets) = (decoded.text.as_str(), plan.offsets.map(|_| decoded.offsets.as_slice()));
                sink.write(index, tokens.map(|tokens| Item::Decoded { text, offsets, tokens }), &mut chunk)?;
            }
            sink.end(&mut chunk).map(|()| (chunk, counts))
        });
        written.map(Output::from_iter)
    }

    /// Where nothing can be written before all is tokenized: pads the encodings, if the sink has room for that, and
    /// writes them.
    pub fn write_all<S: Sink>(
        self,
        plan: &EncodePlan,
        chunks: Vec<Tokenized<'a, S::Error>>,
        sink: &S,
    ) -> Result<Output<S::Chunk>, S::Error> {
        let sizes = chunks.iter().flat_map(|chunk| chunk.batch.encodings(PadTo::NONE)).map(|encoding| encoding.size());
        let pad_to = match plan.padding {
            None => PadTo::NONE,
            Some(Padding::Longest) => sizes.clone().fold(PadTo::NONE, PadTo::max),
            Some(Padding::MaxLength) => PadTo {
                tokens: plan.max_length.unwrap_or(0),
                entities: self.model.side(plan.side).entities.as_ref().map_or(0, |it| it.max_entity_length),
            },
        };
        let (tokens, entities) = sizes.fold((0usize, 0), |(tokens, entities), size| {
            (
                tokens.saturating_add(pad_to.tokens.saturating_sub(size.tokens)),
                entities + pad_to.entities.max(size.entities),
            )
        });
        sink.admit(Demand::Padding { plan, tokens, entities })?;
        let written =
            self.threads.map(chunks, |chunk| sink.admit(Demand::Chunk).and_then(|()| chunk.write(pad_to, sink)));
        written.map(Output::from_iter)
    }

    /// For items that are batches themselves, such as documents: has `work` do each, up to its first error.
    pub fn map<T: Size, R: Send, E: Send>(
        self,
        items: &[T],
        work: impl Fn(&T) -> Result<R, E> + Sync,
    ) -> Result<Vec<R>, E> {
        let done = self
            .threads
            .map(chunks(items, DOCUMENT_EFFORT), |chunk| items[chunk].iter().map(&work).collect::<Result<Vec<_>, _>>());
        done.map(|chunks| chunks.into_iter().flatten().collect())
    }

    /// Gives `work` each chunk, the index of its first item, and its thread's scratch. A byte takes this `effort`.
    pub fn map_chunks<'i, T: Size, R: Send, S: Sink>(
        self,
        items: &'i [T],
        effort: usize,
        sink: &S,
        work: impl Fn(&'i [T], usize, &mut Scratch) -> Result<R, S::Error> + Sync,
    ) -> Result<Vec<R>, S::Error> {
        self.threads.map(chunks(items, effort), |chunk| {
            sink.admit(Demand::Chunk)?;
            Scratch::with(|scratch| work(&items[chunk.clone()], chunk.start, scratch))
        })
    }
}

#[inline]
fn lease<S: Sink>(sink: &S, bytes: usize) -> Result<Option<Lease>, S::Error> {
    if bytes == 0 { Ok(None) } else { sink.lease(bytes) }
}

/// Cuts `items` into runs of about equal work.
fn chunks(items: &[impl Size], effort: usize) -> Vec<Range<usize>> {
    let (mut chunks, mut start, mut bytes) = (Vec::new(), 0, 0);
    for (end, item) in (1..).zip(items) {
        bytes += item.size().saturating_mul(effort);
        if bytes >= CHUNK_BYTES || end == items.len() {
            chunks.push(start..end);
            (start, bytes) = (end, 0);
        }
    }
    chunks
}

impl<E> Tokenized<'_, E> {
    fn write<S: Sink<Error = E>>(self, pad_to: PadTo, sink: &S) -> Result<(S::Chunk, Counts), E> {
        let Self { batch, first, errors } = self;
        let counts = Counts {
            input_bytes: batch.input_bytes(),
            tokens: batch.encodings(PadTo::NONE).map(|encoding| encoding.count()).sum(),
            unknown_tokens: batch.unknown_tokens(),
            failed_items: errors.len(),
        };
        let (mut chunk, mut encodings, mut errors) =
            (S::Chunk::default(), batch.encodings(pad_to), errors.into_iter().peekable());
        sink.begin(Some(&batch), counts.input_bytes, &mut chunk);
        if errors.peek().is_none() && pad_to.tokens == 0 && sink.write_batch(&batch, &mut chunk) {
            return sink.end(&mut chunk).map(|()| (chunk, counts));
        }
        for index in first.. {
            let error = errors.next_if(|(failed, _)| *failed == index).map(|(_, error)| Err(error));
            let Some(item) = error.or_else(|| encodings.next().map(Item::Encoded).map(Ok)) else { break };
            sink.write(index, item, &mut chunk)?;
        }
        sink.end(&mut chunk).map(|()| (chunk, counts))
    }
}

impl<C> FromIterator<(C, Counts)> for Output<C> {
    fn from_iter<I: IntoIterator<Item = (C, Counts)>>(written: I) -> Self {
        let mut output = Self { chunks: Vec::new(), counts: Counts::default() };
        for (chunk, counts) in written {
            output.chunks.push(chunk);
            output.counts += counts;
        }
        output
    }
}

impl AddAssign for Counts {
    fn add_assign(&mut self, other: Self) {
        self.input_bytes += other.input_bytes;
        self.tokens += other.tokens;
        self.unknown_tokens += other.unknown_tokens;
        self.failed_items += other.failed_items;
    }
}
