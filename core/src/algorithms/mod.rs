//! Algorithms that families share. None of them knows a file format.

pub mod byte_level;
pub mod merges;
mod radix_heap;
pub mod sampler;
mod token_bytes;
mod trie;
mod vocabulary;
pub mod word_breaks;
pub mod word_cache;
pub mod wordpiece;

pub use token_bytes::TokenBytes;
pub use trie::{Code, Greedy, Node, Trie, sweep};
pub use vocabulary::Vocabulary;
