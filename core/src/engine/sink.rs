//! Where the driver puts results.

use super::batch::Batch;
use super::encoding::Encoding;
use super::plan::EncodePlan;
use crate::model::TokenizeError;
use crate::text::Span;

/// Writes the results of each chunk of a batch into a `Chunk` of its own, on any thread. An error
/// from any method stops the whole batch.
pub trait Sink: Sync {
    type Chunk: Default + Send;
    type Error: From<TokenizeError> + Send;

    /// Takes the next item, which has this `index` in the batch, or its error.
    fn write(&self, index: usize, item: Result<Item, Self::Error>, chunk: &mut Self::Chunk) -> Result<(), Self::Error>;

    /// Takes all encodings of a chunk that has no errors and no padding, if it has a quicker way than one by one.
    /// Returns whether it did.
    fn write_batch(&self, _batch: &Batch, _chunk: &mut Self::Chunk) -> bool {
        false
    }

    /// Comes before a chunk of about this many `bytes` is written: the encodings of `batch`, or else texts.
    fn begin(&self, _batch: Option<&Batch>, _bytes: usize, _chunk: &mut Self::Chunk) {}

    fn end(&self, _chunk: &mut Self::Chunk) -> Result<(), Self::Error> {
        Ok(())
    }

    /// Lets the driver go on, or stops it.
    fn admit(&self, _demand: Demand) -> Result<(), Self::Error> {
        Ok(())
    }

    /// Waits until there is this much memory for a long item, which is held as long as the result is.
    fn lease(&self, _bytes: usize) -> Result<Option<Lease>, Self::Error> {
        Ok(None)
    }
}

pub type Lease = Box<dyn Send>;

#[derive(Clone, Copy)]
pub enum Item<'a> {
    Encoded(Encoding<'a>),
    Decoded { text: &'a str, offsets: Option<&'a [Span]>, tokens: usize },
}

impl Item<'_> {
    pub fn tokens(&self) -> usize {
        match self {
            Self::Encoded(encoding) => encoding.count(),
            Self::Decoded { tokens, .. } => *tokens,
        }
    }
}

/// What the driver is about to spend.
pub enum Demand<'a> {
    /// The time for one more chunk. No scratch is lent meanwhile, so the thread may do other work first.
    Chunk,
    /// The memory of a chunk's tokens, which wait until the last text is tokenized.
    Waiting { bytes: usize },
    /// Output for this many padding tokens and entities.
    Padding { plan: &'a EncodePlan, tokens: usize, entities: usize },
}
