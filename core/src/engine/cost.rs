//! What a plan will cost, known before any work is done.
//!
//! Time is counted in efforts. One is what a byte of plain text takes a quick model: about 20 ns.

use super::input::{Content, Input};
use super::plan::{DecodePlan, EncodePlan};
use crate::algorithms::Vocabulary;
use crate::algorithms::sampler::SamplingMethod;
use crate::model::{Encoded, Field, Model, Pace, Padding, Pipeline};

/// For a byte of which nothing is known, except that it must not run where others would wait for it.
pub const UNBOUNDED_EFFORT: usize = 1 << 14;
/// For a byte of a document, with its splitting and its layout.
pub const DOCUMENT_EFFORT: usize = 8;
/// The memory for a shorter text or list is part of what every thread has.
const LONG: usize = 16 << 10;

/// At most this many padding tokens, and this many entities, are written.
pub struct Filler {
    pub tokens: usize,
    pub entities: usize,
}

impl EncodePlan {
    /// The effort for each byte.
    pub fn effort(&self, model: &Model) -> usize {
        let sampling = match self.sample.map(|sample| sample.method) {
            Some(SamplingMethod::Unigram { best, .. }) => 8 + 2 * best.unwrap_or(0),
            Some(SamplingMethod::Dropout(_)) => 32,
            None => 0,
        };
        let windows = self
            .stride
            .zip(self.max_length)
            .map_or(0, |(stride, length)| length / length.saturating_sub(stride).max(1));
        match model.side(self.side).segmenter.pace() {
            Pace::Quick => 1 + sampling + windows,
            Pace::Slow => 16 + sampling + windows,
            Pace::Unbounded | Pace::External => UNBOUNDED_EFFORT,
        }
        .min(UNBOUNDED_EFFORT)
    }

    /// What is added to a batch of this many `items`, of which none has more than `longest` bytes.
    pub fn filler(&self, model: &Model, items: usize, longest: usize) -> Filler {
        // Few tokens are shorter than a byte, and no span is shorter than `[0,1],`.
        let (max_tokens, max_spans) = (longest.min(self.max_length.unwrap_or(usize::MAX)), longest / 6);
        let max_entities = model.side(self.side).entities.as_ref().map_or(0, |entities| entities.max_entity_length);
        let (tokens, entities) = match self.padding {
            None => (0, max_spans),
            Some(Padding::Longest) => (if items > 1 { max_tokens } else { 0 }, max_spans),
            Some(Padding::MaxLength) => (self.max_length.unwrap_or(0), max_entities),
        };
        let entities = if self.fields.contains(Field::Entities) { entities.saturating_mul(items) } else { 0 };
        Filler { tokens: tokens.saturating_mul(items), entities }
    }

    /// The most memory that it takes to encode and write `text`, or zero if that is short.
    #[inline]
    pub fn memory(&self, model: &Model, text: &str) -> usize {
        if text.len() < LONG {
            return 0;
        }
        (normalized_len(text) + model.side(self.side).segmenter.max_growth(text)) * self.memory_per_byte(model)
    }

    /// Measured with a token for each byte, and rounded up.
    fn memory_per_byte(&self, model: &Model) -> usize {
        let per_byte = match (model.side(self.side).segmenter.pace(), self.sample) {
            (_, Some(_)) => 200,
            (Pace::Quick, None) => 48,
            _ => 160,
        };
        per_byte + 12 * self.fields.iter().count()
    }

    #[inline]
    pub(super) fn memory_for(&self, model: &Model, input: &Input) -> usize {
        let memory = |content: &Content| match content {
            Content::Text(text) => self.memory(model, text),
            Content::Words(words) => self.memory(model, words.joined()),
            Content::Messages(chat) => chat.bytes() * self.memory_per_byte(model),
        };
        memory(&input.text) + input.pair.as_ref().map_or(0, memory)
    }
}

impl DecodePlan {
    /// The effort for each byte of a list.
    pub fn effort(&self) -> usize {
        if self.offsets.is_some() { 32 } else { 1 }
    }

    /// The most memory that it takes to decode and write a list, or zero if that is short.
    #[inline]
    pub(super) fn memory(&self, pipeline: &Pipeline, encoded: Encoded) -> usize {
        let len = |vocabulary: &Vocabulary, id: u32| {
            if (id as usize) < vocabulary.len() { vocabulary.token(id).len() } else { 0 }
        };
        let bytes = match (encoded, pipeline.vocabulary()) {
            (Encoded::Tokens(tokens), _) if tokens.joined().len() + tokens.len() >= LONG => tokens.joined().len(),
            (Encoded::Ids(ids), Some(vocabulary)) if ids.len() >= LONG / 4 => {
                ids.iter().map(|&id| len(vocabulary, id)).sum()
            }
            _ => return 0,
        };
        6 * bytes + encoded.count() * if self.offsets.is_some() { 48 } else { 12 }
    }
}

/// The length of `text` once NFKC has spelled out the characters that stand for whole words, such as `㌖`.
fn normalized_len(text: &str) -> usize {
    let mut len = text.len();
    for c in text.chars().filter(|c| matches!(c, '\u{3200}'..='\u{33FF}' | '\u{FB50}'..='\u{FDFF}')) {
        unicode_normalization_alignments::char::decompose_compatible(c, |part| len += part.len_utf8());
    }
    len
}
