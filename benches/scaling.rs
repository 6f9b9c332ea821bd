//! Sends 100 KB and 1 MB of one repeated character to each model, over loopback and on Linux, and
//! fails if time or memory grows much faster than the text. See docs/operations.md.

#[allow(dead_code)]
#[path = "../tests/api/server.rs"]
mod server;

use std::path::PathBuf;
use std::process::Command;
use std::time::Duration;
use std::{fs, thread};

use clap::Parser;
use serde_json::{Value, json};

use server::Server;

/// Texts that turn a careless tokenizer quadratic.
const SHAPES: [(&str, &str); 6] =
    [("letter", "a"), ("dots", "."), ("digits", "7"), ("marks", "\u{301}"), ("CJK", "日"), ("spaces", " ")];
const SIZES: [usize; 2] = [100_000, 1_000_000];
/// Linear is 10 and quadratic 100. The longer text also falls out of the processor's caches.
const MOST_GROWTH: f64 = 30.0;
/// What the allocator keeps at rest can hide all that the shorter text takes, up to about this.
const LEAST_MEGABYTES: f64 = 8.0;
const MEMORY_RETURNS_WITHIN: Duration = Duration::from_secs(3);

#[derive(Parser)]
struct Args {
    #[arg(long, default_value = "tests/data")]
    config: PathBuf,
    /// Only the models whose names start with this
    #[arg(long, default_value = "")]
    models: String,
    /// The binary to measure
    #[arg(long, default_value = env!("CARGO_BIN_EXE_tokend"))]
    tokend: PathBuf,
    /// Cargo passes this.
    #[arg(long, hide = true)]
    bench: bool,
}

fn main() {
    let args = Args::parse();
    let mut command = Command::new(&args.tokend);
    let server = Server::ready(command.args(["serve", "--cache-bytes", "0", "--config"]).arg(&args.config));
    let listed = server.get("/v1/models").ok();
    let ready = listed["models"].as_array().unwrap().iter().filter(|model| model["state"] == "ready");
    let models: Vec<_> =
        ready.map(|model| model["name"].as_str().unwrap()).filter(|name| name.starts_with(&args.models)).collect();

    println!("The server's CPU time and further memory for 1 MB, and in brackets against 100 KB");
    let mut growth = 0.0_f64;
    for model in &models {
        for fields in [&["tokens"][..], &["tokens", "offsets"]] {
            let keys = json!({"model": model, "fields": fields});
            growth = growth.max(compare(&server, &format!("{model} {}", fields.join("+")), "/v1/encode", &keys));
        }
    }
    let keys = json!({"model": models.first().expect("a model is ready"), "terms": nested_terms()});
    growth = growth.max(compare(&server, "a document with nested terms", "/v1/documents/encode", &keys));
    assert!(growth < MOST_GROWTH, "something grew {growth:.0} times");
}

/// Terms that hold each other, and that a text of one character begins everywhere and never ends.
fn nested_terms() -> Vec<String> {
    let nested = |unit: &'static str| (1..128 / unit.len()).map(move |count| unit.repeat(count));
    let runs = SHAPES.iter().flat_map(|(_, unit)| nested(unit));
    runs.flat_map(|run| ('b'..='q').map(move |last| format!("{run}{last}"))).collect()
}

/// Prints one line, and returns the greatest growth in it.
fn compare(server: &Server, label: &str, route: &str, keys: &Value) -> f64 {
    thread::sleep(MEMORY_RETURNS_WITHIN);
    // This makes Linux forget the peak.
    fs::write(format!("/proc/{}/clear_refs", server.process.id()), "5").unwrap();
    let at_rest = server.megabytes("VmRSS");
    let [(short, little), (long, much)] = SIZES.map(|bytes| {
        let times = SHAPES.map(|(_, unit)| milliseconds(server, route, keys.clone(), unit.repeat(bytes / unit.len())));
        (times, (server.megabytes("VmHWM") - at_rest).max(LEAST_MEGABYTES))
    });
    let mut measures: Vec<_> = (0..SHAPES.len()).map(|i| (SHAPES[i].0, long[i], "ms", long[i] / short[i])).collect();
    measures.push(("memory", much, "MB", much / little));
    let cells = measures.iter().map(|(name, value, unit, growth)| format!("{name} {value:.0} {unit} ({growth:.0}x)"));
    println!("{label}: {}", cells.collect::<Vec<_>>().join(", "));
    measures.iter().map(|&(.., growth)| growth).fold(0.0, f64::max)
}

/// The least of two tries.
fn milliseconds(server: &Server, route: &str, mut body: Value, text: String) -> f64 {
    body["text"] = text.into();
    let body = body.to_string();
    let tries = [(); 2].map(|()| {
        let before = cpu_nanoseconds(server);
        let reply = server.send(route, &[], &body);
        assert_eq!(reply.status, 200, "{}", reply.text);
        cpu_nanoseconds(server) - before
    });
    tries[0].min(tries[1]) / 1e6
}

fn cpu_nanoseconds(server: &Server) -> f64 {
    let threads = fs::read_dir(format!("/proc/{}/task", server.process.id())).unwrap().flatten();
    let stats = threads.filter_map(|thread| fs::read_to_string(thread.path().join("schedstat")).ok());
    stats.map(|stat| stat.split(' ').next().unwrap().parse::<f64>().unwrap()).sum()
}
