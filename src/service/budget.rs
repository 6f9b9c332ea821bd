//! Bounds the bytes that requests hold at one time.
//!
//! Only bytes that exist are charged, so a client cannot reserve what it does not send. A small
//! request is not charged at all: there is at most one for each connection, and those are bounded.

use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering};
use std::sync::{Arc, Mutex};

use bytes::Bytes;

pub struct Budget {
    limit: usize,
    /// A claim of up to this size is free.
    small: usize,
    held: AtomicUsize,
    was_used: AtomicBool,
}

/// One request's share of a budget, until it is dropped.
pub struct Claim {
    budget: Arc<Budget>,
    charged: Mutex<usize>,
}

#[derive(Debug, PartialEq)]
pub struct Busy;

impl Budget {
    pub fn new(limit: usize, small: usize) -> Arc<Self> {
        Arc::new(Self { limit, small, held: AtomicUsize::new(0), was_used: AtomicBool::new(false) })
    }

    pub fn claim(self: &Arc<Self>) -> Claim {
        Claim { budget: self.clone(), charged: Mutex::new(0) }
    }

    /// Whether any claim was given back since the last call.
    pub fn take_was_used(&self) -> bool {
        self.was_used.swap(false, Ordering::Relaxed)
    }

    pub fn held(&self) -> usize {
        self.held.load(Ordering::Relaxed)
    }
}

impl Claim {
    /// Makes this claim cover `bytes` in all, if the budget has room.
    pub fn grow_to(&self, bytes: usize) -> Result<(), Busy> {
        let Budget { limit, small, held, .. } = &*self.budget;
        if bytes <= *small {
            return Ok(());
        }
        let mut charged = self.charged.lock().expect("no holder panics");
        let more = bytes.saturating_sub(*charged);
        let add = |held: usize| held.checked_add(more).filter(|sum| sum <= limit);
        held.fetch_update(Ordering::Relaxed, Ordering::Relaxed, add).map_err(|_| Busy)?;
        *charged += more;
        Ok(())
    }

    /// Keeps the claim for as long as `bytes` live, which for an answer is until it is sent.
    pub fn attach(mut self, bytes: Bytes) -> Bytes {
        struct Claimed {
            bytes: Bytes,
            _claim: Claim,
        }

        impl AsRef<[u8]> for Claimed {
            fn as_ref(&self) -> &[u8] {
                &self.bytes
            }
        }

        if self.charged() == 0 { bytes } else { Bytes::from_owner(Claimed { bytes, _claim: self }) }
    }

    fn charged(&mut self) -> usize {
        *self.charged.get_mut().expect("no holder panics")
    }
}

impl Drop for Claim {
    fn drop(&mut self) {
        if let charged @ 1.. = self.charged() {
            self.budget.held.fetch_sub(charged, Ordering::Relaxed);
            self.budget.was_used.store(true, Ordering::Relaxed);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn claims_share_the_limit_and_small_ones_always_pass() {
        let budget = Budget::new(100, 10);
        let (first, second) = (budget.claim(), budget.claim());
        assert_eq!([first.grow_to(60), second.grow_to(41), second.grow_to(40)], [Ok(()), Err(Busy), Ok(())]);
        assert_eq!([budget.claim().grow_to(10), budget.claim().grow_to(11)], [Ok(()), Err(Busy)]);

        let answer = first.attach(Bytes::from_static(b"answer"));
        drop(second);
        assert_eq!(budget.held(), 60);
        drop(answer);
        assert_eq!(budget.held(), 0);
    }
}
