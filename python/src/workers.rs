//! Runs work without the GIL. A panic becomes an error, Ctrl-C ends the wait, and a forked process gets
//! threads of its own.

use std::panic::{self, AssertUnwindSafe};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::mpsc::{self, Receiver, RecvTimeoutError};
use std::sync::{Arc, Mutex, PoisonError};
use std::time::Duration;
use std::{mem, process, thread};

use pyo3::prelude::*;
use rayon::{ThreadPool, ThreadPoolBuilder};
use tokend_core::engine::Threads;

use crate::error::{Error, Result};

/// Python runs its signal handlers only when it is asked to.
const SIGNAL_CHECK_INTERVAL: Duration = Duration::from_millis(50);

/// What one piece of work may use.
#[derive(Clone, Copy)]
pub struct Job<'a> {
    pub threads: Threads<'a>,
    /// Set once nobody waits for the result.
    pub is_cancelled: &'a AtomicBool,
}

impl Job<'_> {
    pub fn is_wanted(self) -> bool {
        !self.is_cancelled.load(Ordering::Relaxed)
    }
}

/// Threads that start when they are first needed.
pub struct Workers {
    /// Zero for one on each available core.
    count: usize,
    /// Locked only under the GIL, so a `fork` never finds it locked.
    pool: Mutex<Option<Pool>>,
}

struct Pool {
    threads: Arc<ThreadPool>,
    process: u32,
}

impl Workers {
    pub const fn new(count: usize) -> Self {
        Self { count, pool: Mutex::new(None) }
    }

    pub fn count(&self) -> usize {
        self.count
    }

    /// Runs `work` on these threads, while the calling one listens for signals.
    pub fn run<T: Send + 'static>(
        &self,
        py: Python,
        work: impl FnOnce(Job) -> Result<T> + Send + 'static,
    ) -> PyResult<T> {
        let (pool, (sender, receiver), is_cancelled) = (self.pool(py)?, mpsc::sync_channel(1), Arc::default());
        let (threads, flag) = (pool.clone(), Arc::clone(&is_cancelled));
        pool.spawn(move || {
            let job = Job { threads: Threads::Pool(&threads), is_cancelled: &flag };
            let _ = sender.send(without_panic(|| work(job)));
        });
        wait(py, receiver).inspect_err(|_| is_cancelled.store(true, Ordering::Relaxed))
    }

    fn pool(&self, _: Python) -> Result<Arc<ThreadPool>> {
        let mut pool = self.pool.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some(own) = pool.as_ref().filter(|pool| pool.process == process::id()) {
            return Ok(own.threads.clone());
        }
        let builder = ThreadPoolBuilder::new().num_threads(self.count).thread_name(|index| format!("tokend-{index}"));
        let threads = Arc::new(builder.build().map_err(no_threads)?);
        *pool = Some(Pool { threads: threads.clone(), process: process::id() });
        Ok(threads)
    }
}

impl Drop for Pool {
    fn drop(&mut self) {
        // A forked process has none of these threads. Stopping them takes locks that they may have held.
        if self.process != process::id() {
            mem::forget(self.threads.clone());
        }
    }
}

/// For work that is too short to be worth handing over or interrupting.
pub fn run_here<T: Send>(py: Python, work: impl FnOnce(Job) -> Result<T> + Send) -> PyResult<T> {
    let job = Job { threads: Threads::Caller, is_cancelled: &AtomicBool::new(false) };
    Ok(py.detach(|| without_panic(|| work(job)))?)
}

/// For long work that needs one thread, and should leave none behind.
pub fn run_alone<T: Send + 'static>(py: Python, work: impl FnOnce() -> Result<T> + Send + 'static) -> PyResult<T> {
    let (sender, receiver) = mpsc::sync_channel(1);
    let thread = thread::Builder::new().spawn(move || _ = sender.send(without_panic(work))).map_err(no_threads)?;
    wait(py, receiver).inspect(|_| _ = py.detach(|| thread.join()))
}

fn wait<T: Send>(py: Python, mut receiver: Receiver<Result<T>>) -> PyResult<T> {
    loop {
        // Only a unique reference to a receiver may go where the GIL is released.
        let receiver = &mut receiver;
        match py.detach(move || receiver.recv_timeout(SIGNAL_CHECK_INTERVAL)) {
            Ok(result) => return Ok(result?),
            Err(RecvTimeoutError::Timeout) => py.check_signals()?,
            Err(RecvTimeoutError::Disconnected) => return Err(bug().into()),
        }
    }
}

/// PyO3 would raise a `BaseException`, which ends the worker of a process pool and leaves the pool waiting.
fn without_panic<T>(work: impl FnOnce() -> Result<T>) -> Result<T> {
    panic::catch_unwind(AssertUnwindSafe(work)).unwrap_or_else(|_| Err(bug()))
}

fn bug() -> Error {
    Error::new("internal", "this call met a bug in tokend; please report it, with what was printed on standard error")
}

fn no_threads(cause: impl ToString) -> Error {
    Error::new("internal", format!("cannot start a thread: {}", cause.to_string()))
}
