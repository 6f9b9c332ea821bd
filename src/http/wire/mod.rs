//! The JSON that clients send. Strings are borrowed from the body wherever they have no escape.

mod decode;
mod encode;
mod keys;
mod lists;
mod parse;

use std::borrow::Cow;

use axum::body::Body;
use axum::http::{HeaderValue, header};
use axum::response::Response;
use bytes::Bytes;
use serde::Deserialize;

pub use decode::DecodeRequest;
pub use encode::{BatchInput, DocumentInput, EncodeRequest, Item, Options};
pub use lists::{Items, parse_into};
pub use parse::{parse, parse_body};

/// serde borrows a `Cow` only as a field of its own, not inside an `Option`.
#[derive(Clone, Default, Deserialize)]
#[serde(transparent)]
pub struct Text<'a>(#[serde(borrow)] Cow<'a, str>);

impl std::ops::Deref for Text<'_> {
    type Target = str;

    fn deref(&self) -> &str {
        &self.0
    }
}

pub fn json_response(json: Bytes) -> Response {
    let mut response = Response::new(Body::from(json));
    response.headers_mut().insert(header::CONTENT_TYPE, HeaderValue::from_static("application/json"));
    response
}
