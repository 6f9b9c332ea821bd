//! Waits for the results of other threads, and listens for signals meanwhile.

use std::panic::{self, AssertUnwindSafe};
use std::time::{Duration, Instant};

use crossbeam_channel::{Receiver, RecvTimeoutError};
use pyo3::prelude::*;

use crate::error::{Error, Result};

/// Python runs its signal handlers only when it is asked to.
const SIGNAL_CHECK_INTERVAL: Duration = Duration::from_millis(50);

pub type Pending<T> = Receiver<Result<T>>;

/// A task for any thread, and where its result will come.
pub fn with_result<T: Send>(work: impl FnOnce() -> Result<T> + Send) -> (impl FnOnce() + Send, Pending<T>) {
    let (sender, receiver) = crossbeam_channel::bounded(1);
    (move || _ = sender.send(without_panic(work)), receiver)
}

/// The results in order, up to the first error. Taking the GIL back can take milliseconds, so that is not
/// done for each.
pub fn wait_for_all<T: Send>(py: Python, pending: &[Pending<T>]) -> Result<Vec<T>> {
    let mut results = Vec::with_capacity(pending.len());
    let mut collect_until = |deadline| {
        while let Some(next) = pending.get(results.len()) {
            match next.recv_deadline(deadline) {
                Ok(result) => results.push(result?),
                Err(RecvTimeoutError::Timeout) => return Ok(false),
                Err(RecvTimeoutError::Disconnected) => return Err(bug()),
            }
        }
        Ok(true)
    };
    while !py.detach(|| collect_until(Instant::now() + SIGNAL_CHECK_INTERVAL))? {
        py.check_signals().map_err(Error::Interrupted)?;
    }
    Ok(results)
}

pub fn wait_for_one<T: Send>(py: Python, pending: Pending<T>) -> Result<T> {
    Ok(wait_for_all(py, &[pending])?.remove(0))
}

/// PyO3 would raise a `BaseException`, which ends the worker of a process pool and leaves the pool waiting.
pub fn without_panic<T>(work: impl FnOnce() -> Result<T>) -> Result<T> {
    panic::catch_unwind(AssertUnwindSafe(work)).unwrap_or_else(|_| Err(bug()))
}

fn bug() -> Error {
    Error::new("internal", "this call met a bug in tokend; please report it, with what was printed on standard error")
}

pub fn no_threads(cause: impl ToString) -> Error {
    Error::new("internal", format!("cannot start a thread: {}", cause.to_string()))
}
