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
    let huge = json!({
        "model": "bert-cased", "text": "a", "padding": "max_length", "max_length": 1_000_000,
        "fields": ["tokens", "ids", "offsets", "word_ids", "type_ids", "attention_mask", "special_tokens_mask"],
    });
    let mut slow = Raw::connect(&server);
    slow.request("POST /v1/encode", "", huge.to_string());
    server.wait_for_metric(r#"tokend_requests_total{model="bert-cased",route="/v1/encode",status="200"}"#, 1.0);
    server.post("/v1/encode", &huge).fails(503, "busy", "try again");

    assert_eq!(slow.answer().unwrap().status, 200);
    assert_eq!(slow.request("POST /v1/encode", "", huge.to_string()).answer().unwrap().status, 200);
}

#[test]
fn tokens_that_wait_to_be_written_are_charged_with_the_answers() {
    let flags = ["--max-answer-bytes", "16000000", "--max-unsent-bytes", "16000000", "--stall-seconds", "600"];
    let server = Folder::with(&["bert-cased"]).serve_with(&flags);
    let mut slow = Raw::connect(&server);
    let huge = json!({"model": "bert-cased", "text": "a", "fields": ["tokens", "offsets"], "padding": "max_length", "max_length": 1_000_000});
    slow.request("POST /v1/encode", "", huge.to_string());
    server.wait_for_metric(r#"tokend_requests_total{model="bert-cased",route="/v1/encode",status="200"}"#, 1.0);

    // Its answer is small, and its tokens take more than the whole bound.
    let texts = vec![".".repeat(10_000); 110];
    let mut batch = json!({"model": "bert-cased", "fields": ["offsets", "word_ids"], "max_length": 4, "texts": texts});
    let unpadded = server.post("/v1/batch/encode", &batch).ok();
    batch["padding"] = "longest".into();
    server.post("/v1/batch/encode", &batch).fails(503, "busy", "try again");

    assert_eq!(slow.answer().unwrap().status, 200);
    server.wait_for_metric(r#"tokend_in_flight_bytes{part="answers"}"#, 0.0);
    assert_eq!(server.post("/v1/batch/encode", &batch).ok(), unpadded);
}

#[test]
#[cfg(target_os = "linux")]
fn threads_follow_the_cores_that_the_server_may_use() {
    use std::{fs, process::Command, thread};

    let tokenizing_threads = |server: Server| {
        let threads = fs::read_dir(format!("/proc/{}/task", server.process.id())).unwrap().flatten();
        let names = threads.filter_map(|thread| fs::read_to_string(thread.path().join("comm")).ok());
        names.filter(|name| name.starts_with("tokenize-")).count()
    };
    let folder = Folder::with(&["bert-cased"]);
    assert_eq!(tokenizing_threads(folder.serve()), thread::available_parallelism().unwrap().get());

    let status = fs::read_to_string("/proc/self/status").unwrap();
    let first_core = status.split_once("Cpus_allowed_list:\t").unwrap().1.split(['-', ',', '\n']).next().unwrap();
    let (serve, mut pinned) = (folder.command("serve"), Command::new("taskset"));
    pinned.args(["--cpu-list", first_core]).arg(serve.get_program()).args(serve.get_args()).env_clear();
    assert_eq!(tokenizing_threads(Server::ready(&mut pinned)), 1);
}

#[test]
fn a_pattern_that_backtracks_too_far_fails_its_item_and_a_long_search_does_not() {
    let folder = Folder::with(&[]);
    let patterns = r"['(?:a(?=a)|a(?!b)|a)+(?=b)', '\bx\.y\b']";
    let codes = format!("codes = '../files/bpe-v02.codes'\nglossaries = {patterns}");
    folder.write("models/bpe.toml", format!("kind = 'bpe'\n{codes}"));
    folder.write("models/both.toml", format!("kind = 'moses'\n[bpe]\n{codes}"));
    folder.write("models/moses.toml", format!("kind = 'moses'\nprotected_patterns = {patterns}"));
    let (server, word) = (folder.serve(), "a".repeat(20));
    for model in ["bpe", "both", "moses"] {
        // The second time, the word is remembered. The one after it is not remembered as failing.
        let texts = [&format!("{word} x.y"), &word, "x.y"];
        let results = server.post("/v1/batch/encode", &json!({"model": model, "texts": texts})).ok();
        let codes = [0, 1].map(|index| &results["results"][index]["error"]["code"]);
        assert_eq!(codes, ["pattern_too_slow"; 2], "{model}");
        assert!(results["results"][2]["tokens"].is_array(), "{model}");
    }
    let long = json!({"model": "moses", "text": "the river ".repeat(100_000) + "x.y", "fields": []});
    assert_eq!(server.post("/v1/encode", &long).ok()["count"], 200_001);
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
    send(padding.into()).fails(413, "answer_too_large", "padding is limited");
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
