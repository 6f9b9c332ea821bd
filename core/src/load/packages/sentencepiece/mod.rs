//! A SentencePiece model as a translation model takes it, with the ids of Transformers 4.57.
//!
//! The pieces are the file's own. Their ids, the template and the language tokens are not: a
//! [`Convention`] says where those come from.

#[rustfmt::skip]
mod codes;
mod convention;
mod ids;
mod languages;
mod layout;
mod settings;

pub use convention::Convention;
pub use settings::Settings;
