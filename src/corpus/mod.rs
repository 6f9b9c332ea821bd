//! Corpus jobs: rows in and rows out, in order and in constant memory.
//!
//! A [`Job`] reads its inputs side by side in chunks of rows. Each thread has the job's [`Work`] convert a
//! chunk, and compresses the result, and one thread writes the results in order. The output depends
//! neither on where the model runs nor on the threads, nor on where the job was interrupted.
//!
//! | Folder | Job |
//! |---|---|
//! | `input` | Reads files as chunks of rows |
//! | `work` | What each command makes of a chunk |
//! | `engine` | Tokenizes texts, in this process or on a server |
//! | `output` | Writes files that appear whole, and the checkpoint from which they are resumed |

mod compression;
mod engine;
mod error;
mod input;
mod job;
mod ordered;
mod output;
mod position;
mod work;

pub use engine::{Backend, DecodeFlags, EncodeFlags, Format, Operation, Task};
pub use error::Error;
pub use input::{Reading, Shard};
pub use job::{Event, Job, OnError};
pub use output::{Content, Start, Target, saved_seed};
pub use position::Counts;
pub use work::{Filter, Remap, Rows, Stats, Survey, Texts, Work, documents};
