//! Chooses among the servers that a client may call: each in turn, but none that has just failed.

use std::sync::atomic::{AtomicU64, AtomicUsize, Ordering};
use std::time::{Duration, Instant};

/// How long a replica that has failed is passed over while another has not.
const REST: Duration = Duration::from_secs(5);

pub struct Replicas {
    urls: Vec<String>,
    /// When each one's rest ends, in milliseconds after `start`.
    rests: Vec<AtomicU64>,
    start: Instant,
    turn: AtomicUsize,
}

impl Replicas {
    /// There must be at least one.
    pub fn new(urls: &[impl AsRef<str>]) -> Self {
        let complete = |url: &str| {
            let scheme = if url.contains("://") { "" } else { "http://" };
            format!("{scheme}{}", url.trim_end_matches('/'))
        };
        Self {
            urls: urls.iter().map(|url| complete(url.as_ref())).collect(),
            rests: urls.iter().map(|_| 0.into()).collect(),
            start: Instant::now(),
            // So that the workers of one job do not all start with the same replica.
            turn: (std::process::id() as usize).into(),
        }
    }

    pub fn count(&self) -> usize {
        self.urls.len()
    }

    pub fn url(&self, replica: usize) -> &str {
        &self.urls[replica]
    }

    /// The next one that does not rest, or else the one that failed longest ago.
    pub fn choose(&self) -> usize {
        let (turn, now) = (self.turn.fetch_add(1, Ordering::Relaxed), self.millis_in(Duration::ZERO));
        let in_turn = (0..self.count()).map(|step| turn.wrapping_add(step) % self.count());
        in_turn.min_by_key(|&replica| self.rests[replica].load(Ordering::Relaxed).max(now)).expect("there is one")
    }

    pub fn mark_failed(&self, replica: usize) {
        self.rests[replica].store(self.millis_in(REST), Ordering::Relaxed);
    }

    fn millis_in(&self, time: Duration) -> u64 {
        (self.start.elapsed() + time).as_millis() as u64
    }
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeSet;

    use super::*;

    #[test]
    fn replicas_take_turns_and_one_that_failed_is_passed_over() {
        let replicas = Replicas::new(&["a", "b", "c"]);
        let chosen = || (0..3).map(|_| replicas.choose()).collect::<BTreeSet<_>>();
        assert_eq!(chosen(), [0, 1, 2].into());
        replicas.mark_failed(1);
        assert_eq!(chosen(), [0, 2].into());
    }
}
