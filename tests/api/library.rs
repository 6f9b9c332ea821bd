//! The Rust library.

use std::num::NonZeroUsize;

use serde_json::json;
use tokend::{DecodeOptions, EncodeOptions, Tokenizer};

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

#[test]
fn a_batch_gives_the_references_answers_in_order_on_any_number_of_threads() {
    let rows: Vec<_> = rows("spm-unigram").into_iter().filter(|row| row.request.contains_key("text")).collect();
    // Enough for several chunks.
    let rows: Vec<_> = rows.iter().cycle().take(5000).collect();
    let texts: Vec<&str> = rows.iter().map(|row| row.request["text"].as_str().unwrap()).collect();
    for threads in [1, 3].map(|threads| NonZeroUsize::new(threads).unwrap()) {
        let tokenizer = Tokenizer::load(data().join("files/spm-unigram.model")).unwrap().with_threads(threads);
        let encodings = tokenizer.encode_batch(&texts, EncodeOptions::new()).unwrap();
        let ids: Vec<_> = encodings.iter().map(|encoding| &encoding.ids).collect();
        let decoded = tokenizer.decode_batch(&ids, DecodeOptions::new()).unwrap();
        assert_eq!([encodings.len(), decoded.len()], [rows.len(); 2]);
        for ((row, ids), text) in rows.iter().zip(ids).zip(decoded) {
            assert_eq!(json!(ids), row.answer["ids"]);
            assert_eq!(text, tokenizer.decode(ids).unwrap());
        }
    }
}

#[test]
fn a_batch_takes_the_options_of_the_http_api() {
    let nllb = Tokenizer::load(data().join("files/packages/nllb")).unwrap();
    assert!(nllb.encode("the").unwrap_err().to_string().contains("needs to know the language of the text"));
    let options = EncodeOptions::new().lang("de").target_lang("fr").max_length(3);
    let encoding = nllb.encode_batch(&["the river"], options).unwrap().remove(0);
    assert_eq!(encoding.tokens, ["deu_Latn", "▁the", "</s>"]);
    assert_eq!(encoding.target_prefix.as_deref(), Some("fra_Latn"));

    let keeping = DecodeOptions::new().skip_special_tokens(false);
    assert!(nllb.decode_tokens_batch(&[&encoding.tokens], keeping).unwrap()[0].starts_with("deu_Latn"));
    let error = nllb.decode_batch(&[[7], [u32::MAX]], DecodeOptions::new()).unwrap_err();
    assert!(error.to_string().starts_with("item 1: "), "{error}");
}
