//! `POST /v1/decode` and `POST /v1/batch/decode`.

use serde_json::value::RawValue;
use tokend_core::engine::{DecodeField, DecodeOptions, DecodePlan, ListBuffers, Size};
use tokend_core::model::{Encoded, Model, TokenizeError, Tokens};
use tokend_core::text::integer::Integer;

use super::call::{Call, Task};
use super::encode;
use super::error::ApiError;
use super::wire::{self, DecodeRequest, IdLists, Items};
use crate::server::cache::{Answer, Request};
use crate::server::registry::LoadedModel;

pub fn one<'a>(call: &Call, body: &'a [u8]) -> Result<Task<'a>, ApiError> {
    let (reader, list) = ListReader::new::<&RawValue>(call, wire::parse_body(body)?)?;
    Ok(Task::new(body.len() * reader.plan.effort(), move |call, loaded| {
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
        call.cached(loaded, Request::Decode(reader.plan, reader.key, list.get(), &reader.ignored), decode)
    }))
}

pub fn many<'a>(call: &Call, body: &'a [u8]) -> Result<Task<'a>, ApiError> {
    if let Some((lists, rest)) = IdLists::take(body, call.limits().batch_items)
        && let Ok(request @ DecodeRequest { ids: Some(Items { count: 0, .. }), ignore_ids: None, .. }) =
            wire::parse_body(&rest)
    {
        let (ListReader { plan, .. }, _) = ListReader::new(call, request)?;
        return Ok(Task::new(body.len() * plan.effort(), move |call, loaded| {
            answer(call, loaded, &plan, &lists.all(), |list, _| Ok(Encoded::Ids(list.0)))
        }));
    }
    let (reader, lists) = ListReader::new::<Items>(call, wire::parse_body(body)?)?;
    let lists = lists.within(call.limits().batch_items)?;
    Ok(Task::new(body.len() * reader.plan.effort(), move |call, loaded| {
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

pub fn loaded<'s, L>(call: &Call<'s>, request: &DecodeRequest<L>) -> Result<&'s LoadedModel, ApiError> {
    call.model(encode::wanted(&request.model, &request.lang, &request.target_lang), request.fingerprint.as_deref())
}

pub fn plan<L>(model: &Model, request: &DecodeRequest<L>) -> Result<DecodePlan, ApiError> {
    let has_offsets = request.fields.as_ref().is_some_and(|fields| fields.contains(&DecodeField::Offsets));
    if has_offsets && request.stream_from.is_some() {
        return Err(ApiError::invalid_request(
            "offsets are available only when a whole text is decoded; leave out `stream_from` or the field `offsets`",
        ));
    }
    let options = DecodeOptions {
        side: request.side,
        lang: request.lang.as_deref(),
        target_lang: request.target_lang.as_deref(),
        skip_special_tokens: request.skip_special_tokens,
        clean_up_tokenization_spaces: request.clean_up_tokenization_spaces,
        stream_from: request.stream_from.map(|count| count.0),
        last: request.last,
        offsets: has_offsets.then(|| request.offset_unit.unwrap_or_default()),
    };
    Ok(DecodePlan::new(model, &options)?)
}

const IDS: &str = "ids";
const TOKENS: &str = "tokens";

/// Reads the raw lists of one request.
pub struct ListReader {
    pub plan: DecodePlan,
    /// The JSON key that the lists came under.
    key: &'static str,
    /// Sorted.
    ignored: Vec<i64>,
}

impl ListReader {
    fn new<L>(call: &Call, mut request: DecodeRequest<L>) -> Result<(Self, L), ApiError> {
        if request.has_document_keys() {
            let message = "this route does not decode documents; send `layout`, `texts`, `attention`, `alignment` and \
                           `partial` to /v1/documents/decode, and `documents` to /v1/batch/documents/decode";
            return Err(ApiError::invalid_request(message));
        }
        let model = &loaded(call, &request)?.model;
        let (mut reader, lists) = Self::of(model, plan(model, &request)?, request.ids.take(), request.tokens.take())?;
        reader.ignored.extend(request.ignore_ids.into_iter().flatten().map(|Integer(id)| id));
        reader.ignored.sort_unstable();
        reader.plan.has_ignored_ids = !reader.ignored.is_empty();
        if reader.key == TOKENS && reader.plan.has_ignored_ids {
            return Err(ApiError::invalid_request(
                "`ignore_ids` works only with `ids`; leave it out when you send `tokens`",
            ));
        }
        Ok((reader, lists))
    }

    /// The reader for whichever of `ids` and `tokens` was given, and that one.
    pub fn of<L>(model: &Model, plan: DecodePlan, ids: Option<L>, tokens: Option<L>) -> Result<(Self, L), ApiError> {
        let (key, lists) = match (ids, tokens) {
            (Some(_), None) if model.source.vocabulary().is_none() => return Err(TokenizeError::NoVocabulary.into()),
            (Some(ids), None) => (IDS, ids),
            (None, Some(tokens)) => (TOKENS, tokens),
            _ => return Err(ApiError::invalid_request("the request must have exactly one of `ids` and `tokens`")),
        };
        Ok((Self { plan, key, ignored: Vec::new() }, lists))
    }

    pub fn read<'b>(&self, model: &Model, list: &RawValue, buf: &'b mut ListBuffers) -> Result<Encoded<'b>, ApiError> {
        if self.plan.has_ignored_ids {
            return self.read_ignoring(model, list, &mut buf.ids).map(|()| Encoded::Ids(&buf.ids));
        }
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

    /// An ignored id keeps its place, for offsets and `stream_from`.
    fn read_ignoring(&self, model: &Model, list: &RawValue, ids: &mut Vec<u32>) -> Result<(), ApiError> {
        for Integer(id) in wire::parse::<Vec<Integer<i64>>>(list.get()).map_err(|error| error.about(IDS))? {
            ids.push(match self.ignored.binary_search(&id) {
                Ok(_) => Tokens::NO_ID,
                Err(_) => model.side(self.plan.side).check_id(id.into()).map(|()| id as u32)?,
            });
        }
        Ok(())
    }
}
