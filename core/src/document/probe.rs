//! Asks a model what it makes of a sample text, so that no rule here depends on the model's kind.

use crate::engine::{Batch, EncodePlan, PadTo};
use crate::model::{Encoded, Field, Fields, JoinOptions, Model, Result, Scratch, Side};
use crate::text::{Span, Strings};

#[derive(Clone, Copy)]
pub struct Probe<'m> {
    model: &'m Model,
    plan: EncodePlan,
}

impl<'m> Probe<'m> {
    /// Samples are encoded in the languages of `plan`, but whole, and without special tokens.
    pub fn new(model: &'m Model, plan: &EncodePlan) -> Self {
        let fields = Fields::from_iter([Field::Tokens]);
        Self { model, plan: EncodePlan { fields, add_special_tokens: false, max_length: None, sample: None, ..*plan } }
    }

    /// The side that writes the translation, if it has a tokenizer of its own.
    pub fn target(self) -> Option<Self> {
        let plan = EncodePlan { side: Side::Target, lang: self.plan.target_lang.or(self.plan.lang), ..self.plan };
        self.model.target.as_ref().map(|_| Self { plan, ..self })
    }

    /// Whether `text` encodes without the unknown token.
    pub fn knows(&self, text: &str) -> Result<bool> {
        Ok(self.encode(text)?.unknown_tokens() == 0)
    }

    pub fn count_tokens(&self, text: &str) -> Result<usize> {
        Ok(self.encode(text)?.tokens().len())
    }

    /// `text` encoded and decoded again, or `None` if it has an unknown token.
    pub fn round_trip(&self, text: &str) -> Result<Option<String>> {
        let (batch, mut decoded) = (self.encode(text)?, String::new());
        let tokens: Strings = batch.encodings(PadTo::NONE).flat_map(|it| it.to_vec()).map(|(_, token)| token).collect();
        let (pipeline, options) = (
            self.model.side(self.plan.side),
            JoinOptions { lang: self.plan.lang, skip_special_tokens: true, ..JoinOptions::default() },
        );
        Scratch::with(|scratch| pipeline.decode(Encoded::Tokens(&tokens), options, scratch, &mut decoded))?;
        Ok((batch.unknown_tokens() == 0).then_some(decoded))
    }

    /// Whether it would write Chinese punctuation as ASCII's, as a model that applies NFKC does.
    pub fn narrows_punctuation(&self) -> Result<bool> {
        Ok(self.round_trip("，")?.is_none_or(|decoded| decoded.contains(',')))
    }

    /// The special tokens that are spelled out in `part` of `text`, if the request has them parsed.
    pub fn special_tokens(&self, text: &str, part: Span) -> Vec<Span> {
        let special_tokens = &self.model.side(self.plan.side).special_tokens;
        let searched = if self.plan.parse_special_tokens { &text[part.range()] } else { "" };
        let shifted = |span: Span| Span { start: part.start + span.start, end: part.start + span.end };
        special_tokens.find_in(searched).into_iter().map(shifted).collect()
    }

    fn encode(&self, text: &str) -> Result<Batch<'m>> {
        let mut batch = Batch::new(self.model, &self.plan);
        Scratch::with(|scratch| batch.push(&text.into(), 0, scratch))?;
        Ok(batch)
    }
}
