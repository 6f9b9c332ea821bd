//! The threads that wait for a server. They are not rayon's, whose idle threads spin: on one core that
//! cost about as much as a small request.

use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::thread;

use crossbeam_channel::Sender;
use pyo3::Python;
use tokend::internal::IsWanted;

use super::per_process::PerProcess;
use super::wait::{no_threads, wait_for_all, with_result};
use crate::error::{Error, Result};

type Task = Box<dyn FnOnce() + Send>;

pub struct Senders {
    count: usize,
    /// The threads end when this is dropped.
    queue: PerProcess<Sender<Task>>,
}

impl Senders {
    pub fn new(count: usize) -> Self {
        Self { count, queue: PerProcess::new() }
    }

    /// Runs `tasks` side by side. The error is that of the first one in order that fails, so those after
    /// a failed one are no longer wanted.
    pub fn run<T: Send + 'static>(
        &self,
        py: Python,
        tasks: impl IntoIterator<Item = impl FnOnce(IsWanted) -> Result<T> + Send + 'static>,
    ) -> Result<Vec<T>> {
        let (queue, first_unwanted) =
            (self.queue.get_or_make(py, || self.start())?, Arc::new(AtomicUsize::new(usize::MAX)));
        let mut pending = Vec::new();
        for (index, task) in tasks.into_iter().enumerate() {
            let first_unwanted = first_unwanted.clone();
            let (task, result) = with_result(move || {
                let is_wanted = || index < first_unwanted.load(Ordering::Relaxed);
                let result =
                    if is_wanted() { task(&is_wanted) } else { Err(Error::new("internal", "nobody reads this")) };
                result.inspect_err(|_| _ = first_unwanted.fetch_min(index, Ordering::Relaxed))
            });
            queue.send(Box::new(task)).map_err(no_threads)?;
            pending.push(result);
        }
        wait_for_all(py, &pending).inspect_err(|_| first_unwanted.store(0, Ordering::Relaxed))
    }

    fn start(&self) -> Result<Sender<Task>> {
        let (queue, tasks) = crossbeam_channel::unbounded::<Task>();
        for index in 0..self.count {
            let (tasks, builder) = (tasks.clone(), thread::Builder::new().name(format!("tokend-send-{index}")));
            builder.spawn(move || tasks.into_iter().for_each(|task| task())).map_err(no_threads)?;
        }
        Ok(queue)
    }
}
