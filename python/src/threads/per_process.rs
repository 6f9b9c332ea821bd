//! A `fork` copies a pool of threads, but not its threads.

use std::sync::{Arc, Mutex, PoisonError};
use std::{mem, process};

use pyo3::Python;

use crate::error::Result;

/// A value that each process makes for itself when it first needs it. It is locked only under the GIL, so
/// a `fork` never finds it locked.
pub struct PerProcess<T>(Mutex<Option<Owned<T>>>);

struct Owned<T> {
    value: Arc<T>,
    process: u32,
}

impl<T> PerProcess<T> {
    pub const fn new() -> Self {
        Self(Mutex::new(None))
    }

    pub fn get_or_make(&self, _: Python, make: impl FnOnce() -> Result<T>) -> Result<Arc<T>> {
        let (mut slot, process) = (self.0.lock().unwrap_or_else(PoisonError::into_inner), process::id());
        match &*slot {
            Some(owned) if owned.process == process => Ok(owned.value.clone()),
            _ => Ok(slot.insert(Owned { value: make()?.into(), process }).value.clone()),
        }
    }
}

impl<T> Drop for Owned<T> {
    fn drop(&mut self) {
        // Stopping the parent's threads takes locks that they may have held during the fork.
        if self.process != process::id() {
            mem::forget(self.value.clone());
        }
    }
}
