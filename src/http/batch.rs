//! Puts the answer to a batch together from chunks that are written in parallel.

use std::sync::atomic::{AtomicUsize, Ordering};

use serde_json::value::RawValue;

use super::call::Call;
use super::error::ApiError;
use super::wire::Items;
use crate::service::cache::Answer;
use crate::service::metrics::Work;
use crate::service::{json, pool};

/// Cuts a batch within the limit into chunks.
pub fn chunks<'i, 'a>(call: &Call, items: &'i Items<'a>) -> Result<Vec<&'i [&'a RawValue]>, ApiError> {
    match call.limits().batch_items {
        limit if items.count > limit => Err(ApiError::batch_too_large(items.count, limit)),
        _ => Ok(pool::chunks(&items.kept, |item| item.get().len())),
    }
}

/// The results of one chunk.
pub struct Results<'c> {
    call: &'c Call<'c>,
    json: Vec<u8>,
    /// How much of `json` is in `total`, the size of all chunks' results.
    counted: usize,
    total: &'c AtomicUsize,
    pub work: Work,
}

impl Results<'_> {
    /// Threads share the total, so they add to it only this often.
    const COUNT_EVERY: usize = 64 << 10;

    pub fn reserve(&mut self, bytes: usize) {
        self.json.reserve(bytes);
    }

    /// Adds the result that `write` appends, or its error. Fails once the answer is too large.
    #[inline]
    pub fn push(&mut self, write: impl FnOnce(&mut Vec<u8>) -> Result<(), ApiError>) -> Result<(), ApiError> {
        if let Err(error) = write(&mut self.json) {
            error.write(&mut self.json);
            self.work.failed_items += 1;
        }
        self.json.push(b',');
        if self.json.len() - self.counted >= Self::COUNT_EVERY { self.count() } else { Ok(()) }
    }

    fn count(&mut self) -> Result<(), ApiError> {
        let new = self.json.len() - self.counted;
        self.counted += new;
        self.call.admit_answer(self.total.fetch_add(new, Ordering::Relaxed) + new)
    }
}

/// Has `write` fill in each chunk's results, and joins them in order.
pub fn answer<T: Sync>(
    call: &Call,
    chunks: &[T],
    write: impl Fn(&T, &mut Results) -> Result<(), ApiError> + Sync,
) -> Result<Answer, ApiError> {
    list(call, [br#"{"results":"#, b"}"], chunks, write)
}

/// The same, with any JSON around the list.
pub fn list<T: Sync>(
    call: &Call,
    [opening, closing]: [&[u8]; 2],
    chunks: &[T],
    write: impl Fn(&T, &mut Results) -> Result<(), ApiError> + Sync,
) -> Result<Answer, ApiError> {
    let total = AtomicUsize::new(opening.len() + 1 + closing.len());
    let parts = pool::map(chunks, |chunk| {
        let mut results = Results { call, json: Vec::new(), counted: 0, total: &total, work: Work::default() };
        results.count().and_then(|()| write(chunk, &mut results)).and_then(|()| results.count())?;
        Ok((results.json, results.work))
    });
    let parts = parts.into_iter().collect::<Result<Vec<_>, ApiError>>()?;

    let mut json = Vec::with_capacity(total.into_inner() + 1);
    json.extend_from_slice(opening);
    json.push(b'[');
    let work = parts.iter().map(|&(_, work)| work).sum();
    parts.into_iter().for_each(|(part, _)| json.extend_from_slice(&part));
    json::close(b']', &mut json);
    json.extend_from_slice(closing);
    Ok(Answer { json: json.into(), work })
}
