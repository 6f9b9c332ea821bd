//! Tests of the real binary, over a real socket.

mod access;
mod cache;
mod compression;
mod config;
mod connections;
mod corpus;
mod damaged;
mod decode;
mod encode;
mod entities;
mod errors;
mod hub;
mod jumanpp;
mod layers;
mod library;
mod lifecycle;
mod mock_hub;
mod models;
mod overload;
mod packages;
mod raw;
mod recorded;
mod reload;
mod sampling;
mod server;
mod vocab;
