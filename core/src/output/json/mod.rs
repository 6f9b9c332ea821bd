//! Results as the JSON of the HTTP API.
//!
//! Every value is written with a comma after it, and closing a list overwrites the last one, so the
//! loops have no first or last case.

mod entities;
mod lists;
mod numbers;
mod sink;
mod strings;
mod writer;

pub use numbers::push_numbers;
pub use sink::{Budget, JsonChunk, JsonSink};
pub use writer::{JsonWriter, push_error, push_text};
