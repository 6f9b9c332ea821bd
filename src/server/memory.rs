//! The one bound on what requests hold: `max_memory_bytes`, less what the server needs for itself.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering};

use crate::config::Limits;

const MIB: usize = 1 << 20;
/// The program and its tables, and each thread's word cache and buffers.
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
}

#[derive(Debug, PartialEq)]
pub enum Refusal {
    /// Other requests hold the room just now.
    Busy,
    /// It would not fit even alone.
    TooLarge { needed: usize, limit: usize },
}

/// Memory that is held until this is dropped.
pub struct Held {
    memory: Arc<Memory>,
    bytes: usize,
}

impl Memory {
    pub fn new(limits: &Limits, threads: usize) -> Arc<Self> {
        // The allocator keeps what was freed for a moment, and connections have buffers.
        let usable = limits.memory_bytes / 4 * 3;
        Self::of(usable.saturating_sub(FIXED_BYTES + 2 * threads * THREAD_BYTES + limits.cache_bytes))
    }

    pub fn of(total: usize) -> Arc<Self> {
        Arc::new(Self { total, models: 0.into(), held: 0.into(), was_used: false.into() })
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

    pub fn hold(self: &Arc<Self>) -> Held {
        Held { memory: self.clone(), bytes: 0 }
    }
}

impl Held {
    /// Less always fits.
    pub fn resize(&mut self, bytes: usize) -> Result<(), Refusal> {
        let (Memory { held, was_used, .. }, limit) = (&*self.memory, self.memory.limit());
        if bytes <= self.bytes {
            held.fetch_sub(self.bytes - bytes, Ordering::Relaxed);
            was_used.store(true, Ordering::Relaxed);
        } else if bytes > limit {
            return Err(Refusal::TooLarge { needed: bytes, limit });
        } else {
            let grown = |held: usize| Some(held + (bytes - self.bytes)).filter(|&sum| sum <= limit);
            held.fetch_update(Ordering::Relaxed, Ordering::Relaxed, grown).map_err(|_| Refusal::Busy)?;
        }
        self.bytes = bytes;
        Ok(())
    }
}

impl Drop for Held {
    fn drop(&mut self) {
        if self.bytes > 0 {
            self.resize(0).expect("less always fits");
        }
    }
}
