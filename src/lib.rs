//! An HTTP tokenization service that gives the same tokens as the library a model was trained with.
//!
//! The same tokenizers work without a server:
//!
//! ```
//! let tokenizer = tokend::Tokenizer::load("moses")?;
//! let encoding = tokenizer.encode("Hello, world!")?;
//! assert_eq!(encoding.tokens, ["Hello", ",", "world", "!"]);
//! assert_eq!(encoding.offsets[2], 7..12);
//! assert_eq!(tokenizer.decode_tokens(&encoding.tokens)?, "Hello, world!");
//! # Ok::<(), tokend::Error>(())
//! ```
//!
//! Inside, the modules are layers. Each imports only from those below it:
//!
//! | Layer | Job |
//! |---|---|
//! | `fuzzing` | What the fuzz targets run; in no other build but the tests' |
//! | `cli` | The commands |
//! | `http` | Routes, wire types and errors |
//! | `corpus` | Jobs over files of lines, here or through a server |
//! | `service` | Config, registry, threads, cache, metrics, JSON output |
//! | `document` | Sentences, protected spans, putting a translation together |
//! | `families` | The kinds of tokenizer |
//! | `model` | The contract of a family, and what all families share |
//! | `parts` | Tries, merges, the word memo, vocabularies |
//! | `text` | Spans, offset units, byte scanning |

mod cli;
mod corpus;
mod document;
mod families;
#[cfg(any(test, fuzzing))]
pub mod fuzzing;
mod http;
mod library;
mod model;
mod parts;
mod service;
#[cfg(test)]
mod testing;
mod text;

pub use cli::run;
pub use library::{Encoding, Error, Tokenizer};
