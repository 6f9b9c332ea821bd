//! The routes under `/v1/documents` and `/v1/batch/documents`.
//!
//! All run on the pool whatever their size, since a prefix or a small `max_length` makes much work of
//! a small body.

mod batch;
pub mod decode;
pub mod encode;
