//! `POST /v1/documents/decode` and `POST /v1/batch/documents/decode`.

use serde_json::value::RawValue;
use tokend_core::document::{DecodeOptions, Hypotheses, Layout, Links, Translation};
use tokend_core::engine::{Counts, DOCUMENT_EFFORT, ListBuffers};
use tokend_core::output::json::Budget;

use super::batch::{self, Written};
use super::lists::list;
use crate::server::cache::Answer;
use crate::server::http::call::{Call, Task};
use crate::server::http::decode::{self, ListReader};
use crate::server::http::error::ApiError;
use crate::server::http::wire::{self, DecodeRequest, Items, Text, TranslationItem};
use crate::server::registry::LoadedModel;

pub fn one<'a>(call: &Call, body: &'a [u8]) -> Result<Task<'a>, ApiError> {
    let mut request = parse(body)?;
    if request.documents.is_some() {
        return Err(ApiError::invalid_request(
            "this route decodes one document; send `documents` to /v1/batch/documents/decode",
        ));
    }
    let item = request.take_translation().ok_or_else(|| {
        ApiError::invalid_request(
            "missing field `layout`; send the `layout` that /v1/documents/encode returned with the segments",
        )
    })?;
    let options = options(call, &request)?;
    Ok(Task::new(body.len() * DOCUMENT_EFFORT, move |call, loaded| {
        write(call, loaded, options, &item).map(|(json, counts)| Answer { json: json.into(), counts })
    }))
}

pub fn many<'a>(call: &Call, body: &'a [u8]) -> Result<Task<'a>, ApiError> {
    let mut request = parse(body)?;
    let (documents, partial) = (request.documents.take(), request.partial.take());
    let documents =
        documents.filter(|_| !request.has_document_keys() && request.ids.is_none() && request.tokens.is_none());
    let documents = documents.ok_or_else(|| {
        ApiError::invalid_request(
            "this route needs `documents`; put each document's `layout` and its `ids`, `tokens` or `texts` into an \
             item of that list",
        )
    })?;
    let (options, documents) = (options(call, &request)?, documents.within(call.limits().batch_items)?);
    Ok(Task::new(body.len() * DOCUMENT_EFFORT, move |call, loaded| {
        batch::answer(call, loaded, &documents, |raw| {
            let item: TranslationItem = wire::parse(raw.get())?;
            write(call, loaded, options, &TranslationItem { partial: item.partial.or(partial), ..item })
        })
    }))
}

fn parse(body: &[u8]) -> Result<DecodeRequest<'_, Items<'_>>, ApiError> {
    // Python writes these for numbers that JSON lacks, and a model's attention is where they come from.
    let is_not_finite = || {
        let has = |text: &str| memchr::memmem::find(body, text.as_bytes()).is_some();
        has("\"attention\"") && ["NaN,", "NaN]", "Infinity,", "Infinity]"].into_iter().any(has)
    };
    wire::parse_body(body)
        .map_err(|error| if error.code == "invalid_json" && is_not_finite() { ApiError::not_finite() } else { error })
}

fn options(call: &Call, request: &DecodeRequest<Items>) -> Result<DecodeOptions, ApiError> {
    if request.has_list_options() {
        let message = "a document is always decoded as a whole; leave out `fields`, `stream_from`, `last`, \
                       `ignore_ids` and `clean_up_tokenization_spaces`";
        return Err(ApiError::invalid_request(message));
    }
    let plan = decode::plan(&decode::loaded(call, request)?.model, request)?;
    let target_lang = plan.target_lang.filter(|_| request.target_lang.is_some());
    Ok(DecodeOptions { plan, target_lang, offset_unit: request.offset_unit.unwrap_or_default() })
}

fn write(
    call: &Call,
    loaded: &LoadedModel,
    options: DecodeOptions,
    item: &TranslationItem,
) -> Result<Written, ApiError> {
    if item.texts.is_some() {
        return write_texts(call, loaded, options, item);
    }
    let (reader, lists) = ListReader::of(&loaded.model, options.plan, item.ids.as_ref(), item.tokens.as_ref())?;
    if lists.count > call.limits().segments {
        return Err(ApiError::document_too_large(call.limits().segments));
    }
    let links: Option<Vec<_>> = match (&item.attention, &item.alignment) {
        (Some(_), Some(_)) => {
            return Err(ApiError::invalid_request(
                "`attention` and `alignment` cannot be combined; send only one of them",
            ));
        }
        (Some(matrices), None) => Some(matrices.kept.iter().map(|raw| Links::Attention(raw.get())).collect()),
        (None, pairs) => pairs.as_ref().map(|lists| lists.kept.iter().map(|raw| Links::Pairs(raw.get())).collect()),
    };
    let read = |list: &&RawValue, buffers: &mut ListBuffers| reader.read(&loaded.model, list, buffers).map(drop);
    let hypotheses = Hypotheses {
        lists: &lists.kept,
        read: &read,
        about: |index, error: ApiError| error.about(format_args!("segment {index}")),
        admit: &|demand| call.admit(demand),
        links: links.as_deref(),
        is_partial: item.partial == Some(true),
    };
    let links_len: usize = item
        .attention
        .iter()
        .chain(&item.alignment)
        .flat_map(|it| &it.kept)
        .map(|raw| raw.get().len())
        .max()
        .unwrap_or(0);
    call.admit_working(Layout::memory(item.layout.get()) + 16 * links_len)?;
    let layout = Layout::parse(item.layout.get())?;
    let (translation, counts) = layout.decode(call.driver(loaded), options, hypotheses)?;
    Ok((to_json(call, &translation)?, counts))
}

fn write_texts(
    call: &Call,
    loaded: &LoadedModel,
    options: DecodeOptions,
    item: &TranslationItem,
) -> Result<Written, ApiError> {
    let of_tokens = [&item.ids, &item.tokens, &item.attention, &item.alignment];
    if of_tokens.iter().any(|it| it.is_some()) || item.partial == Some(true) {
        return Err(ApiError::invalid_request(
            "`texts` cannot be combined with `ids`, `tokens`, `attention`, `alignment` or `partial`; leave those out",
        ));
    }
    if item.texts.as_ref().is_some_and(|texts| texts.count > call.limits().segments) {
        return Err(ApiError::document_too_large(call.limits().segments));
    }
    let texts: Vec<Text> = list("texts", &item.texts, call.limits().segments)?.unwrap_or_default();
    let texts: Vec<&str> = texts.iter().map(|text| &**text).collect();
    call.admit_working(Layout::memory(item.layout.get()) + 4 * texts.iter().map(|text| text.len()).sum::<usize>())?;
    let layout = Layout::parse(item.layout.get())?;
    Ok((to_json(call, &layout.decode_texts(&loaded.model, options, &texts)?)?, Counts::default()))
}

fn to_json(call: &Call, translation: &Translation) -> Result<Vec<u8>, ApiError> {
    call.admit_answer(translation.text.len())?;
    Ok(serde_json::to_vec(translation).expect("a translation is plain data"))
}
