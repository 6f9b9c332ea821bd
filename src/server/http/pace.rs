//! Tells a slow client from one that only holds a connection.

use std::pin::Pin;
use std::task::{Context, Poll};
use std::time::Duration;

use tokio::time::{self, Instant, Sleep};

/// Any real link is faster.
const SLOWEST_BYTES_A_SECOND: f64 = 16_384.0;

/// The time left to a transfer. It starts with `patience`, each byte moved buys a little more, and
/// it never has more than `patience` in hand.
pub struct Pace {
    patience: Duration,
    /// Most transfers never wait, and need no timer.
    deadline: Option<Pin<Box<Sleep>>>,
}

pub struct TooSlow;

impl Pace {
    pub fn new(patience: Duration) -> Self {
        Self { patience, deadline: None }
    }

    /// Passes on one step of the transfer, unless that must wait and the time is up.
    pub fn watch<T>(&mut self, cx: &mut Context, step: Poll<T>) -> Poll<Result<T, TooSlow>> {
        if step.is_ready() {
            return step.map(Ok);
        }
        let deadline = self.deadline.get_or_insert_with(|| Box::pin(time::sleep(self.patience)));
        deadline.as_mut().poll(cx).map(|()| Err(TooSlow))
    }

    pub fn moved(&mut self, bytes: usize) {
        if let Some(deadline) = &mut self.deadline {
            let bought = deadline.deadline() + Duration::from_secs_f64(bytes as f64 / SLOWEST_BYTES_A_SECOND);
            deadline.as_mut().reset(bought.min(Instant::now() + self.patience));
        }
    }

    pub fn finish(&mut self) {
        self.deadline = None;
    }
}
