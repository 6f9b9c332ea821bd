//! `POST /v1/documents/encode` and `POST /v1/documents/decode`.
//!
//! Both routes run on the pool whatever their size, since a prefix or a small `max_length` makes much
//! work of a small body.

use serde_json::value::RawValue;
use tokend_core::document::{Document, Hypotheses, Layout, Plan, Protection, Source};
use tokend_core::engine::ListBuffers;
use tokend_core::output::json::Budget;
use tokend_core::text::Strings;

use super::call::{Call, Task};
use super::decode::ListReader;
use super::encode;
use super::error::ApiError;
use super::wire::{self, DecodeRequest, DocumentInput, EncodeRequest, Items, Text};
use crate::server::cache::Answer;

pub fn encode<'a>(call: &Call, body: &'a [u8]) -> Result<Task<'a>, ApiError> {
    let EncodeRequest::<DocumentInput> { input, options } = wire::parse_body(body)?;
    if input.text.is_some() == input.sentences.is_some() {
        return Err(ApiError::invalid_request("give either `text` or `sentences`"));
    }
    if options.truncation.is_some() || options.truncation_side.is_some() || options.stride.is_some() {
        return Err(ApiError::invalid_request("a document is wrapped and never truncated; give only `max_length`"));
    }
    if options.has_chat_options() {
        return Err(ApiError::invalid_request("a document has no `messages`; leave out their options"));
    }
    let (_, encode) = encode::plan(call, &options)?;
    Ok(Task::new(true, move |call, loaded| {
        let source = source(call, &input)?;
        let plan = Plan {
            model: &loaded.model,
            encode,
            prefix: input.prefix.as_deref().unwrap_or_default(),
            protection: protection(call, &input)?,
            max_segments: call.limits().segments,
        };
        let (mut document, sink) = (Document::new(source, plan)?, call.sink(loaded, false));
        let (output, layout) = document.encode(call.threads, &sink)?;

        let mut closing = br#","layout":"#.to_vec();
        serde_json::to_writer(&mut closing, &layout).expect("a layout is plain data");
        closing.push(b'}');
        Ok(Answer { json: sink.list(br#"{"segments":"#, output.chunks, &closing)?.into(), counts: output.counts })
    }))
}

pub fn decode<'a>(call: &Call, body: &'a [u8]) -> Result<Task<'a>, ApiError> {
    let mut request: DecodeRequest<Items> = wire::parse_body(body)?;
    let layout = request.layout.take().ok_or_else(|| {
        ApiError::invalid_request("give the `layout` that /v1/documents/encode returned with the segments")
    })?;
    if request.has_list_options() {
        let message = "a document is decoded whole; leave out `fields`, `stream_from`, `last`, `ignore_ids` and `clean_up_tokenization_spaces`";
        return Err(ApiError::invalid_request(message));
    }
    let names_target = request.target_lang.is_some();
    let (reader, lists) = ListReader::new(call, request)?;
    check_segments(call, &lists)?;
    Ok(Task::new(true, move |call, loaded| {
        let read = |list: &&RawValue, buffers: &mut ListBuffers| {
            call.check_client()?;
            reader.read(&loaded.model, list, buffers).map(drop)
        };
        let about = |index, error: ApiError| error.about(format_args!("segment {index}"));
        let (layout, hypotheses) =
            (Layout::parse(layout.get())?, Hypotheses { lists: &lists.kept, read: &read, about });
        let target_lang = reader.plan.target_lang.filter(|_| names_target);
        let (translation, counts) = layout.decode(call.driver(loaded), &reader.plan, target_lang, hypotheses)?;
        call.admit_answer(translation.text.len())?;
        Ok(Answer { json: serde_json::to_vec(&translation).expect("a translation is plain data").into(), counts })
    }))
}

fn source<'a>(call: &Call, input: &'a DocumentInput) -> Result<Source<'a>, ApiError> {
    let source = match &input.sentences {
        None => Source::Text(input.text.as_deref().unwrap_or_default()),
        Some(sentences) => {
            check_segments(call, sentences).and_then(|()| strings("sentences", sentences)).map(Source::Sentences)?
        }
    };
    let limit = call.limits().text_bytes;
    if source.bytes() > limit { Err(ApiError::text_too_large(source.bytes(), limit)) } else { Ok(source) }
}

fn protection(call: &Call, input: &DocumentInput) -> Result<Protection, ApiError> {
    let terms = match (&input.terms, call.limits().batch_items) {
        (Some(terms), limit) if terms.count > limit => return Err(ApiError::too_many_terms(terms.count, limit)),
        (Some(terms), _) => strings("terms", terms)?,
        (None, _) => Strings::default(),
    };
    Ok(Protection::new(input.protect.as_deref(), &terms)?)
}

fn check_segments(call: &Call, items: &Items) -> Result<(), ApiError> {
    let limit = call.limits().segments;
    if items.count > limit { Err(ApiError::document_too_large(limit)) } else { Ok(()) }
}

fn strings(key: &str, items: &Items) -> Result<Strings, ApiError> {
    let mut strings = Strings::default();
    for (index, item) in items.kept.iter().enumerate() {
        strings.push(&wire::parse::<Text>(item.get()).map_err(|error| error.about(format_args!("{key}[{index}]")))?);
    }
    Ok(strings)
}
