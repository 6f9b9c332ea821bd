//! More work than the server will hold.

use serde_json::json;

use crate::raw::Raw;
use crate::server::{Folder, Server, eventually};

const MB: usize = 1_000_000;
const BODIES: &str = r#"tokend_in_flight_bytes{part="bodies"}"#;

fn padded(len: usize) -> String {
    let body = r#"{"model": "bert-cased", "text": "a"}"#;
    body.to_owned() + &" ".repeat(len - body.len())
}

/// With room for two bodies of the largest size.
fn cramped() -> Server {
    let flags = ["--max-body-bytes", "8000000", "--max-in-flight-bytes", "16000000", "--stall-seconds", "600"];
    Folder::with(&["bert-cased"]).serve_with(&flags)
}

#[test]
fn past_the_bound_bulk_work_is_refused_and_small_requests_and_probes_are_not() {
    let (server, body) = (cramped(), padded(8 * MB));
    let mut uploads = [(); 2].map(|()| Raw::begin(&server, body.len()));
    uploads.iter_mut().for_each(|upload| assert!(upload.try_send(&body[..body.len() - 1])));
    server.wait_for_metric(BODIES, (16 * MB - 2) as f64);

    let refused = server.send("/v1/encode", &[], &body);
    refused.fails(503, "busy", "try again");
    assert_eq!(refused.header("retry-after"), "1");
    server.send("/v1/encode", &[], padded(100)).ok();
    assert_eq!(["/healthz", "/readyz"].map(|path| server.get(path).status), [200, 200]);

    let [mut finishing, leaving] = uploads;
    finishing.send(" ").answer().unwrap().ok();
    drop(leaving);
    server.wait_for_metric(BODIES, 0.0);
    server.send("/v1/encode", &[], &body).ok();
}

#[test]
fn a_declared_length_reserves_nothing() {
    let server = cramped();
    let _promises: Vec<_> = (0..10).map(|_| Raw::begin(&server, 8 * MB)).collect();
    server.send("/v1/encode", &[], padded(8 * MB)).ok();
}

#[test]
fn unsent_answers_are_bounded_together() {
    let server = Folder::with(&["bert-cased"]).serve_with(&[
        "--max-answer-bytes",
        "40000000",
        "--max-unsent-bytes",
        "40000000",
        "--stall-seconds",
        "600",
    ]);
    let huge = json!({"model": "bert-cased", "text": "a", "padding": "max_length", "max_length": 3_000_000});
    let mut slow = Raw::connect(&server);
    slow.request("POST /v1/encode", "", huge.to_string());
    server.wait_for_metric(r#"tokend_requests_total{model="bert-cased",route="/v1/encode",status="200"}"#, 1.0);
    server.post("/v1/encode", &huge).fails(503, "busy", "try again");

    assert_eq!(slow.answer().unwrap().status, 200);
    assert_eq!(slow.request("POST /v1/encode", "", huge.to_string()).answer().unwrap().status, 200);
}

#[test]
fn a_client_that_leaves_takes_its_work_along() {
    let server = Folder::with(&["bert-cased"]).serve_with(&["--threads", "1"]);
    let batch = json!({"model": "bert-cased", "fields": ["offsets"], "texts": vec!["a b ".repeat(300); 10_000]});
    Raw::connect(&server).request("POST /v1/batch/encode", "", batch.to_string());
    eventually("it is counted", || server.get("/metrics").text.contains(r#"status="499"} 1"#));
    server.wait_for_metric(BODIES, 0.0);
    assert_eq!(server.metric(r#"tokend_tokens_total{model="bert-cased",operation="encode"}"#), 0.0);
}

#[test]
#[cfg(target_os = "linux")]
fn a_body_that_would_multiply_is_refused_in_little_memory() {
    let server = Server::with(&["bert-cased"]);
    let send = |keys: String| server.send("/v1/batch/encode", &[], format!(r#"{{"model": "bert-cased", {keys}}}"#));
    let nested = send(format!(r#""texts": [{}{}]"#, "[".repeat(4 * MB), "]".repeat(4 * MB))).ok();
    assert_eq!(nested["results"][0]["error"]["code"], "invalid_request");
    send(format!(r#""texts": [], "fields": {}"#, "[".repeat(8 * MB))).fails(400, "invalid_json", "fields");
    send(format!(r#""texts": [{}0]"#, "0,".repeat(8 * MB))).fails(413, "batch_too_large", "8000001");
    let padding = r#""texts": ["a"], "padding": "max_length", "max_length": 4000000000"#;
    send(padding.into()).fails(413, "answer_too_large", "padding");
    assert!(server.megabytes("VmHWM") < 200.0, "{}", server.megabytes("VmHWM"));
}

#[test]
#[cfg(target_os = "linux")]
fn memory_returns_after_a_burst() {
    let server = Folder::with(&["bert-cased"]).serve_with(&["--threads", "2"]);
    let (before, body) = (server.megabytes("VmRSS"), padded(15 * MB));
    let mut uploads = [(); 4].map(|()| Raw::begin(&server, body.len()));
    uploads.iter_mut().for_each(|upload| assert!(upload.try_send(&body[..body.len() - 1])));
    server.wait_for_metric(BODIES, (60 * MB - 4) as f64);
    assert!(server.megabytes("VmRSS") > before + 50.0);
    uploads.iter_mut().for_each(|upload| drop(upload.send(" ").answer().unwrap().ok()));
    eventually("the memory is back", || server.megabytes("VmRSS") < before + 30.0);
}
