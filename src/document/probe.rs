//! Asks a model what it makes of a sample text, so that no rule here depends on the model's kind.

use crate::model::{
    Batch, DecodeOptions, EncodeOptions, Encoded, Field, Fields, Input, Model, Refusal, Scratch, Side, Tokens,
};
use crate::text::{Span, Strings};

#[derive(Clone, Copy)]
pub struct Probe<'m> {
    model: &'m Model,
    options: EncodeOptions,
}

impl<'m> Probe<'m> {
    /// Samples are encoded in the languages of `options`, but whole, and without special tokens.
    pub fn new(model: &'m Model, options: &EncodeOptions) -> Self {
        let fields = Fields::from_iter([Field::Tokens]);
        let options = EncodeOptions { fields, add_special_tokens: false, max_length: None, sample: None, ..*options };
        Self { model, options }
    }

    /// The side that writes the translation, if it has a tokenizer of its own.
    pub fn target(self) -> Option<Self> {
        let options = EncodeOptions { side: Side::Target, ..self.options };
        self.model.has_two_sides().then_some(Self { options, ..self })
    }

    /// Whether `text` encodes without the unknown token.
    pub fn knows(&self, text: &str) -> Result<bool, Refusal> {
        Ok(self.encode(text)?.unknown_tokens() == 0)
    }

    pub fn count_tokens(&self, text: &str) -> Result<usize, Refusal> {
        Ok(self.encode(text)?.tokens().len())
    }

    /// `text` encoded and decoded again, or `None` if it has an unknown token.
    pub fn round_trip(&self, text: &str) -> Result<Option<String>, Refusal> {
        let (batch, mut decoded) = (self.encode(text)?, String::new());
        let tokens: Strings = batch.encodings(0).flat_map(|it| it.to_vec()).map(|(_, token)| token).collect();
        let options = DecodeOptions { side: self.options.side, ..DecodeOptions::default() };
        Scratch::with(|scratch| self.model.decode(Encoded::Tokens(&tokens), &options, scratch, &mut decoded))?;
        Ok((batch.unknown_tokens() == 0).then_some(decoded))
    }

    /// The special tokens that are spelled out in `part` of `text`, if the request has them parsed.
    pub fn special_tokens(&self, text: &str, part: Span) -> Vec<Span> {
        let mut tokens = Tokens::new(Fields::from_iter([Field::Offsets]));
        self.model.specials().encode_around(&text[part.range()], &self.options, &mut tokens, |_, _| {});
        let mut spans = tokens.places.offsets.unwrap_or_default();
        spans.iter_mut().for_each(|span| span.shift(part.start as usize));
        spans
    }

    fn encode(&self, text: &str) -> Result<Batch<'m>, Refusal> {
        let mut batch = self.model.batch(&self.options);
        Scratch::with(|scratch| batch.push(Input { text, pair: None }, scratch))?;
        Ok(batch)
    }
}
