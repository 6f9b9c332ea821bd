//! Downloads, from a mock hub.

mod failures;
mod offline;
mod proxies;
mod token;

use std::process::{Command, Stdio};
use std::sync::{Arc, Barrier};
use std::{env, fs};

use serde_json::json;

use crate::mock_hub::{MockHub, VOCAB, folder_for, response};
use crate::server::{Folder, Server};

const FILE: &str = "hf://org/repo/vocab.txt";
const CONFIG: &str = r#"{"tokenizer_class": "BertTokenizer"}"#;
/// The ids of `hub` in [`VOCAB`].
const IDS: &str = "1 3 2\n";
/// Nothing can listen on port 0.
const NOWHERE: &str = "http://127.0.0.1:0";

/// The standard output of a command that succeeds.
#[track_caller]
fn output(command: &mut Command) -> String {
    let output = command.output().unwrap();
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    String::from_utf8(output.stdout).unwrap()
}

/// Checks that a command fails with a message that holds `words`, and returns the message.
#[track_caller]
fn fails(command: &mut Command, words: &str) -> String {
    let output = command.output().unwrap();
    let message = String::from_utf8(output.stderr).unwrap();
    assert!(output.status.code() == Some(1) && message.contains(words), "{message}");
    message
}

/// A hub's answer, if each of its repositories is a BERT model.
fn bert(path: &str) -> String {
    match path.rsplit('/').next() {
        Some("tokenizer_config.json") => response("200 OK", CONFIG),
        Some("vocab.txt") => response("200 OK", VOCAB),
        _ => response("404 Not Found\r\nx-error-code: EntryNotFound", ""),
    }
}

/// A command that prints the ids of `hub`.
fn encode(hub: &MockHub, folder: &Folder, model: &str) -> Command {
    let mut command = hub.command(folder.write("in.txt", "hub\n"), "encode");
    command.args(["--model", model, "--format", "ids", "--input"]).arg(folder.path().join("in.txt"));
    command
}

#[test]
fn a_file_is_downloaded_once_for_all_models_and_all_runs() {
    let hub = MockHub::start(|_| response("200 OK", VOCAB));
    let folder = folder_for("hf://org/repo@v2/my dir/vocab.txt");
    folder.write("models/twin.toml", fs::read(folder.path().join("models/m.toml")).unwrap());
    assert!(hub.command(&folder, "pull").output().unwrap().status.success());

    for offline in ["0", "1"] {
        let server = Server::ready(hub.command(&folder, "serve").env("HF_HUB_OFFLINE", offline));
        assert_eq!(server.post("/v1/encode", &json!({"model": "twin", "text": "hub"})).ok()["ids"], json!([1, 3, 2]));
    }
    let requests = hub.requests();
    assert_eq!(requests.len(), 1);
    assert!(requests[0].starts_with("GET /org/repo/resolve/v2/my%20dir/vocab.txt "), "{requests:?}");
    assert!(!requests[0].contains("authorization"));
}

#[test]
fn two_processes_may_download_one_file_at_once() {
    let (folder, both_asked) = (folder_for("hf://org/repo/vocab.txt"), Arc::new(Barrier::new(2)));
    let pulls = [both_asked.clone(), both_asked].map(|both_asked| {
        let hub = MockHub::start(move |_| {
            both_asked.wait();
            response("200 OK", VOCAB)
        });
        hub.command(&folder, "pull").stdout(Stdio::null()).spawn().unwrap()
    });
    assert_eq!(pulls.map(|mut pull| pull.wait().unwrap().success()), [true, true]);
    let files = fs::read_dir(folder.path().join("hf/tokend/org/repo/main")).unwrap();
    assert_eq!(files.map(|file| fs::read_to_string(file.unwrap().path()).unwrap()).collect::<Vec<_>>(), [VOCAB]);
}

#[test]
fn a_corpus_command_takes_a_repository_or_a_file_as_its_model() {
    let (hub, folder) = (MockHub::start(bert), Folder::new());
    for model in ["hf://org/repo", "HF://org/repo@v1/", "hf://org/repo/sub", FILE] {
        assert_eq!(output(&mut encode(&hub, &folder, model)), IDS, "{model}");
    }
    let mut decode = hub.command(folder.write("in.ids", IDS), "decode");
    decode.current_dir(folder.path()).args("--model hf://org/repo --format ids --input in.ids --output out".split(' '));
    output(&mut decode);
    assert_eq!(fs::read_to_string(folder.path().join("out")).unwrap(), "hub\n");
    fails(&mut encode(&hub, &folder, "hf://org"), "is not of the form hf://owner/repo");
}

/// The library reads its own process's variables, so this test runs itself again with those of a mock.
#[test]
fn the_library_takes_a_repository_as_its_model() {
    if env::var_os("TOKEND_TEST_CHILD").is_some() {
        return assert_eq!(tokend::Tokenizer::load("hf://org/repo").unwrap().encode("hub").unwrap().ids, [1, 3, 2]);
    }
    let (hub, home, mut child) = (MockHub::start(bert), Folder::new(), Command::new(env::current_exe().unwrap()));
    child.args(["--exact", "hub::the_library_takes_a_repository_as_its_model"]).env_clear();
    output(child.env("TOKEND_TEST_CHILD", "1").env("HOME", home.path()).env("HF_ENDPOINT", &hub.url));
    assert!(home.path().join(".cache/huggingface/tokend/org/repo/main/vocab.txt").is_file());
}

#[test]
fn a_revision_may_have_slashes() {
    for revision in ["refs/pr/1", "refs%2Fpr%2F1"] {
        let (hub, folder, model) = (MockHub::start(bert), Folder::new(), format!("hf://org/repo@{revision}"));
        assert_eq!(output(&mut encode(&hub, &folder, &model)), IDS);
        let requests = hub.requests();
        assert!(requests.iter().all(|head| head.starts_with("GET /org/repo/resolve/refs%2Fpr%2F1/")), "{requests:?}");
        assert_eq!(output(&mut encode(&hub, &folder, &model)), IDS);
        assert_eq!(hub.requests(), requests);
    }
}

#[test]
fn a_tilde_or_a_variable_in_hf_home_is_expanded() {
    for home in ["~/hub-files", "$HOME/hub-files", "${HOME}/hub-files"] {
        let (hub, folder) = (MockHub::start(bert), folder_for(FILE));
        let mut pull = hub.command(&folder, "pull");
        output(pull.current_dir(folder.path()).env("HOME", folder.path()).env("HF_HOME", home));
        assert!(folder.path().join("hub-files/tokend/org/repo/main/vocab.txt").is_file(), "{home}");
    }
}
