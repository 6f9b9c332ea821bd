//! What each command makes of a chunk of rows.

mod chunk_output;
pub mod documents;
mod filter;
mod remap;
mod rows;
mod stats;
mod table;
mod texts;

use std::path::PathBuf;

use serde_json::{Map, Value};

pub use chunk_output::ChunkOutput;
pub use filter::Filter;
pub use remap::Remap;
pub use rows::Rows;
pub use stats::{Stats, Survey};
pub use texts::Texts;

use super::error::Error;
use super::input::{Chunk, Input, Reading};

pub trait Work: Send + Sync {
    /// Opens the inputs, unless they are not what this work reads.
    fn open(&self, reading: &Reading) -> Result<Input, Error>;

    /// Appends to the outputs what the rows of `chunk` give.
    fn convert(&self, chunk: &Chunk, output: &mut ChunkOutput) -> Result<(), Error>;

    /// The fingerprint of the model that converts every row.
    fn fingerprint(&self) -> String;

    /// The command, and the options that were given and that the output depends on.
    fn settings(&self) -> Map<String, Value>;

    /// The model's files on this machine, which no job may write.
    fn model_paths(&self) -> &[PathBuf];

    /// Whether an earlier release may have written other lines for the same fingerprint and settings.
    fn is_corrected(&self) -> bool {
        false
    }
}
