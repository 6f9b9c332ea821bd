//! Starting, logging and stopping.

use std::net::TcpStream;
use std::sync::mpsc;

use serde_json::{Value, json};

use crate::mock_hub::{MockHub, VOCAB, folder_for, response};
use crate::raw::Raw;
use crate::server::{Folder, Server, eventually};

const BODY: &str = r#"{"model": "bert-cased", "text": "a", "fields": []}"#;

/// A hub that holds each answer until it is told to go on.
fn slow_hub() -> (MockHub, mpsc::Sender<()>) {
    let (release, held) = mpsc::channel();
    (MockHub::start(move |_| held.recv().map_or(String::new(), |()| response("200 OK", VOCAB))), release)
}

#[test]
fn while_a_model_loads_the_server_is_healthy_but_not_ready() {
    let ((hub, release), folder) = (slow_hub(), folder_for("hf://org/repo/vocab.txt"));
    folder.write("models/vocab.txt", VOCAB).write("models/z.toml", "kind = 'bert'\nvocab = 'vocab.txt'");
    let mut server = Server::listening(&mut hub.command(&folder, "serve"));
    assert_eq!(server.wait_for("loaded")["model"], "z");

    server.get("/healthz").ok();
    server.get("/readyz").fails(503, "loading", "loading");
    assert_eq!(server.get("/v1/models/m").ok()["state"], "loading");
    let early = server.post("/v1/encode", &json!({"model": "m", "text": "hub"}));
    assert_eq!((early.status, early.header("retry-after")), (503, "1"));

    release.send(()).unwrap();
    server.wait_for("ready");
    server.get("/readyz").ok();
}

#[test]
fn on_sigterm_readiness_fails_while_it_still_serves() {
    let mut server = Folder::with(&["bert-cased"]).serve_with(&["--drain-seconds", "600"]);
    server.terminate();
    server.wait_for("stopping");
    server.get("/readyz").fails(503, "stopping", "another");
    server.get("/healthz").ok();
    let reply = server.send("/v1/encode", &[], BODY);
    assert_eq!((reply.status, reply.header("connection")), (200, "close"));
}

#[test]
fn then_it_stops_accepting_finishes_what_it_took_and_exits_cleanly() {
    let server = Server::with(&["bert-cased"]);
    let (_idle, mut client) = (Raw::connect(&server), Raw::begin(&server, BODY.len()));
    server.terminate();
    eventually("connections are refused", || TcpStream::connect(&server.address).is_err());

    assert_eq!(client.send(BODY).answer().unwrap().ok(), json!({"count": 3}));
    let (status, log) = server.finish();
    assert!(status.success() && !log.contains("deadline"), "{log}");
}

#[test]
fn neither_a_stalled_client_nor_a_download_holds_up_the_stop() {
    let ((hub, _release), folder) = (slow_hub(), folder_for("hf://org/repo/vocab.txt"));
    let server = Server::listening(hub.command(&folder, "serve").args(["--stop-seconds", "0"]));
    let _stalled = Raw::begin(&server, 100);
    server.terminate();
    let (status, log) = server.finish();
    assert!(status.success() && log.contains("still open at the deadline"), "{log}");
}

#[test]
fn an_address_in_use_is_named() {
    let server = Server::with(&["bert-cased"]);
    let output = Folder::with(&["bert-cased"]).command("serve").args(["--listen", &server.address]).output().unwrap();
    assert!(String::from_utf8(output.stderr).unwrap().contains(&format!("cannot listen on {}", server.address)));
    assert_eq!(output.status.code(), Some(1));
}

#[test]
fn even_the_debug_log_is_json_and_holds_nothing_that_a_client_wrote() {
    let folder = Folder::with(&["bert-cased"]);
    let server = Server::ready(folder.command("serve").env("TOKEND_LOG_LEVEL", "DEBUG"));
    server.post("/v1/encode", &json!({"model": "bert-cased", "text": "secret"}));
    server.post("/v1/encode", &json!({"model": "secret", "text": "a"}));
    server.post("/v1/decode", &json!({"model": "bert-cased", "ids": ["secret"]}));
    server.terminate();
    let (_, log) = server.finish();
    let events = log.lines().map(|line| serde_json::from_str::<Value>(line).unwrap());
    let statuses: Vec<_> =
        events.filter(|event| event["message"] == "request").map(|event| event["status"].clone()).collect();
    assert_eq!(statuses, [200, 404, 400]);
    assert!(!log.contains("secret"), "{log}");
}

#[test]
fn a_request_id_is_returned_and_logged() {
    let mut server = Server::with(&["bert-cased"]);
    let mut id_for = |given| {
        let id = server.send("/v1/encode", &[("x-request-id", given)], "{").header("x-request-id").to_owned();
        assert_eq!(server.wait_for("request")["id"], id);
        id
    };
    assert_eq!(id_for("job-7/a"), "job-7/a");
    let made = [id_for(""), id_for("my secret text")];
    assert!(made[0] != made[1] && made.iter().all(|id| u64::from_str_radix(id, 16).is_ok()), "{made:?}");
}

#[test]
fn a_shell_gets_completions_for_the_flags() {
    let script = crate::server::tokend("completions").arg("bash").output().unwrap().stdout;
    assert!(String::from_utf8(script).unwrap().contains("--max-body-bytes"));
}
