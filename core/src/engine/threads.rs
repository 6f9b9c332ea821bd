//! The threads that a batch may use. Each caller of the engine owns its own, and lends them to the driver.

use rayon::ThreadPool;
use rayon::prelude::*;

#[derive(Clone, Copy)]
pub enum Threads<'p> {
    /// Only the calling thread.
    Caller,
    Pool(&'p ThreadPool),
}

impl Threads<'_> {
    /// Maps `chunks` in order, up to the first error. A single chunk is not worth handing over.
    pub fn map<T: Send, R: Send, E: Send>(
        self,
        chunks: Vec<T>,
        work: impl Fn(T) -> Result<R, E> + Send + Sync,
    ) -> Result<Vec<R>, E> {
        match self {
            Self::Pool(pool) if chunks.len() > 1 => {
                // Collected twice, since rayon would return whichever error came first in time.
                pool.install(|| chunks.into_par_iter().map(work).collect::<Vec<_>>()).into_iter().collect()
            }
            _ => chunks.into_iter().map(work).collect(),
        }
    }
}

#[cfg(test)]
mod tests {
    use std::collections::HashSet;
    use std::sync::Barrier;
    use std::thread;

    use super::*;

    #[test]
    fn chunks_run_on_every_thread_of_the_pool_at_once() {
        let (pool, all_here) = (rayon::ThreadPoolBuilder::new().num_threads(3).build().unwrap(), Barrier::new(3));
        let threads = Threads::Pool(&pool).map(vec![(); 3], |()| {
            all_here.wait();
            Ok::<_, ()>(thread::current().id())
        });
        assert_eq!(threads.unwrap().into_iter().collect::<HashSet<_>>().len(), 3);
    }
}
