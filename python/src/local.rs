//! A model in this process.

use std::num::NonZeroUsize;
use std::ops::Range;
use std::path::PathBuf;
use std::sync::Arc;

use pyo3::Python;
use tokend::internal::{Embedded, EmbeddedCall, MAX_BATCH_ITEMS, Source};
use tokend_core::engine::Threads;

use crate::answer::{self, Read};
use crate::chunk::Chunk;
use crate::error::{Error, Result};
use crate::request::Request;
use crate::threads::{self, Job, Workers};

/// Less work than this runs on the calling thread: it ends within a millisecond, and fills no second chunk.
const MIN_BYTES_FOR_WORKERS: usize = 32 << 10;
/// Handing work to a single worker gains only that Ctrl-C can end the wait.
const MIN_BYTES_FOR_ONE_WORKER: usize = 256 << 10;

/// Each thread has a word cache of some megabytes, so models share their threads unless they are given a number.
static ALL_CORES: Workers = Workers::new(0);

pub struct Local {
    model: Arc<Embedded>,
    own_workers: Option<Workers>,
}

impl Local {
    pub fn load(py: Python, source: Source, model: PathBuf, threads: Option<NonZeroUsize>) -> Result<Self> {
        let load = move || source.load(&model).map(Embedded::new).map_err(|error| Error::new("model_failed", error));
        let own_workers = threads.map(|count| Workers::new(count.get()));
        Ok(Self { model: threads::run_alone(py, load)?.into(), own_workers })
    }

    pub fn description(&self) -> Vec<u8> {
        self.model.description()
    }

    pub fn vocabulary(&self) -> Result<Vec<u8>> {
        Ok(self.model.vocabulary()?)
    }

    /// Passes no text or token through JSON, unless the options ask for what arrays do not hold.
    pub fn encode(&self, py: Python, request: Request) -> Result<Vec<Chunk>> {
        self.run(py, request, |call, request| {
            match call.encode(&request.options.body("texts", b""), &request.items.get(0..request.items.len()))? {
                Some((fields, chunks)) => Ok(chunks.into_iter().map(|arrays| Chunk::new(arrays, fields)).collect()),
                None => post(call, request, answer::encodings),
            }
        })
    }

    /// Has `read` take the JSON answer for each part of the items.
    pub fn post<T: Send + 'static>(&self, py: Python, request: Request, read: Read<T>) -> Result<Vec<T>> {
        self.run(py, request, move |call, request| post(call, request, read))
    }

    fn run<T: Send + 'static>(
        &self,
        py: Python,
        request: Request,
        work: impl FnOnce(&EmbeddedCall, &Request) -> Result<T> + Send + 'static,
    ) -> Result<T> {
        let (workers, bytes) = (self.own_workers.as_ref().unwrap_or(&ALL_CORES), request.items.bytes());
        if bytes < MIN_BYTES_FOR_WORKERS || (bytes < MIN_BYTES_FOR_ONE_WORKER && workers.count(py)? == 1) {
            let call = EmbeddedCall { model: &self.model, threads: Threads::Caller, is_cancelled: &false.into() };
            return threads::run_here(py, || work(&call, &request));
        }
        let model = self.model.clone();
        workers.run(py, move |Job { threads, is_cancelled }| {
            work(&EmbeddedCall { model: &model, threads, is_cancelled }, &request)
        })
    }
}

fn post<T>(call: &EmbeddedCall, request: &Request, read: Read<T>) -> Result<Vec<T>> {
    let max_items = if request.pads_to_longest(call.model.pads_to_longest()) { usize::MAX } else { MAX_BATCH_ITEMS };
    let post = |part: Range<usize>| {
        let batch = request.batch(part.clone());
        read(part, &call.post(&batch.route, &batch.body(batch.all()))?)
    };
    request.items.parts(usize::MAX, max_items).into_iter().map(post).collect()
}
