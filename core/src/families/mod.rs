//! The kinds of tokenizer. Each supplies a [`Segmenter`](crate::model::Segmenter), and settings that
//! load it into a pipeline. A new kind is a folder here and a line in [`KINDS`].

pub mod bert;
pub mod bpe;
mod byte_level;
pub mod huggingface;
pub mod icu;
pub mod japanese;
mod metaspace;
pub mod moses;
pub mod opennmt;
pub mod sentencepiece;
mod settings;
#[cfg(test)]
mod tests;
pub mod tiktoken;

pub use settings::{Ids, Kind, KindSettings};

pub const KINDS: &[Kind] = &[
    Kind::new::<sentencepiece::Settings>(sentencepiece::KIND, Ids::OwnOrFromVocabFile),
    Kind::new::<bert::Settings>(bert::KIND, Ids::Own),
    Kind::new::<bpe::Settings>(bpe::KIND, Ids::FromVocabFile),
    Kind::new::<icu::Settings>(icu::KIND, Ids::FromVocabFile),
    Kind::new::<japanese::Settings>(japanese::KIND, Ids::Own),
    Kind::new::<moses::Settings>(moses::KIND, Ids::FromVocabFile),
    Kind::new::<opennmt::Settings>(opennmt::KIND, Ids::FromVocabFile),
    Kind::new::<huggingface::Settings>(huggingface::KIND, Ids::Own),
    Kind::new::<tiktoken::Settings>(tiktoken::KIND, Ids::Own),
];
