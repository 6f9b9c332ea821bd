//! Parses JSON, and says what is wrong with it.

use serde::Deserialize;
use tokend_core::text::nearest;

use crate::server::http::error::ApiError;

/// Reads a request's body, whatever its content type says.
pub fn parse_body<'a, T: Deserialize<'a>>(body: &'a [u8]) -> Result<T, ApiError> {
    let json = simdutf8::compat::from_utf8(body).map_err(|error| {
        ApiError::invalid_json(format!(
            "the request body is not UTF-8 at byte {}; encode it as UTF-8",
            error.valid_up_to()
        ))
    })?;
    let json = json.trim_start_matches('\u{FEFF}');
    if !json.trim_ascii_start().starts_with('{') {
        return Err(ApiError::invalid_json(r#"the body must be a JSON object, such as {"model": "…", "text": "…"}"#));
    }
    parse(json)
}

pub fn parse<'a, T: Deserialize<'a>>(json: &'a str) -> Result<T, ApiError> {
    serde_json::from_str(json).map_err(|error| {
        // Tracking the path is slow, so only a second pass over a bad body does it.
        let traced = serde_path_to_error::deserialize::<_, T>(&mut serde_json::Deserializer::from_str(json));
        let message = traced.err().map_or_else(|| error.to_string(), |traced| traced.to_string());
        if error.is_data() {
            ApiError::invalid_request(nearest::with_hint(&message))
        } else {
            ApiError::invalid_json(message)
        }
    })
}
