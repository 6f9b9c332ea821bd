//! Builds two parts of a model at once. A lazy model's first request waits for them.

use std::{panic, thread};

/// Runs `other` on a thread of its own, if the system has one to give.
pub fn side_by_side<A, B: Send>(one: impl FnOnce() -> A, other: impl Fn() -> B + Sync) -> (A, B) {
    thread::scope(|scope| {
        let thread = thread::Builder::new().spawn_scoped(scope, &other);
        (one(), thread.map_or_else(|_| other(), |thread| thread.join().unwrap_or_else(|it| panic::resume_unwind(it))))
    })
}
