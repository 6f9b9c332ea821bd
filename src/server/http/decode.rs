//! `POST /v1/decode` and `POST /v1/batch/decode`.

use serde_json::value::RawValue;
use tokend_core::engine::{DecodeOptions, DecodePlan, ListBuffers, Size};
use tokend_core::model::{Encoded, Model, TokenizeError};
use tokend_core::text::integer::Integer;

use super::call::{Call, Task};
use super::error::ApiError;
use super::wire::{self, DecodeRequest, IdLists, Items};
use crate::server::cache::{Answer, Request};
use crate::server::registry::LoadedModel;

pub fn one<'a>(call: &Call, body: &'a [u8]) -> Result<Task<'a>, ApiError> {
    let (reader, list) = ListReader::new::<&RawValue>(call, wire::parse_body(body)?)?;
    Ok(Task::new(false, move |call, loaded| {
        let decode = || {
            let sink = call.sink(loaded, false);
            let output = call.driver(loaded).decode(
                &reader.plan,
                &[list],
                |list, buf| reader.read(&loaded.model, list, buf),
                &sink,
            )?;
            Ok(Answer { json: sink.single(output.chunks).into(), counts: output.counts })
        };
        call.cached(loaded, Request::Decode(reader.plan, reader.key, list.get()), decode)
    }))
}

pub fn many<'a>(call: &Call, body: &'a [u8]) -> Result<Task<'a>, ApiError> {
    if let Some((lists, rest)) = IdLists::take(body, call.limits().batch_items)
        && let Ok(request @ DecodeRequest { ids: Some(Items { count: 0, .. }), .. }) = wire::parse_body(&rest)
    {
        let (ListReader { plan, .. }, _) = ListReader::new(call, request)?;
        return Ok(Task::new(false, move |call, loaded| {
            answer(call, loaded, &plan, &lists.all(), |ids, _| Ok(Encoded::Ids(ids)))
        }));
    }
    let (reader, lists) = ListReader::new::<Items>(call, wire::parse_body(body)?)?;
    let lists = lists.within(call.limits().batch_items)?;
    Ok(Task::new(false, move |call, loaded| {
        answer(call, loaded, &reader.plan, &lists, |list, buf| reader.read(&loaded.model, list, buf))
    }))
}

fn answer<T: Size>(
    call: &Call,
    loaded: &LoadedModel,
    plan: &DecodePlan,
    lists: &[T],
    read: impl for<'b> Fn(&'b T, &'b mut ListBuffers) -> Result<Encoded<'b>, ApiError> + Sync,
) -> Result<Answer, ApiError> {
    let sink = call.sink(loaded, true);
    let output = call.driver(loaded).decode(plan, lists, read, &sink)?;
    Ok(Answer { json: sink.list(br#"{"results":"#, output.chunks, b"}")?.into(), counts: output.counts })
}

const IDS: &str = "ids";
const TOKENS: &str = "tokens";

/// Reads the raw lists of one request.
#[derive(Clone, Copy)]
pub struct ListReader {
    pub plan: DecodePlan,
    /// The JSON key that the lists came under.
    key: &'static str,
}

impl ListReader {
    pub fn new<L>(call: &Call, request: DecodeRequest<L>) -> Result<(Self, L), ApiError> {
        if request.layout.is_some() {
            return Err(ApiError::invalid_request("`layout` goes to /v1/documents/decode"));
        }
        let (key, lists) = match (request.ids, request.tokens) {
            (Some(ids), None) => (IDS, ids),
            (None, Some(tokens)) => (TOKENS, tokens),
            _ => return Err(ApiError::invalid_request("give exactly one of `ids` and `tokens`")),
        };
        let model = &call.model(&request.model, request.fingerprint.as_deref())?.model;
        if key == IDS && model.source.vocabulary().is_none() {
            return Err(TokenizeError::NoVocabulary.into());
        }
        let options = DecodeOptions {
            side: request.side,
            lang: request.lang.as_deref(),
            target_lang: request.target_lang.as_deref(),
            skip_special_tokens: request.skip_special_tokens,
        };
        Ok((Self { plan: DecodePlan::new(model, &options)?, key }, lists))
    }

    pub fn read<'b>(&self, model: &Model, list: &RawValue, buf: &'b mut ListBuffers) -> Result<Encoded<'b>, ApiError> {
        let parsed = match self.key {
            IDS => wire::parse_into(list, &mut buf.ids).map(|()| Encoded::Ids(&buf.ids)),
            _ => wire::parse_into(list, &mut buf.tokens).map(|()| Encoded::Tokens(&buf.tokens)),
        };
        parsed.map_err(|error| {
            // An integer that no id can be, such as the -100 of training labels, is out of range like any other.
            let integers = serde_json::from_str::<Vec<Integer<i128>>>(list.get()).ok().filter(|_| self.key == IDS);
            let wrong =
                integers.into_iter().flatten().find_map(|Integer(id)| model.side(self.plan.side).check_id(id).err());
            wrong.map_or_else(|| ApiError::invalid_request(format!("{}: {error}", self.key)), Into::into)
        })
    }
}
