//! vLLM's `/tokenize`, `/detokenize` and `/tokenizer_info`.

use std::sync::Arc;

use axum::Json;
use axum::extract::State;
use serde::Deserialize;
use serde_json::value::RawValue;
use serde_json::{Value, json};
use tokend_core::engine::{Content, DecodeOptions, DecodePlan, UNBOUNDED_EFFORT};
use tokend_core::model::chat::{Chat, DEFAULT_TEMPLATE};
use tokend_core::model::{Encoded, Field};
use utoipa::ToSchema;

use crate::server::Service;
use crate::server::cache::Answer;
use crate::server::http::call::{Call, Task};
use crate::server::http::dialect::Dialect;
use crate::server::http::error::ApiError;
use crate::server::http::wire::{self, Text};
use crate::server::registry::LoadedModel;

/// A request in the format of vLLM.
#[derive(Deserialize, ToSchema)]
pub struct TokenizeRequest<'a> {
    /// The name of a model. The default is the server's `default_model`, or else its only model.
    model: Option<String>,
    /// The text to encode.
    #[serde(borrow)]
    #[schema(value_type = String)]
    prompt: Option<Text<'a>>,
    /// A conversation in the format of OpenAI's API, which is rendered with the model's chat template.
    #[serde(borrow)]
    #[schema(value_type = Vec<Object>)]
    messages: Option<&'a RawValue>,
    /// The JSON Schema of each tool that the model may call.
    #[serde(borrow)]
    #[schema(value_type = Option<Vec<Object>>)]
    tools: Option<&'a RawValue>,
    /// Additional variables for the chat template.
    #[serde(borrow)]
    #[schema(value_type = Option<Object>)]
    chat_template_kwargs: Option<&'a RawValue>,
    /// The name of one of the model's chat templates. Unlike in vLLM, it cannot be the source of a template.
    chat_template: Option<String>,
    /// Whether to add the special tokens that the model needs. The default is true for `prompt`, and false for
    /// `messages`.
    add_special_tokens: Option<bool>,
    /// Whether to append the tokens that start the assistant's turn.
    #[schema(default = true)]
    add_generation_prompt: Option<bool>,
    /// This option is not supported, and `true` is an error.
    continue_final_message: Option<bool>,
    /// Whether to also return the tokens as strings, in `token_strs`.
    #[schema(default = false)]
    return_token_strs: Option<bool>,
}

#[derive(Deserialize, ToSchema)]
pub struct DetokenizeRequest<'a> {
    /// The name of a model. The default is the server's `default_model`, or else its only model.
    model: Option<String>,
    /// The token ids to decode.
    #[serde(borrow)]
    #[schema(value_type = Vec<u32>)]
    tokens: &'a RawValue,
}

impl TokenizeRequest<'_> {
    fn content(&self) -> Result<Content<'_>, ApiError> {
        match (&self.prompt, self.messages) {
            (Some(prompt), _) => Ok(Content::Text((**prompt).into())),
            (None, None) => Err(ApiError::invalid_request(
                "the request has no text; send `prompt` or `messages` (vLLM), `inputs` (TEI) or `content` (llama.cpp)",
            )),
            _ if self.continue_final_message == Some(true) => Err(ApiError::invalid_request(
                "tokend does not support `continue_final_message`; send the rendered text as `prompt` instead",
            )),
            (None, Some(messages)) => Ok(Content::Messages(Box::new(Chat {
                messages: wire::objects("messages", messages)?,
                tools: self.tools.map(|tools| wire::objects("tools", tools)).transpose()?,
                variables: self.chat_template_kwargs.map(|it| wire::object("chat_template_kwargs", it)).transpose()?,
                add_generation_prompt: self.add_generation_prompt.unwrap_or(true),
                template: self.chat_template.as_deref(),
                is_openai: true,
            }))),
        }
    }
}

pub(super) fn tokenize<'a>(call: &Call, body: &'a [u8]) -> Result<Task<'a>, ApiError> {
    let request: TokenizeRequest = wire::parse_body(body)?;
    let (is_prompt, model) =
        (request.content()?.as_text().is_some(), &super::model(call, request.model.as_deref())?.model);
    let plan = super::plan(model, &[Field::Ids], request.add_special_tokens.unwrap_or(is_prompt), true)?;
    Ok(Task::new(body.len() * if is_prompt { plan.effort(model) } else { UNBOUNDED_EFFORT }, move |call, loaded| {
        let sink = super::reshaped(call, loaded, |_, item| {
            let (ids, tokens): (Vec<_>, Vec<_>) = super::tokens(item).into_iter().unzip();
            json!({
                "count": ids.len(), "max_model_len": super::max_length(call.limits(), &loaded.model), "tokens": ids,
                "token_strs": (request.return_token_strs == Some(true)).then_some(tokens),
            })
        });
        let input = |_| Ok(wire::within(request.content()?, call.limits().text_bytes)?.into());
        let output = call.driver(loaded).encode(&plan, &[""], input, &sink)?;
        Ok(Answer { json: sink.json.single(output.chunks).into(), counts: output.counts })
    }))
}

/// llama.cpp's request is the same, so the answer has the key of each.
pub fn detokenize<'a>(call: &Call, body: &'a [u8]) -> Result<Task<'a>, ApiError> {
    let DetokenizeRequest { model, tokens } = wire::parse_body(body)?;
    let model = &super::model(call, model.as_deref())?.model;
    let plan = DecodePlan::new(model, &DecodeOptions { skip_special_tokens: Some(false), ..Default::default() })?;
    Ok(Task::new(body.len(), move |call, loaded| {
        let sink =
            super::reshaped(call, loaded, |_, item| json!({"prompt": super::text(item), "content": super::text(item)}));
        let output = call.driver(loaded).decode(
            &plan,
            &[tokens],
            |list, buffers| match wire::parse_into(list, &mut buffers.ids) {
                Ok(()) => Ok(Encoded::Ids(&buffers.ids)),
                Err(error) => Err(ApiError::invalid_request(format!("tokens: {error}"))),
            },
            &sink,
        )?;
        Ok(Answer { json: sink.json.single(output.chunks).into(), counts: output.counts })
    }))
}

pub async fn tokenizer_info(State(service): State<Arc<Service>>) -> Result<Json<Value>, ApiError> {
    let describe = |(name, loaded): (String, Arc<LoadedModel>)| {
        let model = &loaded.model;
        let mut info = json!({
            "tokenizer_class": model.kind, "name_or_path": name, "eos_token": null,
            "model_max_length": super::max_length(&service.limits, model),
            "chat_template": model.chat_templates.sources.get(DEFAULT_TEMPLATE),
        });
        for &(role, id) in model.source.special_tokens.roles() {
            info[role.key()] = model.source.vocabulary().map(|vocabulary| vocabulary.token(id)).into();
        }
        Json(info)
    };
    super::default_model(&service).await.map(describe).map_err(|error| error.in_dialect(Dialect::Vllm))
}
