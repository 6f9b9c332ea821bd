//! llama.cpp's `/tokenize`.

use serde::Deserialize;
use serde_json::{Value, json};
use tokend_core::engine::Content;
use tokend_core::model::{Field, Pipeline};
use utoipa::ToSchema;

use crate::server::cache::Answer;
use crate::server::http::call::{Call, Task};
use crate::server::http::error::ApiError;
use crate::server::http::wire::{self, Text};

/// A request in the format of llama.cpp.
#[derive(Deserialize, ToSchema)]
#[schema(as = LlamaCppTokenizeRequest)]
pub struct TokenizeRequest<'a> {
    /// The name of a model. The default is the server's `default_model`, or else its only model.
    model: Option<String>,
    /// The text to encode.
    #[serde(borrow)]
    #[schema(value_type = String)]
    content: Text<'a>,
    /// Whether to add the special tokens that the model needs.
    #[schema(default = false)]
    add_special: Option<bool>,
    /// Whether a special token that appears in the text is encoded as that token.
    #[schema(default = true)]
    parse_special: Option<bool>,
    /// Whether to return each token as an object with its `id` and its `piece`, instead of as an id.
    #[schema(default = false)]
    with_pieces: Option<bool>,
}

pub(super) fn tokenize<'a>(call: &Call, body: &'a [u8]) -> Result<Task<'a>, ApiError> {
    let TokenizeRequest { model, content, add_special, parse_special, with_pieces } = wire::parse_body(body)?;
    let model = &super::model(call, model.as_deref())?.model;
    let plan = super::plan(model, &[Field::Ids], add_special.unwrap_or(false), parse_special.unwrap_or(true))?;
    Ok(Task::new(body.len() * plan.effort(model), move |call, loaded| {
        let sink = super::reshaped(call, loaded, |_, item| {
            let tokens = super::tokens(item).into_iter().map(|(id, token)| match with_pieces {
                Some(true) => json!({"id": id, "piece": piece(&loaded.model.source, id, token)}),
                _ => id.into(),
            });
            json!({"tokens": Value::from_iter(tokens)})
        });
        let input = |_| Ok(wire::within(Content::Text((*content).into()), call.limits().text_bytes)?.into());
        let output = call.driver(loaded).encode(&plan, &[""], input, &sink)?;
        Ok(Answer { json: sink.json.single(output.chunks).into(), counts: output.counts })
    }))
}

/// A token's text, or its bytes if they are not UTF-8.
fn piece(pipeline: &Pipeline, id: u32, token: &str) -> Value {
    if pipeline.special_tokens.ids().contains(&id) {
        return token.into();
    }
    String::from_utf8(pipeline.segmenter.piece(token)).map_or_else(|error| error.into_bytes().into(), Value::from)
}
