//! text-embeddings-inference's `/tokenize`, `/decode` and `/info`.

use std::borrow::Cow;
use std::sync::Arc;

use axum::Json;
use axum::extract::State;
use serde::{Deserialize, Serialize};
use serde_json::value::RawValue;
use serde_json::{Value, json};
use tokend_core::engine::{Content, DecodeOptions, DecodePlan, Item, Run};
use tokend_core::model::{Encoded, Field};
use utoipa::ToSchema;

use crate::server::Service;
use crate::server::cache::Answer;
use crate::server::http::call::{Call, Task};
use crate::server::http::dialect::Dialect;
use crate::server::http::error::ApiError;
use crate::server::http::wire::{self, Items, Text};
use crate::server::registry::LoadedModel;

/// A request in the format of text-embeddings-inference (TEI).
#[derive(Deserialize, ToSchema)]
#[schema(as = TeiTokenizeRequest)]
pub struct TokenizeRequest<'a> {
    /// The name of a model. The default is the server's `default_model`, or else its only model.
    model: Option<String>,
    /// A text, or a list of texts.
    #[serde(borrow)]
    #[schema(value_type = String, min_length = 1)]
    inputs: &'a RawValue,
    /// Whether to add the special tokens that the model needs.
    #[schema(default = true)]
    add_special_tokens: Option<bool>,
    /// This option is not supported, and any value but `null` is an error.
    prompt_name: Option<String>,
}

#[derive(Deserialize, ToSchema)]
#[schema(as = TeiDecodeRequest)]
pub struct DecodeRequest<'a> {
    /// The name of a model. The default is the server's `default_model`, or else its only model.
    model: Option<String>,
    /// A list of token ids, or a list of such lists. An id that is not in the vocabulary is skipped.
    #[serde(borrow)]
    #[schema(value_type = Vec<u32>, min_items = 1)]
    ids: &'a RawValue,
    /// Whether to leave special tokens out of the text.
    #[schema(default = true)]
    skip_special_tokens: Option<bool>,
}

/// A token as TEI returns it.
#[derive(Serialize, ToSchema)]
#[schema(as = TeiToken)]
pub struct Token {
    id: u32,
    /// The part of the input that the token covers, or the token itself if tokend added it.
    text: String,
    /// Whether tokend added the token around the text. Such a token has no offsets.
    special: bool,
    /// The offset in bytes at which the token starts.
    start: Option<u32>,
    /// The offset in bytes at which the token ends.
    stop: Option<u32>,
}

pub(super) fn tokenize<'a>(call: &Call, body: &'a [u8]) -> Result<Task<'a>, ApiError> {
    let TokenizeRequest { model, inputs, add_special_tokens, prompt_name } = wire::parse_body(body)?;
    if prompt_name.is_some() {
        return Err(ApiError::invalid_request(
            "tokend does not support `prompt_name`; put the prompt in front of the text instead",
        ));
    }
    let inputs = batch(call, inputs, inputs.get().starts_with('['))?;
    let texts: Vec<Text> = inputs.iter().map(|raw| wire::parse(raw.get())).collect::<Result<_, _>>()?;
    if texts.is_empty() || texts.iter().any(|text| text.is_empty()) {
        return Err(ApiError::empty("inputs"));
    }
    let model = &super::model(call, model.as_deref())?.model;
    let plan = super::plan(model, &[Field::Ids, Field::Offsets], add_special_tokens.unwrap_or(true), true)?;
    Ok(Task::new(body.len() * plan.effort(model), move |call, loaded| {
        let texts: Vec<&str> = texts.iter().map(|text| &**text).collect();
        let sink = super::reshaped(call, loaded, |index, item| located(texts[index], item));
        let input =
            |&text: &_| wire::within(Content::Text(Cow::Borrowed(text)), call.limits().text_bytes).map(Into::into);
        let output = call.driver(loaded).encode(&plan, &texts, input, &sink)?;
        Ok(Answer { json: sink.json.list(b"", output.chunks, b"")?.into(), counts: output.counts })
    }))
}

fn located(text: &str, item: Item) -> Vec<Token> {
    let Item::Encoded(encoding) = item else { return Vec::new() };
    let (offsets, mut spans) = (encoding.tokens().positions.offsets.as_deref().unwrap_or_default(), Vec::new());
    encoding.for_each_run(|run| match run {
        Run::Text { rows, .. } => spans.extend(offsets[rows].iter().map(Some)),
        added => spans.resize(spans.len() + added.count(), None),
    });
    let tokens = encoding.to_vec().into_iter().zip(spans).map(|((id, token), span)| Token {
        id,
        text: span.map_or(token, |span| &text[span.range()]).into(),
        special: span.is_none(),
        start: span.map(|span| span.start),
        stop: span.map(|span| span.end),
    });
    tokens.collect()
}

pub fn decode<'a>(call: &Call, body: &'a [u8]) -> Result<Task<'a>, ApiError> {
    let DecodeRequest { model, ids, skip_special_tokens } = wire::parse_body(body)?;
    let lists = batch(call, ids, ids.get().strip_prefix('[').is_some_and(|rest| rest.trim_start().starts_with('[')))?;
    let model = &super::model(call, model.as_deref())?.model;
    let plan = DecodePlan::new(model, &DecodeOptions { skip_special_tokens, ..Default::default() })?;
    Ok(Task::new(body.len(), move |call, loaded| {
        let (sink, pipeline) =
            (super::reshaped(call, loaded, |_, item| super::text(item)), loaded.model.side(plan.side));
        let output = call.driver(loaded).decode(
            &plan,
            &lists,
            |list, buffers| {
                wire::parse_into(list, &mut buffers.ids)
                    .map_err(|error| ApiError::invalid_request(format!("ids: {error}")))?;
                if buffers.ids.is_empty() {
                    return Err(ApiError::empty("ids"));
                }
                // TEI passes over an id that no token has.
                buffers.ids.retain(|&id| pipeline.check_id(id.into()).is_ok());
                Ok(Encoded::Ids(&buffers.ids))
            },
            &sink,
        )?;
        Ok(Answer { json: sink.json.list(b"", output.chunks, b"")?.into(), counts: output.counts })
    }))
}

fn batch<'a>(call: &Call, raw: &'a RawValue, is_batch: bool) -> Result<Vec<&'a RawValue>, ApiError> {
    if is_batch { wire::parse::<Items>(raw.get())?.within(call.limits().batch_items) } else { Ok(vec![raw]) }
}

/// Clients want a model's type and precision, which here stand for nothing.
pub async fn info(State(service): State<Arc<Service>>) -> Result<Json<Value>, ApiError> {
    let describe = |(name, loaded): (String, Arc<LoadedModel>)| {
        let limits = &service.limits;
        Json(json!({
            "model_id": name, "served_model_name": name, "model_sha": null, "model_dtype": "float32",
            "model_type": {"embedding": {"pooling": "cls"}},
            "max_input_length": super::max_length(&service.limits, &loaded.model), "auto_truncate": false,
            "max_concurrent_requests": limits.connections, "max_client_batch_size": limits.batch_items,
            "max_batch_tokens": limits.body_bytes, "max_batch_requests": null,
            "tokenization_workers": service.pool.size(),
            "version": env!("CARGO_PKG_VERSION"), "sha": null, "docker_label": null,
        }))
    };
    super::default_model(&service).await.map(describe).map_err(|error| error.in_dialect(Dialect::Tei))
}
