//! A parallel map over a stream, in order and in bounded memory.

use std::sync::{Arc, Mutex, mpsc};
use std::{io, thread};

/// How many results for each thread may wait behind a slow one.
const BACKLOG: usize = 4;

/// The threads take turns at `items`. Nothing waits for them once the results are dropped, since one
/// may be reading a pipe that stays open. A panic on any of them passes to whoever takes the results.
pub fn map<T, R: Send + 'static>(
    items: impl Iterator<Item = T> + Send + 'static,
    threads: usize,
    work: impl Fn(T) -> R + Send + Sync + 'static,
) -> io::Result<impl Iterator<Item = R>> {
    let (items, work) = (Arc::new(Mutex::new(items.fuse())), Arc::new(work));
    let (queue, places) = mpsc::sync_channel(threads * BACKLOG);
    for index in 0..threads {
        let (items, work, queue) = (items.clone(), work.clone(), queue.clone());
        thread::Builder::new().name(format!("convert-{index}")).spawn(move || {
            while let Ok(mut items) = items.lock() {
                // The place in the queue is taken with the item, and filled when the work is done.
                let (result, place) = mpsc::sync_channel(1);
                let Ok(()) = queue.send(place) else { break };
                let item = items.next();
                drop(items);
                let _ = result.send(item.map(&*work));
            }
        })?;
    }
    Ok(places.into_iter().map_while(|place| place.recv().expect("a thread of this job has panicked")))
}

#[cfg(test)]
mod tests {
    use std::sync::Barrier;
    use std::sync::atomic::{AtomicUsize, Ordering};

    use super::*;

    #[test]
    fn results_keep_their_order_while_every_thread_works() {
        let all_here = Barrier::new(3);
        let results = map(0..300, 3, move |item| (all_here.wait(), item).1).unwrap();
        assert!(results.eq(0..300));
    }

    #[test]
    fn an_endless_stream_is_read_only_a_little_ahead() {
        static READ: AtomicUsize = AtomicUsize::new(0);
        let items = (0..).inspect(|_| _ = READ.fetch_add(1, Ordering::Relaxed));
        for taken in map(items, 2, |item: usize| item + 1).unwrap().take(1000) {
            assert!(READ.load(Ordering::Relaxed) <= taken + 2 * BACKLOG);
        }
    }

    #[test]
    #[should_panic = "has panicked"]
    fn a_panic_while_reading_is_not_taken_for_the_end() {
        map((0..9).inspect(|&item| assert_ne!(item, 5)), 2, |item| item).unwrap().for_each(drop);
    }
}
