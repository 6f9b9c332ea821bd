//! A list to decode, of which any part can be decoded by itself.

use std::ops::Range;

use super::input::ListBuffers;
use crate::model::{Encoded, JoinOptions, Pipeline, Result, Scratch, Tokens};

pub struct List<'a> {
    pub pipeline: &'a Pipeline,
    pub encoded: Encoded<'a>,
    pub options: JoinOptions,
    pub scratch: &'a mut Scratch,
    pub part: &'a mut ListBuffers,
}

impl List<'_> {
    /// Replaces `text` by that of the first `count` tokens.
    pub fn decode(&mut self, count: usize, is_partial: bool, text: &mut String) -> Result<()> {
        text.clear();
        let part = part(self.encoded, 0..count, self.part);
        self.pipeline.decode(part, JoinOptions { is_partial, ..self.options }, self.scratch, text)
    }

    /// Replaces `text` by what the segmenter makes of the tokens in `range`.
    pub fn join(&mut self, range: Range<usize>, text: &mut String) -> Result<()> {
        text.clear();
        let options = JoinOptions { is_excerpt: range.end < self.encoded.count(), ..self.options };
        self.pipeline.join(part(self.encoded, range, self.part), options, self.scratch, text)
    }

    /// Empty for an id that is ignored.
    pub fn token(&self, index: usize) -> &str {
        match (self.encoded, self.pipeline.vocabulary()) {
            (Encoded::Tokens(tokens), _) => &tokens[index],
            (Encoded::Ids(ids), Some(vocabulary)) if ids[index] != Tokens::NO_ID => vocabulary.token(ids[index]),
            _ => "",
        }
    }
}

fn part<'b>(encoded: Encoded, range: Range<usize>, ListBuffers { ids, tokens }: &'b mut ListBuffers) -> Encoded<'b> {
    ids.clear();
    tokens.clear();
    match encoded {
        Encoded::Ids(all) => {
            ids.extend(all[range].iter().filter(|&&id| id != Tokens::NO_ID));
            Encoded::Ids(ids)
        }
        Encoded::Tokens(all) => {
            range.for_each(|index| tokens.push(&all[index]));
            Encoded::Tokens(tokens)
        }
    }
}
