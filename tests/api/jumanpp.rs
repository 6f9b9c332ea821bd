//! A model whose words come from another program, which may hang, crash or babble.

use std::collections::HashSet;
use std::io::{ErrorKind, Write};
use std::net::TcpStream;
use std::thread;

use serde_json::{Value, json};

use crate::server::{Folder, Reply, Server};

fn folder(table: &str) -> Folder {
    let folder = Folder::with(&["bert-cased"]);
    let keys = "kind = 'bert-japanese'\nvocab = '../files/japanese/vocab.txt'\ndo_subword_tokenize = false";
    folder.write("models/ja.toml", format!("{keys}\nword_tokenizer_type = 'jumanpp'\n[jumanpp]\n{table}"));
    folder
}

fn stand_in(more: &str) -> Folder {
    folder(&format!("command = '../files/japanese/jumanpp'\n{more}"))
}

fn encode(server: &Server, text: &str) -> Reply {
    let body = json!({"model": "ja", "text": text, "add_special_tokens": false});
    server.send("/v1/encode", &[("cache-control", "no-store")], body.to_string())
}

fn process(server: &Server) -> Value {
    encode(server, "PID").ok()["tokens"][0].clone()
}

#[test]
fn a_misbehaving_process_fails_its_item_only() {
    let folder = stand_in("timeout_seconds = 2");
    let server = folder.serve();
    let faults = [
        ("HANG", "did not respond"),
        ("CRASH", "exited"),
        ("BABBLE", "unknown format"),
        ("SILENCE", "no word"),
        ("FLOOD", "Juman++"),
    ];
    let texts: Vec<_> = faults.iter().flat_map(|(fault, _)| [fault, "山川"]).collect();
    let reply = server.post("/v1/batch/encode", &json!({"model": "ja", "texts": texts})).ok();
    for ((fault, cause), [failed, next]) in faults.iter().zip(reply["results"].as_array().unwrap().as_chunks().0) {
        let message = failed["error"]["message"].as_str().expect(fault);
        assert!(message.contains(cause) && !message.contains(fault), "{message}");
        assert_eq!(next["tokens"], json!(["[CLS]", "山", "川", "[SEP]"]));
    }
}

#[test]
fn a_process_is_kept_until_it_fails_and_a_failure_is_not_cached() {
    let folder = stand_in("");
    let server = folder.serve();
    let first = process(&server);
    assert_eq!(process(&server), first);
    for _ in 0..2 {
        let reply = server.post("/v1/encode", &json!({"model": "ja", "text": "CRASH"}));
        reply.fails(503, "tokenizer_failed", "Juman++ exited");
        assert_eq!(reply.header("x-cache"), "miss");
    }
    assert_ne!(process(&server), first);
}

#[test]
fn no_more_processes_run_than_are_allowed() {
    let folder = stand_in("processes = 2");
    let server = Server::ready(folder.command("serve").args(["--threads", "6"]));
    let seen: HashSet<_> = thread::scope(|scope| {
        let clients = [(); 6].map(|()| scope.spawn(|| [(); 30].map(|()| process(&server))));
        clients.into_iter().flat_map(|client| client.join().unwrap()).collect()
    });
    assert!(seen.len() <= 2, "{seen:?}");
}

#[test]
fn a_waiting_request_holds_up_no_small_one() {
    let folder = stand_in("timeout_seconds = 60");
    let server = Server::ready(folder.command("serve").args(["--threads", "1"]));
    let (mut waiting, body) = (TcpStream::connect(&server.address).unwrap(), r#"{"model": "ja", "text": "HANG"}"#);
    write!(waiting, "POST /v1/encode HTTP/1.1\r\nhost: tokend\r\ncontent-length: {}\r\n\r\n{body}", body.len())
        .unwrap();
    for _ in 0..50 {
        server.post("/v1/encode", &json!({"model": "bert-cased", "text": "river"})).ok();
    }
    waiting.set_nonblocking(true).unwrap();
    assert_eq!(waiting.peek(&mut [0]).unwrap_err().kind(), ErrorKind::WouldBlock);
}

#[test]
fn a_program_that_does_not_start_or_answer_fails_the_load() {
    assert!(folder("command = 'no-such-jumanpp'").fault("check").contains("no-such-jumanpp: cannot start Juman++"));
    assert!(folder("command = ['sh', '-c', 'exit']").fault("check").contains("sh: Juman++ exited"));
}
