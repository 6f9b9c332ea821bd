//! Replays what `scripts/parity/record.py` recorded from the reference libraries.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;

use serde::Deserialize;
use serde_json::{Map, Value, json};

use crate::server::{Server, data, tokend};

type Object = Map<String, Value>;

/// The keys of a request that go with each text of a batch. The others are the batch's options.
const ITEM_KEYS: [&str; 6] = ["text", "pair", "entities", "entities_pair", "entity_spans", "entity_spans_pair"];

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

/// `check` returns how many values it compared, and every model must have some.
fn each_model(check: impl Fn(&Server, &str, Vec<Row>) -> usize) {
    let server = Server::ready(tokend("serve").arg("--config").arg(data()));
    let models = server.get("/v1/models").ok()["models"].as_array().unwrap().clone();
    assert_eq!(models.len(), fs::read_dir(data().join("expected")).unwrap().count());
    let names = models.iter().map(|model| model["name"].as_str().unwrap());
    let unchecked: Vec<_> = names.filter(|name| check(&server, name, rows(name)) == 0).collect();
    assert!(unchecked.is_empty(), "nothing was compared for {unchecked:?}");
}

fn body(request: &Object, more: Value) -> Value {
    request.clone().into_iter().chain(more.as_object().unwrap().clone()).collect()
}

/// The field that a request names to get `key` in its answer. `target_prefix` comes with any.
fn field_of(key: &str) -> Option<&str> {
    match key {
        "target_prefix" => None,
        "target_prefix_ids" => Some("ids"),
        _ if key.starts_with("entity_") => Some("entities"),
        _ => Some(key),
    }
}

fn fields_of<'r>(rows: impl IntoIterator<Item = &'r Row>) -> BTreeSet<&'r str> {
    rows.into_iter().flat_map(|row| row.answer.keys()).filter_map(|key| field_of(key)).collect()
}

/// Compares the keys of these `fields`, and returns their number. A prefix that the reference lacks must be absent.
#[track_caller]
fn assert_agrees(model: &str, row: &Row, fields: &BTreeSet<&str>, result: &Value) -> usize {
    let keys: Vec<_> = row.answer.keys().filter(|key| field_of(key).is_some_and(|it| fields.contains(it))).collect();
    for key in keys.iter().map(|key| key.as_str()).chain(["target_prefix"]) {
        assert_eq!(result.get(key), row.answer.get(key), "{key} from {model} for {:?}: {result}", row.request);
    }
    keys.len()
}

#[test]
fn single_requests_get_the_references_answers() {
    each_model(|server, model, rows| {
        let mut compared = 0;
        for row in &rows {
            let fields = fields_of([row]);
            let reply = match row.request.contains_key("text") {
                true => server.post("/v1/encode", &body(&row.request, json!({"model": model, "fields": fields}))),
                false => server.post("/v1/decode", &body(&row.request, json!({"model": model}))),
            };
            compared += assert_agrees(model, row, &fields, &reply.ok());
        }
        compared
    });
}

/// Requests that share their options, each as an item of `texts`.
#[derive(Default)]
struct Batch<'r> {
    options: Object,
    texts: Vec<Value>,
    rows: Vec<&'r Row>,
}

fn batches(rows: &[Row]) -> impl Iterator<Item = Batch<'_>> {
    let mut by_options = BTreeMap::<String, Batch>::new();
    for row in rows.iter().filter(|row| row.request.contains_key("text")) {
        let (item, options): (Object, Object) =
            row.request.clone().into_iter().partition(|(key, _)| ITEM_KEYS.contains(&key.as_str()));
        let batch = by_options.entry(json!(options).to_string()).or_default();
        batch.options = options;
        batch.texts.push(if item.len() == 1 { item["text"].clone() } else { item.into() });
        batch.rows.push(row);
    }
    by_options.into_values()
}

#[test]
fn batches_get_the_references_answers_a_field_at_a_time() {
    each_model(|server, model, rows| {
        let mut compared = 0;
        for Batch { options, texts, rows } in batches(&rows) {
            for fields in fields_of(rows.iter().copied()).into_iter().map(|field| BTreeSet::from([field])) {
                let request = body(&options, json!({"model": model, "texts": texts, "fields": fields}));
                let reply = server.post("/v1/batch/encode", &request).ok();
                for (i, row) in rows.iter().enumerate() {
                    compared += assert_agrees(model, row, &fields, &reply["results"][i]);
                }
            }
        }
        compared
    });
}

#[test]
fn encodings_decode_to_the_references_texts() {
    each_model(|server, model, rows| {
        let mut compared = 0;
        for key in ["ids", "tokens"] {
            let rows = rows.iter().filter(|row| row.decoded.contains_key(key));
            let (lists, texts): (Vec<_>, Vec<_>) = rows.map(|row| (&row.answer[key], &row.decoded[key])).unzip();
            if !lists.is_empty() {
                let reply = server.post("/v1/batch/decode", &json!({"model": model, key: lists})).ok();
                for (i, text) in texts.into_iter().enumerate() {
                    assert_eq!(reply["results"][i]["text"], *text, "{model} for {}", lists[i]);
                    compared += 1;
                }
            }
        }
        compared
    });
}
