//! Answers a batch of documents, of which a bad one fails alone.

use std::sync::atomic::{AtomicUsize, Ordering};

use serde_json::value::RawValue;
use tokend_core::engine::Counts;
use tokend_core::output::json::{Budget, push_error};
use tokend_core::text::Buffer;

use crate::server::cache::Answer;
use crate::server::http::call::Call;
use crate::server::http::error::ApiError;
use crate::server::registry::LoadedModel;

/// The JSON for one document.
pub type Written = (Vec<u8>, Counts);

pub fn answer<'a>(
    call: &Call,
    loaded: &LoadedModel,
    documents: &[&'a RawValue],
    write: impl Fn(&'a RawValue) -> Result<Written, ApiError> + Sync,
) -> Result<Answer, ApiError> {
    let total = AtomicUsize::new(0);
    let results = call.driver(loaded).map(documents, |document| {
        let (json, counts) = write(document).or_else(|error| failure(&error).ok_or(error))?;
        call.admit_answer(total.fetch_add(json.len(), Ordering::Relaxed) + json.len()).map(|()| (json, counts))
    })?;
    let (mut all, mut counts) = (br#"{"results":["#.to_vec(), Counts::default());
    for (index, (json, more)) in results.into_iter().enumerate() {
        all.extend((index > 0).then_some(b','));
        all.extend(json);
        counts += more;
    }
    all.extend(b"]}");
    Ok(Answer { json: all.into(), counts })
}

/// `None` for an error that is not the document's, and so fails the batch.
fn failure(error: &ApiError) -> Option<Written> {
    let mut json = Buffer::default();
    push_error(error, &mut json);
    (error.code != "busy").then_some((json.into(), Counts { failed_items: 1, ..Counts::default() }))
}
