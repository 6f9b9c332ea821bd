//! Parses the lists in a request for documents.

use serde::Deserialize;

use crate::server::http::error::ApiError;
use crate::server::http::wire::{self, Items};

pub fn list<'a, T: Deserialize<'a>>(
    key: &str,
    items: &Option<Items<'a>>,
    limit: usize,
) -> Result<Option<Vec<T>>, ApiError> {
    let Some(Items { kept, count }) = items else { return Ok(None) };
    if *count > limit {
        return Err(ApiError::list_too_long(key, *count, limit));
    }
    let parsed = kept.iter().enumerate().map(|(index, item)| (index, wire::parse(item.get())));
    parsed
        .map(|(index, item)| item.map_err(|error| error.about(format_args!("{key}[{index}]"))))
        .collect::<Result<_, _>>()
        .map(Some)
}
