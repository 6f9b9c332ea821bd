//! An HTTP tokenization service that gives the same tokens as the library a model was trained with.
//!
//! The modules are layers. Each imports only from those below it:
//!
//! | Layer | Job |
//! |---|---|
//! | `cli` | The commands |
//! | `http` | Routes, wire types and errors |
//! | `corpus` | Jobs over files of lines, here or through a server |
//! | `service` | Config, registry, threads, cache, metrics, JSON output |
//! | `families` | The kinds of tokenizer |
//! | `model` | The contract of a family, and what all families share |
//! | `parts` | Tries, merges, the word memo, vocabularies |
//! | `text` | Spans, offset units, byte scanning |

mod cli;
mod corpus;
mod families;
mod http;
mod model;
mod parts;
mod service;
#[cfg(test)]
mod testing;
mod text;

pub use cli::run;
