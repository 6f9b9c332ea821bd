//! `POST /v1/encode` and `POST /v1/batch/encode`.

use serde_json::value::RawValue;

use super::batch::{self, Results};
use super::call::{Call, Stop};
use super::error::ApiError;
use super::padding::{Padded, admit_padding, encode_all, multiplies};
use super::wire::{self, BatchInput, EncodeRequest, Item, Options};
use crate::model::{Batch, EncodeOptions, Input, Padding, Scratch};
use crate::service::cache::{Answer, Key};
use crate::service::metrics::Work;
use crate::service::registry::Ready;

pub fn one(call: &mut Call, body: &[u8]) -> Result<Answer, Stop> {
    let EncodeRequest::<Item> { input: item, options } = wire::parse_body(body)?;
    let (ready, options) = prepare(call, &options)?;
    let mentions = item.raw_mentions().map(|raw| raw.map(RawValue::get));
    let parts = [Some(&*item.text), item.pair.as_deref()].into_iter().chain(mentions);
    call.cached(
        || Key::encode(ready.version, options, parts),
        |call| {
            let mut batch = ready.model.batch(&options);
            batch.reserve(1, item.text.len());
            Scratch::with(|scratch| push(call, &item, &mut batch, scratch))?;
            let padded = admit_padding(call, ready, &options, [&batch].into_iter())?;
            let mut json = Vec::with_capacity(ready.writer.size_hint(&batch));
            padded.encodings(&batch).for_each(|encoding| ready.writer.encoding(&encoding, &mut json));
            Ok(Answer { json: json.into(), work: Work::of(&batch) })
        },
    )
}

pub fn many(call: &mut Call, body: &[u8]) -> Result<Answer, Stop> {
    let EncodeRequest { input: BatchInput { texts }, options } = wire::parse_body(body)?;
    let (ready, options) = prepare(call, &options)?;
    let (chunks, encode) =
        (batch::chunks(call, &texts)?, |items| Chunk::encode(call, ready, &options, items, texts.place_of(items)));
    if !multiplies(&options) {
        // Each chunk's tokens are written and dropped while they are still in the processor's cache.
        return Ok(batch::answer(call, &chunks, |items, results| encode(items).write(ready, Padded::NOT, results))?);
    }
    let chunks = encode_all(call, &chunks, |items| Ok(encode(items)), |chunk| chunk.batch.held_bytes())?;
    let padded = admit_padding(call, ready, &options, chunks.iter().map(|chunk| &chunk.batch))?;
    Ok(batch::answer(call, &chunks, |chunk, results| chunk.write(ready, padded, results))?)
}

/// Neighbouring items of a batch, encoded.
struct Chunk<'m> {
    batch: Batch<'m>,
    /// For each item: its error, or `None` if it has the next encoding of `batch`.
    errors: Vec<Option<Box<ApiError>>>,
}

impl<'m> Chunk<'m> {
    fn encode(call: &Call, ready: &'m Ready, options: &EncodeOptions, items: &[&RawValue], place: u64) -> Self {
        let mut batch = ready.model.batch(options);
        batch.reserve(items.len(), items.iter().map(|item| item.get().len()).sum());
        let items: Vec<_> = items.iter().map(|raw| Item::parse(raw)).collect();
        let errors = Scratch::with(|scratch| {
            batch.foresee(items.iter().flatten().map(|item| &*item.text), scratch);
            let outcomes = items.into_iter().zip(place..).map(|(item, place)| {
                batch.place = place;
                push(call, &item?, &mut batch, scratch)
            });
            outcomes.map(|outcome| outcome.err().map(Box::new)).collect()
        });
        Self { batch, errors }
    }

    fn write(&self, ready: &Ready, padded: Padded, results: &mut Results) -> Result<(), ApiError> {
        results.work = Work::of(&self.batch);
        ready.writer.expect(&self.batch);
        results.reserve(ready.writer.size_hint(&self.batch));
        let mut encodings = padded.encodings(&self.batch);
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

pub fn prepare<'s>(call: &mut Call<'s>, request: &Options) -> Result<(&'s Ready, EncodeOptions), Stop> {
    let ready = call.model(&request.model, request.fingerprint.as_deref())?;
    call.admit_encoding(ready, request.sample.is_some())?;
    if request.padding == Some(Padding::MaxLength) && request.max_length.is_none() {
        return Err(ApiError::invalid_request("padding to `max_length` needs `max_length`").into());
    }
    let default = EncodeOptions::new(ready.model.default_fields());
    let side = request.side.unwrap_or(default.side);
    let options = EncodeOptions {
        fields: request.fields.as_ref().map_or(default.fields, |fields| fields.iter().copied().collect()),
        side,
        lang: ready.model.language(request.lang.as_deref())?,
        target_lang: ready.model.target_language(request.target_lang.as_deref())?,
        offset_unit: request.offset_unit.unwrap_or(default.offset_unit),
        add_special_tokens: request.add_special_tokens.unwrap_or(default.add_special_tokens),
        parse_special_tokens: request.parse_special_tokens.unwrap_or(default.parse_special_tokens),
        max_length: request.max_length.map(|length| length.0),
        padding: request.padding,
        sample: ready.model.sample(request.sample, side)?,
    };
    ready.model.check(&options)?;
    Ok((ready, options))
}

#[inline]
fn push(call: &Call, item: &Item, batch: &mut Batch, scratch: &mut Scratch) -> Result<(), ApiError> {
    let input = Input { text: &item.text, pair: item.pair.as_deref() };
    let (longest, limit) = (input.text.len().max(input.pair.map_or(0, str::len)), call.limits().text_bytes);
    if longest > limit {
        return Err(ApiError::text_too_large(longest, limit));
    }
    match item.mentions(limit)? {
        Some(mentions) => Ok(batch.push_with_mentions(input, &mentions, scratch)?),
        None => Ok(batch.push(input, scratch)?),
    }
}
