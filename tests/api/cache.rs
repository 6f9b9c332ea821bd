//! The cache of single requests.

use serde_json::json;

use crate::server::{Folder, Server};

#[test]
fn a_repeated_request_is_a_hit_with_the_same_answer_and_any_other_is_a_miss() {
    let server = Server::with(&["bert-cased", "bert-uncased"]);
    let requests = [
        ("encode", json!({"text": "The é"})),
        ("encode", json!({"text": "The é", "model": "bert-uncased"})),
        ("encode", json!({"text": "The é", "pair": ""})),
        ("encode", json!({"text": "The", "pair": " é"})),
        ("encode", json!({"text": "The é", "fields": ["offsets"]})),
        ("encode", json!({"text": "The é", "fields": ["offsets"], "offset_unit": "byte"})),
        ("encode", json!({"text": "The é", "add_special_tokens": false})),
        ("encode", json!({"text": "The é", "parse_special_tokens": true})),
        ("encode", json!({"text": "The é", "max_length": 9})),
        ("encode", json!({"text": "The é", "max_length": 9, "padding": "max_length"})),
        ("decode", json!({"ids": []})),
        ("decode", json!({"tokens": []})),
        ("decode", json!({"ids": [2, 9]})),
        ("decode", json!({"ids": [2, 9], "skip_special_tokens": false})),
    ];
    let round = |expected: &str| {
        requests.clone().map(|(route, mut body)| {
            body.as_object_mut().unwrap().entry("model").or_insert(json!("bert-cased"));
            let reply = server.post(&format!("/v1/{route}"), &body);
            assert_eq!(reply.header("x-cache"), expected, "{body}");
            reply.ok()
        })
    };
    assert_eq!(round("miss"), round("hit"));
}

#[test]
fn no_store_and_batches_go_around_it() {
    let server = Server::with(&["bert-cased"]);
    let body = r#"{"model": "bert-cased", "text": "a"}"#;
    let cache = |headers| server.send("/v1/encode", headers, body).header("x-cache").to_owned();
    let no_store = &[("cache-control", "max-age=0, No-Store")][..];
    server.post("/v1/batch/encode", &json!({"model": "bert-cased", "texts": ["a"]})).ok();
    assert_eq!([cache(no_store), cache(&[]), cache(no_store), cache(&[])], ["miss", "miss", "miss", "hit"]);
}

#[test]
fn it_stays_within_its_bytes_and_zero_turns_it_off() {
    let folder = Folder::with(&["bert-cased"]);
    let serve = |bytes: &str| Server::ready(folder.command("serve").args(["--cache-bytes", bytes]));
    let ask =
        |server: &Server, i: usize| server.post("/v1/encode", &json!({"model": "bert-cased", "text": i.to_string()}));

    let small = serve("10000");
    (0..200).for_each(|i| drop(ask(&small, i)));
    assert!((5_000.0..=10_000.0).contains(&small.metric("tokend_cache_bytes")));

    let off = serve("0");
    assert_eq!([ask(&off, 1).header("x-cache"), ask(&off, 1).header("x-cache")], ["miss", "miss"]);
}

#[test]
fn one_key_never_hits_what_another_sent() {
    let folder = Folder::with(&["bert-cased"]);
    let server = Server::ready(folder.command("serve").env("TOKEND_API_KEYS", "one,two"));
    for (path, input) in [("/v1/encode", r#""text": "a""#), ("/v1/decode", r#""ids": [9]"#)] {
        let cache = |key| {
            let body = format!(r#"{{"model": "bert-cased", {input}}}"#);
            server.send(path, &[("authorization", &format!("Bearer {key}"))], body).header("x-cache").to_owned()
        };
        assert_eq!(["one", "two", "one", "two"].map(cache), ["miss", "miss", "hit", "hit"]);
    }
}
