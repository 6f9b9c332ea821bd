//! LUKE's inputs, beyond what was recorded from the reference.

use serde_json::{Value, json};

use crate::server::{Folder, Server};

fn encode(server: &Server, model: &str, keys: Value) -> crate::server::Reply {
    let mut body = json!({"model": model, "text": "😀 山 川", "fields": ["ids", "entities"]});
    body.as_object_mut().unwrap().extend(keys.as_object().unwrap().clone());
    server.post("/v1/encode", &body)
}

#[test]
fn spans_count_in_the_unit_of_the_offsets_and_the_cache_tells_them_apart() {
    let server = Server::with(&["luke-base"]);
    let positions = |unit, span| {
        let keys = json!({"offset_unit": unit, "entity_spans": [span]});
        encode(&server, "luke-base", keys).ok()["entity_position_ids"][0].take()
    };
    for (unit, span) in [("char", [2, 3]), ("utf16", [3, 4]), ("byte", [5, 8])] {
        assert_eq!(positions(unit, span), json!([2, -1, -1, -1]));
    }
    assert_eq!(positions("char", [4, 5]), json!([3, -1, -1, -1]));
}

#[test]
fn a_marker_stands_for_no_text_and_is_skipped_in_decoding() {
    let server = Server::with(&["luke-entity"]);
    let keys = json!({"text": "山 川", "entity_spans": [[2, 3]], "fields": ["tokens", "offsets", "word_ids"]});
    let encoding = encode(&server, "luke-entity", keys).ok();
    assert_eq!(encoding["tokens"], json!(["[CLS]", "山", "<ent>", "川", "<ent>", "[SEP]"]));
    assert_eq!(encoding["offsets"], json!([[0, 0], [0, 1], [0, 0], [2, 3], [0, 0], [0, 0]]));
    assert_eq!(encoding["word_ids"], json!([null, 0, null, 1, null, null]));
    let decoded = server.post("/v1/decode", &json!({"model": "luke-entity", "tokens": encoding["tokens"]}));
    assert_eq!(decoded.ok()["text"], "山 川");
}

#[test]
fn a_batch_pads_to_its_most_entities_reports_those_dropped_and_lets_a_bad_span_fail_alone() {
    let server = Server::with(&["luke-base"]);
    let item = |spans: Value| json!({"text": "山 川 山", "entity_spans": spans});
    let texts = json!([item(json!([[0, 1], [2, 3], [4, 5]])), item(json!([[1, 0]])), "山"]);
    let body =
        json!({"model": "luke-base", "texts": texts, "fields": ["entities"], "padding": "longest", "max_length": 4});
    let results = server.post("/v1/batch/encode", &body).ok()["results"].take();
    assert_eq!((&results[0]["entity_attention_mask"], &results[0]["truncated_entities"]), (&json!([1, 1]), &json!(1)));
    assert_eq!(results[1]["error"]["code"], "invalid_entities");
    assert_eq!((&results[2]["entity_ids"], &results[2]["entity_attention_mask"]), (&json!([0, 0]), &json!([0, 0])));
}

#[test]
fn mentions_that_do_not_fit_are_refused_by_their_cause() {
    let server = Server::with(&["luke-base", "luke-entity", "luke-pair", "luke-spans", "bert-cased"]);
    for (model, keys, words) in [
        ("luke-base", json!({"entity_spans": [[3, 2]]}), "ends before it starts"),
        ("luke-base", json!({"entity_spans": [[0, 6]]}), "6, which is outside"),
        ("luke-base", json!({"entity_spans": [[-1, 2]]}), "-1, which is outside"),
        ("luke-base", json!({"entity_spans": [[0, 1]], "offset_unit": "utf16"}), "inside a character"),
        ("luke-base", json!({"entity_spans": [[0, 1]], "entities": []}), "0 entities for 1 spans"),
        ("luke-base", json!({"entity_spans_pair": [[0, 0]]}), "send that text as `pair`"),
        ("luke-entity", json!({}), "one entity span, but the request has 0"),
        ("luke-entity", json!({"entity_spans": [[0, 1]], "pair": ""}), "leave out `pair`"),
        ("luke-pair", json!({"entity_spans": [[0, 1]]}), "two entity spans, but the request has 1"),
        ("luke-spans", json!({"entity_spans": []}), "at least one"),
    ] {
        encode(&server, model, keys).fails(422, "invalid_entities", words);
    }
    encode(&server, "luke-base", json!({"entity_spans": [0, 1]})).fails(400, "invalid_request", "entity_spans: ");
    encode(&server, "bert-cased", json!({})).fails(422, "no_entities", "[entities]");
    encode(&server, "bert-cased", json!({"entity_spans": [], "fields": []})).fails(422, "no_entities", "[entities]");
}

#[test]
fn a_million_spans_are_refused_before_they_are_read() {
    let server = Server::with(&["luke-base"]);
    let body =
        format!(r#"{{"model": "luke-base", "text": "a", "entity_spans": [{}[0,1]]}}"#, "[0,1],".repeat(1_000_000));
    server.send("/v1/encode", &[], body).fails(413, "entities_too_large", "max_text_bytes");
}

#[test]
fn an_entity_vocabulary_needs_its_four_special_entries() {
    let (folder, names) = (Folder::with(&[]), ["[UNK]", "[PAD]", "[MASK]", "[MASK2]"]);
    folder.write("vocab.txt", "[UNK]");
    folder
        .write("models/m.toml", "kind = 'bert-japanese'\nvocab = '../vocab.txt'\nentities.vocab = '../entities.json'");
    for missing in names {
        let ids: Value = names.into_iter().filter(|&name| name != missing).zip(0..).collect();
        assert!(
            folder
                .write("entities.json", ids.to_string())
                .fault("check")
                .contains(&format!("the entity vocabulary has no `{missing}`"))
        );
    }
}
