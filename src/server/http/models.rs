//! `GET /v1/models`, `/v1/models/NAME`, `/v1/models/NAME/vocab` and `/v1/languages`.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use axum::Json;
use axum::extract::rejection::PathRejection;
use axum::extract::{Path, State};
use axum::response::{IntoResponse, Response};
use serde::Serialize;
use tokend_core::algorithms::Vocabulary;
use tokend_core::model::{Direction, Field, Model, Padding, Role, TokenizeError};
use utoipa::ToSchema;

use super::error::{ApiError, UNLOADED};
use super::{headers, schemas};
use crate::server::Service;
use crate::server::registry::{self, Entry, LoadedModel, Pair};

type Name = Result<Path<String>, PathRejection>;

/// What a request says of its model.
#[derive(Clone, Copy, Default)]
pub struct Wanted<'a> {
    pub name: Option<&'a str>,
    pub lang: Option<&'a str>,
    pub target_lang: Option<&'a str>,
}

#[derive(Serialize, ToSchema)]
#[schema(as = LanguagePairs)]
pub struct Pairs {
    /// The pairs of languages that the models translate between.
    pairs: Vec<Pair>,
}

#[derive(Serialize, ToSchema)]
pub struct Models<'a> {
    /// A description of each configured model.
    models: Vec<Description<'a>>,
}

#[derive(Serialize, ToSchema)]
#[schema(as = Model)]
pub struct Description<'a> {
    /// The name that requests use as `model`.
    name: &'a str,
    /// The kind of tokenizer, such as `sentencepiece`.
    kind: &'static str,
    /// The description from the model's config.
    #[serde(skip_serializing_if = "Option::is_none")]
    description: Option<&'a str>,
    /// Whether the server starts even if this model fails to load.
    optional: bool,
    /// Other names that requests may use for the model.
    #[serde(skip_serializing_if = "<[_]>::is_empty")]
    #[schema(required = false)]
    aliases: &'a [String],
    /// The languages that the model translates from, if they are known.
    source: Vec<String>,
    /// The languages that the model translates into, if they are known.
    target: Vec<String>,
    #[serde(flatten)]
    state: ModelState<'a>,
    /// The error of the last reload, if it failed and the previous version is still being served.
    #[serde(skip_serializing_if = "Option::is_none")]
    reload_error: Option<String>,
}

#[derive(Serialize, ToSchema)]
#[serde(tag = "state", rename_all = "snake_case")]
pub enum ModelState<'a> {
    /// The model is loaded lazily, on its first request.
    Unloaded,
    Loading,
    Ready {
        /// A hash of the model's files and options, which a request can pin.
        fingerprint: String,
        /// `native`, or `tokenizers` for a `tokenizer.json` that runs on the Hugging Face library.
        engine: &'static str,
        /// The step of the `tokenizer.json` that tokend's native engine does not support.
        #[serde(skip_serializing_if = "Option::is_none")]
        engine_reason: Option<&'a str>,
        vocab_size: Option<usize>,
        #[schema(value_type = BTreeMap<schemas::Role, SpecialToken>)]
        special_tokens: BTreeMap<Role, SpecialToken<'a>>,
        /// The ids of all special tokens, with a role or without.
        special_ids: BTreeSet<u32>,
        /// The most tokens that the model reads, if its files say. Nothing is truncated unless a request asks.
        max_length: Option<usize>,
        /// Whether type ids are among the inputs of the neural model.
        takes_type_ids: bool,
        /// The padding for a request that names none.
        #[schema(value_type = Option<schemas::Padding>)]
        padding: Option<Padding>,
        /// The end that is padded for a request that names none.
        #[schema(value_type = schemas::Direction)]
        padding_side: Direction,
        /// The end that is truncated for a request that names none.
        #[schema(value_type = schemas::Direction)]
        truncation_side: Direction,
        languages: Vec<&'a str>,
        #[schema(value_type = Vec<schemas::Field>)]
        fields: Vec<Field>,
    },
    Failed {
        /// Why the model failed to load.
        error: String,
    },
}

#[derive(Serialize, ToSchema)]
pub struct SpecialToken<'a> {
    token: &'a str,
    id: u32,
}

pub async fn list(State(service): State<Arc<Service>>) -> Response {
    let models = service.registry.models();
    let states: Vec<_> = models.entries().map(|entry| (entry, entry.state())).collect();
    Json(Models { models: states.iter().map(|(entry, state)| describe(entry, state)).collect() }).into_response()
}

pub async fn one(State(service): State<Arc<Service>>, name: Name) -> Result<Response, ApiError> {
    let entry = named(&service, name)?;
    Ok(Json(describe(&entry, &entry.state())).into_response())
}

pub async fn vocabulary(State(service): State<Arc<Service>>, name: Name) -> Result<Response, ApiError> {
    let ready = loaded(&service, &named(&service, name)?).await?;
    ready.model.source.vocabulary().ok_or(TokenizeError::NoVocabulary)?;
    let (json, claim) = (ready.writer.vocabulary(), service.answers.claim(&service.memory.account()));
    claim.grow_to(json.len())?;
    let fingerprint = [(headers::FINGERPRINT, ready.model.fingerprint.to_string())];
    Ok((fingerprint, headers::json_response(claim.attach(json.into()))).into_response())
}

pub async fn languages(State(service): State<Arc<Service>>) -> Result<Response, ApiError> {
    service.learn_languages().await;
    // A hundred languages make ten thousand pairs.
    let list = move || Json(Pairs { pairs: service.registry.models().pairs() }).into_response();
    tokio::task::spawn_blocking(list).await.map_err(|_| ApiError::bug())
}

/// A pair that no model is known to have may be one of a lazy model that has yet to tell its languages.
pub fn find(service: &Service, wanted: Wanted) -> Result<Arc<Entry>, ApiError> {
    let models = service.registry.models();
    let names = || models.entries().map(|entry| entry.definition.name.as_str());
    match wanted {
        Wanted { name: Some(name), .. } => {
            models.get(name).cloned().ok_or_else(|| ApiError::unknown_model(name, names()))
        }
        Wanted { lang: Some(source), target_lang: Some(target), .. } => {
            models.for_pair(source, target).cloned().ok_or_else(|| match service.registry.is_ready() {
                false => ApiError::loading(),
                true if models.entries().any(|entry| entry.is_lazy && entry.hides_languages()) => ApiError::unloaded(),
                true => ApiError::unknown_pair(source, target, models.pivot(source, target)),
            })
        }
        _ => Err(ApiError::invalid_request(
            "missing field `model`; send it, or send both `lang` and `target_lang` to have a model chosen",
        )),
    }
}

/// The model for the routes on which a request need not name one.
pub fn default_name(service: &Service) -> Result<String, ApiError> {
    let models = service.registry.models();
    let mut all = models.entries();
    match (&service.default_model, all.next(), all.next()) {
        (Some(name), ..) => Ok(name.clone()),
        (_, Some(only), None) => Ok(only.definition.name.clone()),
        _ => Err(ApiError::invalid_request(
            "this server has several models; send `model` in the request, or set the server's `default_model`",
        )),
    }
}

pub fn ready(entry: &Entry) -> Result<Arc<LoadedModel>, ApiError> {
    entry.mark_used();
    entry.ready().ok_or_else(|| match entry.error() {
        Some(error) => ApiError::model_failed(&error),
        None if entry.is_lazy => ApiError::unloaded(),
        None => ApiError::loading(),
    })
}

/// As [`ready`], but it waits for a lazy model.
pub async fn loaded(service: &Arc<Service>, entry: &Arc<Entry>) -> Result<Arc<LoadedModel>, ApiError> {
    match ready(entry) {
        Err(error) if error.code == UNLOADED => {
            service.load_on_demand(entry).await.map_err(|it| ApiError::model_failed(&it))
        }
        outcome => outcome,
    }
}

fn named(service: &Service, name: Name) -> Result<Arc<Entry>, ApiError> {
    let Path(name) = name.map_err(|rejection| ApiError::invalid_request(rejection.body_text()))?;
    find(service, Wanted { name: Some(&name), ..Wanted::default() })
}

fn describe<'a>(entry: &'a Entry, state: &'a registry::State) -> Description<'a> {
    let (definition, coverage) = (&entry.definition, entry.coverage());
    Description {
        name: &definition.name,
        kind: definition.kind(),
        description: definition.description.as_deref(),
        optional: definition.optional,
        aliases: &definition.aliases,
        source: coverage.source.names.clone(),
        target: coverage.target.names.clone(),
        reload_error: entry.reload_error().as_ref().map(ToString::to_string),
        state: match state {
            registry::State::Unloaded => ModelState::Unloaded,
            registry::State::Loading => ModelState::Loading,
            registry::State::Ready(ready) => describe_ready(&ready.model),
            registry::State::Failed(error) => ModelState::Failed { error: error.to_string() },
        },
    }
}

pub fn describe_ready(model: &Model) -> ModelState<'_> {
    let special = |&(role, id)| Some((role, SpecialToken { token: model.source.vocabulary()?.token(id), id }));
    ModelState::Ready {
        fingerprint: model.fingerprint.to_string(),
        engine: if model.source.foreign_step.is_some() { "tokenizers" } else { "native" },
        engine_reason: model.source.foreign_step.as_deref(),
        vocab_size: model.source.vocabulary().map(Vocabulary::len),
        special_tokens: model.source.special_tokens.roles().iter().filter_map(special).collect(),
        special_ids: model.source.special_tokens.ids().iter().copied().collect(),
        max_length: model.max_length,
        takes_type_ids: model.takes_type_ids,
        padding: model.defaults.padding,
        padding_side: model.defaults.padding_side.unwrap_or(model.source.padding_side),
        truncation_side: model.defaults.truncation_side.unwrap_or(model.source.truncation_side),
        languages: model.source.languages.codes(),
        fields: model.fields().collect(),
    }
}
