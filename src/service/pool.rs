//! The threads that do large jobs, so that those which serve sockets stay free for small ones.

use std::panic::{self, AssertUnwindSafe};

use rayon::prelude::*;
use tokio::sync::oneshot;

/// A chunk is long enough to pay for handing it over, and short enough to keep the cores even.
const CHUNK_BYTES: usize = 32 << 10;
/// Loading mostly waits for the network or the disk, and each load holds a file in memory.
const BLOCKING_THREADS: usize = 8;

pub struct Pool(rayon::ThreadPool);

impl Pool {
    pub fn new(threads: usize) -> Result<Self, rayon::ThreadPoolBuildError> {
        rayon::ThreadPoolBuilder::new().num_threads(threads).thread_name(|i| format!("tokenize-{i}")).build().map(Self)
    }

    /// Runs `job` on the pool, unless its caller has left by then. A panic passes to the caller.
    pub async fn run<T: Send + 'static>(&self, job: impl FnOnce() -> T + Send + 'static) -> T {
        let (sender, receiver) = oneshot::channel();
        self.0.spawn(move || {
            if !sender.is_closed() {
                // Sending fails if the caller left meanwhile, and then nobody wants the result.
                let _ = sender.send(panic::catch_unwind(AssertUnwindSafe(job)));
            }
        });
        receiver.await.expect("a job answers a caller that waits").unwrap_or_else(|panic| panic::resume_unwind(panic))
    }
}

pub fn is_current() -> bool {
    rayon::current_thread_index().is_some()
}

/// Cuts `items` into runs of about equal size in bytes.
pub fn chunks<T>(mut items: &[T], bytes: impl Fn(&T) -> usize) -> Vec<&[T]> {
    let mut chunks = Vec::new();
    while !items.is_empty() {
        let mut sum = 0;
        let last = items.iter().position(|item| {
            sum += bytes(item);
            sum >= CHUNK_BYTES
        });
        let (chunk, rest) = items.split_at(last.map_or(items.len(), |last| last + 1));
        chunks.push(chunk);
        items = rest;
    }
    chunks
}

/// Maps `chunks` in order: on all the pool's threads if this is one of them, or else right here.
pub fn map<T: Sync, R: Send>(chunks: &[T], work: impl Fn(&T) -> R + Sync + Send) -> Vec<R> {
    if is_current() { chunks.par_iter().map(work).collect() } else { chunks.iter().map(work).collect() }
}

/// Maps `items` in order with work that blocks, on threads that end with it.
pub fn map_blocking<'a, T: Sync, R: Send>(items: &'a [T], work: impl Fn(&'a T) -> R + Sync + Send) -> Vec<R> {
    match rayon::ThreadPoolBuilder::new().num_threads(items.len().clamp(1, BLOCKING_THREADS)).build() {
        Ok(pool) => pool.install(|| items.par_iter().with_max_len(1).map(work).collect()),
        Err(_) => items.iter().map(work).collect(),
    }
}

#[cfg(test)]
mod tests {
    use std::collections::HashSet;
    use std::sync::Barrier;
    use std::thread;

    use super::*;

    #[tokio::test]
    async fn a_large_job_runs_on_every_thread_at_once() {
        let threads = Pool::new(3)
            .unwrap()
            .run(|| {
                let all_here = Barrier::new(3);
                map(&chunks(&[CHUNK_BYTES / 2; 6], |&bytes| bytes), |_| {
                    all_here.wait();
                    thread::current().id()
                })
            })
            .await;
        assert_eq!(threads.into_iter().collect::<HashSet<_>>().len(), 3);
    }

    #[tokio::test]
    async fn a_panic_fails_its_own_job_only() {
        let pool = std::sync::Arc::new(Pool::new(1).unwrap());
        let same = pool.clone();
        assert!(tokio::spawn(async move { same.run(|| panic!("on purpose")).await }).await.unwrap_err().is_panic());
        assert_eq!(pool.run(|| 6 * 7).await, 42);
    }
}
