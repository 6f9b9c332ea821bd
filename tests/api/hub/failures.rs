//! Downloads that fail: what is tried again, what the message says, and what is left on disk.

use std::fs;
use std::process::Command;
use std::time::{Duration, Instant};

use walkdir::WalkDir;

use super::{FILE, NOWHERE, encode, fails, output};
use crate::mock_hub::{MockHub, VOCAB, folder_for, response};
use crate::server::{Folder, Server, eventually};

fn stored_files(folder: &Folder) -> usize {
    WalkDir::new(folder.path().join("hf")).into_iter().flatten().filter(|entry| entry.file_type().is_file()).count()
}

#[test]
fn a_refusal_says_what_to_do_and_is_not_tried_again() {
    for (status, words) in [
        ("404 Not Found", "the file name"),
        ("404 Not Found\r\nx-error-code: RevisionNotFound", "has no revision `main`"),
        ("401 Unauthorized", "run `hf auth login` or set HF_TOKEN"),
        ("404 Not Found\r\nx-error-code: RepoNotFound", "the repository's name"),
        ("403 Forbidden\r\nx-error-code: GatedRepo", "is gated; ask for access at http://127.0.0.1:"),
        ("429 Too Many Requests\r\nretry-after: 3600", "try again in 3600 s"),
        ("429 Too Many Requests\r\nratelimit: \"resolvers\";r=0;t=280", "try again in 280 s"),
    ] {
        let hub = MockHub::start(move |_| response(status, "no"));
        let message = fails(&mut hub.command(&folder_for(FILE), "pull"), words);
        assert!(message.contains("model `m`: hf://org/repo/vocab.txt: "), "{message}");
        assert_eq!(hub.requests().len(), 1, "{status}");
    }
}

#[test]
fn an_unknown_revision_is_not_taken_for_an_empty_package() {
    let hub = MockHub::start(|_| response("404 Not Found\r\nx-error-code: RevisionNotFound", ""));
    fails(&mut encode(&hub, &Folder::new(), "hf://org/repo@refs%2Fpr%2F9"), "has no revision `refs/pr/9`");
}

#[test]
fn a_busy_hub_and_a_broken_connection_are_tried_again() {
    let (cut, whole) = (response("200 OK", VOCAB).replace("hub\n", ""), response("200 OK", VOCAB));
    for failure in [response("429 Slow", ""), response("500 Oops", ""), response("503 Away", ""), String::new(), cut] {
        let (hub, folder) = (MockHub::answering(&[failure, whole.clone()]), folder_for(FILE));
        output(&mut hub.command(&folder, "pull"));
        assert_eq!(fs::read_to_string(folder.path().join("hf/tokend/org/repo/main/vocab.txt")).unwrap(), VOCAB);
        assert_eq!((hub.requests().len(), stored_files(&folder)), (2, 1));
    }
}

#[test]
fn an_optional_model_blocks_no_pull_and_the_server_tries_it_again_by_itself() {
    let missing = response("404 Not Found", "");
    let hub = MockHub::answering(&[missing.clone(), missing.clone(), missing, response("200 OK", VOCAB)]);
    let folder = Folder::new();
    folder.write("models/m.toml", format!("optional = true\nkind = 'bert'\nvocab = '{FILE}'"));
    let pulled = hub.command(&folder, "pull").output().unwrap();
    assert!(pulled.status.success() && pulled.stderr.starts_with(b"warning: optional model `m`"));
    let server = Server::ready(&mut hub.command(&folder, "serve"));
    eventually("it loads", || server.get("/v1/models/m").ok()["state"] == "ready");
    assert_eq!(hub.requests().len(), 4);
}

#[test]
fn a_new_version_whose_download_failed_takes_over_once_it_comes() {
    let hub = MockHub::answering(&[response("404 Not Found", ""), response("200 OK", VOCAB)]);
    let folder = Folder::new();
    let mut server = Server::ready(&mut hub.command(folder.write("models/m.toml", "kind = 'moses'"), "serve"));
    folder.write("models/m.toml", format!("kind = 'bert'\nvocab = '{FILE}'"));
    server.signal(rustix::process::Signal::HUP);
    assert_eq!(server.wait_for("reloaded")["failed"], 1);
    eventually("it takes over", || server.get("/v1/models/m").ok()["kind"] == "bert");
}

#[test]
fn a_retry_waits_as_long_as_the_hub_asks() {
    let hub = MockHub::answering(&[response("429 Slow\r\nretry-after: 2", ""), response("200 OK", VOCAB)]);
    let started = Instant::now();
    output(&mut hub.command(&folder_for(FILE), "pull"));
    assert!(started.elapsed() >= Duration::from_secs(2));
}

#[test]
fn a_download_that_is_always_cut_short_ends_and_leaves_nothing_behind() {
    let hub = MockHub::start(|_| response("200 OK", &VOCAB.repeat(100)).replacen("hub\n", "", 1));
    let folder = folder_for(FILE);
    fails(&mut hub.command(&folder, "pull"), "the download from");
    assert_eq!((hub.requests().len(), stored_files(&folder)), (6, 0));
}

#[test]
fn a_redirect_loop_ends() {
    let hub = MockHub::start(|_| response("302 Found\r\nlocation: /again", ""));
    fails(&mut hub.command(&folder_for(FILE), "pull"), "too many redirects");
}

#[test]
fn an_unreachable_hub_is_named_without_its_password() {
    let folder = folder_for(FILE);
    let mut pull = folder.command("pull");
    pull.env_remove("HF_HUB_OFFLINE").env("HF_ENDPOINT", NOWHERE.replace("//", "//me:secret@"));
    assert!(!fails(&mut pull, "cannot reach 127.0.0.1:0").contains("secret"));
}

#[test]
fn a_login_page_is_never_stored() {
    for page in [
        response("200 OK", "\u{feff}\n<!DOCTYPE html><title>Log in</title>"),
        response("200 OK\r\ncontent-type: text/html; charset=utf-8", "<!-- portal --><form></form>"),
    ] {
        let (hub, folder) = (MockHub::answering(&[page]), folder_for(FILE));
        fails(&mut hub.command(&folder, "pull"), "sent a web page");
        fails(&mut encode(&hub, &folder, "hf://org/repo"), "sent a web page");
        assert_eq!(stored_files(&folder), 0);
    }
}

#[test]
fn a_disk_without_room_is_not_reported_as_a_failed_download() {
    let (hub, folder) = (MockHub::start(|_| response("200 OK", &VOCAB.repeat(1000))), folder_for(FILE));
    let (pull, mut limited) = (hub.command(&folder, "pull"), Command::new("/bin/sh"));
    // A limit on a file's size makes a write fail partway, as a full disk does.
    limited.args(["-c", "trap '' XFSZ; ulimit -f 8; exec \"$@\"", "sh"]).arg(pull.get_program()).args(pull.get_args());
    limited.env_clear().envs(pull.get_envs().filter_map(|(name, value)| Some((name, value?))));
    assert!(!fails(&mut limited, "cannot write to").contains("the download from"));
    assert_eq!((hub.requests().len(), stored_files(&folder)), (1, 0));
}
