//! The sinks that the driver feeds. Each writes straight from the columns of a batch.

pub mod arrays;
pub mod json;
pub mod lines;
