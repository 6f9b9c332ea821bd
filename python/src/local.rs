//! A model in this process.

use std::num::NonZeroUsize;
use std::ops::Range;
use std::path::Path;

use tokend::internal::{Embedded, EmbeddedCall, MAX_BATCH_ITEMS, Source};

use crate::answer;
use crate::chunk::Chunk;
use crate::error::{Error, Result};
use crate::request::Request;
use crate::workers::{Job, Workers};

/// Less work than this runs on the calling thread: it ends within a millisecond, and fills no second chunk.
const MIN_BYTES_FOR_WORKERS: usize = 32 << 10;

/// Each thread has a word cache of some megabytes, so models share their threads unless they are given a number.
static ALL_CORES: Workers = Workers::new(0);

pub struct Local {
    model: Embedded,
    own_workers: Option<Workers>,
}

impl Local {
    pub fn load(source: &Source, model: &Path, threads: Option<NonZeroUsize>) -> Result<Self> {
        let model = source.load(model).map_err(|error| Error::new("model_failed", error))?;
        Ok(Self { model: Embedded::new(model), own_workers: threads.map(|count| Workers::new(count.get())) })
    }

    pub fn description(&self) -> Vec<u8> {
        self.model.description()
    }

    pub fn vocabulary(&self) -> Result<Vec<u8>> {
        Ok(self.model.vocabulary()?)
    }

    /// The threads for this many bytes of input, or `None` for the calling one.
    pub fn workers(&self, bytes: usize) -> Option<&Workers> {
        (bytes >= MIN_BYTES_FOR_WORKERS).then(|| self.own_workers.as_ref().unwrap_or(&ALL_CORES))
    }

    /// Passes no text or token through JSON, unless the options ask for what arrays do not hold.
    pub fn encode(&self, request: &Request, job: Job) -> Result<Vec<Chunk>> {
        match self.call(job).encode(&request.options.body("texts", b""), &request.items.get(0..request.items.len()))? {
            Some((fields, chunks)) => Ok(chunks.into_iter().map(|arrays| Chunk::new(arrays, fields)).collect()),
            None => self.post(request, job, answer::encodings),
        }
    }

    /// Has `read` take the JSON answer for each part of the items.
    pub fn post<T>(&self, request: &Request, job: Job, read: fn(Range<usize>, &[u8]) -> Result<T>) -> Result<Vec<T>> {
        let is_whole = request.pads_to_longest(self.model.pads_to_longest());
        let post = |part: Range<usize>| {
            let batch = request.batch(part.clone());
            read(part, &self.call(job).post(&batch.route, &batch.body(batch.all()))?)
        };
        request
            .items
            .parts(usize::MAX, if is_whole { usize::MAX } else { MAX_BATCH_ITEMS })
            .into_iter()
            .map(post)
            .collect()
    }

    fn call<'a>(&'a self, Job { threads, is_cancelled }: Job<'a>) -> EmbeddedCall<'a> {
        EmbeddedCall { model: &self.model, threads, is_cancelled }
    }
}
