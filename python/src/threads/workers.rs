//! The threads that tokenize a large batch.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use pyo3::Python;
use rayon::{ThreadPool, ThreadPoolBuilder};
use tokend_core::engine::Threads;

use super::per_process::PerProcess;
use super::wait::{no_threads, wait_for_one, with_result};
use crate::error::Result;

pub struct Workers {
    /// Zero for one on each available core.
    count: usize,
    pool: PerProcess<ThreadPool>,
}

/// What one piece of work may use.
pub struct Job<'a> {
    pub threads: Threads<'a>,
    /// Set once nobody waits for the result.
    pub is_cancelled: &'a AtomicBool,
}

impl Workers {
    pub const fn new(count: usize) -> Self {
        Self { count, pool: PerProcess::new() }
    }

    pub fn count(&self, py: Python) -> Result<usize> {
        Ok(self.pool(py)?.current_num_threads())
    }

    pub fn run<T: Send + 'static>(
        &self,
        py: Python,
        work: impl FnOnce(Job) -> Result<T> + Send + 'static,
    ) -> Result<T> {
        let (pool, is_cancelled) = (self.pool(py)?, Arc::default());
        let (threads, flag) = (pool.clone(), Arc::clone(&is_cancelled));
        let (task, result) = with_result(move || work(Job { threads: Threads::Pool(&threads), is_cancelled: &flag }));
        pool.spawn(task);
        wait_for_one(py, result).inspect_err(|_| is_cancelled.store(true, Ordering::Relaxed))
    }

    fn pool(&self, py: Python) -> Result<Arc<ThreadPool>> {
        let builder = ThreadPoolBuilder::new().num_threads(self.count).thread_name(|index| format!("tokend-{index}"));
        self.pool.get_or_make(py, || builder.build().map_err(no_threads))
    }
}
