//! Words, windows and the options of decoding. `scripts/parity/options.py` holds them to Transformers on real text.

use serde_json::{Value, json};

use crate::packages::{ask, config};
use crate::server::{Folder, Server};

/// Each letter's id is its place in the alphabet, after the four special tokens.
fn letters() -> Server {
    let folder = config("kind = 'bert'\nvocab = 'vocab.txt'");
    folder.write("models/vocab.txt", "[PAD] [UNK] [CLS] [SEP] a b c d e f g ##b . ' s".replace(' ', "\n")).serve()
}

/// The tokens of an encoding and of those that overflow it.
fn windows(server: &Server, mut request: Value) -> Vec<String> {
    request["fields"] = json!(["tokens"]);
    let answer = ask(server, "encode", request).ok();
    let all = [&answer].into_iter().chain(answer["overflowing"].as_array().into_iter().flatten());
    let line = |encoding: &Value| serde_json::from_value::<Vec<String>>(encoding["tokens"].clone()).unwrap().concat();
    all.map(|encoding| line(encoding).replace("[CLS]", "").replace("[SEP]", "|").replace("[PAD]", "_")).collect()
}

#[test]
fn words_keep_their_numbers_and_their_own_offsets() {
    let request = json!({"words": ["ab", "", "c.d"], "words_pair": ["e"], "fields": ["ids", "word_ids", "offsets"]});
    let expected = json!({
        "ids": [2, 4, 11, 6, 12, 7, 3, 8, 3], "word_ids": [null, 0, 0, 2, 2, 2, null, 0, null], "count": 9,
        "offsets": [[0, 0], [0, 1], [1, 2], [0, 1], [1, 2], [2, 3], [0, 0], [0, 1], [0, 0]],
    });
    let server = letters();
    assert_eq!(ask(&server, "encode", request).ok(), expected);
    ask(&server, "encode", json!({"words": ["a"], "text": "a"})).fails(400, "invalid_request", "only one of");
    ask(&server, "encode", json!({"words": "a"})).fails(400, "invalid_request", "words: ");
}

#[test]
fn a_stride_gives_the_rest_in_windows_that_overlap() {
    let (server, text) = (letters(), "a b c d e f");
    assert_eq!(windows(&server, json!({"text": text, "max_length": 5, "stride": 1})), ["abc|", "cde|", "ef|"]);
    let left = json!({
        "text": text, "max_length": 5, "stride": 1, "truncation_side": "left", "padding": "longest", "padding_side": "left",
    });
    assert_eq!(windows(&server, left), ["def|", "bcd|", "_ab|"]);
    let second = json!({"text": "g", "pair": "a b c", "max_length": 6, "stride": 0, "truncation": "only_second"});
    assert_eq!(windows(&server, second), ["g|ab|", "g|c|"]);
    let both = json!({"text": "a b", "pair": "c d", "max_length": 5, "stride": 0});
    assert_eq!(windows(&server, both), ["a|c|", "b|c|", "b|d|", "a|d|"]);
}

#[test]
fn a_cut_that_leaves_a_text_no_room_is_refused() {
    let server = letters();
    let refused = |request, words| ask(&server, "encode", request).fails(422, "cannot_truncate", words);
    refused(json!({"text": "a b c", "max_length": 4, "stride": 2}), "less than the 2 tokens");
    refused(json!({"text": "a b", "pair": "c", "max_length": 5, "truncation": "only_second"}), "raise `max_length`");
    ask(&server, "encode", json!({"text": "a", "stride": 1})).fails(400, "invalid_request", "send `max_length` too");
}

#[test]
fn the_windows_of_a_pair_stay_within_the_largest_answer() {
    let server = Folder::with(&["bert-cased"]).serve_with(&["--max-answer-bytes", "1000000"]);
    let text = "a ".repeat(100_000);
    let request =
        json!({"model": "bert-cased", "text": text, "pair": text, "max_length": 5, "stride": 0, "fields": []});
    server.post("/v1/encode", &request).fails(413, "answer_too_large", "max_answer_bytes");
}

#[test]
fn unknown_gives_the_spans_that_the_model_lacks() {
    let answer = ask(&letters(), "encode", json!({"text": "é☃ a xy", "pair": "a", "fields": ["unknown"]})).ok();
    assert_eq!(answer, json!({"unknown": [[0, 2], [5, 7]], "unknown_pair": [], "count": 7}));
}

#[test]
fn decoding_passes_over_ignored_ids_and_says_where_the_others_are() {
    let server = letters();
    let request = json!({"ids": [2, 4, 11, -100, 6, 12], "ignore_ids": [-100], "fields": ["offsets"]});
    let expected = json!({"text": "ab c.", "offsets": [[0, 0], [0, 1], [1, 2], [2, 2], [3, 4], [4, 5]]});
    assert_eq!(ask(&server, "decode", request).ok(), expected);
    let batch = ask(&server, "batch/decode", json!({"ids": [[4, 5], [-1]], "ignore_ids": [5]})).ok();
    assert_eq!([&batch["results"][0]["text"], &batch["results"][1]["error"]["code"]], ["a", "id_out_of_range"]);
    assert_eq!(ask(&server, "decode", json!({"ids": [4, 5], "ignore_ids": [4]})).ok()["text"], "b");
    assert_eq!(ask(&server, "decode", json!({"ids": [4, 5], "ignore_ids": [5]})).ok()["text"], "a");
}

#[test]
fn spaces_are_cleaned_up_on_request_and_a_stream_waits_for_that() {
    let server = letters();
    let text = |request| ask(&server, "decode", request).ok()["text"].take();
    assert_eq!(text(json!({"ids": [4, 13, 14]})), "a ' s");
    assert_eq!(text(json!({"ids": [4, 13, 14], "clean_up_tokenization_spaces": true})), "a's");
    assert_eq!(text(json!({"ids": [4, 13], "clean_up_tokenization_spaces": true, "stream_from": 1})), "");
    assert_eq!(
        text(json!({"ids": [4, 13], "clean_up_tokenization_spaces": true, "stream_from": 2, "last": true})),
        " '"
    );
}
