//! The engine that the server, the corpus commands and the library all call.
//!
//! A caller's options become a plan once. The [`Driver`] runs a plan over a batch on the threads that
//! it is given, and feeds each result, in order, to a [`Sink`].

mod batch;
mod chat;
mod cost;
mod decoded_offsets;
mod decoding;
mod driver;
mod encoding;
mod input;
mod options;
mod plan;
mod sample;
mod sink;
#[cfg(test)]
mod tests;
mod threads;
mod token_list;
mod windows;

pub use batch::Batch;
pub use cost::{DOCUMENT_EFFORT, Filler, UNBOUNDED_EFFORT};
pub use driver::{Counts, Driver, Output, Size, Tokenized};
pub use encoding::{Encoding, PadTo, Run, SegmentPlace};
pub use input::{Content, Input, ListBuffers};
pub use options::{DecodeField, DecodeOptions, EncodeOptions};
pub use plan::{DecodePlan, EncodePlan};
pub use sample::{Sample, SampleOptions};
pub use sink::{Demand, Item, Lease, Sink};
pub use threads::Threads;
