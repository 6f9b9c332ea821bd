//! Subword regularization, against the shares that `scripts/references/sampling.py` counted.

use std::collections::HashMap;
use std::fs;

use serde::Deserialize;
use serde_json::{Value, json};

use crate::server::{Folder, Server, data};

#[derive(Deserialize)]
struct Counted {
    model: toml::Table,
    text: String,
    sample: Value,
    shares: HashMap<String, f64>,
}

fn results(server: &Server, model: &str, texts: Value, sample: Value) -> Vec<Value> {
    let body = json!({"model": model, "texts": texts, "fields": ["tokens"], "sample": sample});
    server.post("/v1/batch/encode", &body).ok()["results"].as_array().unwrap().clone()
}

#[test]
fn cuts_are_drawn_as_often_as_the_references_draw_them() {
    const DRAWS: usize = 10_000;
    for line in fs::read_to_string(data().join("files/sampling.jsonl")).unwrap().lines() {
        let Counted { model, text, mut sample, mut shares } = serde_json::from_str(line).unwrap();
        let server = Folder::with(&[]).write("models/m.toml", model.to_string()).serve();
        sample["seed"] = json!(1);
        for result in results(&server, "m", json!(vec![text; DRAWS]), sample) {
            let cut: Vec<String> = serde_json::from_value(result["tokens"].clone()).unwrap();
            *shares.entry(cut.join(" ")).or_default() -= 1.0 / DRAWS as f64;
        }
        // Chance alone gives up to about 0.025.
        let distance = shares.values().map(|share| share.abs()).sum::<f64>() / 2.0;
        assert!(distance < 0.03, "{distance} for {model}");
    }
}

#[test]
fn a_draw_depends_only_on_the_seed_and_the_place() {
    let server = Server::with(&["spm-unigram"]);
    let mut texts = vec![json!("there are three other rivers ".repeat(10)); 500];
    texts[3] = json!(7);
    let draw = |from: usize, seed| {
        results(&server, "spm-unigram", json!(texts[from..]), json!({"seed": seed, "first_index": from}))
    };
    let whole = draw(0, 1);
    assert!(whole[2..] == draw(2, 1) && whole[300..] == draw(300, 1));
    assert!(whole[0] != whole[1] && whole[0] != draw(0, 2)[0]);

    let unseeded = json!({"model": "spm-unigram", "text": texts[0], "sample": {}});
    assert_ne!(server.post("/v1/encode", &unseeded).ok(), server.post("/v1/encode", &unseeded).ok());
}

#[test]
fn a_sampled_cut_spells_its_text_and_leaves_later_ones_alone() {
    let server = Server::with(&["spm-unigram", "spm-bpe", "bpe-v02"]);
    let text = format!("{} {}", "there are three".repeat(30), "other rivers ".repeat(200));
    for (model, sample) in [
        ("spm-unigram", json!({})),
        ("spm-unigram", json!({"nbest_size": 3})),
        ("spm-bpe", json!({"dropout": 0.5})),
        ("bpe-v02", json!({"dropout": 0.5})),
    ] {
        let before = results(&server, model, json!([text]), Value::Null);
        let sampled = results(&server, model, json!([text]), sample);
        let decoded = server.post("/v1/decode", &json!({"model": model, "tokens": sampled[0]["tokens"]})).ok();
        assert_eq!(decoded["text"], text.trim_end());
        assert_eq!(results(&server, model, json!([text]), Value::Null), before);
    }
}

#[test]
fn keys_that_do_not_suit_the_model_are_refused() {
    let server = Server::with(&["spm-unigram", "spm-bpe", "bert-cased"]);
    for (model, sample, words) in [
        ("bert-cased", json!({}), "only one segmentation"),
        ("spm-unigram", json!({"dropout": 0.1}), "set `alpha`"),
        ("spm-unigram", json!({"nbest_size": 513}), "at most 512"),
        ("spm-bpe", json!({"alpha": 0.1}), "set `dropout`"),
        ("spm-bpe", json!({"dropout": 1.5}), "between 0 and 1"),
    ] {
        server.post("/v1/encode", &json!({"model": model, "text": "a", "sample": sample})).fails(
            422,
            "cannot_sample",
            words,
        );
    }
}
