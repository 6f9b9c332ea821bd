//! From a document to its segments and its layout.
//!
//! | Step | Modules |
//! |---|---|
//! | Find sentences and what to protect | `prepared`, which runs `source` and `sentences` |
//! | Encode segments | `encoder`, with `input`, `replacements` and `wrap` |
//! | Write the layout | `layout_writer` |

mod encoder;
mod input;
mod layout_writer;
mod offset_counter;
mod plan;
mod prepared;
mod replacements;
mod sentences;
mod source;
mod wrap;

use std::mem;

pub use plan::{Markup, Plan};
pub use prepared::Document;
pub use source::Source;

use super::error::Error;
use super::layout::Layout;
use crate::engine::{Driver, Output, Sink, Threads, Tokenized};

/// A document that is ready to be translated.
pub struct Segments<'a, C> {
    /// What a sink made of each segment's encoding.
    pub output: Output<C>,
    /// The text of each, if the plan keeps those.
    pub texts: Vec<String>,
    pub layout: Layout<'a>,
}

impl Document<'_> {
    /// Feeds `sink` the encoding of each segment. One bad segment fails the document.
    pub fn encode<S>(&mut self, threads: Threads, sink: &S) -> Result<Segments<'_, S::Chunk>, S::Error>
    where
        S: Sink<Error: From<Error>>,
    {
        let driver = Driver { model: self.plan.model, threads };
        let tokenize = |document: &Self| {
            driver.map_chunks(&document.sentences, document.plan.effort(), sink, |sentences, _, scratch| {
                let (batch, segments) = document.encode_sentences(sentences, sink, scratch)?;
                Ok((Tokenized { batch, first: 0, errors: Vec::new() }, segments))
            })
        };
        let chunks = match tokenize(self) {
            Err(_) if self.give_up_stand_ins() => tokenize(self)?,
            chunks => chunks?,
        };
        let (mut chunks, mut segments): (Vec<_>, Vec<_>) = chunks.into_iter().unzip();
        // Wrapping makes segments of sentences, so only now are their indexes known.
        let mut first = 0;
        for (chunk, segments) in chunks.iter_mut().zip(&segments) {
            (chunk.first, first) = (first, first + segments.len());
        }
        let kept = segments.iter_mut().flatten().take_while(|_| self.plan.keeps_texts);
        let texts = kept.map(|segment| mem::take(&mut segment.text)).collect();
        let output = driver.write_all(&self.plan.encode, chunks, sink)?;
        Ok(Segments { output, texts, layout: self.layout(segments.into_iter().flatten()) })
    }
}
