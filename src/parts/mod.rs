//! Algorithms that families share. None of them knows a file format.

pub mod memo;
pub mod merges;
mod trie;
mod vocabulary;
pub mod word_breaks;

pub use trie::{Code, Node, Trie};
pub use vocabulary::Vocabulary;
