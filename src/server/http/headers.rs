//! The headers of our own, and how the standard ones are read and set.

use axum::body::Body;
use axum::http::{HeaderMap, HeaderName, HeaderValue, header};
use axum::response::Response;
use bytes::Bytes;

pub const FINGERPRINT: HeaderName = HeaderName::from_static("x-model-fingerprint");
pub const MODEL: HeaderName = HeaderName::from_static("x-model");
pub const CACHE: HeaderName = HeaderName::from_static("x-cache");
pub const REQUEST_ID: HeaderName = HeaderName::from_static("x-request-id");

/// The members of a header that is a list.
pub fn list(headers: &HeaderMap, name: HeaderName) -> impl Iterator<Item = &str> {
    let values = headers.get_all(name).into_iter().filter_map(|value| value.to_str().ok());
    values.flat_map(|value| value.split(',')).map(str::trim).filter(|member| !member.is_empty())
}

pub fn bearer_key(headers: &HeaderMap) -> Option<&str> {
    let (scheme, key) = headers.get(header::AUTHORIZATION)?.to_str().ok()?.split_once(' ')?;
    scheme.eq_ignore_ascii_case("bearer").then(|| key.trim())
}

pub fn json_response(json: Bytes) -> Response {
    let mut response = Response::new(Body::from(json));
    response.headers_mut().insert(header::CONTENT_TYPE, HeaderValue::from_static("application/json"));
    response
}
