//! Padding and entities let a few bytes of a request multiply at will, so their size is checked
//! before any of it is written. That takes all its tokens, which are charged while they wait.

use super::call::{Call, Stop};
use super::error::ApiError;
use crate::model::{Batch, EncodeOptions, Encoding, Field, Padding};
use crate::service::pool;
use crate::service::registry::Ready;

/// How many tokens and entities each encoding has at least.
#[derive(Clone, Copy)]
pub struct Padded {
    tokens: usize,
    entities: usize,
}

impl Padded {
    pub const NOT: Self = Self { tokens: 0, entities: 0 };

    pub fn encodings<'b>(self, batch: &'b Batch) -> impl Iterator<Item = Encoding<'b>> {
        batch.encodings(self.tokens).map(move |mut encoding| {
            encoding.padded_entities = self.entities;
            encoding
        })
    }
}

pub fn multiplies(options: &EncodeOptions) -> bool {
    options.padding.is_some() || options.fields.contains(Field::Entities)
}

/// Encodes every chunk before any is written. A lone one is free, as it is when written at once.
pub fn encode_all<C: Sync, E: Send>(
    call: &Call,
    chunks: &[C],
    encode: impl Fn(&C) -> Result<E, ApiError> + Sync,
    bytes: impl Fn(&E) -> usize + Sync,
) -> Result<Vec<E>, ApiError> {
    let all = pool::map(chunks, |chunk| {
        call.check_client()?;
        let encoded = encode(chunk)?;
        if chunks.len() > 1 {
            call.answer.add_working(bytes(&encoded))?;
        }
        Ok(encoded)
    });
    all.into_iter().collect()
}

pub fn admit_padding<'b>(
    call: &Call,
    Ready { model, writer, .. }: &Ready,
    options: &EncodeOptions,
    batches: impl Iterator<Item = &'b Batch<'b>> + Clone,
) -> Result<Padded, Stop> {
    if !multiplies(options) {
        return Ok(Padded::NOT);
    }
    let sizes = batches.flat_map(|batch| batch.encodings(0)).map(|encoding| Padded {
        tokens: encoding.len(),
        entities: encoding.entities().map_or(0, |(mentioned, _)| mentioned.entities.len()),
    });
    let padded = match options.padding {
        None => Padded::NOT,
        Some(Padding::Longest) => sizes
            .clone()
            .fold(Padded::NOT, |a, b| Padded { tokens: a.tokens.max(b.tokens), entities: a.entities.max(b.entities) }),
        Some(Padding::MaxLength) => Padded {
            tokens: options.max_length.unwrap_or(0),
            entities: model.entities().map_or(0, |entities| entities.max_entity_length),
        },
    };
    let (token, entity) = (writer.padding_bytes(model, options), writer.entity_bytes(model, options.fields));
    let bytes = |size: Padded| {
        let padding = padded.tokens.saturating_sub(size.tokens).saturating_mul(token);
        padding.saturating_add(padded.entities.max(size.entities) * entity)
    };
    call.admit_padding(sizes.map(bytes).fold(0, usize::saturating_add))?;
    Ok(padded)
}
