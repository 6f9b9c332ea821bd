//! Japanese BERT, with the tokens of `BertJapaneseTokenizer` in Transformers 4.57.
//!
//! A text is split into [`words`], and each word is cut into [`subwords`]; any way of doing the
//! first goes with any way of doing the second. Both may rewrite the text, so what passes between
//! them is aligned with the original.

mod settings;
mod subwords;
#[rustfmt::skip]
mod tables;
#[cfg(test)]
mod tests;
mod unicode;
mod words;

pub use settings::{Settings, SubwordType, WordType};

use crate::algorithms::Vocabulary;
use crate::model::{Encoded, JoinOptions, Pace, Result, Scratch, SegmentOptions, Segmenter, TokenizeError, Tokens};
use crate::text::{AlignedString, Strings};
use subwords::{Output, Subwords};
use words::Splitter;

pub const KIND: &str = "bert-japanese";

struct Japanese {
    splitter: Splitter,
    subwords: Subwords,
}

#[derive(Default)]
struct Workspace {
    original: AlignedString,
    words: words::Workspace,
    subwords: subwords::Workspace,
    /// The tokens of the ids to be decoded.
    tokens: Strings,
}

impl Segmenter for Japanese {
    fn pace(&self) -> Pace {
        self.splitter.pace()
    }

    fn vocabulary(&self) -> Option<&Vocabulary> {
        Some(&self.subwords.vocabulary)
    }

    fn segment(&self, text: &str, _: SegmentOptions, scratch: &mut Scratch, tokens: &mut Tokens) -> Result<()> {
        if text.is_empty() {
            return Ok(());
        }
        let (context, work) = scratch.open::<Workspace>();
        work.original.set(text, tokens.positions.wants_offsets());
        let mut output = Output::new(tokens);
        let outcome = self.splitter.split(work.original.as_aligned(), &mut work.words, |word| {
            self.subwords.cut(word, context, &mut work.subwords, &mut output);
        });
        outcome.map_err(TokenizeError::TokenizerFailed)
    }

    fn join(&self, encoded: Encoded, options: JoinOptions, scratch: &mut Scratch, text: &mut String) -> Result<()> {
        let (_, work) = scratch.open::<Workspace>();
        let tokens = match encoded {
            Encoded::Tokens(tokens) => tokens,
            Encoded::Ids(ids) => {
                work.tokens.clear();
                ids.iter().for_each(|&id| work.tokens.push(self.subwords.vocabulary.token(id)));
                &work.tokens
            }
        };
        self.subwords.join(tokens, options, &mut work.subwords, text);
        Ok(())
    }
}
