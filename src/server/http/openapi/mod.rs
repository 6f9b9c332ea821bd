//! `GET /openapi.json`: the API in OpenAPI 3.1.
//!
//! Schemas come from the types that serde reads and writes, and from their doc comments. Those of
//! the answers that are written by hand are declared in [`answers`].

mod answers;
mod operations;
mod requests;

use std::sync::LazyLock;

use axum::response::Response;
use bytes::Bytes;
use serde_json::{Map, Value, json};
use utoipa::ToSchema;

use super::headers;

const INTRODUCTION: &str = "\
tokend gives the same tokens as the library that a model was trained with.

A body is JSON whatever its content type says, and may be sent with `Content-Encoding: gzip` or `zstd`. An unknown key \
is an error, and an option that is `null` has its default.

If the server has keys, send one as `Authorization: Bearer KEY`. Every answer carries `x-request-id`: yours, or else a \
new one.";

pub async fn document() -> Response {
    static JSON: LazyLock<Bytes> = LazyLock::new(|| describe().to_string().into());
    headers::json_response(JSON.clone())
}

fn describe() -> Value {
    let (mut paths, mut schemas) = (json!({}), Schemas::default());
    for operation in operations::ALL {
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
        "tags": operations::TAGS.map(|name| json!({"name": name})),
        "paths": paths,
        "components": {
            "schemas": schemas.0,
            "securitySchemes": {
                "apiKey": bearer("One of the server's `TOKEND_API_KEYS`, if it has any."),
                "adminKey": bearer("The server's `TOKEND_ADMIN_KEY`."),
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
