//! Results as flat arrays, for a caller in the same process. The first bad item fails the batch.

use std::ops::Range;

use crate::engine::{Item, Sink};
use crate::model::{Field, TokenizeError};
use crate::text::{Span, Strings};

pub struct ArraySink<E> {
    /// Adds the index of the failed item to its error.
    pub about: fn(usize, E) -> E,
}

/// The results of one chunk, end to end. A column that was not asked for is empty.
#[derive(Default)]
pub struct Arrays {
    /// Where each item ends in `ids`, `tokens` and `offsets`.
    ends: Vec<usize>,
    pub ids: Vec<u32>,
    pub tokens: Strings,
    pub offsets: Vec<Span>,
    /// The token that the decoder has to start with.
    pub target_prefix: Option<String>,
    /// The text of each list that was decoded.
    pub texts: Strings,
}

impl<E: From<TokenizeError> + Send> Sink for ArraySink<E> {
    type Chunk = Arrays;
    type Error = E;

    fn write(&self, index: usize, item: Result<Item, E>, arrays: &mut Arrays) -> Result<(), E> {
        match item.map_err(|error| (self.about)(index, error))? {
            Item::Decoded { text, offsets, tokens } => {
                arrays.texts.push(text);
                arrays.offsets.extend(offsets.unwrap_or_default());
                arrays.ends.push(arrays.ends.last().unwrap_or(&0) + tokens);
            }
            Item::Encoded(encoding) => {
                let fields = encoding.plan().fields;
                for (id, token) in encoding.to_vec() {
                    arrays.ids.extend(fields.contains(Field::Ids).then_some(id));
                    if fields.contains(Field::Tokens) {
                        arrays.tokens.push(token);
                    }
                }
                encoding.push_offsets(&mut arrays.offsets);
                arrays.target_prefix = encoding.target_prefix().map(|(token, _)| token.into());
                arrays.ends.push(arrays.ends.last().unwrap_or(&0) + encoding.count());
            }
        }
        Ok(())
    }
}

impl Arrays {
    /// Each item's part of the columns.
    pub fn rows(&self) -> impl Iterator<Item = Range<usize>> {
        [0].iter().chain(&self.ends).zip(&self.ends).map(|(&start, &end)| start..end)
    }
}
