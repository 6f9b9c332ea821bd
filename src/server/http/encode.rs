//! `POST /v1/encode` and `POST /v1/batch/encode`.

use std::slice;

use serde_json::value::RawValue;
use tokend_core::engine::{EncodeOptions, EncodePlan, Padding};

use super::call::{Call, Task};
use super::error::ApiError;
use super::wire::{self, BatchInput, EncodeRequest, Item, Options};
use crate::server::cache::{Answer, Request};
use crate::server::registry::LoadedModel;

/// More padding than this is too much work for a thread that serves sockets.
pub const INLINE_PADDING_BYTES: usize = 256 << 10;

pub fn one<'a>(call: &Call, body: &'a [u8]) -> Result<Task<'a>, ApiError> {
    let EncodeRequest::<Item> { input: item, options } = wire::parse_body(body)?;
    let (loaded, plan) = plan(call, &options)?;
    Ok(Task::new(is_heavy(loaded, &plan, 1, body.len()), move |call, loaded| {
        let encode = || {
            let (sink, limit) = (call.sink(loaded, false), call.limits().text_bytes);
            let output = call.driver(loaded).encode(
                &plan,
                slice::from_ref(&item),
                |item| item.borrowed().into_input(limit),
                &sink,
            )?;
            Ok(Answer { json: sink.single(output.chunks).into(), counts: output.counts })
        };
        let [a, b, c, d] = item.raw_mentions().map(|raw| raw.map(RawValue::get));
        let parts = [Some(&*item.text), item.pair.as_deref(), a, b, c, d];
        if plan.sample.is_some() { encode() } else { call.cached(loaded, Request::Encode(plan, &parts), encode) }
    }))
}

pub fn many<'a>(call: &Call, body: &'a [u8]) -> Result<Task<'a>, ApiError> {
    let EncodeRequest { input: BatchInput { texts }, options } = wire::parse_body(body)?;
    let (loaded, plan) = plan(call, &options)?;
    let texts = texts.within(call.limits().batch_items)?;
    let longest = texts.iter().map(|text| text.get().len()).max().unwrap_or(0);
    Ok(Task::new(is_heavy(loaded, &plan, texts.len(), longest), move |call, loaded| {
        let (sink, limit) = (call.sink(loaded, true), call.limits().text_bytes);
        let output = call.driver(loaded).encode(&plan, &texts, |raw| Item::parse(raw)?.into_input(limit), &sink)?;
        Ok(Answer { json: sink.list(br#"{"results":"#, output.chunks, b"}")?.into(), counts: output.counts })
    }))
}

pub fn plan<'s>(call: &Call<'s>, request: &Options) -> Result<(&'s LoadedModel, EncodePlan), ApiError> {
    let loaded = call.model(&request.model, request.fingerprint.as_deref())?;
    if request.padding == Some(Padding::MaxLength) && request.max_length.is_none() {
        return Err(ApiError::invalid_request("padding to `max_length` needs `max_length`"));
    }
    let options = EncodeOptions {
        fields: request.fields.as_ref().map(|fields| fields.iter().copied().collect()),
        side: request.side,
        lang: request.lang.as_deref(),
        target_lang: request.target_lang.as_deref(),
        offset_unit: request.offset_unit,
        add_special_tokens: request.add_special_tokens,
        parse_special_tokens: request.parse_special_tokens,
        max_length: request.max_length.map(|length| length.0),
        padding: request.padding,
        sample: request.sample,
    };
    Ok((loaded, EncodePlan::new(&loaded.model, &options)?))
}

fn is_heavy(loaded: &LoadedModel, plan: &EncodePlan, items: usize, longest: usize) -> bool {
    let cost = plan.cost(&loaded.model, items, longest);
    cost.is_slow || loaded.writer.padding_bytes(plan, cost.padding_tokens, cost.entities) > INLINE_PADDING_BYTES
}
