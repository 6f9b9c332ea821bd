//! Japanese BERT, with the tokens of `BertJapaneseTokenizer` in Transformers 4.57.
//!
//! A text is split into [`words`], and each word is cut into [`subwords`]; any way of doing the
//! first goes with any way of doing the second. Both may rewrite the text, so what passes between
//! them is [`traced`] back to the original.

mod settings;
mod subwords;
#[rustfmt::skip]
mod tables;
#[cfg(test)]
mod tests;
mod traced;
mod unicode;
mod words;

pub use settings::Settings;

use crate::model::entities::Entities;
use crate::model::{DecodeOptions, Encoded, Language, Scratch, Specials, Tokenizer, Tokens, Truncation};
use crate::parts::Vocabulary;
use crate::text::Strings;
use subwords::{Output, Subwords};
use traced::Origins;
use words::Splitter;

pub const KIND: &str = "bert-japanese";

struct Japanese {
    specials: Specials,
    splitter: Splitter,
    subwords: Subwords,
    entities: Option<Entities>,
}

#[derive(Default)]
struct Workspace {
    origins: Origins,
    words: words::Workspace,
    subwords: subwords::Workspace,
    /// The tokens to be decoded.
    kept: Strings,
}

impl Tokenizer for Japanese {
    fn vocabulary(&self) -> Option<&Vocabulary> {
        Some(&self.subwords.vocabulary)
    }

    fn specials(&self) -> &Specials {
        &self.specials
    }

    fn entities(&self) -> Option<&Entities> {
        self.entities.as_ref()
    }

    fn truncation(&self) -> Truncation {
        Truncation::FavourText
    }

    fn blocks(&self) -> bool {
        self.splitter.blocks()
    }

    fn encode(&self, text: &str, _: Option<Language>, scratch: &mut Scratch, tokens: &mut Tokens) {
        // With `parse_special_tokens` a text comes in parts, and each could wait out a time limit.
        if text.is_empty() || tokens.has_failed() {
            return;
        }
        let (memo, work) = scratch.open::<Workspace>();
        let text = work.origins.trace(text, tokens.places.wants_offsets());
        let mut output = Output::new(tokens);
        let outcome = self.splitter.split(text, &mut work.words, |word| {
            self.subwords.cut(word, memo, &mut work.subwords, &mut output);
        });
        outcome.unwrap_or_else(|cause| tokens.fail(cause));
    }

    fn decode(&self, encoded: Encoded, options: &DecodeOptions, scratch: &mut Scratch, text: &mut String) {
        let (_, work) = scratch.open::<Workspace>();
        work.kept.clear();
        let keep = |token| {
            if !(options.skip_special_tokens && self.subwords.is_marker(token)) {
                work.kept.push(token);
            }
        };
        match encoded {
            Encoded::Ids(ids) => ids.iter().map(|&id| self.subwords.vocabulary.token(id)).for_each(keep),
            Encoded::Tokens(tokens) => tokens.iter().for_each(keep),
        }
        self.subwords.join(&work.kept, options, &mut work.subwords, text);
    }
}
