//! Measures the release binary over loopback, on Linux. See docs/performance.md.

#[allow(dead_code)]
#[path = "../tests/api/server.rs"]
mod server;

use std::io::{Read, Write};
use std::net::TcpStream;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::{Duration, Instant};
use std::{array, fs, thread};

use clap::{Parser, ValueEnum};
use serde_json::json;

use server::Server;

const BATCH: usize = 1000;
const SINGLES: usize = 20_000;
const ROUNDS: usize = 7;
const LOADED_FOR: Duration = Duration::from_secs(2);
const NO_CACHE: [&str; 2] = ["--cache-bytes", "0"];
const ONE_THREAD: [&str; 2] = ["--threads", "1"];

#[derive(Parser)]
struct Args {
    /// What to measure [default: everything]
    measures: Vec<Measure>,
    #[arg(long, default_value = "tests/data")]
    config: PathBuf,
    /// One sentence a line, each different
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
    /// Requests that are read and answered with no tokenizing
    Floor,
    /// The text in large batches, on one thread and on two, while the client only waits
    Throughput,
    /// Batches with offsets, against those without
    Offsets,
    /// Single sentences without the cache, as misses and as hits
    Cache,
    /// Single sentences, alone and beside large batches
    Latency,
}

fn main() {
    let args = Args::parse();
    let measures = if args.measures.is_empty() { Measure::value_variants() } else { &args.measures };
    let text = fs::read_to_string(&args.text).expect("the text can be read");
    let lines: Vec<_> = text.lines().collect();

    let started = Instant::now();
    let server = serve(&args.config, &[]);
    if measures.contains(&Measure::Load) {
        let (cpu, peak) = (cpu_seconds_ever(&server), server.megabytes("VmHWM"));
        println!("load: {:.2?}, {cpu:.2} s of CPU, at most {peak:.0} MB resident", started.elapsed());
    }
    let listed = server.get("/v1/models").ok();
    for model in listed["models"].as_array().unwrap().iter().filter(|model| model["state"] == "ready") {
        let field = if model["vocab_size"].is_u64() { "ids" } else { "tokens" };
        let bench = Bench { config: &args.config, model: model["name"].as_str().unwrap(), field, lines: &lines };
        for measure in measures.iter().filter(|_| bench.model.starts_with(&args.models)) {
            let result = match measure {
                Measure::Load => continue,
                Measure::Floor => bench.floor(),
                Measure::Throughput => bench.throughput(),
                Measure::Offsets => bench.offsets(),
                Measure::Cache => bench.cache(),
                Measure::Latency => bench.latency(),
            };
            println!("{}: {result}", bench.model);
        }
    }
}

struct Bench<'a> {
    config: &'a Path,
    model: &'a str,
    field: &'a str,
    lines: &'a [&'a str],
}

impl Bench<'_> {
    fn floor(&self) -> String {
        // A batch for no model is refused only when it has been received and parsed.
        let batches = Bench { model: "no such model", ..*self }.batches(BATCH, &[]);
        let empty = vec![self.single(""); SINGLES];
        let [single, batch] = medians(|| {
            let server = serve(self.config, &[NO_CACHE, ONE_THREAD]);
            [cost(&server, "/v1/encode", &empty, 200), cost(&server, "/v1/batch/encode", &batches, 404)]
        });
        let (each, speed) = (single * 1e6 / SINGLES as f64, self.megabytes() / batch);
        format!("an empty text takes {each:.1} µs of CPU; batches are read at {speed:.0} MB a CPU second")
    }

    fn throughput(&self) -> String {
        let bodies = self.batches(10 * BATCH, &[self.field]);
        let speed = |server: &Server| {
            self.megabytes() / bodies.iter().map(|body| wait_for_answer(server, body)).sum::<Duration>().as_secs_f64()
        };
        let [new_one, new_two, known_one, known_two] = medians(|| {
            let [one, two] = ["1", "2"].map(|threads| serve(self.config, &[["--threads", threads]]));
            [&one, &two, &one, &two].map(speed)
        });
        let compare =
            |one: f64, two: f64| format!("{one:.0} MB/s on one thread, {two:.0} on two ({:.2} times)", two / one);
        format!("{}; the same text again, {}", compare(new_one, new_two), compare(known_one, known_two))
    }

    fn offsets(&self) -> String {
        let both = [&[self.field][..], &[self.field, "offsets"]].map(|fields| self.batches(BATCH, fields));
        let [without, with] = medians(|| {
            both.each_ref().map(|bodies| cost(&serve(self.config, &[ONE_THREAD]), "/v1/batch/encode", bodies, 200))
        });
        format!("with offsets, {} take {:.2} times the CPU", self.field, with / without)
    }

    fn cache(&self) -> String {
        let bodies: Vec<_> = self.lines.iter().take(SINGLES).map(|text| self.single(text)).collect();
        let [none, miss, hit] = medians(|| {
            let [off, on] = [&[NO_CACHE, ONE_THREAD][..], &[ONE_THREAD]].map(|flags| serve(self.config, flags));
            [&off, &on, &on].map(|server| cost(server, "/v1/encode", &bodies, 200) * 1e6 / bodies.len() as f64)
        });
        format!("a sentence takes {none:.1} µs of CPU without the cache, {miss:.1} as a miss, {hit:.1} as a hit")
    }

    fn latency(&self) -> String {
        let (server, is_done) = (serve(self.config, &[NO_CACHE]), AtomicBool::new(false));
        let texts: Vec<_> = self.lines.iter().cycle().take(10 * BATCH).collect();
        let bulk = json!({"model": self.model, "texts": texts}).to_string();
        let alone = self.percentiles(&server);
        let beside = thread::scope(|scope| {
            scope.spawn(|| {
                while !is_done.load(Ordering::Relaxed) {
                    time(&server, "/v1/batch/encode", &bulk, 200);
                }
            });
            let measured = scope.spawn(|| self.percentiles(&server)).join();
            is_done.store(true, Ordering::Relaxed);
            measured.unwrap()
        });
        format!("latency (median, 90th, 99th percentile) {alone:.0?} alone, {beside:.0?} beside batches")
    }

    fn percentiles(&self, server: &Server) -> [Duration; 3] {
        let started = Instant::now();
        let sentences = self.lines.iter().cycle().take_while(|_| started.elapsed() < LOADED_FOR);
        let mut timings: Vec<_> = sentences.map(|text| time(server, "/v1/encode", &self.single(text), 200)).collect();
        timings.sort();
        [50, 90, 99].map(|percent| timings[timings.len() * percent / 100])
    }

    fn single(&self, text: &str) -> String {
        json!({"model": self.model, "text": text}).to_string()
    }

    fn batches(&self, size: usize, fields: &[&str]) -> Vec<String> {
        let body = |texts| json!({"model": self.model, "texts": texts, "fields": fields}).to_string();
        self.lines.chunks(size).map(body).collect()
    }

    fn megabytes(&self) -> f64 {
        self.lines.iter().map(|line| line.len()).sum::<usize>() as f64 / 1e6
    }
}

fn serve(config: &Path, flags: &[[&str; 2]]) -> Server {
    Server::ready(
        Command::new(env!("CARGO_BIN_EXE_tokend")).args(["serve", "--config"]).arg(config).args(flags.concat()),
    )
}

/// Things that are compared are measured in the same rounds, since a machine's speed drifts.
fn medians<const N: usize>(round: impl Fn() -> [f64; N]) -> [f64; N] {
    let mut rounds: [_; ROUNDS] = array::from_fn(|_| round());
    array::from_fn(|index| rounds.select_nth_unstable_by(ROUNDS / 2, |a, b| a[index].total_cmp(&b[index])).1[index])
}

/// The CPU seconds that the server spends on `bodies`.
fn cost(server: &Server, path: &str, bodies: &[String], status: u16) -> f64 {
    let before = cpu_seconds(server);
    bodies.iter().for_each(|body| _ = time(server, path, body, status));
    cpu_seconds(server) - before
}

fn time(server: &Server, path: &str, body: &str, status: u16) -> Duration {
    let started = Instant::now();
    let reply = server.send(path, &[], body);
    assert_eq!(reply.status, status, "{}", reply.text);
    started.elapsed()
}

/// The time from the last byte of a batch to the first of its answer, during which the client needs no core.
fn wait_for_answer(server: &Server, body: &str) -> Duration {
    let (mut stream, mut answer) = (TcpStream::connect(&server.address).unwrap(), Vec::new());
    let head = format!("POST /v1/batch/encode HTTP/1.0\r\ncontent-length: {}\r\n\r\n", body.len());
    stream.write_all((head + body).as_bytes()).unwrap();
    let sent = Instant::now();
    stream.peek(&mut [0]).unwrap();
    let waited = sent.elapsed();
    stream.read_to_end(&mut answer).unwrap();
    assert!(answer[b"HTTP/1.0 ".len()..].starts_with(b"200"));
    waited
}

/// Of the threads that are alive. The first figure of each is its time on a core, in nanoseconds.
fn cpu_seconds(server: &Server) -> f64 {
    let threads = fs::read_dir(format!("/proc/{}/task", server.process.id())).unwrap();
    let figures = threads.filter_map(|thread| fs::read_to_string(thread.ok()?.path().join("schedstat")).ok());
    figures.map(|figures| figures.split(' ').next().unwrap().parse::<f64>().unwrap() / 1e9).sum()
}

/// Coarser, but with the threads that have ended, as those that load have.
fn cpu_seconds_ever(server: &Server) -> f64 {
    // The 14th and 15th fields are the user and the system time, in hundredths of a second.
    let stat = fs::read_to_string(format!("/proc/{}/stat", server.process.id())).unwrap();
    stat.split(' ').skip(13).take(2).map(|ticks| ticks.parse::<f64>().unwrap() / 100.0).sum()
}
