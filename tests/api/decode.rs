//! The options and errors of decoding.

use serde_json::{Value, json};

use crate::server::Server;

fn text(server: &Server, body: Value) -> Value {
    server.post("/v1/decode", &body).ok()["text"].clone()
}

#[test]
fn a_piece_that_the_model_does_not_know_loses_its_markers() {
    let server = Server::with(&["spm-unigram"]);
    assert_eq!(text(&server, json!({"model": "spm-unigram", "tokens": ["▁The", "▁zzqx"]})), "The zzqx");
    assert_eq!(text(&server, json!({"model": "spm-unigram", "tokens": ["<s>", "▁zz▁qx", "", "▁The"]})), "zz qx The");
}

#[test]
fn special_tokens_are_skipped_unless_wanted_and_the_unknown_one_never_is() {
    let server = Server::with(&["spm-unigram", "bert-cased"]);
    for (model, tokens, skipped, kept) in [
        ("spm-unigram", ["<s>", "▁The", "<unk>", "</s>"], "The ⁇ ", "<s> The ⁇ </s>"),
        ("bert-cased", ["[CLS]", "The", "[UNK]", "[PAD]"], "The [UNK]", "[CLS] The [UNK] [PAD]"),
    ] {
        assert_eq!(text(&server, json!({"model": model, "tokens": tokens})), skipped);
        assert_eq!(text(&server, json!({"model": model, "tokens": tokens, "skip_special_tokens": false})), kept);
    }
}

#[test]
fn an_id_outside_the_vocabulary_is_named() {
    let server = Server::with(&["bert-cased"]);
    let size = server.get("/v1/models/bert-cased").ok()["vocab_size"].as_i64().unwrap();
    server.post("/v1/decode", &json!({"model": "bert-cased", "ids": [size - 1]})).ok();
    for id in [size, -100, 1 << 40] {
        let reply = server.post("/v1/decode", &json!({"model": "bert-cased", "ids": [1, id]}));
        reply.fails(422, "id_out_of_range", &format!("id {id} "));
    }
}

#[test]
fn a_bad_list_fails_alone() {
    let server = Server::with(&["bert-cased"]);
    let outcomes = |body: &str| -> Vec<Value> {
        let answer = server.send("/v1/batch/decode", &[], body).ok();
        let outcome = |result: &Value| result.get("text").unwrap_or(&result["error"]["code"]).clone();
        answer["results"].as_array().unwrap().iter().map(outcome).collect()
    };
    let bad = "invalid_request";
    assert_eq!(
        outcomes(r#"{"model": "bert-cased", "ids": [[ 1 ,1 ], [1, 99999], 1, ["a"], [1.5], [1e-1], [[1]], [ ], [1]]}"#),
        ["[UNK] [UNK]", "id_out_of_range", bad, bad, bad, bad, bad, "", "[UNK]"]
    );
    assert_eq!(outcomes(r#"{"model": "bert-cased", "tokens": [["a", 1], ["\"\u00e9"], "a"]}"#), [bad, "\"é", bad]);
}
