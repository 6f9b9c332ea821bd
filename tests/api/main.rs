//! Tests of the real binary, over a real socket.

mod recorded;
mod server;
