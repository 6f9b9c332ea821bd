//! Bounds the bytes of the bodies, or of the answers, that requests hold at one time. Each is charged
//! to the server's [`Memory`] too.
//!
//! Only bytes that exist are charged, so a client cannot reserve what it does not send. A small
//! request is not charged at all: there is at most one for each connection, and those are bounded.

use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, Mutex};

use bytes::Bytes;

use super::memory::{Account, Held, Memory, Refusal};

pub struct Budget {
    limit: usize,
    /// A claim of up to this size is free.
    small: usize,
    held: AtomicUsize,
    memory: Arc<Memory>,
}

/// One request's share of a budget, until it is dropped.
pub struct Claim {
    budget: Arc<Budget>,
    state: Mutex<(Share, Held)>,
}

#[derive(Clone, Copy, Default)]
struct Share {
    /// The size of the body or the answer.
    bytes: usize,
    /// Tokens and texts that wait until the answer is made.
    waiting: usize,
    /// An estimate of what else is held until then, which only the memory is charged.
    working: usize,
    is_made: bool,
    charged: usize,
}

impl Budget {
    pub fn new(limit: usize, small: usize, memory: &Arc<Memory>) -> Arc<Self> {
        Arc::new(Self { limit, small, held: AtomicUsize::new(0), memory: memory.clone() })
    }

    pub fn claim(self: &Arc<Self>, account: &Arc<Account>) -> Claim {
        Claim { budget: self.clone(), state: Mutex::new((Share::default(), account.hold())) }
    }

    pub fn held(&self) -> usize {
        self.held.load(Ordering::Relaxed)
    }

    /// Whether it holds so much that others may be refused.
    pub fn is_tight(&self) -> bool {
        self.held() > self.limit.min(self.memory.limit()) / 4
    }
}

impl Claim {
    /// Makes this claim cover `bytes` in all, if there is room.
    pub fn grow_to(&self, bytes: usize) -> Result<(), Refusal> {
        if bytes <= self.budget.small { Ok(()) } else { self.change(|share| share.bytes = share.bytes.max(bytes)) }
    }

    /// Adds `more` bytes that wait for the answer, which [`Self::attach`] releases.
    pub fn add_waiting(&self, more: usize) -> Result<(), Refusal> {
        self.change(|share| share.waiting = share.waiting.saturating_add(more))
    }

    /// Adds an estimate of working memory, which [`Self::attach`] releases.
    pub fn add_working(&self, more: usize) -> Result<(), Refusal> {
        self.change(|share| share.working = share.working.saturating_add(more))
    }

    /// No claim is charged more than the whole budget, or trying again could never help.
    fn change(&self, change: impl FnOnce(&mut Share)) -> Result<(), Refusal> {
        let Budget { limit, held, .. } = &*self.budget;
        let (share, in_memory) = &mut *self.state.lock().expect("no holder panics");
        let mut new = *share;
        change(&mut new);
        let size = new.bytes.saturating_add(new.waiting);
        new.charged = size.min(*limit);
        // What still grows is copied as it does.
        let real = if new.is_made { size } else { size.saturating_mul(2).saturating_add(new.working) };
        in_memory.resize(real)?;
        let settle = |held: usize| (held - share.charged).checked_add(new.charged).filter(|sum| sum <= limit);
        held.fetch_update(Ordering::Relaxed, Ordering::Relaxed, settle).map_err(|_| Refusal::Busy)?;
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

        if self.state.get_mut().expect("no holder panics").1.is_empty() {
            return bytes;
        }
        let made = |share: &mut Share| {
            *share = Share { bytes: share.bytes.min(bytes.len()), is_made: true, ..Share::default() }
        };
        self.change(made).expect("less always fits");
        Bytes::from_owner(Claimed { bytes, _claim: self })
    }
}

impl Drop for Claim {
    fn drop(&mut self) {
        if let charged @ 1.. = self.state.get_mut().expect("no holder panics").0.charged {
            self.budget.held.fetch_sub(charged, Ordering::Relaxed);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::Refusal::Busy;
    use super::*;

    fn claim(budget: &Arc<Budget>) -> Claim {
        budget.claim(&budget.memory.account())
    }

    #[test]
    fn claims_share_the_limit_and_small_ones_always_pass() {
        let budget = Budget::new(100, 10, &Memory::of(0));
        let (first, second) = (claim(&budget), claim(&budget));
        assert_eq!([first.grow_to(60), second.grow_to(41), second.grow_to(40)], [Ok(()), Err(Busy), Ok(())]);
        assert_eq!([claim(&budget).grow_to(10), claim(&budget).grow_to(11)], [Ok(()), Err(Busy)]);

        let answer = first.attach(vec![0; 60].into());
        drop(second);
        assert_eq!(budget.held(), 60);
        drop(answer);
        assert_eq!(budget.held(), 0);
    }

    #[test]
    fn what_waits_counts_until_the_answer_is_made_and_always_fits_alone() {
        let budget = Budget::new(100, 10, &Memory::of(0));
        let (first, second) = (claim(&budget), claim(&budget));
        assert_eq!([first.add_waiting(40), first.grow_to(30), second.add_waiting(31)], [Ok(()), Ok(()), Err(Busy)]);
        assert_eq!((first.add_waiting(500), budget.held()), (Ok(()), 100));
        let _answer = first.attach(vec![0; 60].into());
        assert_eq!(budget.held(), 30);
    }

    #[test]
    fn all_budgets_share_the_memory_that_the_models_leave() {
        let memory = Memory::of(200 << 20);
        memory.set_models(100 << 20);
        let [body, answer] = [(); 2].map(|()| claim(&Budget::new(usize::MAX, 0, &memory)));
        assert_eq!([body.grow_to(30 << 20), answer.add_working(41 << 20)], [Ok(()), Err(Busy)]);
        let body = body.attach(vec![0; 30 << 20].into());
        assert_eq!(answer.add_working(70 << 20), Ok(()));
        assert_eq!(answer.grow_to(20 << 20), Err(Refusal::TooLarge { needed: 110 << 20, limit: 100 << 20 }));
        drop((body, answer));
        assert_eq!(memory.held(), 0);
    }

    #[test]
    fn a_request_that_is_in_its_own_way_is_too_large() {
        let memory = Memory::of(100 << 20);
        let (budget, account) = (Budget::new(usize::MAX, 0, &memory), memory.account());
        let [body, answer] = [(); 2].map(|()| budget.claim(&account));
        assert_eq!(body.grow_to(30 << 20), Ok(()));
        assert_eq!(answer.add_working(41 << 20), Err(Refusal::TooLarge { needed: 101 << 20, limit: 100 << 20 }));
    }
}
