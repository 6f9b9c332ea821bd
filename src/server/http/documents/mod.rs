//! The routes under `/v1/documents` and `/v1/batch/documents`.

mod batch;
pub mod decode;
pub mod encode;
mod lists;
