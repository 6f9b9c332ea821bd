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
    share: Mutex<Share>,
}

#[derive(Clone, Copy, Default)]
struct Share {
    /// The size of the body or the answer.
    bytes: usize,
    /// Working memory, which is held only until the answer is made.
    working: usize,
    charged: usize,
}

#[derive(Debug, PartialEq)]
pub struct Busy;

impl Budget {
    pub fn new(limit: usize, small: usize) -> Arc<Self> {
        Arc::new(Self { limit, small, held: AtomicUsize::new(0), was_used: AtomicBool::new(false) })
    }

    pub fn claim(self: &Arc<Self>) -> Claim {
        Claim { budget: self.clone(), share: Mutex::default() }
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
        if bytes <= self.budget.small { Ok(()) } else { self.change(|share| share.bytes = share.bytes.max(bytes)) }
    }

    /// Adds `more` bytes of working memory, which [`Self::attach`] releases.
    pub fn add_working(&self, more: usize) -> Result<(), Busy> {
        self.change(|share| share.working += more)
    }

    /// No claim is charged more than the whole budget, or trying again could never help.
    fn change(&self, change: impl FnOnce(&mut Share)) -> Result<(), Busy> {
        let (Budget { limit, held, .. }, mut share) = (&*self.budget, self.share.lock().expect("no holder panics"));
        let mut new = *share;
        change(&mut new);
        new.charged = new.bytes.saturating_add(new.working).min(*limit);
        let settle = |held: usize| (held - share.charged).checked_add(new.charged).filter(|sum| sum <= limit);
        held.fetch_update(Ordering::Relaxed, Ordering::Relaxed, settle).map_err(|_| Busy)?;
        *share = new;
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

        if self.charged() == 0 {
            return bytes;
        }
        self.budget.was_used.store(true, Ordering::Relaxed);
        self.change(|share| share.working = 0).expect("less always fits");
        Bytes::from_owner(Claimed { bytes, _claim: self })
    }

    fn charged(&mut self) -> usize {
        self.share.get_mut().expect("no holder panics").charged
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

    #[test]
    fn working_memory_counts_until_the_answer_is_made_and_always_fits_alone() {
        let budget = Budget::new(100, 10);
        let (first, second) = (budget.claim(), budget.claim());
        assert_eq!([first.add_working(40), first.grow_to(30), second.add_working(31)], [Ok(()), Ok(()), Err(Busy)]);
        assert_eq!((first.add_working(500), budget.held()), (Ok(()), 100));
        let _answer = first.attach(Bytes::from_static(b"answer"));
        assert_eq!(budget.held(), 30);
    }
}
