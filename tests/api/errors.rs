//! Refusals: each has its status, its code and a message that names the cause.

use serde_json::json;

use crate::server::{Folder, Server, tokend};

#[test]
fn a_malformed_request_is_told_what_is_wrong() {
    let server = Server::with(&["bert-cased"]);
    for (route, keys, code, words) in [
        ("encode", r#""text": "a",}"#, "invalid_json", "line 1 column"),
        ("encode", r#""text": "a"} {}"#, "invalid_json", "trailing characters"),
        ("encode", r#""text": "a", "max_len": 3}"#, "invalid_request", "`max_len`"),
        ("encode", r#""text": "a", "max_length": -3}"#, "invalid_request", "max_length: "),
        ("encode", r#""text": 5}"#, "invalid_request", "text: "),
        ("encode", r#""text": "a", "fields": ["input_ids"]}"#, "invalid_request", "`word_ids`"),
        ("encode", r#""text": "a", "padding": "max_length"}"#, "invalid_request", "send `max_length` too"),
        ("encode", r#""texts": ["a"]}"#, "invalid_request", "/v1/batch/encode"),
        ("batch/encode", r#""text": "a"}"#, "invalid_request", "`texts`"),
        ("batch/encode", r#""texts": ["a"], "pair": "b"}"#, "invalid_request", "`pair`"),
        ("encode", r#""text": "a", "terms": []}"#, "invalid_request", "/v1/documents/encode"),
        ("encode", r#""text": "a", "text": "b"}"#, "invalid_request", "duplicate field `text`"),
        ("encode", r#""pair": "a"}"#, "invalid_request", "missing field `text`"),
        ("encode", r#""text": "a", "max_length": 8.5}"#, "invalid_request", "max_length: "),
        ("decode", r#""ids": [1], "tokens": ["a"]}"#, "invalid_request", "exactly one"),
        ("decode", r#""ids": [[1]]}"#, "invalid_request", "ids: "),
        ("batch/decode", r#""tokens": "a"}"#, "invalid_request", "tokens: "),
    ] {
        server
            .send(&format!("/v1/{route}"), &[], format!(r#"{{"model": "bert-cased", {keys}"#))
            .fails(400, code, words);
    }
    server.send("/v1/encode", &[], r#"{"text": "a"}"#).fails(400, "invalid_request", "`model`");
    server.send("/v1/encode", &[], "").fails(400, "invalid_json", "JSON object");
    server.send("/v1/encode", &[], r#"["bert-cased", "a"]"#).fails(400, "invalid_json", "JSON object");
    server.send("/v1/encode", &[], b"{\"text\": \"caf\xe9\"}").fails(400, "invalid_json", "not UTF-8 at byte 13");
}

#[test]
fn a_null_key_of_another_route_counts_as_left_out() {
    let server = Server::with(&["bert-cased"]);
    server.post("/v1/encode", &json!({"model": "bert-cased", "text": "a", "texts": null, "terms": null})).ok();
    server.post("/v1/batch/encode", &json!({"model": "bert-cased", "texts": [], "text": null, "pair": null})).ok();
}

#[test]
fn an_integer_may_be_written_with_a_point_or_an_exponent() {
    let server = Server::with(&["spm-unigram", "luke-base"]);
    for (route, model, keys) in [
        ("encode", "spm-unigram", r#""text": "The river runs", "max_length": 2#"#),
        ("encode", "spm-unigram", r#""text": "river", "sample": {"nbest_size": -1#, "seed": 7#, "first_index": 3#}"#),
        ("encode", "luke-base", r#""text": "abc", "entity_spans": [[0#, 2#]], "fields": ["entities"]"#),
        ("decode", "spm-unigram", r#""ids": [20#, 30#]"#),
        ("batch/decode", "spm-unigram", r#""ids": [[20#], [-100#]]"#),
        ("documents/decode", "spm-unigram", r#""ids": [], "layout": {"version": 1#, "segments": [], "after": " "}"#),
    ] {
        let [plain, pointed, raised] = ["", ".0", "e0"].map(|ending| {
            let body = format!(r#"{{"model": "{model}", {}}}"#, keys.replace('#', ending));
            server.send(&format!("/v1/{route}"), &[], body).ok()
        });
        assert_eq!([&pointed, &raised], [&plain, &plain], "{keys}");
    }
}

#[test]
fn what_does_not_exist_is_answered_in_json_with_what_does() {
    let server = Server::with(&["bert-cased"]);
    server.post("/v1/encode", &json!({"model": "bert", "text": "a"})).fails(404, "unknown_model", "bert-cased");
    server.get("/v1/models/bert/vocab").fails(404, "unknown_model", "bert-cased");
    server.get("/v1/tokenize").fails(404, "unknown_route", "/v1/encode");
    let wrong_method = server.get("/v1/encode");
    wrong_method.fails(405, "wrong_method", "Allow");
    assert_eq!(wrong_method.header("allow"), "POST");
}

#[test]
fn a_mistyped_name_gets_the_nearest_one() {
    let folder = Folder::with(&["bert-cased", "spm-bpe"]);
    let server = folder.serve();
    for (body, nearest) in [
        (json!({"model": "BERT_cased", "text": "a"}), "bert-cased"),
        (json!({"model": "spm-bpe", "text": "a", "maxlength": 1}), "max_length"),
        (json!({"model": "spm-bpe", "text": "a", "fields": ["offset"]}), "offsets"),
    ] {
        assert!(server.post("/v1/encode", &body).text.contains(&format!("did you mean `{nearest}`?")), "{body}");
    }
    assert!(!server.post("/v1/encode", &json!({"model": "llama", "text": "a"})).text.contains("did you mean"));
}

#[test]
fn a_mistyped_name_in_a_config_or_a_command_gets_the_nearest_one() {
    for (file, toml, nearest) in [
        ("models/m.toml", "kind = 'sentencepice'", "sentencepiece"),
        ("models/m.toml", "kind = 'bert'\ndo_lowercase = true", "do_lower_case"),
        ("models/m.toml", "kind = 'moses'\ndialect = 'fsat'", "fast"),
        ("models/m.toml", "kind = 'moses'\noptinal = true", "optional"),
        ("models/m.toml", "kind = 'icu'\nvocabb = 'a'", "vocab"),
        ("models/m.toml", "kind = 'icu'\n[[example]]", "examples"),
        ("models/m.toml", "kind = 'moses'\n[bpe]\nvocab = 'a'", "vocabulary"),
        ("models/m.toml", "path = '../files/spm-bpe.model'\ndescripton = 'a'", "description"),
        ("tokend.toml", "max_body_byte = 1", "max_body_bytes"),
    ] {
        let fault = Folder::with(&[]).write(file, toml).fault("check");
        assert!(fault.contains(&format!("did you mean `{nearest}`?")), "{fault}");
    }
    let run = tokend("encode").args(["--model", "mosse"]).output().unwrap();
    assert!(String::from_utf8(run.stderr).unwrap().contains("did you mean `moses`?"));
}

#[test]
fn what_a_model_cannot_do_is_a_422() {
    let server = Server::with(&["bert-cased", "spm-bpe"]);
    let padded = json!({"model": "spm-bpe", "texts": ["a"], "padding": "longest"});
    server.post("/v1/batch/encode", &padded).fails(422, "no_pad_token", "`padding`");
    let short = json!({"model": "bert-cased", "texts": ["a"], "max_length": 1});
    server.post("/v1/batch/encode", &short).fails(422, "max_length_too_small", "take 2");
}

#[test]
fn each_limit_admits_its_own_size_and_no_more() {
    let folder = Folder::with(&["bert-cased"]);
    folder.write("tokend.toml", "max_body_bytes = 100\nmax_text_bytes = 4\nmax_batch_items = 2\n");
    let server = folder.serve();
    let body = |len: usize| format!("{:len$}", r#"{"model": "bert-cased", "text": "éé"}"#, len = len - 2);
    server.send("/v1/encode", &[], body(100)).ok();
    server.send("/v1/encode", &[], body(101)).fails(413, "body_too_large", "max_body_bytes");
    let chunked = body(101);
    let reply = server.send("/v1/encode", &[], ureq::SendBody::from_reader(&mut chunked.as_bytes()));
    reply.fails(413, "body_too_large", "100 bytes");

    let long_pair = json!({"model": "bert-cased", "text": "a", "pair": "ééa"});
    server.post("/v1/encode", &long_pair).fails(413, "text_too_large", "5 bytes");
    server.post("/v1/batch/encode", &json!({"model": "bert-cased", "texts": ["", ""]})).ok();
    server.post("/v1/batch/encode", &json!({"model": "bert-cased", "texts": ["", "", ""]})).fails(
        413,
        "batch_too_large",
        "3 items",
    );
    server.post("/v1/batch/decode", &json!({"model": "bert-cased", "ids": [[], [], []]})).fails(
        413,
        "batch_too_large",
        "3 items",
    );
}

#[test]
fn a_client_that_sends_far_too_much_still_reads_the_refusal() {
    let server = Server::with(&["bert-cased"]);
    server.send("/v1/batch/encode", &[], " ".repeat(40 << 20)).fails(413, "body_too_large", "16777216");
}

#[test]
fn an_answer_is_bounded_however_it_grows() {
    let folder = Folder::with(&["bert-cased"]);
    folder.write("tokend.toml", "max_answer_bytes = 1000");
    let server = folder.serve();
    for (route, mut body) in [
        ("encode", json!({"text": "a", "padding": "max_length", "max_length": 1 << 20})),
        ("encode", json!({"text": "a", "padding": "max_length", "max_length": 1 << 20, "fields": []})),
        ("encode", json!({"text": "a ".repeat(500)})),
        ("batch/encode", json!({"texts": vec!["a"; 100]})),
        ("decode", json!({"ids": vec![1; 200]})),
        ("batch/decode", json!({"ids": vec![[1]; 100]})),
    ] {
        body["model"] = json!("bert-cased");
        server.post(&format!("/v1/{route}"), &body).fails(413, "answer_too_large", "max_answer_bytes");
    }
}
