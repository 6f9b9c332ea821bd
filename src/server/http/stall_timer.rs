//! Tells a slow client from one that only holds a connection.

use std::pin::Pin;
use std::task::{Context, Poll};
use std::time::Duration;

use tokio::time::{self, Instant, Sleep};

/// The slowest transfer that is kept open. Any real link is faster.
pub const MIN_BYTES_PER_SECOND: f64 = 16_384.0;

/// The time left to a transfer. It starts at `max_stall`, and each byte moved adds a little, up to `max_stall` again.
pub struct StallTimer {
    max_stall: Duration,
    /// Most transfers never wait, and need no timer.
    deadline: Option<Pin<Box<Sleep>>>,
}

pub struct TooSlow;

impl StallTimer {
    pub fn new(max_stall: Duration) -> Self {
        Self { max_stall, deadline: None }
    }

    /// Passes on one step of the transfer, unless that must wait and the time is up.
    pub fn watch<T>(&mut self, cx: &mut Context, step: Poll<T>) -> Poll<Result<T, TooSlow>> {
        if step.is_ready() {
            return step.map(Ok);
        }
        let deadline = self.deadline.get_or_insert_with(|| Box::pin(time::sleep(self.max_stall)));
        deadline.as_mut().poll(cx).map(|()| Err(TooSlow))
    }

    /// The transfer must keep up `bytes_per_second`, if that is more than any must.
    pub fn record_progress(&mut self, bytes: usize, bytes_per_second: f64) {
        if let Some(deadline) = &mut self.deadline {
            let extended = deadline.deadline()
                + Duration::from_secs_f64(bytes as f64 / bytes_per_second.max(MIN_BYTES_PER_SECOND));
            deadline.as_mut().reset(extended.min(Instant::now() + self.max_stall));
        }
    }

    pub fn finish(&mut self) {
        self.deadline = None;
    }
}
