//! `POST /v1/encode` and `POST /v1/batch/encode`.

use serde_json::value::RawValue;

use super::batch::{self, Results};
use super::call::{Call, Stop};
use super::error::ApiError;
use super::wire::{self, EncodeRequest, Item};
use crate::model::{Batch, EncodeOptions, Input, Padding, Scratch};
use crate::service::cache::{Answer, Key};
use crate::service::metrics::Work;
use crate::service::pool;
use crate::service::registry::Ready;

pub fn one(call: &mut Call, body: &[u8]) -> Result<Answer, Stop> {
    let request: EncodeRequest = wire::parse_body(body)?;
    let (Some(text), None) = (&request.text, &request.texts) else {
        return Err(ApiError::invalid_request("give `text`; a list of `texts` goes to /v1/batch/encode").into());
    };
    let (ready, options) = prepare(call, &request)?;
    let input = within_limit(call, Input { text, pair: request.pair.as_deref() })?;
    call.cached(
        || Key::encode(ready.model.fingerprint(), options, input),
        |call| {
            let mut batch = ready.model.batch(&options);
            batch.reserve(1, input.bytes());
            Scratch::with(|scratch| batch.push(input, scratch))?;
            let padded_len = admit_padding(call, ready, &options, [&batch].into_iter())?;
            let mut json = Vec::with_capacity(ready.writer.size_hint(&batch));
            batch.encodings(padded_len).for_each(|encoding| ready.writer.encoding(&encoding, &mut json));
            Ok(Answer { json: json.into(), work: Work::of(&batch) })
        },
    )
}

pub fn many(call: &mut Call, body: &[u8]) -> Result<Answer, Stop> {
    let request: EncodeRequest = wire::parse_body(body)?;
    let (Some(texts), None, None) = (&request.texts, &request.text, &request.pair) else {
        return Err(
            ApiError::invalid_request("give `texts`, a list of strings or of objects with `text` and `pair`").into()
        );
    };
    let (ready, options) = prepare(call, &request)?;
    let (chunks, encode) = (batch::chunks(call, texts)?, |items| Chunk::encode(call, ready, &options, items));
    if options.padding.is_none() {
        // Each chunk's tokens are written and dropped while they are still in the processor's cache.
        return Ok(batch::answer(call, &chunks, |items, results| encode(items).write(ready, 0, results))?);
    }
    let chunks = pool::map(&chunks, |items| call.check_client().map(|()| encode(items)));
    let chunks = chunks.into_iter().collect::<Result<Vec<_>, _>>()?;
    let padded_len = admit_padding(call, ready, &options, chunks.iter().map(|chunk| &chunk.batch))?;
    Ok(batch::answer(call, &chunks, |chunk, results| chunk.write(ready, padded_len, results))?)
}

/// Neighbouring items of a batch, encoded.
struct Chunk<'m> {
    batch: Batch<'m>,
    /// For each item: its error, or `None` if it has the next encoding of `batch`.
    errors: Vec<Option<Box<ApiError>>>,
}

impl<'m> Chunk<'m> {
    fn encode(call: &Call, ready: &'m Ready, options: &EncodeOptions, items: &[&RawValue]) -> Self {
        let mut batch = ready.model.batch(options);
        batch.reserve(items.len(), items.iter().map(|item| item.get().len()).sum());
        let items: Vec<_> = items.iter().map(|raw| Item::parse(raw)).collect();
        let errors = Scratch::with(|scratch| {
            batch.foresee(items.iter().flatten().map(|item| &*item.text), scratch);
            let mut push = |item: Result<Item, ApiError>| {
                let item = item?;
                let input = within_limit(call, Input { text: &item.text, pair: item.pair.as_deref() })?;
                Ok(batch.push(input, scratch)?)
            };
            items.into_iter().map(|item| push(item).err().map(Box::<ApiError>::new)).collect()
        });
        Self { batch, errors }
    }

    fn write(&self, ready: &Ready, padded_len: usize, results: &mut Results) -> Result<(), ApiError> {
        results.work = Work::of(&self.batch);
        results.reserve(ready.writer.size_hint(&self.batch));
        let mut encodings = self.batch.encodings(padded_len);
        self.errors.iter().try_for_each(|error| {
            results.push(|json| match error {
                Some(error) => Err(ApiError::clone(error)),
                None => {
                    ready.writer.encoding(&encodings.next().expect("each item was encoded or refused"), json);
                    Ok(())
                }
            })
        })
    }
}

fn prepare<'s>(call: &mut Call<'s>, request: &EncodeRequest) -> Result<(&'s Ready, EncodeOptions), Stop> {
    let ready = call.model(&request.model, request.fingerprint.as_deref())?;
    call.admit_encoding(ready)?;
    if request.padding == Some(Padding::MaxLength) && request.max_length.is_none() {
        return Err(ApiError::invalid_request("padding to `max_length` needs `max_length`").into());
    }
    let default = EncodeOptions::new(ready.model.default_fields());
    let options = EncodeOptions {
        fields: request.fields.as_ref().map_or(default.fields, |fields| fields.iter().copied().collect()),
        lang: ready.model.language(request.lang.as_deref())?,
        offset_unit: request.offset_unit.unwrap_or(default.offset_unit),
        add_special_tokens: request.add_special_tokens.unwrap_or(default.add_special_tokens),
        parse_special_tokens: request.parse_special_tokens.unwrap_or(default.parse_special_tokens),
        max_length: request.max_length,
        padding: request.padding,
    };
    ready.model.language(request.target_lang.as_deref())?;
    ready.model.check(&options)?;
    Ok((ready, options))
}

fn within_limit<'a>(call: &Call, input: Input<'a>) -> Result<Input<'a>, ApiError> {
    let (longest, limit) = (input.text.len().max(input.pair.map_or(0, str::len)), call.limits().text_bytes);
    if longest > limit { Err(ApiError::text_too_large(longest, limit)) } else { Ok(input) }
}

/// The length to pad to. Padding is the one thing that a few bytes of request can multiply at
/// will, so its size is checked before any of it is written.
fn admit_padding<'b>(
    call: &Call,
    ready: &Ready,
    options: &EncodeOptions,
    batches: impl Iterator<Item = &'b Batch<'b>> + Clone,
) -> Result<usize, Stop> {
    let lens = batches.flat_map(|batch| batch.encodings(0)).map(|encoding| encoding.len());
    let padded_len = match options.padding {
        None => return Ok(0),
        Some(Padding::Longest) => lens.clone().max().unwrap_or(0),
        Some(Padding::MaxLength) => options.max_length.unwrap_or(0),
    };
    let padding = lens.fold(0, |sum: usize, len| sum.saturating_add(padded_len - len));
    call.admit_padding(padding.saturating_mul(ready.writer.padding_bytes(&ready.model, options.fields)))?;
    Ok(padded_len)
}
