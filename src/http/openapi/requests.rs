//! The body of each route. One wire type reads the bodies of several routes, whose handlers refuse
//! each other's keys. So a route's schema is that type's, narrowed in the same way.

use serde_json::{Value, json};
use utoipa::ToSchema;

use super::Schemas;
use crate::http::wire::{DecodeRequest, EncodeRequest, Item};

const BESIDE_TEXT: &[&str] = &["pair", "entity_spans", "entities", "entity_spans_pair", "entities_pair"];
const OF_DOCUMENTS: &[&str] = &["sentences", "protect", "terms", "prefix"];

/// An item of `texts`.
#[derive(ToSchema)]
#[serde(untagged)]
#[allow(dead_code, reason = "`Item::parse` reads it")]
pub enum TextOrItem<'a> {
    Text(String),
    Item(Item<'a>),
}

pub fn encode(schemas: &mut Schemas) -> Value {
    Body::to_encode(schemas).without(&["texts"]).without(OF_DOCUMENTS).needing("text").named("EncodeRequest", schemas)
}

pub fn batch_encode(schemas: &mut Schemas) -> Value {
    let body = Body::to_encode(schemas).without(&["text"]).without(BESIDE_TEXT).without(OF_DOCUMENTS);
    body.needing("texts").named("BatchEncodeRequest", schemas)
}

pub fn document_encode(schemas: &mut Schemas) -> Value {
    let body = Body::to_encode(schemas).without(&["texts"]).without(BESIDE_TEXT);
    body.needing_either(["text", "sentences"]).named("DocumentEncodeRequest", schemas)
}

pub fn decode(schemas: &mut Schemas) -> Value {
    Body::to_decode(schemas).without(&["layout"]).named("DecodeRequest", schemas)
}

pub fn batch_decode(schemas: &mut Schemas) -> Value {
    Body::to_decode(schemas).without(&["layout"]).with_many_lists().named("BatchDecodeRequest", schemas)
}

pub fn document_decode(schemas: &mut Schemas) -> Value {
    Body::to_decode(schemas).needing("layout").with_many_lists().named("DocumentDecodeRequest", schemas)
}

struct Body(Value);

impl Body {
    fn to_encode(schemas: &mut Schemas) -> Self {
        let mut schema = schemas.of::<EncodeRequest>();
        let needs_no_length = json!({"properties": {"padding": {"enum": ["longest", null]}}});
        schema["anyOf"] = json!([needs_no_length, giving("max_length", &json!("integer"))]);
        Self(schema)
    }

    fn to_decode(schemas: &mut Schemas) -> Self {
        Self(schemas.of::<DecodeRequest<u32>>()).needing_either(["ids", "tokens"])
    }

    fn without(mut self, keys: &[&str]) -> Self {
        self.0["properties"].as_object_mut().expect("it is a struct").retain(|key, _| !keys.contains(&key.as_str()));
        self
    }

    fn needing(mut self, key: &str) -> Self {
        self.0["required"] = json!(["model", key]);
        // The wire type has an `Option`, whose schema is one of two types, or one of two schemas.
        let schema = &mut self.0["properties"][key];
        match schema["oneOf"].as_array().and_then(|choices| choices.iter().find(|choice| choice["type"] != "null")) {
            Some(given) => *schema = given.clone(),
            None => schema["type"] = schema["type"][0].take(),
        }
        self
    }

    fn needing_either(mut self, keys: [&str; 2]) -> Self {
        self.0["oneOf"] = json!(keys.map(|key| giving(key, &self.0["properties"][key]["type"][0])));
        self
    }

    fn with_many_lists(mut self) -> Self {
        for key in ["ids", "tokens"] {
            let items = &mut self.0["properties"][key]["items"];
            *items = json!({"type": "array", "items": items});
        }
        self
    }

    fn named(mut self, name: &str, schemas: &mut Schemas) -> Value {
        // The wire type's own comment is about all of its routes.
        self.0.as_object_mut().expect("it is a schema").remove("description");
        schemas.add(name, self.0)
    }
}

/// A key that is null counts as left out.
fn giving(key: &str, kind: &Value) -> Value {
    json!({"required": [key], "properties": {key: {"type": kind}}})
}
