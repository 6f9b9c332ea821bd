//! What a Transformers folder's configs mean. `scripts/parity/folders.py` holds each setting to Transformers itself.

use serde_json::{Value, json};

use crate::packages::{ask, assert_fault, config, copied, file, tokens};
use crate::server::{Folder, Server};

const VOCAB: &str = "[PAD]\n[UNK]\n[CLS]\n[SEP]\n[MASK]\na\nb\n##b\n-\na-b";

/// A model in a folder of these files. JSON is written as it is, and a string is the file's text.
fn folder(keys: &str, files: Value) -> Folder {
    let folder = config(&format!("path = 'copy'\n{keys}"));
    add(&folder, files);
    folder
}

fn add(folder: &Folder, files: Value) -> &Folder {
    for (name, contents) in files.as_object().unwrap() {
        folder.write(
            &format!("models/copy/{name}"),
            contents.as_str().map_or_else(|| contents.to_string(), str::to_owned),
        );
    }
    folder
}

fn bytes_json() -> Value {
    serde_json::from_slice(&file("huggingface-bytes.json")).unwrap()
}

fn ids(server: &Server, request: Value) -> Value {
    ask(server, "encode", request).ok()["ids"].take()
}

fn kind(folder: &Folder) -> Value {
    folder.serve().get("/v1/models/m").ok()["kind"].take()
}

#[test]
fn a_config_applies_beside_a_tokenizer_json() {
    let arguments = json!({
        "tokenizer_class": "GPTNeoXTokenizer", "add_bos_token": true, "add_prefix_space": true, "bos_token": "<mask>",
        "eos_token": "</s>", "pad_token": "<s>", "unk_token": null, "truncation_side": "left", "padding_side": "left",
        "added_tokens_decoder": {"351": {"content": "zorbix", "normalized": false}},
    });
    let server = folder("", json!({"tokenizer.json": bytes_json(), "tokenizer_config.json": arguments})).serve();
    assert_eq!(tokens(&server, json!({"text": "thezorbix"})), ["<mask>", "Ġthe", "zorbix"]);
    assert_eq!(tokens(&server, json!({"text": "a the", "max_length": 2})), ["<mask>", "Ġthe"]);
    assert_eq!(tokens(&server, json!({"text": "", "max_length": 2, "padding": "max_length"})), ["<s>", "<mask>"]);
    let special = server.get("/v1/models/m").ok()["special_tokens"].take();
    assert_eq!(
        [&special["bos"]["token"], &special["pad"]["token"], &special["unk"]],
        [&json!("<mask>"), &json!("<s>"), &json!(null)]
    );
}

#[test]
fn added_tokens_count_wherever_they_are_saved() {
    let mut in_json = bytes_json();
    in_json["added_tokens"] = json!([{"id": 10, "content": "zorbix"}]);
    for (name, saved) in [
        ("added_tokens.json", json!({"zorbix": 10})),
        ("tokenizer_config.json", json!({"added_tokens_decoder": {"10": {"content": "zorbix"}}})),
        ("tokenizer.json", in_json),
    ] {
        let folder =
            folder("use_fast = false", json!({"vocab.txt": VOCAB, "config.json": {"model_type": "bert"}, name: saved}));
        assert_eq!(ids(&folder.serve(), json!({"text": "aZorbixb"})), json!([2, 5, 10, 6, 3]), "{name}");
    }
}

#[test]
fn an_added_special_token_does_not_shift_the_languages_of_m2m100() {
    let folder = copied("m2m100", &["sentencepiece.bpe.model", "vocab.json", "tokenizer_config.json"], "lang = 'af'");
    let pieces =
        serde_json::from_slice::<Value>(&file("packages/m2m100/vocab.json")).unwrap().as_object().unwrap().len();
    let added = json!({"added_tokens.json": {"[E1]": pieces, "__af__": pieces + 1}});
    assert_eq!(ids(&add(&folder, added).serve(), json!({"text": ""})), json!([pieces, 2]));
}

#[test]
fn without_basic_tokenizing_a_text_is_split_only_at_spaces() {
    let arguments = json!({"tokenizer_class": "BertTokenizer", "do_basic_tokenize": false});
    let server = folder("", json!({"vocab.txt": VOCAB, "tokenizer_config.json": arguments})).serve();
    assert_eq!(ids(&server, json!({"text": "a-b A"})), json!([2, 9, 1, 3]));
}

#[test]
fn a_bare_vocabulary_shows_its_case_and_its_accents() {
    for (letters, expected) in [("E\nÉ\ne", "É"), ("e\né", "é"), ("e", "e")] {
        let folder = folder("", json!({"vocab.txt": format!("{VOCAB}\n{letters}")}));
        for path in ["copy", "copy/vocab.txt"] {
            let server = folder.write("models/m.toml", format!("path = '{path}'")).serve();
            assert_eq!(tokens(&server, json!({"text": "É"})), ["[CLS]", expected, "[SEP]"]);
        }
    }
}

#[test]
fn a_vocabulary_with_merges_gives_what_its_tokenizer_json_gives() {
    let model = bytes_json()["model"].take();
    let pairs: Vec<[String; 2]> = serde_json::from_value(model["merges"].clone()).unwrap();
    let merges: String = pairs.iter().map(|pair| pair.join(" ") + "\r\n").collect();
    let files = json!({"vocab.json": model["vocab"], "merges.txt": format!("#version: 0.2\r\n{merges}")});
    let request = json!({"text": "the river ran ☃", "add_special_tokens": false});
    let expected = ids(&folder("", json!({"tokenizer.json": bytes_json()})).serve(), request.clone());
    assert_eq!(ids(&folder("", files).serve(), request), expected);
}

#[test]
fn llamas_sentencepiece_file_loads_and_only_legacy_marks_the_text_after_a_token() {
    for (legacy, after) in [(true, "▁a"), (false, "a")] {
        let folder =
            folder("", json!({"tokenizer_config.json": {"tokenizer_class": "LlamaTokenizer", "legacy": legacy}}));
        let server = folder.write("models/copy/tokenizer.model", file("spm-bpe-bytes.model")).serve();
        assert_eq!(
            tokens(&server, json!({"text": "a</s>a", "parse_special_tokens": true})),
            ["<s>", "▁a", "</s>", after]
        );
    }
}

#[test]
fn use_fast_chooses_between_the_two_tokenizers() {
    let files = json!({"vocab.txt": VOCAB, "config.json": {"model_type": "bert"}});
    assert_eq!([kind(&folder("", files.clone())), kind(&folder("use_fast = true", files))], ["bert", "huggingface"]);
    assert_fault(
        &copied("t5", &["spiece.model", "tokenizer_config.json"], "use_fast = true"),
        "needs a tokenizer.json",
    );
    assert_fault(
        &folder("use_fast = false", json!({"tokenizer.json": bytes_json(), "config.json": {"model_type": "gpt2"}})),
        "remove `use_fast`",
    );
}

#[test]
fn a_user_dictionary_is_taken_from_mecabs_options() {
    let arguments = |options| json!({"tokenizer_class": "BertJapaneseTokenizer", "word_tokenizer_type": "mecab", "mecab_kwargs": {"mecab_option": options}});
    let folder = folder(
        "[mecab]\ndictionary = '../files/japanese/mecab'",
        json!({"tokenizer_config.json": arguments("-u /gone/user.dic")}),
    );
    assert_fault(folder.write("models/copy/vocab.txt", file("japanese/vocab.txt")), "`/gone/user.dic` is missing");
    let server = folder.write("models/copy/user.dic", file("japanese/user.dic")).serve();
    let with_key = "kind = 'bert-japanese'\nvocab = 'copy/vocab.txt'\nword_tokenizer_type = 'mecab'\n\
        [mecab]\ndictionary = '../files/japanese/mecab'\nuser_dictionaries = ['copy/user.dic']";
    let by_hand = folder.write("models/by-hand.toml", with_key).serve();
    assert_eq!(server.get("/v1/models/m").ok()["fingerprint"], by_hand.get("/v1/models/by-hand").ok()["fingerprint"]);
    assert_fault(add(&folder, json!({"tokenizer_config.json": arguments("--nbest 2")})), "but not `--nbest`");
}

#[test]
fn a_setting_that_cannot_be_honoured_is_refused_by_name() {
    for (arguments, words) in [
        (json!({"tokenizer_class": "PhobertTokenizer"}), "`PhobertTokenizer`"),
        (json!({"tokenizer_class": "T5Tokenizer", "sp_model_kwargs": {"reverse": true}}), "`reverse`"),
        (json!({"tokenizer_class": "T5Tokenizer", "padding_side": "up"}), "`padding_side`"),
    ] {
        assert_fault(add(&copied("t5", &["spiece.model"], ""), json!({"tokenizer_config.json": arguments})), words);
    }
}
