//! Overloads the release binary over loopback, on Linux, and fails if a promise of
//! docs/operations.md is broken.

#[allow(dead_code)]
#[path = "../tests/api/raw.rs"]
mod raw;
#[allow(dead_code)]
#[path = "../tests/api/server.rs"]
mod server;

use std::path::PathBuf;
use std::process::Command;
use std::sync::atomic::{AtomicU32, Ordering};
use std::time::{Duration, Instant};
use std::{fs, thread};

use clap::Parser;
use serde_json::json;

use raw::Raw;
use server::Server;

const BULK_CLIENTS: usize = 128;
const BATCH: usize = 10_000;
const OVERLOAD: u32 = 4;
const SLOWEST_P99: Duration = Duration::from_millis(20);
/// Beyond what the models take.
const MOST_MEGABYTES: f64 = 800.0;

#[derive(Parser)]
struct Args {
    #[arg(long, default_value = "tests/data")]
    config: PathBuf,
    #[arg(long, default_value = "spm-unigram")]
    model: String,
    /// One sentence a line
    #[arg(long, default_value = "tests/data/corpus.txt")]
    text: PathBuf,
    #[arg(long, default_value_t = 60)]
    seconds: u64,
    /// Cargo passes this.
    #[arg(long, hide = true)]
    bench: bool,
}

/// A batch, and the one right answer to it.
struct Bulk {
    body: String,
    answer: Vec<u8>,
}

fn main() {
    let args = Args::parse();
    let text = fs::read_to_string(&args.text).expect("the text can be read");
    let mut command = Command::new(env!("CARGO_BIN_EXE_tokend"));
    let server = Server::ready(command.args(["serve", "--cache-bytes", "0", "--config"]).arg(&args.config));
    let at_rest = server.megabytes("VmRSS");

    let texts: Vec<_> = text.lines().cycle().take(BATCH).collect();
    let body = json!({"model": args.model, "texts": texts}).to_string();
    let bulk = Bulk { answer: server.send("/v1/batch/encode", &[], &body).text.into(), body };
    let capacity = offer(&server, &bulk, 8, Duration::ZERO, Duration::from_secs(3)).0 / 3;
    println!("it serves {capacity} batches of {:.1} MB a second", bulk.body.len() as f64 / 1e6);

    let singles: Vec<_> = texts.iter().map(|text| json!({"model": args.model, "text": text}).to_string()).collect();
    let (period, time) = (Duration::from_secs(1) / (capacity * OVERLOAD), Duration::from_secs(args.seconds));
    let ((served, refused), single, health) = thread::scope(|scope| {
        let single = scope.spawn(|| probe(&server, "POST /v1/encode", &singles, time));
        let health = scope.spawn(|| probe(&server, "GET /healthz", &[String::new()], time));
        (offer(&server, &bulk, BULK_CLIENTS, period, time), single.join().unwrap(), health.join().unwrap())
    });
    let offered = f64::from(served + refused) / f64::from(capacity) / time.as_secs_f64();
    println!("offered {offered:.1} times that for {time:?}: {served} correct answers, {refused} refusals");
    println!("median, 99th percentile, slowest: sentences {single:.1?}, health checks {health:.1?}");

    thread::sleep(Duration::from_secs(5));
    let (peak, after) = (server.megabytes("VmHWM"), server.megabytes("VmRSS"));
    println!("resident: {at_rest:.0} MB before, {peak:.0} MB at most, {after:.0} MB five seconds after");
    assert!(offered > f64::from(OVERLOAD) * 0.99, "the clients fell behind");
    assert!(single[1] < SLOWEST_P99 && peak - at_rest < MOST_MEGABYTES);
}

/// Starts a batch each `period`, whatever became of the last. Counts the answers and the refusals.
fn offer(server: &Server, bulk: &Bulk, clients: usize, period: Duration, time: Duration) -> (u32, u32) {
    let (started, [turns, served, refused]) = (Instant::now(), [0; 3].map(AtomicU32::new));
    let client = || {
        let mut client = Raw::connect(server);
        loop {
            thread::sleep((period * turns.fetch_add(1, Ordering::Relaxed)).saturating_sub(started.elapsed()));
            if started.elapsed() >= time {
                return;
            }
            let count = match client.request("POST /v1/batch/encode", "", &bulk.body).answer_bytes().unwrap() {
                (200, _, answer) if answer == bulk.answer => &served,
                (503, headers, _) if headers.contains_key("retry-after") => &refused,
                (status, ..) => panic!("a wrong answer, with the status {status}"),
            };
            count.fetch_add(1, Ordering::Relaxed);
        }
    };
    thread::scope(|scope| (0..clients).for_each(|_| drop(scope.spawn(client))));
    (served.into_inner(), refused.into_inner())
}

fn probe(server: &Server, line: &str, bodies: &[String], time: Duration) -> [Duration; 3] {
    let (started, mut client) = (Instant::now(), Raw::connect(server));
    let timed = |body| {
        thread::sleep(Duration::from_millis(5));
        let sent = Instant::now();
        assert_eq!(client.request(line, "", body).answer().unwrap().status, 200);
        sent.elapsed()
    };
    let mut timings: Vec<_> = bodies.iter().cycle().take_while(|_| started.elapsed() < time).map(timed).collect();
    timings.sort();
    [50, 99, 100].map(|percent| timings[(timings.len() - 1) * percent / 100])
}
