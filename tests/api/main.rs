//! Tests of the real binary, over a real socket.

mod cache;
mod config;
mod decode;
mod encode;
mod errors;
mod hub;
mod lifecycle;
mod mock_hub;
mod models;
mod recorded;
mod server;
mod vocab;
