//! Whose API a request is written for, and how that API words an error.

use axum::http::StatusCode;
use serde_json::{Value, json};

/// The code of the error for an empty text or list, which only TEI refuses.
pub const EMPTY: &str = "empty";

#[derive(Clone, Copy, Default, PartialEq)]
pub enum Dialect {
    #[default]
    Own,
    Tei,
    Vllm,
    LlamaCpp,
}

impl Dialect {
    /// The APIs that have this route. vLLM's errors serve llama.cpp's clients too.
    pub fn all_of_route(route: &str) -> &'static [Self] {
        match route {
            "/decode" | "/info" => &[Self::Tei],
            "/detokenize" | "/tokenizer_info" => &[Self::Vllm],
            "/tokenize" => &[Self::Vllm, Self::Tei, Self::LlamaCpp],
            "/health" => &[Self::LlamaCpp],
            _ => &[Self::Own],
        }
    }

    /// What a route is taken for until its body says more.
    pub fn of_route(route: &str) -> Self {
        Self::all_of_route(route)[0]
    }

    /// The status that this API has for an error of ours.
    pub fn status(self, own: StatusCode, code: &str) -> StatusCode {
        match (self, own.as_u16(), code) {
            (Self::Tei, _, "busy") => StatusCode::TOO_MANY_REQUESTS,
            (Self::Tei, _, "invalid_request" | "text_too_large" | "batch_too_large") => {
                StatusCode::UNPROCESSABLE_ENTITY
            }
            (Self::Vllm | Self::LlamaCpp, 422, _) => StatusCode::BAD_REQUEST,
            _ => own,
        }
    }

    /// `None` for our own API.
    pub fn error(self, status: StatusCode, code: &str, message: &str) -> Option<Value> {
        let [tei, vllm, llama_cpp] = match status.as_u16() {
            _ if code == EMPTY => ["Empty"; 3],
            401 => ["Validation", "AuthenticationError", "authentication_error"],
            404 => ["Validation", "NotFoundError", "not_found_error"],
            429 => ["Overloaded"; 3],
            503 => ["Unhealthy", "ServiceUnavailableError", "unavailable_error"],
            500.. => ["Backend", "InternalServerError", "server_error"],
            _ => ["Validation", "BadRequestError", "invalid_request_error"],
        };
        let nested = |kind| json!({"error": {"message": message, "type": kind, "code": status.as_u16()}});
        match self {
            Self::Own => None,
            Self::Tei => Some(json!({"error": message, "error_type": tei})),
            Self::Vllm => Some(nested(vllm)),
            Self::LlamaCpp => Some(nested(llama_cpp)),
        }
    }
}
