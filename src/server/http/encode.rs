//! `POST /v1/encode` and `POST /v1/batch/encode`.

use std::slice;

use tokend_core::engine::{Content, EncodeOptions, EncodePlan, Input, Size, UNBOUNDED_EFFORT};
use tokend_core::model::Padding;

use super::call::{Call, Task};
use super::error::ApiError;
use super::models::Wanted;
use super::wire::{self, BatchInput, EncodeRequest, Item, Items, Options, Quoted, Text};
use crate::server::cache::{Answer, Request};
use crate::server::registry::LoadedModel;

/// No model reads more at once.
const MAX_PADDED_TOKENS: usize = 1 << 20;

pub fn one<'a>(call: &Call, body: &'a [u8]) -> Result<Task<'a>, ApiError> {
    let EncodeRequest::<Item> { input: item, options } = wire::parse_body(body)?;
    item.check()?;
    let (loaded, plan) = plan(call, &options)?;
    let has_messages = item.messages.is_some();
    // A template may write the date, so its prompt is never cached.
    let is_cached = plan.sample.is_none() && !has_messages;
    let chat_options = options.has_chat_options().then(|| Box::new(options));
    Ok(Task::new(work(loaded, &plan, body.len(), 1, body.len(), has_messages), move |call, loaded| {
        let encode = || {
            let (sink, limit) = (call.sink(loaded, false), call.limits().text_bytes);
            let chat = chat_options.as_deref().map_or(Ok(Default::default()), Options::chat)?;
            let input = |item| Item::borrowed(item).into_input(&chat, limit);
            let output = call.driver(loaded).encode(&plan, slice::from_ref(&item), input, &sink)?;
            Ok(Answer { json: sink.single(output.chunks).into(), counts: output.counts })
        };
        if is_cached { call.cached(loaded, Request::Encode(plan, &item.parts()), encode) } else { encode() }
    }))
}

pub fn many<'a>(call: &Call, body: &'a [u8]) -> Result<Task<'a>, ApiError> {
    // Only the chat options hold objects, in which another `texts` could stand.
    if let Some((texts, rest)) = Quoted::take_all(body, call.limits().batch_items)
        && let Ok(EncodeRequest { input: BatchInput { texts: Items { count: 0, .. } }, options }) =
            wire::parse_body(&rest)
        && !options.has_chat_options()
    {
        let (loaded, plan) = plan(call, &options)?;
        return Ok(Task::new(
            work(loaded, &plan, body.len(), texts.len(), longest(&texts), false),
            move |call, loaded| {
                let limit = call.limits().text_bytes;
                answer(call, loaded, &plan, &texts, |text| {
                    wire::within(Content::Text(text.text()?.0), limit).map(Input::from)
                })
            },
        ));
    }
    let EncodeRequest { input: BatchInput { texts }, options } = wire::parse_body(body)?;
    let (loaded, plan) = plan(call, &options)?;
    let texts = texts.within(call.limits().batch_items)?;
    let may_render =
        !loaded.model.chat_templates.sources.is_empty() && texts.iter().any(|it| it.get().starts_with('{'));
    Ok(Task::new(work(loaded, &plan, body.len(), texts.len(), longest(&texts), may_render), move |call, loaded| {
        let (limit, chat) = (call.limits().text_bytes, options.chat()?);
        answer(call, loaded, &plan, &texts, |raw| Item::parse(raw)?.into_input(&chat, limit))
    }))
}

fn longest(texts: &[impl Size]) -> usize {
    texts.iter().map(Size::size).max().unwrap_or(0)
}

fn answer<'i, T: Size>(
    call: &Call,
    loaded: &LoadedModel,
    plan: &EncodePlan,
    texts: &'i [T],
    read: impl Fn(&'i T) -> Result<Input<'i>, ApiError> + Sync,
) -> Result<Answer, ApiError> {
    let sink = call.sink(loaded, true);
    let output = call.driver(loaded).encode(plan, texts, read, &sink)?;
    Ok(Answer { json: sink.list(br#"{"results":"#, output.chunks, b"}")?.into(), counts: output.counts })
}

pub fn plan<'s>(call: &Call<'s>, request: &Options) -> Result<(&'s LoadedModel, EncodePlan), ApiError> {
    let loaded =
        call.model(wanted(&request.model, &request.lang, &request.target_lang), request.fingerprint.as_deref())?;
    let defaults = &loaded.model.defaults;
    let max_length = request.max_length.map(|length| length.0).or(defaults.max_length);
    match (request.padding.or(defaults.padding), max_length) {
        (Some(Padding::MaxLength), None) => {
            return Err(ApiError::invalid_request(
                "`padding` is `max_length`, but no length is set; send `max_length` too",
            ));
        }
        (Some(Padding::MaxLength), Some(length)) if length > MAX_PADDED_TOKENS => {
            return Err(ApiError::padding_too_long(MAX_PADDED_TOKENS));
        }
        _ => {}
    }
    if request.stride.is_some() && max_length.is_none() {
        return Err(ApiError::invalid_request("`stride` works only with `max_length`; send `max_length` too"));
    }
    let options = EncodeOptions {
        fields: request.fields.as_ref().map(|fields| fields.iter().copied().collect()),
        side: request.side,
        lang: request.lang.as_deref(),
        target_lang: request.target_lang.as_deref(),
        offset_unit: request.offset_unit,
        add_special_tokens: request.add_special_tokens,
        parse_special_tokens: request.parse_special_tokens,
        max_length,
        truncation: request.truncation,
        truncation_side: request.truncation_side,
        stride: request.stride.map(|stride| stride.0),
        padding: request.padding,
        padding_side: request.padding_side,
        sample: request.sample,
    };
    Ok((loaded, EncodePlan::new(&loaded.model, &options)?))
}

pub fn wanted<'a>(name: &'a Option<Text>, lang: &'a Option<Text>, target_lang: &'a Option<Text>) -> Wanted<'a> {
    Wanted { name: name.as_deref(), lang: lang.as_deref(), target_lang: target_lang.as_deref() }
}

/// That of a body of `bytes` with this many `items`, of which none has more than `longest`. A chat
/// template may loop.
pub fn work(
    loaded: &LoadedModel,
    plan: &EncodePlan,
    bytes: usize,
    items: usize,
    longest: usize,
    renders: bool,
) -> usize {
    let filler = plan.filler(&loaded.model, items, longest);
    let effort = if renders { UNBOUNDED_EFFORT } else { plan.effort(&loaded.model) };
    bytes.saturating_mul(effort).saturating_add(loaded.writer.padding_bytes(plan, filler.tokens, filler.entities) / 4)
}
