//! Runs work without the GIL. A panic becomes an error, Ctrl-C ends the wait, and a forked process gets
//! threads of its own.

mod per_process;
mod senders;
mod wait;
mod workers;

use std::thread;

use pyo3::prelude::*;

pub use senders::Senders;
pub use workers::{Job, Workers};

use crate::error::Result;
use wait::{no_threads, wait_for_one, with_result, without_panic};

/// For work that is too short to be worth handing over or interrupting.
pub fn run_here<T: Send>(py: Python, work: impl FnOnce() -> Result<T> + Send) -> Result<T> {
    py.detach(|| without_panic(work))
}

/// For long work that needs one thread, and should leave none behind.
pub fn run_alone<T: Send + 'static>(py: Python, work: impl FnOnce() -> Result<T> + Send + 'static) -> Result<T> {
    let (task, result) = with_result(work);
    let thread = thread::Builder::new().spawn(task).map_err(no_threads)?;
    wait_for_one(py, result).inspect(|_| _ = py.detach(|| thread.join()))
}
