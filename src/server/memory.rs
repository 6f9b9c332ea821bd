//! The one bound on what requests hold: `max_memory_bytes`, less what the server needs for itself.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering};

use tokend_core::model::Scratch;

use crate::config::{Limits, Settings};

const MIB: usize = 1 << 20;
/// The program and its tables, and each thread's word cache and buffers. As many threads serve sockets as the pool has.
const FIXED_BYTES: usize = 24 * MIB;
const THREAD_BYTES: usize = 10 * MIB;
/// However much the models take, requests get this much.
const MIN_BYTES: usize = 32 * MIB;

pub struct Memory {
    /// What models and requests share.
    total: usize,
    models: AtomicUsize,
    held: AtomicUsize,
    was_used: AtomicBool,
    /// Each lease has a clone. Only running work holds one, so only while one is out is it worth waiting.
    pub leases: Arc<()>,
}

#[derive(Debug, PartialEq)]
pub enum Refusal {
    /// Other requests hold the room just now.
    Busy,
    /// It would not fit even alone.
    TooLarge { needed: usize, limit: usize },
}

/// All that one request holds, which tells a request that is too large from a server that is busy.
pub struct Account {
    memory: Arc<Memory>,
    held: AtomicUsize,
}

/// Memory that is held until this is dropped.
pub struct Held {
    account: Arc<Account>,
    bytes: usize,
}

/// What each thread that tokenizes does while it has no request, so that its first need not wait for its word cache.
pub fn when_idle(settings: &Settings) -> fn() {
    match can_commit_early(settings.limits().memory_bytes, settings.threads()) {
        true => || Scratch::with(|scratch| scratch.context.cache.commit_memory()),
        false => || (),
    }
}

/// Whether the threads' word caches take so little that an idle server can hold them too. A container may see
/// many cores and have little memory.
fn can_commit_early(memory_bytes: usize, threads: usize) -> bool {
    2 * threads * THREAD_BYTES <= (memory_bytes / 16).min(128 * MIB)
}

impl Memory {
    pub fn new(limits: &Limits, threads: usize) -> Arc<Self> {
        // The allocator keeps what was freed for a moment, and connections have buffers.
        let usable = limits.memory_bytes / 4 * 3;
        Self::of(usable.saturating_sub(FIXED_BYTES + 2 * threads * THREAD_BYTES + limits.cache_bytes))
    }

    pub fn of(total: usize) -> Arc<Self> {
        Arc::new(Self { total, models: 0.into(), held: 0.into(), was_used: false.into(), leases: Arc::default() })
    }

    /// The most that all requests may hold.
    pub fn limit(&self) -> usize {
        self.total.saturating_sub(self.models.load(Ordering::Relaxed)).max(MIN_BYTES)
    }

    pub fn held(&self) -> usize {
        self.held.load(Ordering::Relaxed)
    }

    pub fn set_models(&self, bytes: usize) {
        self.models.store(bytes, Ordering::Relaxed);
        self.was_used.store(true, Ordering::Relaxed);
    }

    /// Whether anything was given back since the last call.
    pub fn take_was_used(&self) -> bool {
        self.was_used.swap(false, Ordering::Relaxed)
    }

    pub fn account(self: &Arc<Self>) -> Arc<Account> {
        Arc::new(Account { memory: self.clone(), held: 0.into() })
    }
}

impl Account {
    pub fn hold(self: &Arc<Self>) -> Held {
        Held { account: self.clone(), bytes: 0 }
    }
}

impl Held {
    pub fn is_empty(&self) -> bool {
        self.bytes == 0
    }

    /// Less always fits.
    pub fn resize(&mut self, bytes: usize) -> Result<(), Refusal> {
        let Account { memory, held: own } = &*self.account;
        if bytes <= self.bytes {
            memory.held.fetch_sub(self.bytes - bytes, Ordering::Relaxed);
            own.fetch_sub(self.bytes - bytes, Ordering::Relaxed);
            memory.was_used.store(true, Ordering::Relaxed);
        } else {
            let (more, limit) = (bytes - self.bytes, memory.limit());
            let needed = own.load(Ordering::Relaxed).saturating_add(more);
            if needed > limit {
                return Err(Refusal::TooLarge { needed, limit });
            }
            let grown = |held: usize| Some(held + more).filter(|&sum| sum <= limit);
            memory.held.fetch_update(Ordering::Relaxed, Ordering::Relaxed, grown).map_err(|_| Refusal::Busy)?;
            own.fetch_add(more, Ordering::Relaxed);
        }
        self.bytes = bytes;
        Ok(())
    }
}

impl Drop for Held {
    fn drop(&mut self) {
        if !self.is_empty() {
            self.resize(0).expect("less always fits");
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_idle_server_holds_word_caches_only_for_a_few_threads_with_room_to_spare() {
        let cases = [(1024, 2), (128, 2), (256, 64), (1 << 20, 64)];
        let commits = cases.map(|(megabytes, threads)| can_commit_early(megabytes * MIB, threads));
        assert_eq!(commits, [true, false, false, false]);
    }
}
