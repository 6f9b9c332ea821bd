//! Every error that a client can get. Its message says what went wrong and how to fix it.

use axum::http::{HeaderValue, StatusCode, header};
use axum::response::{IntoResponse, Response};
use serde::Serialize;
use tokend_core::document;
use tokend_core::files::LoadError;
use tokend_core::model::TokenizeError;
use tokend_core::output::json::push_error;
use tokend_core::text::{Buffer, nearest};
use utoipa::ToSchema;

use super::dialect::{self, Dialect};
use super::{error_codes, headers};
use crate::server::memory::Refusal;

/// A message may quote the request, which may be huge.
const MAX_MESSAGE_BYTES: usize = 1000;

pub const UNLOADED: &str = "unloaded";

/// An extension of a response, for the log line. The message may quote the request, so it is not logged.
#[derive(Clone)]
pub struct ErrorCode(pub &'static str);

#[derive(Serialize, ToSchema)]
#[schema(as = Failure)]
pub struct ApiError {
    #[serde(skip)]
    pub status: StatusCode,
    /// A stable name for programs to match on. Each route lists the codes that it can return.
    pub code: &'static str,
    /// What went wrong and how to fix it, for people. The wording may change between releases.
    pub message: String,
    #[serde(skip)]
    dialect: Dialect,
}

impl ApiError {
    fn new(status: StatusCode, code: &'static str, message: impl Into<String>) -> Self {
        debug_assert!(error_codes::is_listed(status.as_u16(), code), "add `{code}` to error_codes.rs");
        let mut message = message.into();
        if message.len() > MAX_MESSAGE_BYTES {
            message.replace_range(message.floor_char_boundary(MAX_MESSAGE_BYTES).., "…");
        }
        Self { status, code, message, dialect: Dialect::Own }
    }

    pub fn invalid_json(message: impl Into<String>) -> Self {
        Self::new(StatusCode::BAD_REQUEST, "invalid_json", message)
    }

    pub fn invalid_request(message: impl Into<String>) -> Self {
        Self::new(StatusCode::BAD_REQUEST, "invalid_request", message)
    }

    pub fn empty(key: &str) -> Self {
        Self { code: dialect::EMPTY, ..Self::invalid_request(format!("`{key}` cannot be empty")) }
    }

    pub fn unauthorized() -> Self {
        let message = "this route needs a valid API key; send it as `Authorization: Bearer KEY`";
        Self::new(StatusCode::UNAUTHORIZED, "unauthorized", message)
    }

    pub fn forbidden_origin() -> Self {
        let message =
            "web pages from this origin may not call this server; add the origin to the server's `cors_origins`";
        Self::new(StatusCode::FORBIDDEN, "forbidden_origin", message)
    }

    pub fn admin_is_off() -> Self {
        let message =
            "the admin route is disabled; start the server with TOKEND_ADMIN_KEY or `admin_key_file` to enable it";
        Self::new(StatusCode::NOT_FOUND, "admin_off", message)
    }

    pub fn unknown_route() -> Self {
        let message = "there is no such route; the main routes are POST /v1/encode, /v1/decode, /v1/batch/encode, \
                       /v1/batch/decode, /v1/documents/encode and /v1/documents/decode, and GET /v1/models; /docs \
                       lists them all";
        Self::new(StatusCode::NOT_FOUND, "unknown_route", message)
    }

    pub fn wrong_method() -> Self {
        let message = "this route does not accept this HTTP method; use one that the Allow header lists";
        Self::new(StatusCode::METHOD_NOT_ALLOWED, "wrong_method", message)
    }

    pub fn unknown_model<'a>(name: &str, known: impl Iterator<Item = &'a str>) -> Self {
        let known: Vec<_> = known.collect();
        let hint = nearest::hint(name, known.iter().copied());
        Self::new(
            StatusCode::NOT_FOUND,
            "unknown_model",
            format!("there is no model called {name:?}{hint}; the models are {known:?}"),
        )
    }

    pub fn unknown_pair(source: &str, target: &str, pivot: Option<String>) -> Self {
        let advice = pivot.map_or("GET /v1/languages lists the supported pairs".into(), |via| {
            format!("translate through the pivot language {via:?}")
        });
        Self::new(
            StatusCode::NOT_FOUND,
            "unknown_model",
            format!("no model translates {source:?} into {target:?}; {advice}"),
        )
    }

    /// No client gets this error: the request is planned again once the model is loaded.
    pub fn unloaded() -> Self {
        Self { code: UNLOADED, ..Self::loading() }
    }

    pub fn padding_too_long(limit: usize) -> Self {
        let message = format!("padding is limited to {limit} tokens; use a smaller `max_length`");
        Self::new(StatusCode::PAYLOAD_TOO_LARGE, "answer_too_large", message)
    }

    pub fn too_slow() -> Self {
        let message =
            "the request body arrived too slowly; send it without pauses, or raise the server's `stall_seconds`";
        Self::new(StatusCode::REQUEST_TIMEOUT, "too_slow", message)
    }

    pub fn unknown_coding() -> Self {
        let message =
            "the server does not support this `Content-Encoding`; use `gzip` or `zstd`, or send the body uncompressed";
        Self::new(StatusCode::UNSUPPORTED_MEDIA_TYPE, "unknown_encoding", message)
    }

    /// No client reads this error. It is counted under 499, the status that proxies use for a client that left.
    pub fn client_left() -> Self {
        let status = StatusCode::from_u16(499).expect("it has three digits");
        Self { status, code: "client_left", message: String::new(), dialect: Dialect::Own }
    }

    pub fn wrong_fingerprint(actual: impl std::fmt::Display) -> Self {
        let message = format!(
            "this model's fingerprint is {actual}, so its files or options differ from those you pinned; serve the \
             pinned model, or update `fingerprint`"
        );
        Self::new(StatusCode::CONFLICT, "fingerprint_mismatch", message)
    }

    pub fn body_too_large(limit: usize) -> Self {
        let cause = format!("the request body is larger than {limit} bytes; send less in each request");
        Self::too_large("body_too_large", cause, "max_body_bytes")
    }

    pub fn text_too_large(bytes: usize, limit: usize) -> Self {
        let cause = format!("a text has {bytes} bytes, but the limit is {limit}; split the text");
        Self::too_large("text_too_large", cause, "max_text_bytes")
    }

    pub fn entities_too_large(bytes: usize, limit: usize) -> Self {
        let cause =
            format!("a list of entities or spans has {bytes} bytes, but the limit is {limit}; send fewer entities");
        Self::too_large("entities_too_large", cause, "max_text_bytes")
    }

    pub fn batch_too_large(items: usize, limit: usize) -> Self {
        let cause = format!("the batch has {items} items, but the limit is {limit}; split the batch");
        Self::too_large("batch_too_large", cause, "max_batch_items")
    }

    pub fn list_too_long(key: &str, items: usize, limit: usize) -> Self {
        let cause = format!("`{key}` has {items} items, but the limit is {limit}; send only those that the text needs");
        Self::too_large("batch_too_large", cause, "max_batch_items")
    }

    pub fn not_finite() -> Self {
        let message = "`attention` has a number that is not finite; replace NaN and Infinity with finite weights";
        Self::new(StatusCode::UNPROCESSABLE_ENTITY, "invalid_alignment", message)
    }

    pub fn document_too_large(limit: usize) -> Self {
        document::Error::TooManySegments { limit }.into()
    }

    pub fn layout_too_large(bytes: usize, limit: usize) -> Self {
        let cause = format!(
            "the document's layout has {bytes} bytes, so it could not be sent back for decoding in a request of at \
             most {limit}; split the document"
        );
        Self::too_large("document_too_large", cause, "max_body_bytes")
    }

    pub fn answer_too_large(limit: usize) -> Self {
        let cause = format!(
            "the response would be larger than {limit} bytes; ask for fewer items or fields, or for less padding"
        );
        Self::too_large("answer_too_large", cause, "max_answer_bytes")
    }

    fn too_large(code: &'static str, cause: String, setting: &str) -> Self {
        Self::new(StatusCode::PAYLOAD_TOO_LARGE, code, format!("{cause}, or raise the server's `{setting}`"))
    }

    pub fn loading() -> Self {
        Self::new(StatusCode::SERVICE_UNAVAILABLE, "loading", "models are still loading; try again shortly")
    }

    pub fn stopping() -> Self {
        let message = "this server is shutting down; send the request to another replica";
        Self::new(StatusCode::SERVICE_UNAVAILABLE, "stopping", message)
    }

    pub fn model_failed(error: &LoadError) -> Self {
        Self::new(StatusCode::SERVICE_UNAVAILABLE, "model_failed", format!("this model failed to load: {error}"))
    }

    pub fn bug() -> Self {
        let message = "this request triggered a bug in tokend; please report it";
        Self::new(StatusCode::INTERNAL_SERVER_ERROR, "internal", message)
    }

    pub fn in_dialect(self, dialect: Dialect) -> Self {
        Self { status: dialect.status(self.status, self.code), dialect, ..self }
    }

    /// Prefixes the message with the part of the request that it is about.
    pub fn about(self, part: impl std::fmt::Display) -> Self {
        Self::new(self.status, self.code, format!("{part}: {}", self.message))
    }
}

impl From<TokenizeError> for ApiError {
    fn from(error: TokenizeError) -> Self {
        let status = match error {
            TokenizeError::TokenizerFailed(_) => StatusCode::SERVICE_UNAVAILABLE,
            _ => StatusCode::UNPROCESSABLE_ENTITY,
        };
        Self::new(status, error.code(), error.to_string())
    }
}

impl From<document::Error> for ApiError {
    fn from(error: document::Error) -> Self {
        let (code, cause) = (error.code(), error.to_string());
        match error {
            document::Error::Tokenize(error) => error.into(),
            document::Error::TooManySegments { .. } => Self::too_large(code, cause, "max_segments"),
            document::Error::TooLong { .. } | document::Error::TooComplex { .. } => {
                Self::new(StatusCode::PAYLOAD_TOO_LARGE, code, cause)
            }
            _ => Self::new(StatusCode::UNPROCESSABLE_ENTITY, code, cause),
        }
    }
}

impl From<Refusal> for ApiError {
    fn from(refusal: Refusal) -> Self {
        match refusal {
            Refusal::Busy => {
                Self::new(StatusCode::SERVICE_UNAVAILABLE, "busy", "the server is overloaded; try again shortly")
            }
            Refusal::TooLarge { needed, limit } => {
                let cause = format!(
                    "this request would need {needed} bytes of memory, but only {limit} are available to all requests \
                     together; split the request"
                );
                Self::too_large("answer_too_large", cause, "max_memory_bytes")
            }
        }
    }
}

impl IntoResponse for ApiError {
    fn into_response(self) -> Response {
        let mut json = Buffer::default();
        match self.dialect.error(self.status, self.code, &self.message) {
            Some(foreign) => json.extend_from_slice(foreign.to_string().as_bytes()),
            None => push_error(&self, &mut json),
        }
        let mut response = headers::json_response(Vec::from(json).into());
        *response.status_mut() = self.status;
        response.extensions_mut().insert(ErrorCode(self.code));
        let advice = match self.status {
            StatusCode::UNAUTHORIZED => Some((header::WWW_AUTHENTICATE, "Bearer")),
            StatusCode::UNSUPPORTED_MEDIA_TYPE => Some((header::ACCEPT_ENCODING, "zstd, gzip")),
            StatusCode::REQUEST_TIMEOUT => Some((header::CONNECTION, "close")),
            StatusCode::SERVICE_UNAVAILABLE | StatusCode::TOO_MANY_REQUESTS => Some((header::RETRY_AFTER, "1")),
            _ => None,
        };
        response.headers_mut().extend(advice.map(|(name, value)| (name, HeaderValue::from_static(value))));
        response
    }
}
