//! The options and shapes of encoding. What the tokens are is the matter of `recorded`.

use serde_json::{Value, json};

use crate::recorded;
use crate::server::Server;

fn encode(server: &Server, body: Value) -> Value {
    server.post("/v1/encode", &body).ok()
}

fn results(server: &Server, body: Value) -> Vec<Value> {
    server.post("/v1/batch/encode", &body).ok()["results"].as_array().unwrap().clone()
}

#[test]
fn tokens_ids_and_count_come_unasked_and_no_fields_just_counts() {
    let server = Server::with(&["bert-cased"]);
    let row = &recorded::rows("bert-cased")[0];
    let (text, tokens, ids) = (&row.request["text"], &row.answer["tokens"], &row.answer["ids"]);
    let count = ids.as_array().unwrap().len();
    let usual = server.post("/v1/encode", &json!({"model": "bert-cased", "text": text, "pair": null}));
    assert_eq!(usual.text, format!(r#"{{"tokens":{tokens},"ids":{ids},"count":{count}}}"#));
    assert_eq!(usual.header("content-type"), "application/json");
    assert_eq!(encode(&server, json!({"model": "bert-cased", "text": text, "fields": []})), json!({"count": count}));
}

#[test]
fn offsets_count_code_points_bytes_or_utf16_units_of_each_text() {
    let server = Server::with(&["bert-cased"]);
    for (unit, expected) in [
        (json!(null), json!([[0, 1], [2, 3], [4, 5], [1, 2]])),
        (json!("byte"), json!([[0, 2], [3, 7], [8, 9], [3, 4]])),
        (json!("utf16"), json!([[0, 1], [2, 4], [5, 6], [1, 2]])),
    ] {
        let body = json!({"model": "bert-cased", "text": "é 😀 a", "pair": "\u{3000}a", "fields": ["offsets"],
            "offset_unit": unit, "add_special_tokens": false});
        assert_eq!(encode(&server, body)["offsets"], expected, "{unit}");
    }
}

#[test]
fn truncation_counts_the_frame_and_reports_what_it_dropped() {
    let server = Server::with(&["bert-cased"]);
    let cut = |max_length| {
        let answer =
            encode(&server, json!({"model": "bert-cased", "text": "a a a a", "pair": "i", "max_length": max_length}));
        (answer["count"].clone(), answer["truncated"].clone())
    };
    assert_eq!(cut(json!(6)), (json!(6), json!(2)));
    assert_eq!(cut(json!(8)), (json!(8), json!(0)));
    assert_eq!(cut(json!(null)), (json!(8), json!(null)));
}

#[test]
fn padding_to_the_longest_looks_at_the_whole_batch() {
    let server = Server::with(&["bert-cased"]);
    let mut texts = vec![json!(format!("a{}", " ".repeat(100))); 2000];
    texts.extend([json!(7), json!("a a a")]);
    let results = results(
        &server,
        json!({"model": "bert-cased", "texts": texts, "padding": "longest", "fields": ["tokens", "attention_mask"]}),
    );
    let padded =
        json!({"tokens": ["[CLS]", "a", "[SEP]", "[PAD]", "[PAD]"], "attention_mask": [1, 1, 1, 0, 0], "count": 5});
    assert!(results[..2000].iter().all(|result| *result == padded));
    assert_eq!(results[2001]["attention_mask"], json!([1, 1, 1, 1, 1]));
}

#[test]
fn a_batch_of_many_chunks_keeps_its_order() {
    let server = Server::with(&["spm-unigram"]);
    let rows = recorded::rows("spm-unigram");
    let rows: Vec<_> = rows.iter().filter(|row| row.request.contains_key("text")).cycle().take(10_000).collect();
    let texts: Vec<_> = rows.iter().map(|row| &row.request["text"]).collect();
    let results = results(&server, json!({"model": "spm-unigram", "texts": texts}));
    assert_eq!(results.len(), rows.len());
    assert!(results.iter().zip(rows).all(|(result, row)| result["tokens"] == row.answer["tokens"]));
}

#[test]
fn a_bad_item_fails_alone() {
    let server = Server::with(&["bert-cased"]);
    let long = "a".repeat((1 << 20) + 1);
    let body = format!(
        r#"{{"model": "bert-cased", "max_length": 2, "texts": ["a", 5, null, ["a"], {{"txet": "a"}}, "\ud800", "{long}",
            {{"text": "a", "pair": ""}}, {{"text": "\u0061"}}]}}"#
    );
    let answer = server.send("/v1/batch/encode", &[], body).ok();
    let outcome = |result: &Value| result["error"]["code"].as_str().unwrap_or("ok").to_owned();
    let outcomes: Vec<_> = answer["results"].as_array().unwrap().iter().map(outcome).collect();
    let bad = "invalid_request";
    assert_eq!(outcomes, ["ok", bad, bad, bad, bad, "invalid_json", "text_too_large", "max_length_too_small", "ok"]);
    assert_eq!(answer["results"][8], answer["results"][0]);
}

#[test]
fn an_empty_batch_succeeds() {
    let server = Server::with(&["bert-cased"]);
    assert_eq!(
        server.post("/v1/batch/encode", &json!({"model": "bert-cased", "texts": [], "padding": "longest"})).ok(),
        json!({"results": []})
    );
    assert_eq!(
        server.post("/v1/batch/decode", &json!({"model": "bert-cased", "ids": []})).ok(),
        json!({"results": []})
    );
}

#[test]
fn a_body_is_json_whatever_its_content_type_and_however_it_was_saved() {
    let server = Server::with(&["bert-cased"]);
    let body = "\u{feff}\r\n{\r\n\"model\": \"bert-cased\", \"text\": \"a\"}\r\n";
    let answer = server.send("/v1/encode", &[("content-type", "application/x-www-form-urlencoded")], body).ok();
    assert_eq!(answer["tokens"], json!(["[CLS]", "a", "[SEP]"]));
}

#[test]
fn sentencepiece_frames_each_text_of_a_pair() {
    let server = Server::with(&["spm-framed"]);
    let body = json!({"model": "spm-framed", "text": "the", "pair": "", "fields": ["tokens", "type_ids", "offsets"]});
    let expected = json!({"tokens": ["<s>", "▁the", "</s>", "<s>", "</s>"], "type_ids": [0, 0, 0, 1, 1],
        "offsets": [[0, 0], [0, 3], [0, 0], [0, 0], [0, 0]], "count": 5});
    assert_eq!(encode(&server, body), expected);
}

#[test]
fn sentencepiece_parses_its_control_pieces_only_on_request() {
    let server = Server::with(&["spm-unigram"]);
    let ask = |parse| {
        let fields = ["tokens", "offsets", "word_ids"];
        encode(
            &server,
            json!({"model": "spm-unigram", "text": "<2de> the</s>the", "parse_special_tokens": parse, "fields": fields}),
        )
    };
    let expected = json!({"tokens": ["<2de>", "▁the", "</s>", "▁the"], "offsets": [[0, 5], [6, 9], [9, 13], [13, 16]],
        "word_ids": [0, 1, 2, 3], "count": 4});
    assert_eq!(ask(true), expected);
    assert!(!ask(false)["tokens"].as_array().unwrap().contains(&json!("</s>")));
}

#[test]
fn a_sentencepiece_word_starts_or_ends_at_each_marker() {
    let server = Server::with(&["spm-unigram", "spm-unigram-suffix"]);
    for (model, expected) in
        [("spm-unigram", ["▁zebras", "▁☃,", "▁go"]), ("spm-unigram-suffix", ["zebras▁", "☃,▁", "go▁"])]
    {
        let answer = encode(&server, json!({"model": model, "text": "zebras ☃, go", "fields": ["tokens", "word_ids"]}));
        let mut words = [const { String::new() }; 3];
        for (token, word) in answer["tokens"].as_array().unwrap().iter().zip(answer["word_ids"].as_array().unwrap()) {
            words[word.as_u64().unwrap() as usize] += token.as_str().unwrap();
        }
        assert_eq!(words, expected);
    }
}

#[test]
fn a_text_at_the_limit_without_a_space_comes_back_whole() {
    let models = ["spm-unigram-bytes", "spm-bpe-bytes"];
    let server = Server::with(&models);
    let text = "riverrun".repeat(1 << 17);
    for model in models {
        let ids = &encode(&server, json!({"model": model, "text": text, "fields": ["ids"]}))["ids"];
        assert!(server.post("/v1/decode", &json!({"model": model, "ids": ids})).ok()["text"] == text);
    }
}
