//! Rank files, and which engine a `tokenizer.json` runs on.

use serde_json::json;

use crate::packages::{ask, assert_fault, config, file, tokens};
use crate::server::{Folder, Server};

const KEYS: &str = "pattern = '\\p{L}+|\\s'\nspecial_tokens = { '<|endoftext|>' = 300 }";

/// Each byte has its own number. After them come `bc`, `ab`, and `abcd`, which no merge makes.
fn ranks(line_end: &str) -> String {
    let digit =
        |six: u8| char::from(b"ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/"[usize::from(six)]);
    let bytes = (0..=255u8).map(|byte| format!("{}{}== {byte}", digit(byte >> 2), digit((byte & 3) << 4)));
    bytes.chain(["YmM= 256", "YWI= 257", "YWJjZA== 258"].map(String::from)).collect::<Vec<_>>().join(line_end)
}

fn folder(keys: &str, ranks: &str) -> Folder {
    let folder = config(&format!("kind = 'tiktoken'\nfile = 'ranks'\n{keys}"));
    folder.write("models/ranks", ranks);
    folder
}

#[test]
fn the_lowest_rank_merges_first_and_a_word_that_is_a_token_is_that() {
    for contents in [ranks("\n"), format!("\u{feff}{}\r\n\r\n", ranks("\r\n"))] {
        let server = folder(KEYS, &contents).serve();
        let ids = |request| ask(&server, "encode", request).ok()["ids"].take();
        assert_eq!(ids(json!({"text": "abc ab, abcd"})), json!([97, 256, 32, 257, 32, 258]));
        assert_eq!(ids(json!({"text": "a<|endoftext|>", "parse_special_tokens": true})), json!([97, 300]));
        assert_eq!(ids(json!({"text": "abcd", "sample": {"dropout": 1.0}})), json!([97, 98, 99, 100]));
        assert_eq!(ask(&server, "decode", json!({"ids": [257, 300, 0xc3, 0xa9, 0xc3]})).ok()["text"], "abé\u{fffd}");
    }
}

#[test]
fn a_rank_file_that_cannot_be_matched_is_refused() {
    assert_fault(&folder("", &ranks("\n")), "missing key `encoding`");
    assert_fault(
        &folder("encoding = 'cl100k_base'", &ranks("\n")),
        "this file has 259 tokens, but the chosen `encoding` has 100256",
    );
    assert_fault(&folder(KEYS, "YQ== 0\nb"), "ranks:2: this line must have a token in Base64");
    assert_fault(&folder(KEYS, "YQ== 0"), "no token for the byte 0x00");
    assert_fault(&folder(&KEYS.replace("300", "7"), &ranks("\n")), "which a token of this file already has");
}

#[test]
fn a_description_says_which_step_keeps_a_file_on_the_library() {
    let server = Server::with(&["huggingface-bytes", "huggingface-words"]);
    let [bytes, words] = ["bytes", "words"].map(|name| server.get(&format!("/v1/models/huggingface-{name}")).ok());
    assert_eq!([&bytes["engine"], &words["engine"]], ["native", "tokenizers"]);
    assert_eq!(
        [&bytes["engine_reason"], &words["engine_reason"]],
        [&json!(null), &json!("the pre-tokenizer `Whitespace`")]
    );
}

#[test]
fn a_special_token_spelled_in_a_text_is_no_unigram_piece_on_either_engine() {
    for normalizer in ["NFKC", "Nmt"] {
        let json = String::from_utf8(file("huggingface-unigram.json")).unwrap().replace("NFKC", normalizer);
        let server = config("kind = 'huggingface'\nfile = 't.json'").write("models/t.json", json).serve();
        let found = tokens(&server, json!({"text": "the </s>", "add_special_tokens": false}));
        assert!(found.concat() == "▁the▁</s>" && !found.contains(&"</s>".into()), "{normalizer}: {found:?}");
    }
}
