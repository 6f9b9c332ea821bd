//! `GET /openapi.json`: the API in OpenAPI 3.1.
//!
//! Schemas come from the types that serde reads and writes, and from their doc comments. Those of
//! the answers that are written by hand are declared in [`answers`] and [`foreign_answers`].

mod answers;
mod failures;
mod foreign;
mod foreign_answers;
mod operation;
mod operations;
mod requests;
#[cfg(test)]
mod tests;

use std::sync::LazyLock;

use axum::response::Response;
use bytes::Bytes;
use serde_json::{Map, Value, json};
use utoipa::ToSchema;

use super::headers;

const INTRODUCTION: &str = "\
tokend turns text into the same tokens as the library that a model was trained with, and tokens back into text.

Every request body is parsed as JSON, whatever its `Content-Type` says, and may be compressed with `Content-Encoding: \
gzip` or `zstd`. On the routes under `/v1/`, an unknown key is an error. An option that is `null` takes its \
default value.

If the server has API keys, send one as `Authorization: Bearer KEY`. Every response has an `x-request-id` header, with \
the id that the request sent in that header, or else with a new one.";

pub async fn document() -> Response {
    static JSON: LazyLock<Bytes> = LazyLock::new(|| describe().to_string().into());
    headers::json_response(JSON.clone())
}

fn describe() -> Value {
    let (mut paths, mut schemas) = (json!({}), Schemas::default());
    for operation in operations::ALL.iter().chain(foreign::ALL) {
        paths[operation.path][operation.method()] = operation.describe(&mut schemas);
    }
    let bearer = |description| json!({"type": "http", "scheme": "bearer", "description": description});
    json!({
        "openapi": "3.1.0",
        "info": {
            "title": "tokend",
            "version": env!("CARGO_PKG_VERSION"),
            "description": INTRODUCTION,
            "license": {"name": env!("CARGO_PKG_LICENSE"), "identifier": env!("CARGO_PKG_LICENSE")},
        },
        "tags": operation::TAGS.map(|name| json!({"name": name})),
        "paths": paths,
        "components": {
            "schemas": schemas.0,
            "securitySchemes": {
                "apiKey": bearer("One of the server's API keys. It is needed only if the server has any."),
                "adminKey": bearer("The server's admin key, from `TOKEND_ADMIN_KEY` or `admin_key_file`."),
            },
        },
    })
}

/// The named schemas.
#[derive(Default)]
struct Schemas(Map<String, Value>);

impl Schemas {
    /// Returns the schema of `T`, having added those that it refers to.
    fn of<T: ToSchema>(&mut self) -> Value {
        let mut used = Vec::new();
        T::schemas(&mut used);
        self.0.extend(used.into_iter().map(|(name, schema)| (name, json!(schema))));
        json!(T::schema())
    }

    /// Adds a named schema, and returns a reference to it.
    fn add(&mut self, name: &str, schema: Value) -> Value {
        self.0.insert(name.into(), schema);
        json!({"$ref": format!("#/components/schemas/{name}")})
    }

    fn refer_to<T: ToSchema>(&mut self) -> Value {
        let schema = self.of::<T>();
        self.add(&T::name(), schema)
    }
}
