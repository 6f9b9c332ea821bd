//! Reads the JSON answer to a batch. The first item that failed fails the whole.

mod encodings;
mod only_ids;

use std::ops::Range;

use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_json::value::RawValue;
use tokend::internal::ServerError;

pub use encodings::Encodings;

use crate::chunk::Chunk;
use crate::error::{Error, Result};

/// Reads the answer for some items of a batch.
pub type Read<T> = fn(Range<usize>, &[u8]) -> Result<T>;

#[derive(Deserialize)]
struct Answer<T> {
    results: T,
}

/// The result for one item, of which only `error` is there if the item failed.
pub trait Outcome: DeserializeOwned + Send + 'static {
    fn take_error(&mut self) -> Option<ServerError>;
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub struct Decoded {
    pub text: String,
    pub offsets: Option<Vec<[u32; 2]>>,
    error: Option<ServerError>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub struct Document {
    pub segments: Encodings,
    pub layout: Box<RawValue>,
    pub texts: Option<Vec<String>>,
    error: Option<ServerError>,
}

/// The answer for these `items` of a batch that was encoded.
pub fn encodings(items: Range<usize>, json: &[u8]) -> Result<Chunk> {
    let (chunk, error) = match only_ids::read(json) {
        Some(chunk) => (chunk, None),
        None => serde_json::from_slice(json).map(|Answer { results: Encodings { chunk, error } }| (chunk, error))?,
    };
    match error {
        Some((index, error)) => Err(Error::from(error).about(Some(items.start + index))),
        None => check_len(chunk.len(), &items).map(|()| chunk),
    }
}

/// The answer for these `items` of any other batch.
pub fn outcomes<T: Outcome>(items: Range<usize>, json: &[u8]) -> Result<Vec<T>> {
    let Answer::<Vec<T>> { mut results } = serde_json::from_slice(json)?;
    check_len(results.len(), &items)?;
    let failed = items.zip(&mut results).find_map(|(index, result)| Some((index, result.take_error()?)));
    failed.map_or(Ok(results), |(index, error)| Err(Error::from(error).about(Some(index))))
}

fn check_len(results: usize, items: &Range<usize>) -> Result<()> {
    if results == items.len() { Ok(()) } else { Err(Error::bad_answer("it lacks one result for each item")) }
}

impl Outcome for Decoded {
    fn take_error(&mut self) -> Option<ServerError> {
        self.error.take()
    }
}

impl Outcome for Document {
    fn take_error(&mut self) -> Option<ServerError> {
        self.error.take()
    }
}

/// A result that Python reads as it is.
impl Outcome for Box<RawValue> {
    fn take_error(&mut self) -> Option<ServerError> {
        ServerError::in_json(self.get().as_bytes())
    }
}
