//! Replays what `scripts/record.py` recorded from the reference libraries.

use std::fs;

use serde::Deserialize;
use serde_json::{Map, Value, json};

use crate::server::{Server, data, tokend};

type Object = Map<String, Value>;

#[derive(Deserialize)]
pub struct Row {
    pub request: Object,
    pub answer: Object,
    /// The text that the answer's `ids` and `tokens` decode to.
    #[serde(default)]
    decoded: Object,
}

pub fn rows(model: &str) -> Vec<Row> {
    let lines = fs::read_to_string(data().join(format!("expected/{model}.jsonl"))).unwrap();
    lines.lines().map(|line| serde_json::from_str(line).unwrap()).collect()
}

fn each_model(check: impl Fn(&Server, &str, Vec<Row>)) {
    let server = Server::ready(tokend("serve").arg("--config").arg(data()));
    let models = server.get("/v1/models").ok()["models"].as_array().unwrap().clone();
    assert_eq!(models.len(), fs::read_dir(data().join("expected")).unwrap().count());
    for name in models.iter().map(|model| model["name"].as_str().unwrap()) {
        let rows = rows(name);
        assert!(!rows.is_empty(), "{name}");
        check(&server, name, rows);
    }
}

fn body(request: &Object, more: Value) -> Value {
    request.clone().into_iter().chain(more.as_object().unwrap().clone()).collect()
}

#[track_caller]
fn assert_agrees(model: &str, row: &Row, fields: &[&String], result: &Value) {
    for &field in fields {
        assert_eq!(result[field], row.answer[field], "{field} from {model} for {:?}", row.request);
    }
}

#[test]
fn single_requests_get_the_references_answers() {
    each_model(|server, model, rows| {
        for row in rows {
            let fields: Vec<_> = row.answer.keys().collect();
            let asked: Vec<_> =
                fields.iter().map(|key| if key.starts_with("entity_") { "entities" } else { key }).collect();
            let reply = match row.request.contains_key("text") {
                true => server.post("/v1/encode", &body(&row.request, json!({"model": model, "fields": asked}))),
                false => server.post("/v1/decode", &body(&row.request, json!({"model": model}))),
            };
            assert_agrees(model, &row, &fields, &reply.ok());
        }
    });
}

#[test]
fn batches_get_the_references_answers_a_field_at_a_time() {
    each_model(|server, model, mut rows| {
        rows.retain(|row| row.request.keys().eq(["text"]));
        let texts: Vec<_> = rows.iter().map(|row| &row.request["text"]).collect();
        for field in rows.iter().take(1).flat_map(|row| row.answer.keys()) {
            let reply =
                server.post("/v1/batch/encode", &json!({"model": model, "texts": texts, "fields": [field]})).ok();
            rows.iter().enumerate().for_each(|(i, row)| assert_agrees(model, row, &[field], &reply["results"][i]));
        }
    });
}

#[test]
fn encodings_decode_to_the_references_texts() {
    each_model(|server, model, rows| {
        for key in ["ids", "tokens"] {
            let rows = rows.iter().filter(|row| row.decoded.contains_key(key));
            let (lists, texts): (Vec<_>, Vec<_>) = rows.map(|row| (&row.answer[key], &row.decoded[key])).unzip();
            if !lists.is_empty() {
                let reply = server.post("/v1/batch/decode", &json!({"model": model, key: lists})).ok();
                for (i, text) in texts.into_iter().enumerate() {
                    assert_eq!(reply["results"][i]["text"], *text, "{model} for {}", lists[i]);
                }
            }
        }
    });
}
