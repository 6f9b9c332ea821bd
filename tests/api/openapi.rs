//! `/openapi.json` has the methods that the routes take, and the keys that their parsers read.

use std::collections::BTreeSet;

use serde_json::{Value, json};

use crate::server::Server;

const MODEL: &str = "spm-unigram";

struct Api {
    server: Server,
    document: Value,
}

impl Api {
    fn new() -> Self {
        let server = Server::with(&[MODEL]);
        Self { document: server.get("/openapi.json").ok(), server }
    }

    fn schema(&self, name: &str) -> &Value {
        &self.document["components"]["schemas"][name]
    }

    fn described_keys(&self, schema: &str) -> BTreeSet<String> {
        self.schema(schema)["properties"].as_object().expect(schema).keys().cloned().collect()
    }

    fn post(&self, path: &str, mut body: Value) -> crate::server::Reply {
        body["model"] = MODEL.into();
        self.server.post(path, &body)
    }

    /// The keys that the parser offers in place of the unknown key `?`, which is somewhere in `body`.
    fn parsed_keys(&self, path: &str, body: Value) -> BTreeSet<String> {
        let reply = self.post(path, body).text;
        let (_, choices) = reply.split_once("unknown field `?`, expected ").expect(&reply);
        choices.split([';', '"']).next().unwrap().split('`').skip(1).step_by(2).map(String::from).collect()
    }
}

fn layout(segment: Value) -> Value {
    json!({"version": 2, "after": "", "segments": [segment]})
}

#[test]
fn each_route_takes_only_its_described_method() {
    let Api { server, document } = Api::new();
    for (path, methods) in document["paths"].as_object().unwrap() {
        let path = path.replace("{name}", MODEL);
        let (get, post) = (server.get(&path).status, server.post(&path, &json!({})).status);
        let (described, other) = if methods.get("get").is_some() { (get, post) } else { (post, get) };
        // Without an admin key, that route hides whatever the method.
        assert!(described != 405 && (other == 405 || path.starts_with("/v1/admin/")), "{path}");
    }
}

#[test]
fn a_route_refuses_every_key_that_its_parser_reads_and_its_schema_lacks() {
    let layout = layout(json!({"before": ""}));
    let values = json!([true, 1, "a", "right", "longest_first", [], ["a"], [[]], {}]);
    for (path, body) in [
        ("/v1/encode", json!({"text": "a"})),
        ("/v1/batch/encode", json!({"texts": ["a"]})),
        ("/v1/decode", json!({"ids": [5]})),
        ("/v1/batch/decode", json!({"ids": [[5]]})),
        ("/v1/documents/encode", json!({"text": "a", "max_length": 99})),
        ("/v1/batch/documents/encode", json!({"documents": ["a"], "max_length": 99})),
        ("/v1/documents/decode", json!({"layout": layout, "ids": [[5]]})),
        ("/v1/batch/documents/decode", json!({"documents": []})),
    ] {
        // Each refusal is logged, and all of them would fill one server's pipe.
        let api = Api::new();
        let request = &api.document["paths"][path]["post"]["requestBody"]["content"]["application/json"];
        let name = request["schema"]["$ref"].as_str().unwrap().rsplit('/').next().unwrap();
        let (described, parsed) = (api.described_keys(name), api.parsed_keys(path, json!({"?": 0})));
        assert!(described.is_subset(&parsed), "{path}");
        api.post(path, body.clone()).ok();
        for (key, value) in
            parsed.difference(&described).flat_map(|key| values.as_array().unwrap().iter().map(move |it| (key, it)))
        {
            let mut body = body.clone();
            body[key] = value.clone();
            assert_eq!(api.post(path, body).status, 400, "{path} takes `{key}`");
        }
    }
}

#[test]
fn each_nested_object_has_the_keys_of_its_parser() {
    let (api, unknown) = (Api::new(), json!({"?": 0}));
    let in_layout = |layout: Value| ("/v1/documents/decode", json!({"layout": layout, "ids": [[5]]}));
    let in_segment = |key: &str| in_layout(layout(json!({key: [unknown]})));
    for (schema, (path, body)) in [
        ("Item", ("/v1/batch/encode", json!({"texts": [unknown]}))),
        ("Sample", ("/v1/encode", json!({"text": "a", "sample": unknown}))),
        ("DocumentItem", ("/v1/batch/documents/encode", json!({"documents": [unknown]}))),
        ("GlossaryEntry", ("/v1/documents/encode", json!({"text": "a", "glossary": [unknown]}))),
        ("TranslationItem", ("/v1/batch/documents/decode", json!({"documents": [unknown]}))),
        ("Layout", in_layout(json!({"version": 2, "?": 0}))),
        ("Slot", in_layout(layout(unknown.clone()))),
        ("ProtectedSpan", in_segment("protected")),
        ("InlineTag", in_segment("tags")),
        ("LineBreak", in_segment("line_breaks")),
        ("RespelledWord", in_segment("respelled")),
    ] {
        assert_eq!(api.described_keys(schema), api.parsed_keys(path, body), "{schema}");
    }
}

#[test]
fn every_key_of_a_request_is_explained() {
    let api = Api::new();
    let names = api.document["components"]["schemas"].as_object().unwrap().keys();
    let requests: Vec<_> = names.filter(|name| name.ends_with("Request")).collect();
    assert!(requests.iter().any(|name| *name == "VllmChatRequest"));
    for name in requests {
        for (key, schema) in api.schema(name)["properties"].as_object().unwrap() {
            let mut choices = schema["oneOf"].as_array().into_iter().flatten().chain([schema]);
            assert!(choices.any(|choice| choice["description"].is_string()), "{name}.{key}");
        }
    }
}
