//! Clients that hold a connection and do little with it.

use std::io::{self, Read, Write};
use std::net::TcpStream;
use std::thread;
use std::time::Duration;

use rustix::process::{Pid, Resource, Rlimit, getrlimit, prlimit, setrlimit};
use serde_json::json;

use crate::raw::Raw;
use crate::server::{Folder, Server, eventually};

const BODY: &str = r#"{"model": "bert-cased", "text": "a", "fields": []}"#;
const HALF_A_HEAD: &str = "POST /v1/encode HTTP/1.1\r\nx-slow: ";

fn impatient() -> Server {
    Folder::with(&["bert-cased"]).serve_with(&["--idle-seconds", "1", "--stall-seconds", "1"])
}

/// Every other one has begun a request's head.
fn loiterers(server: &Server, count: usize) -> Vec<Raw> {
    let mut all: Vec<_> = (0..count).map(|_| Raw::connect(server)).collect();
    all.iter_mut().step_by(2).for_each(|raw| assert!(raw.try_send(HALF_A_HEAD)));
    all
}

fn is_served(raw: &mut Raw) -> bool {
    raw.request("POST /v1/encode", "", BODY).answer().is_ok_and(|reply| reply.status == 200)
}

#[test]
fn a_silent_client_is_dropped_before_and_after_a_request() {
    let server = impatient();
    let (mut fresh, mut used) = (Raw::connect(&server), Raw::connect(&server));
    assert!(is_served(&mut used));
    assert!(fresh.is_dropped() && used.is_dropped());
}

#[test]
fn a_client_that_trickles_its_head_or_its_body_is_dropped() {
    let server = impatient();
    let (mut in_head, mut in_body) = (Raw::connect(&server), Raw::begin(&server, 1 << 20));
    in_head.send(HALF_A_HEAD);
    eventually("both are dropped", || !in_head.try_send("a") & !in_body.try_send(" "));
    Raw::begin(&server, 10).answer().unwrap().fails(408, "too_slow", "stall_seconds");
}

#[test]
fn a_client_that_does_not_read_is_dropped_and_its_answer_freed() {
    let server = impatient();
    let huge = json!({"model": "bert-cased", "text": "a", "padding": "max_length", "max_length": 1_000_000});
    let mut client = Raw::connect(&server);
    client.request("POST /v1/encode", "", huge.to_string());
    server.wait_for_metric(r#"tokend_requests_total{model="bert-cased",route="/v1/encode",status="200"}"#, 1.0);
    server.wait_for_metric(r#"tokend_in_flight_bytes{part="answers"}"#, 0.0);
    assert!(client.is_dropped());
}

#[test]
#[cfg(target_os = "linux")]
fn a_client_that_reads_slowly_but_steadily_gets_its_whole_answer() {
    let server = Folder::with(&["bert-cased"]).serve_with(&["--stall-seconds", "3"]);
    let huge = json!({"model": "bert-cased", "text": "a", "padding": "max_length", "max_length": 1_000_000});
    let mut stream = TcpStream::connect(&server.address).unwrap();
    let head = format!("POST /v1/encode HTTP/1.1\r\nconnection: close\r\ncontent-length: {}", huge.to_string().len());
    write!(stream, "{head}\r\n\r\n{huge}").unwrap();
    for _ in 0..50 {
        stream.read_exact(&mut [0; 20_000]).unwrap();
        thread::sleep(Duration::from_millis(100));
    }
    assert!(io::read_to_string(stream).unwrap().ends_with(r#""truncated":0}"#));
}

#[test]
fn two_thousand_idle_and_trickling_connections_leave_requests_served() {
    let maximum = getrlimit(Resource::Nofile).maximum;
    setrlimit(Resource::Nofile, Rlimit { current: maximum, maximum }).unwrap();
    let server = Server::with(&["bert-cased"]);
    let mut crowd = loiterers(&server, 2000);
    for _ in 0..3 {
        crowd.iter_mut().step_by(2).for_each(|raw| assert!(raw.try_send("a")));
        assert!(is_served(&mut Raw::connect(&server)));
    }
}

#[test]
fn at_the_cap_the_idlest_connection_makes_room_and_a_busy_one_stays() {
    let server = Folder::with(&["bert-cased"]).serve_with(&["--max-connections", "4", "--stall-seconds", "600"]);
    let (mut busy, mut crowd) = (Raw::begin(&server, BODY.len()), loiterers(&server, 3));
    assert!(is_served(&mut Raw::connect(&server)));
    assert!(crowd[0].is_dropped() && is_served(&mut crowd[1]));
    busy.send(BODY).answer().unwrap().ok();
}

#[test]
fn with_no_idle_connection_one_that_trickles_its_body_makes_room() {
    let server = Folder::with(&["bert-cased"]).serve_with(&["--max-connections", "3", "--stall-seconds", "600"]);
    let mut crowd = [(); 3].map(|()| Raw::begin(&server, 1000));
    assert!(is_served(&mut Raw::connect(&server)) && crowd[0].is_dropped());
}

#[test]
#[cfg(target_os = "linux")]
fn a_slow_reader_gives_up_room_that_others_need() {
    let flags = ["--stall-seconds", "2", "--max-answer-bytes", "12000000", "--max-unsent-bytes", "12000000"];
    let server = Folder::with(&["bert-cased"]).serve_with(&flags);
    let huge =
        json!({"model": "bert-cased", "text": "a", "padding": "max_length", "max_length": 1_000_000}).to_string();
    let mut stream = TcpStream::connect(&server.address).unwrap();
    write!(stream, "POST /v1/encode HTTP/1.1\r\ncontent-length: {}\r\n\r\n{huge}", huge.len()).unwrap();
    stream.read_exact(&mut [0]).unwrap();
    // At 100 KB a second it would be read for longer than this waits.
    eventually("there is room", || {
        let _ = stream.read(&mut [0; 1000]);
        server.metric(r#"tokend_in_flight_bytes{part="answers"}"#) == 0.0
    });
}

#[test]
#[cfg(target_os = "linux")]
fn running_out_of_file_descriptors_does_the_same() {
    let server = Folder::with(&["bert-cased"]).serve_with(&["--idle-seconds", "600"]);
    let few = Rlimit { current: Some(40), maximum: Some(40) };
    prlimit(Some(Pid::from_child(&server.process)), Resource::Nofile, few).unwrap();
    let mut crowd = loiterers(&server, 60);
    assert!(is_served(&mut Raw::connect(&server)) && crowd[0].is_dropped());
}
