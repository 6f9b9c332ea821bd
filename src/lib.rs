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
//! The tokenizers themselves are in the inner crate `tokend-core`. Here are its front doors, as
//! layers. Each imports only from those below it:
//!
//! | Layer | Job |
//! |---|---|
//! | `main` | The binary |
//! | `fuzzing` | What the fuzz targets run; in no other build but the tests' |
//! | `cli` | The commands |
//! | `library` | This crate's public types |
//! | `corpus` | Jobs over files of lines, here or through a server |
//! | `client` | Calls to a server, with retries |
//! | `server` | HTTP, the registry of models, admission, the cache, metrics |
//! | `config` | The config folder and the settings |
//! | `hub` | Downloads |
//! | `net` | Outgoing HTTP: certificates and proxies |
//! | `testing` | What the unit tests share |

mod cli;
mod client;
mod config;
mod corpus;
#[cfg(any(test, fuzzing))]
pub mod fuzzing;
mod hub;
mod library;
mod net;
mod server;
#[cfg(test)]
mod testing;

pub use cli::run;
pub use library::{DecodeOptions, EncodeOptions, Encoding, Error, Tokenizer};

/// What the Python package is built on. It may change in any release.
#[doc(hidden)]
pub mod internal {
    pub use crate::cli::run_with;
    pub use crate::client::{
        Batch, Client, Error as ClientError, IsWanted, Options, Patience, Response, ServerError, fingerprint,
    };
    pub use crate::config::{MAX_BATCH_ITEMS, Source};
    pub use crate::server::http::{BatchItem, Embedded, EmbeddedCall, EmbeddedError, append_ids};
}
