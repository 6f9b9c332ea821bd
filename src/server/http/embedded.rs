//! The batch routes for one model in another program's process.
//!
//! Options are checked, and errors worded, by the code that a server runs. Only the limits that the
//! engine itself has apply.

use std::sync::atomic::{AtomicBool, Ordering};

use bytes::Bytes;
use serde::Serialize;
use serde_json::value::RawValue;
use tokend_core::engine::{Size, Threads};
use tokend_core::model::{Field, Fields, Model, Padding, TokenizeError};
use tokend_core::output::arrays::{ArraySink, Arrays};

use super::call::{Call, Handler, Host};
use super::error::ApiError;
use super::models::{self, Wanted};
use super::wire::{self, BatchInput, EncodeRequest};
use super::{decode, documents, encode};
use crate::config::{HIGHEST_TEXT_LIMIT, Limits, MAX_BATCH_ITEMS, Settings};
use crate::server::registry::LoadedModel;

/// A loaded model, without a server around it.
pub struct Embedded {
    loaded: LoadedModel,
    limits: Limits,
}

/// One request to an [`Embedded`] model.
pub struct EmbeddedCall<'a> {
    /// It answers whatever model the request names.
    pub model: &'a Embedded,
    /// Those that a batch is spread over.
    pub threads: Threads<'a>,
    /// Another thread sets this to end the work early.
    pub is_cancelled: &'a AtomicBool,
}

/// An item of a batch, of which a plain text need not become JSON first.
#[derive(Clone, Copy, Serialize)]
#[serde(untagged)]
pub enum BatchItem<'a> {
    /// A string.
    Text(&'a str),
    /// Any other value.
    Json(&'a RawValue),
}

/// An error of the API.
pub struct EmbeddedError {
    /// What programs match on.
    pub code: &'static str,
    /// What went wrong, for people.
    pub message: String,
    /// The index of the item that it is about, if it is about one.
    pub item: Option<usize>,
}

impl Embedded {
    /// Prepares the JSON of its tokens, as a server does.
    pub fn new(model: Model) -> Self {
        let limits = Limits {
            text_bytes: HIGHEST_TEXT_LIMIT,
            batch_items: MAX_BATCH_ITEMS,
            segments: MAX_BATCH_ITEMS,
            answer_bytes: usize::MAX,
            ..Settings::default().limits()
        };
        Self { loaded: LoadedModel::new(model), limits }
    }

    /// What `GET /v1/models/NAME` tells of the model itself.
    pub fn description(&self) -> Vec<u8> {
        let mut description = serde_json::json!(models::describe_ready(&self.loaded.model));
        description["kind"] = self.loaded.model.kind.into();
        description.to_string().into()
    }

    /// Whether a batch is padded to its longest item unless it asks otherwise.
    pub fn pads_to_longest(&self) -> bool {
        self.loaded.model.defaults.padding == Some(Padding::Longest)
    }

    /// The answer of `GET /v1/models/NAME/vocab`.
    pub fn vocabulary(&self) -> Result<Vec<u8>, EmbeddedError> {
        self.loaded.model.source.vocabulary().ok_or(TokenizeError::NoVocabulary)?;
        Ok(self.loaded.writer.vocabulary())
    }
}

impl EmbeddedCall<'_> {
    /// The answer of `POST /v1/batch/{route}`.
    pub fn post(&self, route: &str, body: &[u8]) -> Result<Bytes, EmbeddedError> {
        let handler: Handler = match route {
            "encode" => encode::many,
            "decode" => decode::many,
            "documents/encode" => documents::encode::many,
            "documents/decode" => documents::decode::many,
            _ => return Err(ApiError::unknown_route().into()),
        };
        let call = self.call();
        Ok((handler(&call, body)?.run)(&call, &self.model.loaded)?.json)
    }

    /// Encodes `items` into arrays, with the options of `body`, which is that of an empty batch. Gives
    /// `None` if they ask for what arrays do not hold.
    pub fn encode(&self, body: &[u8], items: &[BatchItem]) -> Result<Option<(Fields, Vec<Arrays>)>, EmbeddedError> {
        let (call, EncodeRequest::<BatchInput> { options, .. }) = (self.call(), wire::parse_body(body)?);
        let (loaded, plan) = encode::plan(&call, &options)?;
        if plan.stride.is_some() || plan.fields.contains(Field::Entities) || plan.fields.contains(Field::Unknown) {
            return Ok(None);
        }
        let (chat, limit) = (options.chat()?, self.limits().text_bytes);
        let sink = ArraySink { about: |index, error| EmbeddedError { item: Some(index), ..error } };
        let output = call.driver(loaded).encode(
            &plan,
            items,
            |&item| {
                self.check_client()?;
                Ok(match item {
                    BatchItem::Text(text) if text.len() > limit => Err(ApiError::text_too_large(text.len(), limit))?,
                    BatchItem::Text(text) => text.into(),
                    BatchItem::Json(json) => wire::Item::parse(json)?.into_input(&chat, limit)?,
                })
            },
            &sink,
        )?;
        Ok(Some((plan.fields, output.chunks)))
    }

    fn call(&self) -> Call<'_> {
        Call { host: self, threads: self.threads }
    }
}

impl Host for EmbeddedCall<'_> {
    fn limits(&self) -> &Limits {
        &self.model.limits
    }

    fn model(&self, _: Wanted) -> Result<&LoadedModel, ApiError> {
        Ok(&self.model.loaded)
    }

    fn check_client(&self) -> Result<(), ApiError> {
        if self.is_cancelled.load(Ordering::Relaxed) { Err(ApiError::client_left()) } else { Ok(()) }
    }
}

impl Size for BatchItem<'_> {
    fn size(&self) -> usize {
        match self {
            Self::Text(text) => text.len(),
            Self::Json(json) => json.get().len(),
        }
    }
}

impl From<ApiError> for EmbeddedError {
    fn from(ApiError { code, message, .. }: ApiError) -> Self {
        Self { code, message, item: None }
    }
}

impl From<TokenizeError> for EmbeddedError {
    fn from(error: TokenizeError) -> Self {
        ApiError::from(error).into()
    }
}
