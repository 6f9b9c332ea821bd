//! Config folders: what is served from them, and how their faults are reported.

use std::fs;

use serde_json::{Value, json};

use crate::server::{Folder, Server, data, tokend};

const VOCAB: &str = "[UNK]\n[CLS]\n[SEP]\na\n\nb\na\ncafé";
const BERT: &str = "kind = 'bert'\nvocab = 'vocab.txt'\n";

fn spm_file() -> Vec<u8> {
    fs::read(data().join("files/spm-char.model")).unwrap()
}

fn names(server: &Server) -> Vec<Value> {
    server.get("/v1/models").ok()["models"].as_array().unwrap().iter().map(|model| model["name"].clone()).collect()
}

#[test]
fn an_id_is_its_line_number_however_the_files_were_saved() {
    type Save = fn(&str) -> Vec<u8>;
    let ways: [Save; 5] = [
        |text| text.into(),
        |text| format!("{text}\n").into(),
        |text| text.replace('\n', "\r").into(),
        |text| format!("\u{feff}{}\r\n", text.replace('\n', " \r\n")).into(),
        |text| format!("\u{feff}{text}").encode_utf16().flat_map(u16::to_le_bytes).collect(),
    ];
    for save in ways {
        let folder = Folder::new();
        folder.write("models/vocab.txt", save(VOCAB)).write("tokend.toml", save("threads = 1"));
        let server =
            folder.write("models/m.TOML", save("kind = 'BERT'\n\nvocab = 'vocab.txt'\nstrip_accents = false")).serve();
        let encoded = server.post("/v1/encode", &json!({"model": "m", "text": "? b a café"})).ok();
        assert_eq!(encoded["ids"], json!([1, 0, 5, 6, 7, 2]));
        assert_eq!(server.post("/v1/decode", &json!({"model": "m", "ids": [3, 6]})).ok()["text"], "a a");
    }
}

#[test]
fn a_fault_stops_the_start_with_its_file_line_and_cause() {
    let spm = "kind = 'sentencepiece'\nmodel = ";
    for (toml, expected) in [
        (format!("{BERT}\nlowercase = true"), "m.toml:4: unknown key `lowercase`"),
        (format!("{BERT}optional = true\nlowercase = true"), "m.toml:4: unknown key `lowercase`"),
        (format!("{BERT}do_lower_case = 'yes'"), "m.toml:3: invalid type: string \"yes\", expected a boolean"),
        (format!("{BERT}description = 'open"), "m.toml:3: "),
        ("\nkind = 'wordpiece'".into(), "m.toml:2: unknown kind `wordpiece`, expected one of `sentencepiece`, `bert`"),
        ("vocab = 'vocab.txt'".into(), "m.toml: missing key `kind`"),
        ("kind = 'bert'".into(), "m.toml: missing key `vocab`"),
        ("kind = 'bert'\nvocab = 'hf://org/model'".into(), "m.toml:2: `hf://org/model` is not of the form"),
        ("kind = 'bert'\nvocab = 'gone.txt'".into(), "gone.txt: No such file"),
        ("kind = 'bert'\nvocab = '../latin1.txt'".into(), "latin1.txt:2: this is not UTF-8"),
        (format!("{BERT}pad_token = '<pad>'"), "vocab.txt: the vocabulary has no token `<pad>`"),
        (format!("{spm}'vocab.txt'"), "vocab.txt: this is not a SentencePiece model"),
        (format!("{spm}'../files/spm-bpe.model'\nadd_bos = true"), "spm-bpe.model: `add_bos` is set, but"),
        (format!("{spm}'a.model'\nties = '0.1'"), "m.toml:3: unknown variant `0.1`, expected `0.2.3` or `0.2.1`"),
        (format!("{BERT}[[examples]]\ntext = 'a'"), "m.toml:3: an example must have the expected `tokens` or `ids`"),
        (
            format!("{BERT}[[examples]]\ntext = 'b'\nids = [1, 5, 2]\n[[examples]]\ntext = 'b'\ntokens = ['b']"),
            r#"m.toml:6: this example expects the tokens ["b"], but the model gives ["[CLS]", "b", "[SEP]"]"#,
        ),
        (format!("{BERT}[[examples]]\ntext = 'b'\nids = [5]"), "m.toml:3: this example expects the ids [5]"),
    ] {
        let folder = Folder::with(&[]);
        folder.write("models/vocab.txt", VOCAB).write("latin1.txt", b"[UNK]\ncaf\xe9\n").write("models/m.toml", &toml);
        for command in ["serve", "check"] {
            let message = folder.fault(command);
            assert!(message.contains(expected), "{toml}\n{message}");
        }
    }
}

#[test]
fn check_reports_every_fault_and_every_sound_model() {
    let folder = Folder::with(&["bert-cased"]);
    let sound = folder.command("check").output().unwrap();
    assert!(sound.status.success() && sound.stdout.starts_with(b"ok bert-cased: bert, "));

    folder.write("tokend.toml", "\nthread = 2").write("models/a.toml", "kind = 1");
    let message = folder.write("models/b.toml", format!("{BERT}optional = true")).fault("check");
    for expected in ["tokend.toml:2: unknown key `thread`", "a.toml:1: ", "model `b`: "] {
        assert!(message.contains(expected), "{message}");
    }
}

#[test]
fn an_optional_model_that_fails_is_reported_and_the_rest_serve() {
    let folder = Folder::with(&["bert-cased"]);
    let server = folder.write("models/gone.toml", format!("{BERT}optional = true")).serve();
    server.get("/readyz").ok();
    server.post("/v1/encode", &json!({"model": "bert-cased", "text": "a"})).ok();
    server.post("/v1/encode", &json!({"model": "gone", "text": "a"})).fails(503, "model_failed", "vocab.txt");
    let described = server.get("/v1/models/gone").ok();
    assert!(described["state"] == "failed" && described["error"].as_str().unwrap().contains("No such file"));
    assert_eq!(server.metric(r#"tokend_model_ready{model="gone"}"#), 0.0);
}

#[test]
fn a_dropped_model_file_is_served_and_what_belongs_to_something_else_is_not() {
    let folder = Folder::new();
    for file in [
        "de.en.spm",
        "upper.MODEL",
        "referred.model",
        "parts/inner.model",
        ".hidden.spm",
        "..data/x",
        "lost+found/x",
        "notes.md",
    ] {
        folder.write(&format!("models/{file}"), spm_file());
    }
    folder.write("models/a.toml", "kind = 'sentencepiece'\nmodel = '../models/referred.model'");
    folder.write("models/b.toml", "kind = 'sentencepiece'\nmodel = './parts/inner.model'");
    assert_eq!(names(&folder.serve()), ["a", "b", "de.en", "upper"]);

    assert!(folder.write("models/a.spm", spm_file()).fault("check").contains("also defines a model called `a`"));
    assert!(folder.write("models/stray/x", "").fault("check").contains("stray: tokend does not recognize this"));
}

#[test]
fn a_folder_without_models_in_it_is_explained() {
    let folder = Folder::new();
    let output = tokend("check").arg("--config").arg(folder.path().join("models")).output().unwrap();
    assert!(!output.status.success() && String::from_utf8(output.stderr).unwrap().contains("`models/NAME.toml`"));
}

#[test]
fn a_flag_beats_a_variable_which_beats_the_file() {
    let folder = Folder::with(&["bert-cased"]);
    folder.write("tokend.toml", "max_text_bytes = 1");
    let (variable, flag) = ([("TOKEND_MAX_TEXT_BYTES", "2")], ["--max-text-bytes", "3"]);
    for (variables, flags, limit) in [(&[][..], &[][..], 1), (&variable, &[], 2), (&variable, &flag, 3)] {
        let server = Server::ready(folder.command("serve").envs(variables.iter().copied()).args(flags));
        let reply = server.post("/v1/encode", &json!({"model": "bert-cased", "text": "long"}));
        reply.fails(413, "text_too_large", &format!("the limit is {limit};"));
    }
}

#[test]
fn without_a_flag_it_reads_the_config_folder_here_or_else_starts_offline_with_the_built_in_models() {
    let here = Folder::new();
    let serve = || Server::ready(tokend("serve").current_dir(here.path()).env("HF_HOME", here.path()));
    let built_in = serve();
    built_in.get("/readyz").ok();
    assert!(["t5", "bert-uncased", "bert-multilingual"].iter().all(|&name| names(&built_in).contains(&name.into())));
    assert_eq!(
        built_in.post("/v1/encode", &json!({"model": "icu", "text": "a b"})).ok()["tokens"],
        json!(["a", "▁", "b"])
    );

    here.write("config/models/mine.spm", spm_file());
    assert_eq!(names(&serve()), ["mine"]);
}
