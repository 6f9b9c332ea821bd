//! Ids from a `vocab` file, for the kinds that have none of their own.

use std::collections::BTreeSet;
use std::fs;

use serde_json::{Value, json};

use crate::recorded::rows;
use crate::server::{Folder, Server, data, tokend};

/// Cuts words into letters, but for `no`.
const BPE: &str = "kind = 'bpe'\ncodes = '../codes'\n";

fn folder(keys: &str) -> Folder {
    let folder = Folder::new();
    folder.write("codes", "#version: 0.2\nn o</w>\n").write("models/m.toml", format!("{BPE}{keys}"));
    folder.write("v.yml", "</s>: 0\n<unk>: 1\nno: 2\na@@: 3\n\",\": 4\n<s>: 5\n<blank>: 6");
    folder
}

#[test]
fn without_one_ids_are_refused_with_the_mend() {
    let folder = folder("");
    let server = folder.serve();
    for (path, body) in [
        ("/v1/encode", json!({"model": "m", "text": "no", "fields": ["ids"]})),
        ("/v1/batch/encode", json!({"model": "m", "texts": ["no"], "fields": ["ids"]})),
        ("/v1/decode", json!({"model": "m", "ids": [0]})),
    ] {
        server.post(path, &body).fails(422, "no_vocabulary", "set `vocab` in the model's TOML file");
    }
}

#[test]
fn its_special_tokens_frame_pad_and_are_skipped() {
    let folder = folder("vocab = '../v.yml'\nadd_bos = true\nadd_eos = true\npad_token = '<blank>'");
    let server = folder.serve();
    let encoded =
        server.post("/v1/batch/encode", &json!({"model": "m", "texts": ["a, z", "no"], "padding": "longest"}));
    let results = &encoded.ok()["results"];
    assert_eq!(results[0], json!({"tokens": ["<s>", "a@@", ",", "z", "</s>"], "ids": [5, 3, 4, 1, 0], "count": 5}));
    assert_eq!(results[1]["ids"], json!([5, 2, 0, 6, 6]));

    let parsed = json!({"model": "m", "text": "no</s>", "parse_special_tokens": true, "add_special_tokens": false});
    assert_eq!(server.post("/v1/encode", &parsed).ok()["ids"], json!([2, 0]));
    for (skip, text) in [(true, "a, <unk>"), (false, "<s> a, <unk> </s> <blank>")] {
        let body = json!({"model": "m", "ids": [5, 3, 4, 1, 0, 6], "skip_special_tokens": skip});
        assert_eq!(server.post("/v1/decode", &body).ok()["text"], text);
    }
}

#[test]
fn a_key_that_cannot_be_met_stops_the_start() {
    for (keys, expected) in [
        ("vocab = '../codes'", "codes: the vocabulary has no token `<unk>`; set `unk_token`"),
        ("vocab = '../v.yml'\npad_token = '<pad>'", "v.yml: the vocabulary has no token `<pad>`"),
        ("vocab = '../v.yml'\nadd_eos = 1", "m.toml:4: invalid type"),
        ("add_eos = true", "m.toml: missing key `vocab`"),
    ] {
        let message = folder(keys).fault("check");
        assert!(message.contains(expected), "{message}");
    }
}

#[test]
fn every_kind_without_ids_takes_one() {
    let models = Server::ready(tokend("serve").arg("--config").arg(data())).get("/v1/models").ok()["models"].take();
    let (folder, mut kinds, mut cases) = (Folder::with(&[]), BTreeSet::new(), Vec::new());
    for model in models.as_array().unwrap() {
        let name = model["name"].as_str().unwrap();
        if model["vocab_size"].is_null() && kinds.insert(model["kind"].as_str()) {
            let plain = rows(name).into_iter().filter(|row| row.request.keys().eq(["text"]));
            let row = plain.max_by_key(|row| row.answer["tokens"].as_array().unwrap().len()).unwrap();
            let vocab = [&[json!("<unk>")], &row.answer["tokens"].as_array().unwrap()[..]].concat();
            let toml = fs::read_to_string(data().join(format!("models/{name}.toml"))).unwrap();
            folder.write(&format!("{name}.json"), json!(vocab).to_string());
            folder.write(&format!("models/{name}.toml"), format!("vocab = '../{name}.json'\n{toml}"));
            cases.push((name, row, vocab));
        }
    }
    assert!(!cases.is_empty());
    let server = folder.serve();
    for (name, row, vocab) in cases {
        let ids: Value = vocab[1..].iter().map(|token| vocab.iter().position(|known| known == token)).collect();
        let body = json!({"model": name, "text": row.request["text"], "fields": ["ids"]});
        assert_eq!(server.post("/v1/encode", &body).ok()["ids"], ids, "{name}");
    }
}
