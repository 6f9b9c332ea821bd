//! The tokenizers inside tokend, with no server, command line or network.
//!
//! This is an inner crate, and any release may change it. Programs should use `tokend`.
//!
//! The modules are layers. Each imports only from those below it:
//!
//! | Layer | Job |
//! |---|---|
//! | `testing` | What the unit tests share |
//! | `load` | From a model's TOML, folder or file to a model |
//! | `document` | Sentences, protected spans, putting a translation together |
//! | `output` | The sinks that results go to: JSON, lines, flat arrays |
//! | `engine` | Options resolved into a plan, and the driver that runs a batch |
//! | `families` | The kinds of tokenizer, a segmenter each |
//! | `model` | A model as a pipeline, and its stages |
//! | `files` | Finding, reading and fingerprinting a model's files |
//! | `algorithms` | Tries, merges, WordPiece, word breaks, the word cache |
//! | `text` | Spans, aligned text, byte scanning, languages |

pub mod algorithms;
pub mod document;
pub mod engine;
mod families;
pub mod files;
pub mod load;
pub mod model;
pub mod output;
#[cfg(test)]
mod testing;
pub mod text;
