//! The Rust library.

use serde_json::json;
use tokend::Tokenizer;

use crate::recorded::rows;
use crate::server::data;

#[test]
fn the_library_gives_the_references_answers() {
    let tokenizer = Tokenizer::load(data().join("files/spm-unigram.model")).unwrap();
    for row in rows("spm-unigram") {
        match row.request.get("text") {
            Some(text) => {
                let encoding = tokenizer.encode(text.as_str().unwrap()).unwrap();
                assert_eq!(
                    [&json!(encoding.tokens), &json!(encoding.ids)],
                    [&row.answer["tokens"], &row.answer["ids"]]
                );
            }
            None => {
                let ids: Vec<u32> = serde_json::from_value(row.request["ids"].clone()).unwrap();
                assert_eq!(tokenizer.decode(&ids).unwrap(), row.answer["text"]);
            }
        }
    }
}

#[test]
fn its_offsets_are_bytes_and_its_errors_name_their_cause() {
    let bert = Tokenizer::load(data().join("models/bert-cased.toml")).unwrap();
    assert_eq!(bert.encode("☃ a").unwrap().offsets, [0..0, 0..3, 4..5, 0..0]);
    assert!(bert.decode(&[u32::MAX]).unwrap_err().to_string().contains("not in this model's vocabulary"));
    assert!(Tokenizer::load("missing.spm").err().unwrap().to_string().contains("no such file"));
}
