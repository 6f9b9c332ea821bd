//! Starting, logging and stopping.

use std::io::{Read, Write};
use std::net::TcpStream;
use std::sync::mpsc;

use serde_json::{Value, json};

use crate::mock_hub::{MockHub, VOCAB, folder_for, response};
use crate::server::{Folder, Server};

const BODY: &str = r#"{"model": "bert-cased", "text": "a", "fields": []}"#;

/// A hub that holds each answer until it is told to go on.
fn slow_hub() -> (MockHub, mpsc::Sender<()>) {
    let (release, held) = mpsc::channel();
    (MockHub::start(move |_| held.recv().map_or(String::new(), |()| response("200 OK", VOCAB))), release)
}

/// A request that the server has taken, and whose body it awaits.
fn open_request(server: &Server) -> TcpStream {
    let mut stream = TcpStream::connect(&server.address).unwrap();
    let length = BODY.len();
    write!(stream, "POST /v1/encode HTTP/1.1\r\nhost: x\r\nexpect: 100-continue\r\ncontent-length: {length}\r\n\r\n")
        .unwrap();
    let mut interim = [0; 25];
    stream.read_exact(&mut interim).unwrap();
    assert_eq!(&interim, b"HTTP/1.1 100 Continue\r\n\r\n");
    stream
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
fn on_sigterm_it_finishes_what_it_took_and_exits_cleanly() {
    let mut server = Server::with(&["bert-cased"]);
    let _idle = TcpStream::connect(&server.address).unwrap();
    let mut stream = open_request(&server);
    server.terminate();
    server.wait_for("stopping");

    stream.write_all(BODY.as_bytes()).unwrap();
    let mut reply = String::new();
    stream.read_to_string(&mut reply).unwrap();
    assert!(reply.starts_with("HTTP/1.1 200") && reply.ends_with(r#"{"count":3}"#), "{reply}");
    let (status, log) = server.finish();
    assert!(status.success() && !log.contains("deadline"), "{log}");
}

#[test]
fn neither_a_stalled_client_nor_a_download_holds_up_the_stop() {
    let ((hub, _release), folder) = (slow_hub(), folder_for("hf://org/repo/vocab.txt"));
    let server = Server::listening(hub.command(&folder, "serve").args(["--stop-seconds", "0"]));
    let _stalled = open_request(&server);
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
