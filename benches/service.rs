//! Measures the release binary over loopback, on Linux. See docs/performance.md.

#[allow(dead_code)]
#[path = "../tests/api/server.rs"]
mod server;

use std::path::PathBuf;
use std::process::Command;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::{Duration, Instant};
use std::{fs, thread};

use clap::{Parser, ValueEnum};
use serde_json::json;

use server::Server;

const BATCH: usize = 1000;
const LOADED_FOR: Duration = Duration::from_secs(2);

#[derive(Parser)]
struct Args {
    /// What to measure [default: everything]
    measures: Vec<Measure>,
    #[arg(long, default_value = "tests/data")]
    config: PathBuf,
    /// One sentence a line
    #[arg(long, default_value = "tests/data/corpus.txt")]
    text: PathBuf,
    /// Only the models whose names start with this
    #[arg(long, default_value = "")]
    models: String,
    /// Cargo passes this.
    #[arg(long, hide = true)]
    bench: bool,
}

#[derive(Clone, Copy, PartialEq, ValueEnum)]
enum Measure {
    /// The time, CPU time and memory that loading the config takes
    Load,
    /// The text in batches, once
    Throughput,
    /// Single sentences, alone and beside large batches
    Latency,
}

fn main() {
    let args = Args::parse();
    let wanted = |measure| args.measures.is_empty() || args.measures.contains(&measure);
    let text = fs::read_to_string(&args.text).expect("the text can be read");
    let lines: Vec<_> = text.lines().collect();

    let started = Instant::now();
    let mut command = Command::new(env!("CARGO_BIN_EXE_tokend"));
    let server = Server::ready(command.args(["serve", "--cache-bytes", "0", "--config"]).arg(&args.config));
    if wanted(Measure::Load) {
        let (cpu, peak) = (cpu_seconds(&server), server.megabytes("VmHWM"));
        println!("load: {:.2?}, {cpu:.2} s of CPU, at most {peak:.0} MB resident", started.elapsed());
    }
    for model in ready_models(&server).iter().filter(|name| name.starts_with(&args.models)) {
        if wanted(Measure::Throughput) {
            throughput(&server, model, &lines);
        }
        if wanted(Measure::Latency) {
            latency(&server, model, &lines);
        }
    }
}

fn ready_models(server: &Server) -> Vec<String> {
    let listed = server.get("/v1/models").ok();
    let ready = listed["models"].as_array().unwrap().iter().filter(|model| model["state"] == "ready");
    ready.map(|model| model["name"].as_str().unwrap().to_owned()).collect()
}

fn throughput(server: &Server, model: &str, lines: &[&str]) {
    let bodies: Vec<_> = lines.chunks(BATCH).map(|texts| json!({"model": model, "texts": texts}).to_string()).collect();
    let took: Duration = bodies.iter().map(|body| time(server, "/v1/batch/encode", body)).sum();
    let megabytes = lines.iter().map(|line| line.len()).sum::<usize>() as f64 / 1e6;
    println!("{model} throughput: {:.1} MB/s", megabytes / took.as_secs_f64());
}

fn latency(server: &Server, model: &str, lines: &[&str]) {
    let texts: Vec<_> = lines.iter().cycle().take(10 * BATCH).collect();
    let (bulk, is_done) = (json!({"model": model, "texts": texts}).to_string(), AtomicBool::new(false));
    let alone = percentiles(server, model, lines);
    let beside = thread::scope(|scope| {
        scope.spawn(|| {
            while !is_done.load(Ordering::Relaxed) {
                time(server, "/v1/batch/encode", &bulk);
            }
        });
        let measured = scope.spawn(|| percentiles(server, model, lines)).join();
        is_done.store(true, Ordering::Relaxed);
        measured.unwrap()
    });
    println!("{model} latency (median, 99th percentile): {alone:.0?} alone, {beside:.0?} beside batches");
}

fn percentiles(server: &Server, model: &str, lines: &[&str]) -> [Duration; 2] {
    let started = Instant::now();
    let sentences = lines.iter().cycle().take_while(|_| started.elapsed() < LOADED_FOR);
    let bodies = sentences.map(|text| json!({"model": model, "text": text}).to_string());
    let mut timings: Vec<_> = bodies.map(|body| time(server, "/v1/encode", &body)).collect();
    timings.sort();
    [50, 99].map(|percent| timings[timings.len() * percent / 100])
}

fn time(server: &Server, path: &str, body: &str) -> Duration {
    let started = Instant::now();
    let reply = server.send(path, &[], body);
    assert_eq!(reply.status, 200, "{}", reply.text);
    started.elapsed()
}

fn cpu_seconds(server: &Server) -> f64 {
    // The 14th and 15th fields are the user and the system time, in hundredths of a second.
    let stat = fs::read_to_string(format!("/proc/{}/stat", server.process.id())).unwrap();
    stat.split(' ').skip(13).take(2).map(|ticks| ticks.parse::<f64>().unwrap() / 100.0).sum()
}
