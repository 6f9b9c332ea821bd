//! What every family shares: the [`Tokenizer`] contract, and around it frames, pairs, truncation,
//! padding and offset units, written once.

mod batch;
pub mod load;
mod options;
mod refusal;
mod scratch;
mod specials;
mod tokenizer;
mod tokens;

pub use batch::{Batch, Encoding, Run};
pub use options::{EncodeOptions, Field, Fields, Input, Padding};
pub use refusal::Refusal;
pub use scratch::Scratch;
pub use specials::{Frame, Role, Specials};
pub use tokenizer::{Encoded, SpecialTokens, Tokenizer};
pub use tokens::{Places, Tokens};

use crate::parts::Vocabulary;
use crate::text::Span;
use load::Fingerprint;

/// A loaded model. It never changes, so threads share it freely.
pub struct Model {
    tokenizer: Box<dyn Tokenizer>,
    fingerprint: Fingerprint,
}

impl Model {
    pub fn fingerprint(&self) -> Fingerprint {
        self.fingerprint
    }

    pub fn vocabulary(&self) -> &Vocabulary {
        self.tokenizer.vocabulary()
    }

    pub fn specials(&self) -> &Specials {
        self.tokenizer.specials()
    }

    /// Refuses options that this model cannot meet for any text.
    pub fn check(&self, options: &EncodeOptions) -> Result<(), Refusal> {
        if options.padding.is_some() && self.specials().id(Role::Pad).is_none() {
            return Err(Refusal::NoPadToken);
        }
        options.room(self.frames(options)[0].len()).map(drop)
    }

    /// An empty batch, to be encoded with `options`.
    pub fn batch(&self, options: &EncodeOptions) -> Batch<'_> {
        Batch::new(self, *options)
    }

    /// Appends the text of `encoded` to `text`.
    pub fn decode(
        &self,
        encoded: Encoded,
        specials: SpecialTokens,
        scratch: &mut Scratch,
        text: &mut String,
    ) -> Result<(), Refusal> {
        let size = self.vocabulary().len();
        if let Encoded::Ids(ids) = encoded
            && let Some(&id) = ids.iter().find(|&&id| id as usize >= size)
        {
            return Err(Refusal::IdOutOfRange { id: id.into(), size });
        }
        let before = text.len();
        self.tokenizer.decode(encoded, specials, scratch, text);
        scratch.shrink_after(text.len() - before);
        Ok(())
    }

    /// The frames of a text and of its pair.
    fn frames(&self, options: &EncodeOptions) -> &[Frame; 2] {
        if options.add_special_tokens { self.specials().frames() } else { Frame::NONE }
    }

    /// Appends the tokens of one text, with offsets in the unit asked for.
    fn tokenize(&self, text: &str, options: &EncodeOptions, scratch: &mut Scratch, tokens: &mut Tokens) {
        let first = tokens.len();
        if options.parse_special_tokens {
            self.tokenize_around_specials(text, scratch, tokens);
        } else {
            self.tokenizer.encode(text, scratch, tokens);
        }
        if let Some(offsets) = &mut tokens.places.offsets {
            options.offset_unit.convert(text, &mut offsets[first..]);
        }
        scratch.shrink_after(text.len());
    }

    /// The parts between spelled-out special tokens are each encoded as a text of their own.
    fn tokenize_around_specials(&self, text: &str, scratch: &mut Scratch, tokens: &mut Tokens) {
        let (mut start, mut words) = (0, 0);
        for special in self.specials().find_in(text).map(Some).chain([None]) {
            let end = special.map_or(text.len(), |(span, _)| span.start as usize);
            let first = tokens.len();
            self.tokenizer.encode(&text[start..end], scratch, tokens);
            words = tokens.places.relocate(first, start, words);
            if let Some((span @ Span { end, .. }, id)) = special {
                tokens.push(id, span, words);
                (start, words) = (end as usize, words + 1);
            }
        }
    }
}
