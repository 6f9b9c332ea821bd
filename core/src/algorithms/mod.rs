//! Algorithms that families share. None of them knows a file format.

pub mod merges;
mod radix_heap;
pub mod sampler;
mod snippets;
mod trie;
mod vocabulary;
pub mod word_breaks;
pub mod word_cache;
pub mod wordpiece;

pub use snippets::Snippets;
pub use trie::{Code, Greedy, Node, Trie, sweep};
pub use vocabulary::Vocabulary;
