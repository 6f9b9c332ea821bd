//! `GET /v1/models`, `/v1/models/NAME` and `/v1/models/NAME/vocab`.

use std::collections::BTreeMap;
use std::sync::Arc;

use axum::Json;
use axum::extract::rejection::PathRejection;
use axum::extract::{Path, State};
use axum::response::{IntoResponse, Response};
use serde::Serialize;
use tokend_core::algorithms::Vocabulary;
use tokend_core::model::{Field, Model, Role, TokenizeError};
use utoipa::ToSchema;

use super::error::ApiError;
use super::{headers, schemas};
use crate::server::Service;
use crate::server::registry::{Entry, LoadedModel};

type Name = Result<Path<String>, PathRejection>;

#[derive(Serialize, ToSchema)]
pub struct Models<'a> {
    models: Vec<Description<'a>>,
}

#[derive(Serialize, ToSchema)]
#[schema(as = Model)]
pub struct Description<'a> {
    name: &'a str,
    kind: &'static str,
    #[serde(skip_serializing_if = "Option::is_none")]
    description: Option<&'a str>,
    optional: bool,
    #[serde(flatten)]
    state: ModelState<'a>,
    /// Why the last reload left this version in place.
    #[serde(skip_serializing_if = "Option::is_none")]
    reload_error: Option<String>,
}

#[derive(Serialize, ToSchema)]
#[serde(tag = "state", rename_all = "snake_case")]
enum ModelState<'a> {
    Loading,
    Ready {
        fingerprint: String,
        /// `native`, or `tokenizers` for a `tokenizer.json` that runs on that library.
        engine: &'static str,
        /// The step for which it runs there.
        #[serde(skip_serializing_if = "Option::is_none")]
        engine_reason: Option<&'a str>,
        vocab_size: Option<usize>,
        #[schema(value_type = BTreeMap<schemas::Role, SpecialToken>)]
        special_tokens: BTreeMap<Role, SpecialToken<'a>>,
        languages: Vec<&'a str>,
        #[schema(value_type = Vec<schemas::Field>)]
        fields: Vec<Field>,
    },
    Failed {
        error: String,
    },
}

#[derive(Serialize, ToSchema)]
struct SpecialToken<'a> {
    token: &'a str,
    id: u32,
}

pub async fn list(State(service): State<Arc<Service>>) -> Response {
    let models = service.registry.models();
    Json(Models { models: models.entries().map(describe).collect() }).into_response()
}

pub async fn one(State(service): State<Arc<Service>>, name: Name) -> Result<Response, ApiError> {
    Ok(Json(describe(&*named(&service, name)?)).into_response())
}

pub async fn vocabulary(State(service): State<Arc<Service>>, name: Name) -> Result<Response, ApiError> {
    let entry = named(&service, name)?;
    let ready = ready(&entry)?;
    ready.model.source.vocabulary().ok_or(TokenizeError::NoVocabulary)?;
    let (json, claim) = (ready.writer.vocabulary(), service.answers.claim());
    claim.grow_to(json.len())?;
    Ok(headers::json_response(claim.attach(json.into())))
}

pub fn find(service: &Service, name: &str) -> Result<Arc<Entry>, ApiError> {
    let models = service.registry.models();
    let names = || models.entries().map(|entry| entry.definition.name.as_str());
    models.get(name).cloned().ok_or_else(|| ApiError::unknown_model(name, names()))
}

pub fn ready(entry: &Entry) -> Result<&LoadedModel, ApiError> {
    entry.outcome().ok_or_else(ApiError::loading)?.map_err(ApiError::model_failed)
}

fn named(service: &Service, name: Name) -> Result<Arc<Entry>, ApiError> {
    let Path(name) = name.map_err(|rejection| ApiError::invalid_request(rejection.body_text()))?;
    find(service, &name)
}

fn describe(entry: &Entry) -> Description<'_> {
    let definition = &entry.definition;
    Description {
        name: &definition.name,
        kind: definition.kind(),
        description: definition.description.as_deref(),
        optional: definition.optional,
        reload_error: entry.reload_error.as_ref().map(ToString::to_string),
        state: match entry.outcome() {
            None => ModelState::Loading,
            Some(Ok(ready)) => describe_ready(&ready.model),
            Some(Err(error)) => ModelState::Failed { error: error.to_string() },
        },
    }
}

fn describe_ready(model: &Model) -> ModelState<'_> {
    let special = |&(role, id)| Some((role, SpecialToken { token: model.source.vocabulary()?.token(id), id }));
    ModelState::Ready {
        fingerprint: model.fingerprint.to_string(),
        engine: if model.source.foreign_step.is_some() { "tokenizers" } else { "native" },
        engine_reason: model.source.foreign_step.as_deref(),
        vocab_size: model.source.vocabulary().map(Vocabulary::len),
        special_tokens: model.source.special_tokens.roles().iter().filter_map(special).collect(),
        languages: model.source.languages.codes(),
        fields: model.fields().collect(),
    }
}
