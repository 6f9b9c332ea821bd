//! Algorithms that families share. None of them knows a file format.

pub mod byte_level;
pub mod charsmap;
pub mod merges;
mod neighbours;
pub mod sampler;
mod side_by_side;
pub mod split;
mod token_bytes;
mod trie;
pub mod unigram;
mod vocabulary;
pub mod word_breaks;
pub mod word_cache;
pub mod wordpiece;

pub use neighbours::Neighbours;
pub use side_by_side::side_by_side;
pub use token_bytes::TokenBytes;
pub use trie::{Code, Greedy, Node, Trie, Walks, sweep};
pub use vocabulary::Vocabulary;
