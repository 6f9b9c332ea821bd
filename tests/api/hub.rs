//! Downloads, from a mock hub.

use std::fs;
use std::process::{Command, Stdio};
use std::sync::{Arc, Barrier};

use serde_json::json;

use crate::mock_hub::{MockHub, VOCAB, folder_for, response};
use crate::server::Server;

fn fault(command: &mut Command) -> String {
    let output = command.output().unwrap();
    assert_eq!(output.status.code(), Some(1));
    String::from_utf8(output.stderr).unwrap()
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
fn offline_nothing_is_asked_of_the_hub() {
    let hub = MockHub::start(|_| response("200 OK", VOCAB));
    let message = fault(hub.command(&folder_for("hf://org/repo/vocab.txt"), "check").env("HF_HUB_OFFLINE", "TRUE"));
    assert!(message.contains("hf://org/repo/vocab.txt: not downloaded yet, and HF_HUB_OFFLINE is set"), "{message}");
    assert_eq!(hub.requests().len(), 0);
}

#[test]
fn the_token_follows_a_redirect_within_the_hub_and_is_never_printed() {
    let hub = MockHub::start(|path| match path {
        "/moved" => response("200 OK", VOCAB),
        _ => response("307 Temporary Redirect\r\nlocation: /moved", ""),
    });
    let folder = folder_for("hf://org/repo/vocab.txt");
    let mut server =
        Server::listening(hub.command(&folder, "serve").env("HF_TOKEN", "hf_secret").args(["--log-level", "debug"]));
    assert!(!server.wait_for("downloaded").to_string().contains("hf_secret"));
    server.terminate();
    assert!(!server.finish().1.contains("hf_secret"));
    assert_eq!(hub.requests().iter().filter(|head| head.contains("authorization: Bearer hf_secret")).count(), 2);
}

#[test]
fn the_token_does_not_follow_a_redirect_to_another_host() {
    let store = MockHub::start(|_| response("200 OK", VOCAB));
    let redirect = format!("302 Found\r\nlocation: {}blob", store.url.replace("127.0.0.1", "localhost"));
    let hub = MockHub::start(move |_| response(&redirect, ""));
    let folder = folder_for("hf://org/repo/vocab.txt");
    assert!(hub.command(&folder, "pull").env("HF_TOKEN", "hf_secret").output().unwrap().status.success());
    let saw_token = |host: &MockHub| host.requests().iter().map(|head| head.contains("hf_secret")).collect::<Vec<_>>();
    assert_eq!([saw_token(&hub), saw_token(&store)], [[true], [false]]);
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
fn a_refusal_says_what_to_check() {
    for (status, words) in
        [("404 Not Found", "the file name"), ("401 Unauthorized", "HF_TOKEN"), ("429 Slow", "try again")]
    {
        let hub = MockHub::start(move |_| response(status, "no"));
        let message = fault(&mut hub.command(&folder_for("hf://org/repo/vocab.txt"), "pull"));
        assert!(message.contains("model `m`: hf://org/repo/vocab.txt: ") && message.contains(words), "{message}");
    }
}

#[test]
fn a_download_that_is_cut_short_leaves_nothing_behind() {
    let folder = folder_for("hf://org/repo/vocab.txt");
    folder.write("tokend.toml", "download_dir = 'files'");
    let cut = MockHub::start(|_| response("200 OK", VOCAB).replace("hub\n", ""));
    assert!(fault(&mut cut.command(&folder, "pull")).contains("the download from"));
    let downloads = folder.path().join("files/org/repo/main");
    assert_eq!(fs::read_dir(&downloads).unwrap().count(), 0);

    let whole = MockHub::start(|_| response("200 OK", VOCAB));
    assert!(whole.command(&folder, "pull").output().unwrap().status.success());
    assert_eq!(fs::read_to_string(downloads.join("vocab.txt")).unwrap(), VOCAB);
}
