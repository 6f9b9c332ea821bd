//! The routes of other servers, so that their clients need only another URL.
//!
//! Each is a thin adapter: its body becomes a plan, and a [`Reshaped`] sink writes the answer. As
//! those servers do, they read special tokens in a text, and ignore the keys that they do not know.

pub mod llama_cpp;
pub mod tei;
pub mod vllm;

use std::sync::Arc;

use serde::de::IgnoredAny;
use serde::{Deserialize, Serialize};
use tokend_core::engine::{Demand, EncodeOptions, EncodePlan, Item, Lease, Sink};
use tokend_core::model::{Field, Model};
use tokend_core::output::json::{JsonChunk, JsonSink};
use tokend_core::text::OffsetUnit;

use super::call::{Call, Task};
use super::dialect::Dialect;
use super::error::ApiError;
use super::models::{self, Wanted};
use super::wire;
use crate::config::Limits;
use crate::server::Service;
use crate::server::registry::LoadedModel;

/// The key that holds the text tells whose `/tokenize` is meant.
pub fn tokenize<'a>(call: &Call, body: &'a [u8]) -> Result<Task<'a>, ApiError> {
    #[derive(Deserialize)]
    struct Keys {
        inputs: Option<IgnoredAny>,
        content: Option<IgnoredAny>,
    }
    let (dialect, handler): (_, super::call::Handler) = match wire::parse_body(body)? {
        Keys { inputs: Some(_), .. } => (Dialect::Tei, tei::tokenize),
        Keys { content: Some(_), .. } => (Dialect::LlamaCpp, llama_cpp::tokenize),
        _ => (Dialect::Vllm, vllm::tokenize),
    };
    call.host.set_dialect(dialect);
    handler(call, body)
}

/// The default model, with its own name.
async fn default_model(service: &Arc<Service>) -> Result<(String, Arc<LoadedModel>), ApiError> {
    let entry = models::find(service, Wanted { name: Some(&models::default_name(service)?), ..Wanted::default() })?;
    Ok((entry.definition.name.clone(), models::loaded(service, &entry).await?))
}

fn model<'s>(call: &Call<'s>, named: Option<&str>) -> Result<&'s LoadedModel, ApiError> {
    let default = if named.is_none() { call.host.default_model()? } else { None };
    call.model(Wanted { name: named.or(default.as_deref()), ..Wanted::default() }, None)
}

fn plan(
    model: &Model,
    fields: &[Field],
    add_special_tokens: bool,
    parse_special_tokens: bool,
) -> Result<EncodePlan, ApiError> {
    let options = EncodeOptions {
        fields: Some(fields.iter().copied().collect()),
        offset_unit: Some(OffsetUnit::Byte),
        add_special_tokens: Some(add_special_tokens),
        parse_special_tokens: Some(parse_special_tokens),
        ..Default::default()
    };
    Ok(EncodePlan::new(model, &options)?)
}

/// The longest input in tokens. Where the model's files do not say, no text has more tokens than bytes.
fn max_length(limits: &Limits, model: &Model) -> usize {
    model.max_length.unwrap_or(limits.text_bytes)
}

/// Writes what `shape` makes of each item and its index. A bad item fails the request.
struct Reshaped<'a, 's, F> {
    json: JsonSink<'a, Call<'s>>,
    shape: F,
}

impl<T: Serialize, F: Fn(usize, Item) -> T + Sync> Sink for Reshaped<'_, '_, F> {
    type Chunk = JsonChunk;
    type Error = ApiError;

    fn write(&self, index: usize, item: Result<Item, ApiError>, chunk: &mut JsonChunk) -> Result<(), ApiError> {
        self.json.write_value(&(self.shape)(index, item?), chunk)
    }

    fn end(&self, chunk: &mut JsonChunk) -> Result<(), ApiError> {
        self.json.end(chunk)
    }

    fn lease(&self, bytes: usize) -> Result<Option<Lease>, ApiError> {
        // Each token becomes a value of its own.
        self.json.lease(bytes.saturating_mul(2))
    }

    fn admit(&self, demand: Demand) -> Result<(), ApiError> {
        self.json.admit(demand)
    }
}

fn reshaped<'a, 's, T, F: Fn(usize, Item) -> T>(
    call: &'a Call<'s>,
    loaded: &'a LoadedModel,
    shape: F,
) -> Reshaped<'a, 's, F> {
    Reshaped { json: call.sink(loaded, false), shape }
}

/// Each token's id and text.
fn tokens(item: Item<'_>) -> Vec<(u32, &str)> {
    if let Item::Encoded(encoding) = item { encoding.to_vec() } else { Vec::new() }
}

fn text(item: Item) -> String {
    if let Item::Decoded { text, .. } = item { text.into() } else { String::new() }
}
