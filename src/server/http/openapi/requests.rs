//! The body of each route, with the rules between its keys that the handlers enforce.

use serde_json::{Value, json};
use utoipa::ToSchema;

use super::Schemas;
use crate::server::http::wire::{
    BatchInput, DecodeRequest, DocumentBatch, DocumentItem, DocumentOptions, Item, Options,
};

pub fn encode(schemas: &mut Schemas) -> Value {
    Body::to_encode::<Item>(schemas)
        .needing_one_of(&["text", "words", "messages"])
        .never_both(["pair", "words_pair"])
        .named("EncodeRequest", schemas)
}

pub fn batch_encode(schemas: &mut Schemas) -> Value {
    Body::to_encode::<BatchInput>(schemas).failing_alone(&["texts"]).named("BatchEncodeRequest", schemas)
}

pub fn document_encode(schemas: &mut Schemas) -> Value {
    let mut body = Body::to_encode_documents::<DocumentItem>(schemas).needing_one_of(&["text", "sentences"]);
    let has_markup = json!({"required": ["format"], "properties": {"format": {"not": {"enum": ["text", null]}}}});
    body.0["not"] = json!({"allOf": [body.giving("sentences"), {"anyOf": [body.giving("spans"), has_markup]}]});
    body.named("DocumentEncodeRequest", schemas)
}

pub fn batch_document_encode(schemas: &mut Schemas) -> Value {
    let body = Body::to_encode_documents::<DocumentBatch>(schemas).failing_alone(&["documents"]);
    body.named("BatchDocumentEncodeRequest", schemas)
}

pub fn decode(schemas: &mut Schemas) -> Value {
    Body::to_decode(schemas).without(&DOCUMENT_KEYS).named("DecodeRequest", schemas)
}

pub fn batch_decode(schemas: &mut Schemas) -> Value {
    let body = Body::to_decode(schemas).without(&DOCUMENT_KEYS).with_many_lists().failing_alone(&LISTS);
    body.named("BatchDecodeRequest", schemas)
}

pub fn document_decode(schemas: &mut Schemas) -> Value {
    let body = Body::to_decode(schemas).needing_one_of(&["ids", "tokens", "texts"]);
    let mut body = body.needing_layout().with_many_lists();
    let is_partial = json!({"required": ["partial"], "properties": {"partial": {"const": true}}});
    let [attention, alignment, texts] = ["attention", "alignment", "texts"].map(|key| body.giving(key));
    let clashes = [[&attention, &alignment], [&texts, &attention], [&texts, &alignment], [&texts, &is_partial]];
    body.0["not"] = json!({"anyOf": clashes.map(|both| json!({"allOf": both}))});
    body.without(&LIST_OPTIONS).without(&["documents"]).named("DocumentDecodeRequest", schemas)
}

pub fn batch_document_decode(schemas: &mut Schemas) -> Value {
    let mut body = Body(schemas.of::<DecodeRequest<u32>>()).failing_alone(&["documents"]);
    (body.0["required"], body.0["properties"]["documents"]["type"]) = (json!(["documents"]), json!("array"));
    let body = body.without(&LIST_OPTIONS).without(&LISTS).without(&["layout", "texts", "attention", "alignment"]);
    body.named("BatchDocumentDecodeRequest", schemas)
}

const DOCUMENT_KEYS: [&str; 6] = ["layout", "texts", "attention", "alignment", "partial", "documents"];
/// These make sense only for a list that is decoded by itself.
const LIST_OPTIONS: [&str; 5] = ["fields", "stream_from", "last", "ignore_ids", "clean_up_tokenization_spaces"];
/// The keys that can hold what is decoded.
const LISTS: [&str; 2] = ["ids", "tokens"];

struct Body(Value);

impl Body {
    fn to_encode<Input: ToSchema>(schemas: &mut Schemas) -> Self {
        let parts = [schemas.of::<Options>(), schemas.of::<Input>()];
        let properties = parts.iter().filter_map(|part| part["properties"].as_object().cloned()).flatten();
        let required = parts.iter().filter_map(|part| part["required"].as_array().cloned()).flatten();
        let needs_no_length =
            json!({"properties": {"padding": {"enum": ["longest", null]}, "stride": {"type": "null"}}});
        Self(json!({
            "type": "object",
            "properties": Value::from_iter(properties),
            "required": Value::from_iter(required),
            "additionalProperties": false,
            "anyOf": [needs_no_length, giving("max_length", &json!("integer"))],
        }))
    }

    fn to_encode_documents<Input: ToSchema>(schemas: &mut Schemas) -> Self {
        let mut body = Self::to_encode::<Input>(schemas).without(&["truncation", "truncation_side", "stride"]);
        for (key, schema) in schemas.of::<DocumentOptions>()["properties"].as_object().into_iter().flatten() {
            body.0["properties"][key] = schema.clone();
        }
        body.without(&["add_generation_prompt", "tools", "chat_template", "chat_template_kwargs"])
    }

    fn to_decode(schemas: &mut Schemas) -> Self {
        let mut body = Self(schemas.of::<DecodeRequest<u32>>()).needing_one_of(&LISTS);
        let has_offsets = json!({"required": ["fields"], "properties": {"fields": {"type": "array", "contains": {"const": "offsets"}}}});
        let ignores_some =
            json!({"required": ["ignore_ids"], "properties": {"ignore_ids": {"type": "array", "minItems": 1}}});
        let clashes = [
            [has_offsets, giving("stream_from", &json!("integer"))],
            [ignores_some, giving("tokens", &json!("array"))],
        ];
        body.0["not"] = json!({"anyOf": clashes.map(|both| json!({"allOf": both}))});
        body
    }

    fn without(mut self, keys: &[&str]) -> Self {
        self.0["properties"].as_object_mut().expect("it is a struct").retain(|key, _| !keys.contains(&key.as_str()));
        self
    }

    fn needing_layout(mut self) -> Self {
        self.0["required"] = json!(["layout"]);
        // The wire type has an `Option`, whose schema is a choice of two.
        let layout = &mut self.0["properties"]["layout"];
        let given = layout["oneOf"].as_array().into_iter().flatten().find(|choice| choice["type"] != "null");
        *layout = given.expect("one choice is the layout").clone();
        self
    }

    /// A batch takes any item, since a bad one must not fail the others.
    fn failing_alone(mut self, keys: &[&str]) -> Self {
        for key in keys {
            let items = &mut self.0["properties"][key]["items"];
            *items =
                json!({"anyOf": [items, {"description": "Any other value is accepted, but its result is an error."}]});
        }
        self
    }

    fn needing_one_of(mut self, keys: &[&str]) -> Self {
        self.0["oneOf"] = keys.iter().map(|key| self.giving(key)).collect();
        self
    }

    fn never_both(mut self, keys: [&str; 2]) -> Self {
        self.0["not"] = json!({"allOf": keys.map(|key| self.giving(key))});
        self
    }

    fn giving(&self, key: &str) -> Value {
        giving(key, &self.0["properties"][key]["type"][0])
    }

    fn with_many_lists(mut self) -> Self {
        for key in LISTS {
            let items = &mut self.0["properties"][key]["items"];
            *items = json!({"type": "array", "items": items});
        }
        self
    }

    fn named(mut self, name: &str, schemas: &mut Schemas) -> Value {
        // The wire type's own comment is about all of its routes.
        self.0.as_object_mut().expect("it is a schema").remove("description");
        let has_pair = json!({"allOf": [self.giving("lang"), self.giving("target_lang")]});
        self.0["allOf"] = json!([{"anyOf": [self.giving("model"), has_pair]}]);
        schemas.add(name, self.0)
    }
}

/// A key that is null counts as left out.
fn giving(key: &str, kind: &Value) -> Value {
    json!({"required": [key], "properties": {key: {"type": kind}}})
}
