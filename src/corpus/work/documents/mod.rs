//! `documents encode` and `documents decode`: from JSON Lines of documents to a line for each segment and a
//! layout for each row, and back.

mod decode;
mod encode;
mod layouts;
mod size_limits;
mod translations;

use clap::ValueEnum;
use serde::{Deserialize, Serialize};

pub use decode::{Decode, DecodeFlags};
pub use encode::{Encode, EncodeFlags};
pub use size_limits::{MAX_DOCUMENT_BYTES, MAX_LAYOUT_BYTES};
pub use translations::Claims;

/// How a segment is written.
#[derive(Clone, Copy, PartialEq, Deserialize, Serialize, ValueEnum)]
#[serde(rename_all = "snake_case")]
pub enum Format {
    /// Tokens separated by spaces, as ct2-translator reads and writes them
    Tokens,
    /// Token ids separated by spaces
    Ids,
    /// Plain text, as marian-decoder reads and writes it
    Text,
}
