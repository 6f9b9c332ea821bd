//! What every family shares: the [`Tokenizer`] contract, and around it frames, pairs, truncation,
//! padding and offset units, written once.

mod batch;
pub mod entities;
pub mod load;
mod numbered;
mod options;
mod refusal;
mod renumbering;
mod sample;
mod scratch;
mod specials;
mod spellings;
mod tokenizer;
mod tokens;
mod truncation;
pub mod whole;

use std::borrow::Cow;

pub use batch::{Batch, Encoding, Run};
pub use numbered::{Numbered, Numbering};
pub use options::{DecodeOptions, EncodeOptions, Field, Fields, Input, Language, Padding, Side};
pub use refusal::Refusal;
pub use sample::{Sample, SampleKeys, Scheme};
pub use scratch::Scratch;
pub use specials::{Frame, Framing, Role, Specials};
pub use spellings::Quote;
pub use tokenizer::{Encoded, Tokenizer};
pub use tokens::{Places, Tokens};
pub use truncation::Truncation;

use crate::parts::Vocabulary;
use entities::{Edges, Entities, Entity, Mentions};
use load::Fingerprint;

/// A loaded model. It never changes, so threads share it freely.
pub struct Model {
    tokenizer: Box<dyn Tokenizer>,
    /// For the target side, where that differs.
    target: Option<Box<dyn Tokenizer>>,
    fingerprint: Fingerprint,
}

impl Model {
    pub fn fingerprint(&self) -> Fingerprint {
        self.fingerprint
    }

    /// That of the source side.
    pub fn vocabulary(&self) -> Option<&Vocabulary> {
        self.tokenizer.vocabulary()
    }

    pub fn entities(&self) -> Option<&Entities> {
        self.tokenizer.entities()
    }

    pub fn vocabulary_of(&self, side: Side) -> Option<&Vocabulary> {
        self.side(side).vocabulary()
    }

    pub fn has_two_sides(&self) -> bool {
        self.target.is_some()
    }

    pub fn languages(&self) -> Vec<&str> {
        self.tokenizer.languages()
    }

    /// Whether encoding waits for something, and so has no place on a thread that serves sockets.
    pub fn blocks(&self) -> bool {
        self.tokenizer.blocks()
    }

    pub fn language(&self, code: Option<&str>) -> Result<Option<Language>, Refusal> {
        code.map(|code| self.tokenizer.language(code)).transpose()
    }

    pub fn target_language(&self, code: Option<&str>) -> Result<Option<Language>, Refusal> {
        code.map(|code| self.tokenizer.target_language(code)).transpose()
    }

    pub fn sample(&self, keys: Option<SampleKeys>, side: Side) -> Result<Option<Sample>, Refusal> {
        keys.map(|keys| keys.resolve(self.side(side).scheme())).transpose()
    }

    /// The fields that it can give.
    pub fn fields(&self) -> impl Iterator<Item = Field> {
        Field::ALL.into_iter().filter(|field| match field {
            Field::Ids => self.vocabulary().is_some(),
            Field::Entities => self.entities().is_some(),
            _ => true,
        })
    }

    /// The fields that it gives unasked.
    pub fn default_fields(&self) -> Fields {
        self.fields().filter(|field| matches!(field, Field::Tokens | Field::Ids)).collect()
    }

    /// Refuses an id that is not in the vocabulary.
    pub fn check_id(&self, id: i128, side: Side) -> Result<(), Refusal> {
        let size = self.vocabulary_of(side).ok_or(Refusal::NoVocabulary)?.len();
        if (0..size as i128).contains(&id) { Ok(()) } else { Err(Refusal::IdOutOfRange { id, size }) }
    }

    pub fn specials(&self) -> &Specials {
        self.tokenizer.specials()
    }

    pub fn pad_id(&self, side: Side) -> Option<u32> {
        self.side(side).specials().id(Role::Pad)
    }

    pub fn unknown_id(&self, side: Side) -> Option<u32> {
        self.side(side).specials().id(Role::Unk)
    }

    /// Refuses options that this model cannot meet for any text.
    pub fn check(&self, options: &EncodeOptions) -> Result<(), Refusal> {
        if options.fields.contains(Field::Ids) && self.vocabulary().is_none() {
            return Err(Refusal::NoVocabulary);
        }
        if options.fields.contains(Field::Entities) && self.entities().is_none() {
            return Err(Refusal::NoEntities);
        }
        if options.padding.is_some() && self.pad_id(options.side).is_none() {
            return Err(Refusal::NoPadToken);
        }
        options.room(self.framing(options).len(false)).map(drop)
    }

    /// An empty batch, to be encoded with `options`.
    pub fn batch(&self, options: &EncodeOptions) -> Batch<'_> {
        Batch::new(self, *options)
    }

    /// Appends the text of `encoded` to `text`.
    pub fn decode(
        &self,
        encoded: Encoded,
        options: &DecodeOptions,
        scratch: &mut Scratch,
        text: &mut String,
    ) -> Result<(), Refusal> {
        if let Encoded::Ids(ids) = encoded {
            self.check_id(ids.iter().copied().max().unwrap_or(0).into(), options.side)?;
        }
        let before = text.len();
        self.side(options.side).decode(encoded, options, scratch, text);
        scratch.shrink_after(text.len() - before);
        Ok(())
    }

    #[inline]
    fn side(&self, side: Side) -> &dyn Tokenizer {
        self.target.as_deref().filter(|_| side == Side::Target).unwrap_or(&*self.tokenizer)
    }

    fn framing(&self, options: &EncodeOptions) -> Cow<'_, Framing> {
        let framing = self.side(options.side).framing(options);
        let bare = || Cow::Owned(Framing { pair_type: framing.pair_type, ..Framing::default() });
        if options.add_special_tokens { framing } else { bare() }
    }

    /// Appends the tokens of one text, with offsets in the unit asked for.
    fn tokenize(&self, text: &str, options: &EncodeOptions, scratch: &mut Scratch, tokens: &mut Tokens) {
        let first = tokens.len();
        self.tokenize_part(text, options, scratch, tokens);
        tokens.places.convert(first, text, options.offset_unit);
    }

    /// The same for a text with mentions. Returns their entities, with positions from its first token.
    fn tokenize_mentions(
        &self,
        text: &str,
        mentions: &Mentions,
        options: &EncodeOptions,
        scratch: &mut Scratch,
        tokens: &mut Tokens,
    ) -> Result<Vec<Entity>, Refusal> {
        let entities = self.entities().ok_or(Refusal::NoEntities)?;
        let edges = Edges::new(text, &mentions.spans, options.offset_unit)?;
        let (first, mut start, mut words) = (tokens.len(), 0, 0);
        let tokenize_up_to = |end: usize| {
            let row = tokens.len();
            self.tokenize_part(&text[start..end], options, scratch, tokens);
            (words, start) = (tokens.places.relocate(row, start, words), end);
            tokens.len() - first
        };
        let tokens_before: Vec<_> = edges.cuts.iter().copied().chain([text.len()]).map(tokenize_up_to).collect();
        tokens.places.convert(first, text, options.offset_unit);
        Ok(entities.place(mentions, edges.runs(&tokens_before), |at, marker| tokens.insert(first + at, marker)))
    }

    fn tokenize_part(&self, text: &str, options: &EncodeOptions, scratch: &mut Scratch, tokens: &mut Tokens) {
        self.side(options.side).encode_with(text, options, scratch, tokens);
        scratch.shrink_after(text.len());
    }
}
