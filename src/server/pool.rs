//! The threads that do large jobs, so that those which serve sockets stay free for small ones.
//!
//! A job's size is its work, in [efforts](tokend_core::engine::EncodePlan::effort). The smaller go
//! first, and between two of its chunks a job makes way for those that are much smaller.

use std::collections::BTreeMap;
use std::panic::{self, AssertUnwindSafe};
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use rayon::prelude::*;
use tokend_core::engine::Threads;
use tokio::sync::oneshot;

/// Loading mostly waits for the network or the disk, and each load holds a file in memory.
const BLOCKING_THREADS: usize = 8;
/// A job is due this long after its arrival for each of its efforts. Smaller jobs overtake it until
/// then, and none after, so it cannot starve.
const DELAY_PER_EFFORT: Duration = Duration::from_nanos(250);
const MAX_DELAY: Duration = Duration::from_secs(5);
/// A job makes way for those that are this many times smaller, and for this many of them at a time.
const MUCH_SMALLER: usize = 8;
const JOBS_PER_PAUSE: usize = 8;

pub struct Pool {
    threads: rayon::ThreadPool,
    queue: Arc<Mutex<Queue>>,
}

#[derive(Default)]
struct Queue {
    /// By when each is due, and then by arrival.
    jobs: BTreeMap<(Instant, u64), Job>,
    arrivals: u64,
}

struct Job {
    work: usize,
    run: Box<dyn FnOnce() + Send>,
}

impl Pool {
    pub fn new(threads: usize) -> Result<Self, rayon::ThreadPoolBuildError> {
        let builder = rayon::ThreadPoolBuilder::new().num_threads(threads).thread_name(|i| format!("tokenize-{i}"));
        Ok(Self { threads: builder.build()?, queue: Arc::default() })
    }

    /// Runs a job of about this much `work` on the pool, unless its caller has left by then. A panic passes
    /// to the caller.
    pub async fn run<T: Send + 'static>(&self, work: usize, job: impl FnOnce() -> T + Send + 'static) -> T {
        let (sender, receiver) = oneshot::channel();
        self.enqueue(work, move || {
            if !sender.is_closed() {
                // Sending fails if the caller left meanwhile, and then nobody wants the result.
                let _ = sender.send(panic::catch_unwind(AssertUnwindSafe(job)));
            }
        });
        receiver.await.expect("a job answers a caller that waits").unwrap_or_else(|panic| panic::resume_unwind(panic))
    }

    /// Runs, on this thread, some of the waiting jobs that are much smaller than one of this much `work`.
    pub fn make_way(&self, work: usize) {
        let next = || {
            let jobs = &mut self.queue.lock().expect("no holder panics").jobs;
            let (&key, _) = jobs.iter().take(8 * JOBS_PER_PAUSE).find(|(_, job)| job.work < work / MUCH_SMALLER)?;
            jobs.remove(&key)
        };
        std::iter::from_fn(next).take(JOBS_PER_PAUSE).for_each(|job| (job.run)());
    }

    pub fn size(&self) -> usize {
        self.threads.current_num_threads()
    }

    /// The threads that a job on the pool spreads its batch over.
    pub fn threads(&self) -> Threads<'_> {
        Threads::Pool(&self.threads)
    }

    /// Has each thread run `job` once it is free.
    pub fn on_every_thread(&self, job: fn()) {
        self.threads.spawn_broadcast(move |_| job());
    }

    fn enqueue(&self, work: usize, job: impl FnOnce() + Send + 'static) {
        let due = Instant::now() + MAX_DELAY.min(DELAY_PER_EFFORT * u32::try_from(work).unwrap_or(u32::MAX));
        let mut queue = self.queue.lock().expect("no holder panics");
        queue.arrivals += 1;
        let key = (due, queue.arrivals);
        queue.jobs.insert(key, Job { work, run: Box::new(job) });
        drop(queue);

        let queue = self.queue.clone();
        self.threads.spawn(move || {
            let next = queue.lock().expect("no holder panics").jobs.pop_first();
            next.into_iter().for_each(|(_, job)| (job.run)());
        });
    }
}

/// Maps `items` in order with work that blocks, on threads that end with it.
pub fn map_blocking<'a, T: Sync, R: Send>(items: &'a [T], work: impl Fn(&'a T) -> R + Sync + Send) -> Vec<R> {
    match rayon::ThreadPoolBuilder::new().num_threads(items.len().clamp(1, BLOCKING_THREADS)).build() {
        Ok(pool) => pool.install(|| items.par_iter().with_max_len(1).map(work).collect()),
        Err(_) => items.iter().map(work).collect(),
    }
}

#[cfg(test)]
mod tests {
    use std::sync::mpsc;

    use super::*;

    #[test]
    fn a_smaller_job_overtakes_a_larger_one_that_waits() {
        let (pool, (release, held), (done, order)) = (Pool::new(1).unwrap(), mpsc::channel::<()>(), mpsc::channel());
        pool.enqueue(0, move || held.iter().for_each(drop));
        for bytes in [1 << 24, 1 << 23, 1] {
            let done = done.clone();
            pool.enqueue(bytes, move || done.send(bytes).unwrap());
        }
        drop((release, done));
        assert_eq!(order.iter().collect::<Vec<_>>(), [1, 1 << 23, 1 << 24]);
    }

    #[test]
    fn a_running_job_makes_way_only_for_a_much_smaller_one() {
        let (pool, (release, held), (done, order)) = (Pool::new(1).unwrap(), mpsc::channel::<()>(), mpsc::channel());
        pool.enqueue(0, move || held.iter().for_each(drop));
        for work in [900, 100] {
            let done = done.clone();
            pool.enqueue(work, move || done.send(work).unwrap());
        }
        while pool.queue.lock().unwrap().jobs.len() > 2 {
            std::thread::yield_now();
        }
        pool.make_way(1000);
        assert_eq!(order.try_iter().collect::<Vec<_>>(), [100]);
        drop(release);
        assert_eq!(order.recv(), Ok(900));
    }

    #[tokio::test]
    async fn a_panic_fails_its_own_job_only() {
        let pool = Arc::new(Pool::new(1).unwrap());
        let same = pool.clone();
        assert!(tokio::spawn(async move { same.run(0, || panic!("on purpose")).await }).await.unwrap_err().is_panic());
        assert_eq!(pool.run(0, || 6 * 7).await, 42);
    }
}
