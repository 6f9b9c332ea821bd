//! Models as they come. Their tokens are checked in `recorded`; here is all that surrounds those.

use std::fs;
use std::io::{Cursor, Write};

use serde_json::{Value, json};
use zip::ZipWriter;
use zip::write::SimpleFileOptions;

use crate::mock_hub::{MockHub, VOCAB, response};
use crate::recorded::rows;
use crate::server::{Folder, Reply, Server, data};

pub fn file(name: &str) -> Vec<u8> {
    fs::read(data().join("files").join(name)).unwrap()
}

/// A config whose one model, `m`, has this TOML.
pub fn config(toml: &str) -> Folder {
    let folder = Folder::with(&[]);
    folder.write("models/m.toml", toml);
    folder
}

pub fn package(name: &str, keys: &str) -> Folder {
    config(&format!("path = '../files/packages/{name}'\n{keys}"))
}

/// A config whose one model is a copy of some of a package's files, to which a test can add.
pub fn copied(name: &str, files: &[&str], keys: &str) -> Folder {
    let folder = config(&format!("path = 'copy'\n{keys}"));
    for each in files {
        folder.write(&format!("models/copy/{each}"), file(&format!("packages/{name}/{each}")));
    }
    folder
}

pub fn ask(server: &Server, operation: &str, mut request: Value) -> Reply {
    request["model"] = "m".into();
    server.post(&format!("/v1/{operation}"), &request)
}

pub fn tokens(server: &Server, request: Value) -> Vec<String> {
    serde_json::from_value(ask(server, "encode", request).ok()["tokens"].take()).unwrap()
}

pub fn fingerprint(folder: Folder) -> Value {
    folder.serve().get("/v1/models/m").ok()["fingerprint"].take()
}

fn zipped(members: &[(&str, &[u8])]) -> Vec<u8> {
    let mut zip = ZipWriter::new(Cursor::new(Vec::new()));
    for (name, contents) in members {
        zip.start_file(*name, SimpleFileOptions::default()).unwrap();
        zip.write_all(contents).unwrap();
    }
    zip.finish().unwrap().into_inner()
}

#[track_caller]
pub fn assert_fault(folder: &Folder, words: &str) {
    let message = folder.fault("check");
    assert!(message.contains(words), "{message}");
}

#[test]
fn a_target_language_gives_the_prefix_that_decoding_drops() {
    for (name, code, token) in
        [("nllb", "deu_Latn", "deu_Latn"), ("m2m100", "de", "__de__"), ("mbart", "de_DE", "de_DE")]
    {
        let server = package(name, "lang = 'en'").serve();
        let vocabulary = server.get("/v1/models/m/vocab").ok();
        let id = vocabulary["tokens"].as_array().unwrap().iter().position(|known| known == token).unwrap();
        let plain = ask(&server, "encode", json!({"text": "the river"})).ok();
        assert_eq!(plain.get("target_prefix"), None);
        let batch = ask(&server, "batch/encode", json!({"texts": ["the river"], "target_lang": code})).ok();
        let first = &batch["results"][0];
        assert_eq!([&first["target_prefix"], &first["target_prefix_ids"]], [&json!([token]), &json!([id])]);

        let ids = [&[json!(id)], &plain["ids"].as_array().unwrap()[..]].concat();
        assert_eq!(ask(&server, "decode", json!({"ids": ids})).ok()["text"], "the river");
        assert_eq!(ask(&server, "decode", json!({"ids": [id], "skip_special_tokens": false})).ok()["text"], token);
    }
}

#[test]
fn each_side_decodes_its_own_ids() {
    let server = package("marian-separate", "").serve();
    let ids = |side| ask(&server, "encode", json!({"text": "the river", "side": side})).ok()["ids"].take();
    assert_ne!(ids("source"), ids("target"));
    assert_eq!(ask(&server, "decode", json!({"ids": ids("target")})).ok()["text"], "the river");
    assert_eq!(ask(&server, "decode", json!({"ids": ids("source"), "side": "source"})).ok()["text"], "the river");
}

#[test]
fn each_side_is_sampled_as_its_own_model_allows() {
    let server = package("marian", "").serve();
    let mut request = json!({"text": "the", "sample": {"dropout": 1.0}});
    ask(&server, "encode", request.clone()).fails(422, "cannot_sample", "unigram");
    request["side"] = "target".into();
    assert_eq!(tokens(&server, request), ["▁", "t", "h", "e", "</s>"]);
}

#[test]
fn a_corpus_job_takes_a_package_by_its_path_and_either_side_of_it() {
    let (folder, model) = (Folder::new(), data().join("files/packages/marian-separate"));
    let row = rows("pkg-marian-separate").into_iter().find(|row| row.request.contains_key("side")).unwrap();
    folder.write("input", row.request["text"].as_str().unwrap());
    let mut job = folder.command("encode");
    job.args(["--side", "target", "--format", "tokens", "--model"]).arg(model);
    let line = String::from_utf8(job.arg("--input").arg(folder.path().join("input")).output().unwrap().stdout).unwrap();
    assert_eq!(Value::from_iter(line.split_whitespace()), row.answer["tokens"]);
}

#[test]
fn offsets_point_into_the_text_before_its_punctuation_is_normalized() {
    let server = package("marian", "normalize_punctuation = true\ntarget_lang = 'fra'").serve();
    let answer = ask(&server, "encode", json!({"text": "“so” the", "fields": ["tokens", "offsets"]})).ok();
    let last = answer["count"].as_u64().unwrap() as usize - 2;
    assert_eq!([&answer["tokens"][last], &answer["offsets"][last]], [&json!("▁the"), &json!([4, 8])]);
}

#[test]
fn what_ctranslate2_adds_itself_is_left_out() {
    for (adds, added) in [(false, &["<s>", "</s>"][..]), (true, &[])] {
        let folder = copied("xlm-roberta", &["sentencepiece.bpe.model"], "");
        folder.write("models/copy/tokenizer_config.json", r#"{"tokenizer_class": "XLMRobertaTokenizerFast"}"#);
        folder.write("models/copy/config.json", json!({"add_source_bos": adds, "add_source_eos": adds}).to_string());
        assert_eq!(tokens(&folder.serve(), json!({"text": ""})), added);
    }
}

#[test]
fn a_converted_model_can_take_its_sentencepiece_file_from_elsewhere() {
    let files = ["config.json", "shared_vocabulary.json"];
    assert_fault(&copied("ct2-nllb", &files, ""), "the SentencePiece file that its converter leaves out");
    let folder = copied("ct2-nllb", &files, "model = '../files/packages/nllb/sentencepiece.bpe.model'");
    assert_eq!(tokens(&folder.serve(), json!({"text": "", "lang": "en"})), ["eng_Latn", "</s>"]);
}

#[test]
fn argos_gives_its_prefix_and_keeps_underscores_unless_told() {
    for (keys, text) in [("", "my_file"), ("underscore_to_space = true", "my file")] {
        let server = package("argos", keys).serve();
        assert_eq!(ask(&server, "encode", json!({"text": "a"})).ok()["target_prefix"], json!(["__fr__"]));
        assert_eq!(ask(&server, "decode", json!({"tokens": ["__fr__", "▁my", "_", "file"]})).ok()["text"], text);
    }
}

#[test]
fn an_archive_is_read_only_as_far_as_needed_and_within_a_bound() {
    let (huge, model) = (vec![0; (64 << 20) + 1], file("packages/argos/sentencepiece.model"));
    let folder = config("path = 'a.argosmodel'");
    let metadata = ("a/metadata.json", &b"{}"[..]);
    let members = [metadata, ("a/sentencepiece.model", &model), ("a/model/model.bin", &huge), ("__MACOSX/a", b"")];
    assert_eq!(
        tokens(&folder.write("models/a.argosmodel", zipped(&members)).serve(), json!({"text": "the"})),
        ["▁the"]
    );

    folder.write("models/a.argosmodel", zipped(&[metadata, ("a/sentencepiece.model", &huge)]));
    assert_fault(&folder, "a.argosmodel/a/sentencepiece.model: this file unpacks to more than 64 MiB");
    assert_fault(
        folder.write("models/a.argosmodel", &zipped(&members[..2])[..100]),
        "a.argosmodel: invalid Zip archive",
    );
}

#[test]
fn folders_archives_and_files_are_recognized_by_their_contents() {
    let folder = Folder::with(&[]);
    std::os::unix::fs::symlink(data().join("files/packages/marian"), folder.path().join("models/opus-v1.0")).unwrap();
    folder.write("models/en-fr.argosmodel", file("packages/bpe.argosmodel"));
    folder.write("models/gpt/tokenizer.json", file("huggingface-bytes.json"));
    folder.write("models/gpt/config.json", r#"{"model_type": "gpt2"}"#).write("models/gpt/vocab.txt", "unused");
    folder.write("models/wins/tokenizer.json", file("huggingface-words.json")).write("models/wins/vocab.txt", "unused");
    for (name, contents) in
        [("a", "spm-bpe.model"), ("b", "huggingface-words.json"), ("c", "bpe-v02.codes"), ("d", "bert-vocab.txt")]
    {
        folder.write(name, file(contents)).write(&format!("models/{name}.toml"), format!("path = '../{name}'"));
    }
    let models = folder.serve().get("/v1/models").ok();
    let kinds =
        models["models"].as_array().unwrap().iter().map(|it| (it["name"].as_str().unwrap(), it["kind"].clone()));
    let expected = json!({
        "a": "sentencepiece", "b": "huggingface", "c": "bpe", "d": "bert",
        "en-fr": "argos", "gpt": "huggingface", "opus-v1.0": "marian", "wins": "huggingface",
    });
    assert_eq!(Value::from_iter(kinds), expected);
}

#[test]
fn a_vocabulary_is_recognized_whatever_ends_its_lines() {
    for end in ["\n", "\r\n", "\r", " \n"] {
        let folder = config("path = 'v'");
        let server = folder.write("models/v", ["[UNK]", "[CLS]", "[SEP]", "a"].join(end)).serve();
        assert_eq!(ask(&server, "encode", json!({"text": "a"})).ok()["ids"], json!([1, 3, 2]), "{end:?}");
    }
}

#[test]
fn a_config_may_have_the_numbers_that_only_python_writes() {
    let folder = config("path = 'copy'");
    folder.write("models/copy/vocab.txt", "[UNK]\n\"NaN\n[SEP]");
    folder.write("models/copy/config.json", r#"{"model_type": "bert", "limits": [-Infinity, NaN]}"#);
    folder.write("models/copy/tokenizer_config.json", r#"{"cls_token": "\"NaN", "model_max_length": Infinity}"#);
    assert_eq!(tokens(&folder.serve(), json!({"text": ""})), ["\"NaN", "[SEP]"]);
}

#[test]
fn a_fault_says_what_is_missing_or_on_which_line() {
    assert_fault(
        &copied("t5", &["tokenizer_config.json"], ""),
        "copy: tokend does not recognize this as a model. It looked for",
    );
    assert_fault(
        &config("path = 'm.toml'"),
        "m.toml: tokend does not recognize this file as a model. It looked for a zip",
    );
    assert_fault(&config("path = 'gone'"), "gone: No such file");
    assert_fault(&config("\npath = 'hf://org'"), "m.toml:2: `hf://org` is not of the form");
    assert_fault(&copied("marian", &["source.spm", "target.spm"], ""), "m.toml: this model's ids are in a vocab.json");
    assert_fault(&package("bert", "\nadd_eos = true"), "m.toml:3: unknown key `add_eos`, expected one of `vocab`");
    assert_fault(&package("t5", "add_eos = 'no'"), "m.toml:2: invalid type");
    assert_fault(
        &package("t5", "eos_token = '<end>'"),
        "spiece.model: the vocabulary has no token `<end>`; set `eos_token`",
    );
    let broken = copied("t5", &["spiece.model"], "");
    assert_fault(broken.write("models/copy/tokenizer_config.json", "{\n,"), "tokenizer_config.json:2: key must be");
    let json = config("kind = 'huggingface'\nfile = 't.json'");
    assert_fault(
        json.write("models/t.json", "{\n\"version\": \"1.0\"}"),
        "t.json:2: this is not a valid tokenizer.json",
    );
}

#[test]
fn the_ids_of_an_unknown_or_unnamed_class_are_not_guessed() {
    for (arguments, words) in [
        (r#"{"tokenizer_class": "CamembertTokenizer"}"#, "names `CamembertTokenizer`, which needs a tokenizer.json"),
        (r#"{"model_max_length": 512}"#, "names no `tokenizer_class`"),
    ] {
        let folder = copied("nllb", &["sentencepiece.bpe.model"], "");
        assert_fault(folder.write("models/copy/tokenizer_config.json", arguments), words);
        let server = folder.write("models/m.toml", "path = 'copy'\nconvention = 'mbart'").serve();
        assert_eq!(tokens(&server, json!({"text": "", "lang": "en"})), ["</s>", "en_XX"]);
    }
}

#[test]
fn further_keys_override_a_package_which_then_is_the_model_that_they_would_make() {
    let by_hand = fingerprint(config("kind = 'bert'\nvocab = '../files/bert-vocab.txt'"));
    assert_ne!(fingerprint(package("bert", "")), by_hand);
    assert_eq!(fingerprint(package("bert", "do_lower_case = true")), by_hand);
    assert!(tokens(&package("t5", "add_eos = false").serve(), json!({"text": ""})).is_empty());
}

#[test]
fn a_tokenizer_json_alone_still_takes_a_language() {
    let folder = copied("nllb", &["tokenizer_config.json"], "");
    let json = String::from_utf8(file("huggingface-unigram.json")).unwrap();
    folder.write("models/copy/tokenizer.json", json.replace("<mask>", "eng_Latn").replace("<s>", "fra_Latn"));
    assert_eq!(tokens(&folder.serve(), json!({"text": "the", "lang": "fra_Latn"})), ["fra_Latn", "▁the", "</s>"]);
}

#[test]
fn a_dictionary_is_found_by_its_name_or_in_the_models_own_keys() {
    let japanese = |keys| {
        let folder = config(&format!("path = 'ja'\n{keys}"));
        let arguments = json!({
            "tokenizer_class": "BertJapaneseTokenizer", "do_lower_case": true, "never_split": null,
            "word_tokenizer_type": "mecab", "mecab_kwargs": {"mecab_dic": "ipadic", "normalize_text": true},
        });
        folder.write("models/ja/tokenizer_config.json", arguments.to_string());
        folder.write("models/ja/vocab.txt", file("japanese/vocab.txt"));
        folder
    };
    let by_name = japanese("");
    assert_fault(&by_name, "set its path as `ipadic = \"…\"` under `[dictionaries]` in tokend.toml");
    by_name.write("tokend.toml", "[dictionaries]\nipadic = 'files/japanese/mecab'");
    for server in [by_name.serve(), japanese("[mecab]\ndictionary = '../files/japanese/mecab'").serve()] {
        for row in rows("japanese-mecab").iter().filter(|row| row.request.contains_key("text")) {
            assert_eq!(ask(&server, "encode", row.request.clone().into()).ok()["ids"], row.answer["ids"]);
        }
    }
}

#[test]
fn a_pulled_package_starts_offline_and_no_other_file_comes_down() {
    let hub = MockHub::start(|path| match path.strip_prefix("/org/repo/resolve/v1/") {
        Some("config.json") => response("200 OK", r#"{"model_type": "bert"}"#),
        Some("vocab.txt" | "model.safetensors") => response("200 OK", VOCAB),
        _ => response("404 Not Found", ""),
    });
    let folder = config("path = 'hf://org/repo@v1'");
    assert!(hub.command(&folder, "pull").output().unwrap().status.success());
    for offline in ["0", "1"] {
        let server = Server::ready(hub.command(&folder, "serve").env("HF_HUB_OFFLINE", offline));
        assert_eq!(tokens(&server, json!({"text": "hub"})), ["[CLS]", "hub", "[SEP]"]);
    }
    let requests = hub.requests();
    let names: Vec<_> = requests.iter().map(|head| head.split([' ', '/']).nth(6).unwrap()).collect();
    assert_eq!(
        names,
        [
            "tokenizer_config.json",
            "config.json",
            "special_tokens_map.json",
            "added_tokens.json",
            "tokenizer.json",
            "vocab.txt"
        ]
    );
}

#[test]
fn a_repository_in_which_nothing_was_found_is_searched_again() {
    let folder = config("path = 'hf://org/repo'");
    let empty = MockHub::start(|_| response("404 Not Found", ""));
    let message = String::from_utf8(empty.command(&folder, "pull").output().unwrap().stderr).unwrap();
    assert!(message.contains("model `m`: hf://org/repo: tokend does not recognize this as a model"), "{message}");
    let filled = MockHub::start(|path| match path.ends_with("/vocab.txt") {
        true => response("200 OK", VOCAB),
        false => response("404 Not Found", ""),
    });
    assert!(filled.command(&folder, "check").output().unwrap().status.success());
}
