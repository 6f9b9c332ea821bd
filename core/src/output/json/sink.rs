//! Collects a batch's results as JSON, within a budget for its size.

use std::sync::atomic::{AtomicUsize, Ordering};

use serde::Serialize;

use super::lists::close;
use super::writer::{JsonWriter, push_error, push_text};
use crate::engine::{Batch, Demand, Encoding, Item, Lease, Sink};
use crate::model::TokenizeError;
use crate::text::Buffer;

/// Threads share the total, so each adds to it only after this many bytes.
const COUNT_EVERY: usize = 64 << 10;

/// The limits on one answer. An error stops the batch.
pub trait Budget: Sync {
    type Error: From<TokenizeError> + Serialize + Send;

    /// The answer is about to have this many bytes in all.
    fn admit_answer(&self, bytes: usize) -> Result<(), Self::Error>;

    /// This many more bytes are held until the answer is written.
    fn admit_waiting(&self, bytes: usize) -> Result<(), Self::Error>;

    /// As [`Sink::lease`].
    fn lease(&self, bytes: usize) -> Result<Lease, Self::Error>;

    /// Comes between two chunks, when the thread is free for other work.
    fn pause(&self);
}

pub struct JsonSink<'a, B> {
    writer: &'a JsonWriter,
    budget: &'a B,
    /// Whether a bad item gets an error of its own. If not, it fails the batch.
    fails_alone: bool,
    total: AtomicUsize,
}

#[derive(Default)]
pub struct JsonChunk {
    json: Buffer,
    /// How much of `json` is in the total.
    counted: usize,
}

impl<'a, B: Budget> JsonSink<'a, B> {
    pub fn new(writer: &'a JsonWriter, budget: &'a B, fails_alone: bool) -> Self {
        Self { writer, budget, fails_alone, total: AtomicUsize::new(0) }
    }

    /// The result of a batch of one.
    pub fn single(&self, mut chunks: Vec<JsonChunk>) -> Vec<u8> {
        let mut json = chunks.pop().unwrap_or_default().json;
        json.strip(b',');
        json.into()
    }

    /// All results as a list, between `opening` and `closing`.
    pub fn list(&self, opening: &[u8], chunks: Vec<JsonChunk>, closing: &[u8]) -> Result<Vec<u8>, B::Error> {
        let bytes = opening.len() + 1 + chunks.iter().map(|chunk| chunk.json.len()).sum::<usize>() + closing.len();
        self.budget.admit_answer(bytes)?;
        let mut json = Vec::with_capacity(bytes + 1);
        json.extend_from_slice(opening);
        json.push(b'[');
        chunks.into_iter().for_each(|chunk| json.extend_from_slice(&chunk.json));
        json.pop_if(|last| *last == b',');
        json.push(b']');
        json.extend_from_slice(closing);
        Ok(json)
    }

    /// Writes a value of some other shape than the API's.
    pub fn write_value(&self, value: &impl Serialize, chunk: &mut JsonChunk) -> Result<(), B::Error> {
        serde_json::to_writer(&mut chunk.json, value).expect("an answer is plain data");
        self.end_value(chunk)
    }

    /// Adds a key to the encoding that was just written. A pair can have very many windows, so each is counted.
    fn add_overflowing(&self, encoding: &Encoding, chunk: &mut JsonChunk) -> Result<(), B::Error> {
        chunk.json.strip(b'}');
        chunk.json.extend_from_slice(br#","overflowing":["#);
        encoding.try_for_each_overflowing(|window| {
            self.writer.encoding(&window, &mut chunk.json);
            self.end_value(chunk)
        })?;
        close(b']', &mut chunk.json);
        chunk.json.push(b'}');
        Ok(())
    }

    #[inline]
    fn end_value(&self, chunk: &mut JsonChunk) -> Result<(), B::Error> {
        chunk.json.push(b',');
        if chunk.json.len() - chunk.counted >= COUNT_EVERY { self.count(chunk) } else { Ok(()) }
    }

    fn count(&self, chunk: &mut JsonChunk) -> Result<(), B::Error> {
        let new = chunk.json.len() - chunk.counted;
        chunk.counted += new;
        self.budget.admit_answer(self.total.fetch_add(new, Ordering::Relaxed) + new)
    }
}

impl<B: Budget> Sink for JsonSink<'_, B> {
    type Chunk = JsonChunk;
    type Error = B::Error;

    #[inline]
    fn write(&self, _: usize, item: Result<Item, B::Error>, chunk: &mut JsonChunk) -> Result<(), B::Error> {
        match item {
            Ok(Item::Encoded(encoding)) => {
                self.writer.encoding(&encoding, &mut chunk.json);
                if encoding.plan().stride.is_some() {
                    self.add_overflowing(&encoding, chunk)?;
                }
            }
            Ok(Item::Decoded { text, offsets, .. }) => push_text(text, offsets, &mut chunk.json),
            Err(error) if self.fails_alone => push_error(&error, &mut chunk.json),
            Err(error) => return Err(error),
        }
        self.end_value(chunk)
    }

    fn write_batch(&self, batch: &Batch, chunk: &mut JsonChunk) -> bool {
        self.writer.uniform(batch, &mut chunk.json)
    }

    fn begin(&self, batch: Option<&Batch>, bytes: usize, chunk: &mut JsonChunk) {
        batch.inspect(|batch| self.writer.prefetch(batch));
        chunk.json.reserve(batch.map_or(bytes + bytes / 2, JsonWriter::size_hint));
    }

    fn end(&self, chunk: &mut JsonChunk) -> Result<(), B::Error> {
        self.count(chunk)
    }

    fn lease(&self, bytes: usize) -> Result<Option<Lease>, B::Error> {
        self.budget.lease(bytes).map(Some)
    }

    fn admit(&self, demand: Demand) -> Result<(), B::Error> {
        match demand {
            Demand::Chunk => {
                self.budget.pause();
                self.budget.admit_answer(self.total.load(Ordering::Relaxed))
            }
            Demand::Waiting { bytes } => self.budget.admit_waiting(bytes),
            Demand::Padding { plan, tokens, entities } => {
                self.budget.admit_answer(self.writer.padding_bytes(plan, tokens, entities))
            }
        }
    }
}
