//! What the service says of its models: descriptions, fingerprints and metrics.

use std::collections::HashSet;
use std::fs;

use serde_json::json;

use crate::server::{Folder, Server, data};

const VOCAB: &str = "[PAD]\n[UNK]\n[CLS]\n[SEP]\na\n\"\n";

/// From Python's hashlib, by the construction that core/src/files/fingerprint.rs gives. These must never change.
const FINGERPRINT: &str = "6423a27b216b6b1f2157ad204320a433";
const FINGERPRINT_CASED: &str = "4ffa72cd060716787adb626e41cb143b";

fn bert(settings: &str) -> String {
    format!("kind = 'bert'\nvocab = 'vocab.txt'\n{settings}")
}

#[test]
fn a_model_describes_itself_and_lists_its_vocabulary() {
    let folder = Folder::new();
    let server =
        folder.write("models/vocab.txt", VOCAB).write("models/my bert.toml", bert("description = 'Mine'")).serve();
    let special = |token, id| json!({"token": token, "id": id});
    let expected = json!({
        "name": "my bert", "kind": "bert", "description": "Mine", "optional": false, "state": "ready",
        "fingerprint": FINGERPRINT, "engine": "native", "vocab_size": 6, "languages": [], "source": [], "target": [],
        "special_tokens": {"pad": special("[PAD]", 0), "unk": special("[UNK]", 1), "cls": special("[CLS]", 2), "sep": special("[SEP]", 3)},
        "special_ids": [0, 1, 2, 3], "max_length": null, "takes_type_ids": true,
        "padding": null, "padding_side": "right", "truncation_side": "right",
        "fields": ["tokens", "ids", "offsets", "word_ids", "type_ids", "attention_mask", "special_tokens_mask", "unknown"],
    });
    assert_eq!(server.get("/v1/models/my%20bert").ok(), expected);
    assert_eq!(server.get("/v1/models").ok(), json!({"models": [expected]}));
    assert_eq!(server.get("/v1/models/my%20bert/vocab").ok(), json!({"tokens": VOCAB.lines().collect::<Vec<_>>()}));
}

#[test]
fn a_fingerprint_follows_contents_and_options_and_nothing_else() {
    let same = [
        bert("description = 'x'\noptional = true"),
        bert("do_lower_case = true\nstrip_accents = true\nnever_split = []"),
        "kind = 'bert'\nvocab = '../windows.txt'\nunk_token = '[UNK]'".into(),
    ];
    let spm = |settings| format!("kind = 'sentencepiece'\nmodel = '../a.model'\n{settings}");
    let mut others = [
        "do_lower_case = false",
        "strip_accents = false",
        "tokenize_chinese_chars = false",
        "never_split = ['a']",
        "max_input_chars_per_word = 9",
        "unk_token = 'a'",
        "cls_token = 'a'",
        "sep_token = 'a'",
        "pad_token = 'a'",
        "mask_token = 'a'",
    ]
    .map(bert)
    .to_vec();
    others.extend(["", "add_bos = true", "add_eos = true", "ties = '0.2.1'"].map(spm));
    others.push("kind = 'bert'\nvocab = '../longer.txt'".into());

    let folder = Folder::new();
    folder.write("models/vocab.txt", VOCAB).write("longer.txt", format!("{VOCAB}b\n"));
    folder.write("windows.txt", format!("\u{feff}{}", VOCAB.trim_end().replace('\n', "\r\n")));
    folder.write("a.model", fs::read(data().join("files/spm-char.model")).unwrap());
    for (i, toml) in same.iter().chain(&others).enumerate() {
        folder.write(&format!("models/{i:02}.toml"), toml);
    }
    let models = folder.serve().get("/v1/models").ok();
    let found: Vec<_> =
        models["models"].as_array().unwrap().iter().map(|model| model["fingerprint"].as_str().unwrap()).collect();
    assert_eq!(found[..4], [FINGERPRINT, FINGERPRINT, FINGERPRINT, FINGERPRINT_CASED]);
    assert_eq!(found.into_iter().collect::<HashSet<_>>().len(), 1 + others.len());
}

#[test]
fn every_route_returns_the_fingerprint_and_honours_a_pinned_one() {
    let folder = Folder::new();
    let server = folder.write("models/vocab.txt", VOCAB).write("models/m.toml", bert("")).serve();
    for (route, key, value) in [
        ("encode", "text", json!("a")),
        ("batch/encode", "texts", json!(["a"])),
        ("decode", "ids", json!([4])),
        ("batch/decode", "ids", json!([[4]])),
    ] {
        let pinned = |fingerprint| {
            server.post(&format!("/v1/{route}"), &json!({"model": "m", key: value, "fingerprint": fingerprint}))
        };
        let right = pinned(FINGERPRINT);
        assert_eq!((right.status, right.header("x-model-fingerprint")), (200, FINGERPRINT));
        pinned(FINGERPRINT_CASED).fails(409, "fingerprint_mismatch", FINGERPRINT);
    }
}

#[test]
fn metrics_count_the_work_and_take_no_label_from_a_request() {
    let folder = Folder::new();
    let server = folder.write("models/vocab.txt", VOCAB).write("models/m.toml", bert("")).serve();
    for _ in 0..3 {
        server.post("/v1/encode", &json!({"model": "m", "text": "a ☃"})).ok();
    }
    server.post("/v1/batch/encode", &json!({"model": "m", "texts": ["a", 1, ""], "padding": "longest"})).ok();
    server.post("/v1/batch/decode", &json!({"model": "m", "ids": [[4, 4], [4]]})).ok();
    server.post("/v1/decode", &json!({"model": "m", "ids": [99]}));
    server.post("/v1/encode", &json!({"model": "invented", "text": "a"}));
    for (series, expected) in [
        (r#"tokend_requests_total{model="m",route="/v1/encode",status="200"}"#, 3),
        (r#"tokend_requests_total{model="m",route="/v1/decode",status="422"}"#, 1),
        (r#"tokend_requests_total{model="",route="/v1/encode",status="404"}"#, 1),
        (r#"tokend_request_duration_seconds_count{model="m",route="/v1/batch/encode"}"#, 1),
        (r#"tokend_tokens_total{model="m",operation="encode"}"#, 3 * 4 + 3 + 2),
        (r#"tokend_tokens_total{model="m",operation="decode"}"#, 3),
        (r#"tokend_input_bytes_total{model="m"}"#, 3 * 5 + 1),
        (r#"tokend_unknown_tokens_total{model="m"}"#, 3),
        (r#"tokend_failed_items_total{model="m"}"#, 1),
        (r#"tokend_cache_hits_total{model="m"}"#, 2),
        (r#"tokend_cache_misses_total{model="m"}"#, 2),
        (r#"tokend_model_ready{model="m"}"#, 1),
    ] {
        assert_eq!(server.metric(series), f64::from(expected), "{series}");
    }
    assert!(!server.get("/metrics").text.contains("invented"));
}

#[test]
fn the_start_up_lines_give_each_load_time_the_playground_and_a_call_that_works() {
    let folder = Folder::with(&["bert-cased"]);
    let mut server = Server::listening(folder.command("serve").env("TOKEND_API_KEYS", "a-key-for-this-test"));
    let (loaded, ready, address) = (server.wait_for("loaded"), server.wait_for("ready"), &server.address);
    assert!(loaded["model"] == "bert-cased" && loaded["ms"].is_u64(), "{loaded}");
    assert_eq!(ready["playground"], format!("http://{address}/"));
    let call = format!(r#"curl {address}/v1/encode -H "Authorization: Bearer $TOKEND_API_KEY" -d "#);
    let body = ready["try"].as_str().unwrap().strip_prefix(&call).unwrap().trim_matches('\'');
    server.send("/v1/encode", &[("authorization", "Bearer a-key-for-this-test")], body).ok();
}
