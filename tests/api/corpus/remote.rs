//! `--server`, directly and through a proxy that misbehaves.

use std::io::{BufRead, BufReader, Read, Write};
use std::net::{TcpListener, TcpStream};
use std::sync::{Arc, Barrier, Mutex};
use std::{fs, iter, mem, thread};

use super::{BERT, Ran, corpus, folder_with};
use crate::mock_hub::response;
use crate::server::{Folder, Server};

const ENCODE: &str = "encode --model tiny --chunk-bytes 1000";

/// Starts a proxy and returns its address. `respond` gets a request's number and the request, and
/// gives all the bytes to send back.
fn proxy(respond: impl Fn(usize, &[u8]) -> Vec<u8> + Send + Sync + 'static) -> String {
    let (listener, respond) = (TcpListener::bind("127.0.0.1:0").unwrap(), Arc::new(respond));
    let address = listener.local_addr().unwrap().to_string();
    thread::spawn(move || {
        for (number, stream) in listener.incoming().flatten().enumerate() {
            let respond = respond.clone();
            thread::spawn(move || (&stream).write_all(&respond(number, &read_request(&stream))));
        }
    });
    address
}

/// The request, changed to ask that its connection be closed.
fn read_request(stream: &TcpStream) -> Vec<u8> {
    let mut reader = BufReader::new(stream);
    let head: Vec<_> = (&mut reader).lines().map_while(Result::ok).take_while(|line| !line.is_empty()).collect();
    let length = head.iter().find_map(|line| line.strip_prefix("content-length: ")?.parse().ok());
    let mut request = format!("{}\r\nconnection: close\r\n\r\n", head.join("\r\n")).into_bytes();
    let _ = reader.take(length.unwrap_or(0)).read_to_end(&mut request);
    request
}

fn forward(address: &str, request: &[u8]) -> Vec<u8> {
    let mut answer = Vec::new();
    let _ =
        TcpStream::connect(address).and_then(|mut to| to.write_all(request).and_then(|()| to.read_to_end(&mut answer)));
    answer
}

/// Runs a job here and on a server, and returns the second run.
#[track_caller]
fn same(folder: &Folder, address: &str, words: &str, input: impl AsRef<[u8]>) -> Ran {
    let (local, remote) =
        (folder.run(words, &input), folder.run(&format!("{words} --server http://{address}/"), &input));
    assert!(local.ok() == remote.ok(), "{words}");
    let counts = |ran: &Ran| ran.log.lines().last().unwrap().split(" in ").next().unwrap().to_owned();
    assert_eq!(counts(&local), counts(&remote));
    remote
}

#[test]
fn a_server_gives_the_same_bytes() {
    let models = ["spm-unigram-raw", "spm-bpe-bytes", "bpe-ids", "bert-cased"];
    let (folder, text) = (folder_with(&models), corpus(100) + "\n☃ \"a\\b\"\t\0\r \n");
    let server = folder.serve();
    for (model, format) in models.iter().flat_map(|model| ["tokens", "ids", "jsonl"].map(|format| (model, format))) {
        let flags = format!("--model {model} --format {format} --chunk-bytes 1000");
        let encoded = same(&folder, &server.address, &format!("encode {flags}"), &text);
        same(&folder, &server.address, &format!("decode {flags}"), encoded.ok());
    }
    let options = "--format jsonl --fields offsets,ids --offset-unit utf16 --max-length 5 --parse-special-tokens";
    same(&folder, &server.address, &format!("{ENCODE} {options} --add-special-tokens false"), "😀 [SEP] a b c d");
    same(&folder, &server.address, "decode --model spm-bpe-bytes", "a <0x0A> b").says("1 newline turned");
}

#[test]
fn bad_lines_keep_their_places_and_numbers() {
    let folder = folder_with(&[]);
    let server = folder.serve();
    same(&folder, &server.address, &format!("{ENCODE} --on-error blank"), b"a\n\xFF\nhello\n").says("line 2: ");
    let lists = "{\"ids\":[3]}\n{\"tokens\":[\"a\"]}\n?\n{\"ids\":[99]}\n{\"ids\":[1,4]}\n";
    let decode = "decode --model tiny --format jsonl --on-error blank --skip-special-tokens false";
    same(&folder, &server.address, decode, lists).says("line 3: it is not").says("line 4: id 99");
}

#[test]
fn a_line_that_the_tokenizer_fails_on_is_tried_again_and_never_left_empty() {
    let folder = folder_with(&[]);
    let keys = "kind = 'bert-japanese'\nvocab = 'vocab.txt'\nword_tokenizer_type = 'jumanpp'";
    folder.write("models/ja.toml", format!("{keys}\njumanpp.command = '../files/japanese/jumanpp'"));
    let server = folder.serve();
    for place in [String::new(), format!("--server {}", server.address)] {
        let run = |text| folder.run(&format!("encode --model ja --format ids --on-error blank {place}"), text);
        assert_eq!(run("hello\nSTUMBLE\nworld\n").ok(), "1 3 2\n1 0 2\n1 4 2\n");
        fs::remove_file(folder.path().join("models/stumbled")).unwrap();
        run("hello\nCRASH\n").says("after 3 attempts").fails("line 2: Juman++ exited");
    }
}

#[test]
fn batches_shrink_to_the_limits_of_the_server() {
    let folder = folder_with(&[]);
    let server = folder.serve_with(&["--max-batch-items", "3", "--max-body-bytes", "900", "--max-text-bytes", "400"]);
    same(&folder, &server.address, ENCODE, corpus(50));
    let run =
        |len| folder.run(&format!("{ENCODE} --server {}", server.address), format!("a\n{}\na\n", "a".repeat(len)));
    run(500).fails("line 2: a text has 500 bytes");
    run(1000).fails("line 2: 413 Payload Too Large: the request body is larger than 900 bytes");
}

#[test]
fn batches_are_sent_at_once() {
    let folder = folder_with(&[]);
    let server = folder.serve();
    let (to, all_here) = (server.address.clone(), Barrier::new(4));
    let address = proxy(move |number, request| {
        if (1..=4).contains(&number) {
            all_here.wait();
        }
        forward(&to, request)
    });
    same(&folder, &address, ENCODE, corpus(300));
}

#[test]
fn refusals_and_broken_connections_are_tried_again() {
    let folder = folder_with(&[]);
    let server = folder.serve();
    let to = server.address.clone();
    let address = proxy(move |number, request| match (number, forward(&to, request)) {
        (0 | 3, _) => response("503 Service Unavailable", "").into(),
        (4, _) => response("502 Bad Gateway", "<html>").into(),
        (5, _) => Vec::new(),
        (6, answer) => answer[..answer.len() - 9].into(),
        (7, answer) => answer[..20].into(),
        (_, answer) => answer,
    });
    same(&folder, &address, ENCODE, corpus(300)).says("503 Service Unavailable; trying again");
}

#[test]
fn a_pause_that_the_server_asks_for_is_kept() {
    let folder = folder_with(&[]);
    let address = proxy(|number, _| {
        // Without the pause, a second's retries would get as far as the refusal.
        let busy =
            "HTTP/1.1 503 Service Unavailable\r\nretry-after: 60\r\ncontent-length: 0\r\nconnection: close\r\n\r\n";
        if number < 2 { busy.into() } else { response("403 Forbidden", "").into() }
    });
    folder.run(&format!("{ENCODE} --server {address} --retry-seconds 1"), "hello").fails("gave up");
}

#[test]
fn a_server_that_stays_away_or_talks_nonsense_ends_the_job() {
    let folder = folder_with(&[]);
    let run = |answer: String| {
        let address = proxy(move |_, _| answer.clone().into());
        folder.run(&format!("{ENCODE} --server http://user:secret@{address} --retry-seconds 0"), "a\nb\n")
    };
    let away = run(response("503 Service Unavailable", ""));
    away.fails("gave up after --retry-seconds 0");
    assert!(!away.log.contains("secret"), "{}", away.log);
    run(response("200 OK", "<html>")).fails("no x-model-fingerprint");
    run(response("200 OK\r\nx-model-fingerprint: 1", r#"{"results":[{}]}"#)).fails("not one result for each line");
}

#[test]
fn a_rollout_stops_the_job_and_the_first_model_can_finish_it() {
    let (folder, next) = (folder_with(&[]), folder_with(&[]));
    next.write("models/tiny.toml", format!("{BERT}\ndo_lower_case = false"));
    let (old, new) = (folder.serve(), next.serve());
    let addresses = [old.address.clone(), new.address.clone()];
    let address = proxy(move |number, request| forward(&addresses[usize::from(number > 3)], request));
    let job = format!("{ENCODE} --input in --output out --resume --threads 1");
    folder.write("in", corpus(300)).run(&format!("{job} --server {address}"), "").fails("the model changed near line");
    folder.run(&format!("{job} --server {}", new.address), "").fails("cannot resume: the model has changed");

    folder.run(&job, "").says("done before resuming").ok();
    assert!(folder.read("out") == folder.run(ENCODE, corpus(300)).output);
}

#[test]
fn a_key_is_sent_and_a_refusal_is_explained() {
    let folder = folder_with(&[]);
    let server = Server::ready(folder.command("serve").env("TOKEND_API_KEYS", "open-sesame"));
    let run = |model: &str, key: &[(&str, &str)]| {
        let mut job = folder.job(&format!("encode --model {model} --server {}", server.address));
        Ran::feeding(job.envs(key.iter().copied()).spawn().unwrap(), b"hello")
    };
    run("tiny", &[]).fails("set TOKEND_API_KEY");
    run("absent", &[("TOKEND_API_KEY", "open-sesame")]).fails("there is no model called \"absent\"");
    assert_eq!(run("tiny", &[("TOKEND_API_KEY", "open-sesame\n")]).ok(), "[CLS] hello [SEP]\n");
}

#[test]
fn a_seed_gives_the_same_cuts_whatever_the_threads_shards_or_server() {
    let folder = folder_with(&["spm-unigram"]);
    let server = folder.write("in.txt", corpus(300)).serve();
    let run =
        |flags: &str| folder.run(&format!("encode --model spm-unigram --input in.txt {flags}"), "").ok().to_owned();
    let whole = run("--alpha 0.2 --seed 0 --threads 1");
    assert!(whole != run("") && whole != run("--alpha 0.2 --seed 1"));
    assert_eq!(whole, run("--alpha 0.2 --seed 0 --threads 3 --chunk-bytes 999"));
    assert_eq!(whole, run("--alpha 0.2 --seed 0 --shard 0/2") + &run("--alpha 0.2 --seed 0 --shard 1/2"));
    assert_eq!(whole, run(&format!("--alpha 0.2 --seed 0 --chunk-bytes 999 --server http://{}", server.address)));
}

#[test]
fn the_proxy_variables_apply_to_a_server() {
    let (folder, text) = (folder_with(&[]), corpus(100));
    let (server, lines) = (folder.serve(), Arc::new(Mutex::new(Vec::new())));
    let (listener, address, seen) = (TcpListener::bind("127.0.0.1:0").unwrap(), server.address.clone(), lines.clone());
    let proxy = listener.local_addr().unwrap().to_string();
    // It keeps its connections open, so that each carries many requests.
    thread::spawn(move || {
        for stream in listener.incoming().flatten() {
            let mut requests = iter::repeat_with(|| read_request(&stream));
            while let Some(request) = requests.next().filter(|request| request.starts_with(b"POST")) {
                seen.lock().unwrap().push(request.lines().next().unwrap().unwrap());
                let answer = String::from_utf8(forward(&address, &request)).unwrap();
                (&stream).write_all(answer.replacen("connection: close\r\n", "", 1).as_bytes()).unwrap();
            }
        }
    });
    let proxied = |variables: &[(&str, &str)]| {
        let mut job = folder.job(&format!("{ENCODE} --threads 1 --server {}", server.address));
        let ran = Ran::feeding(job.envs(variables.iter().copied()).spawn().unwrap(), text.as_bytes());
        assert!(ran.ok() == folder.run(ENCODE, &text).ok());
        mem::take(&mut *lines.lock().unwrap())
    };
    assert_eq!(proxied(&[("HTTPS_PROXY", &proxy)]), [""; 0]);
    assert_eq!(proxied(&[("HTTP_PROXY", &proxy), ("NO_PROXY", "127.0.0.0/8")]), [""; 0]);
    let lines = proxied(&[("HTTP_PROXY", &proxy)]);
    let expected = format!("POST http://{}/v1/batch/encode HTTP/1.1", server.address);
    assert!(lines.len() > 2 && lines.iter().all(|line| *line == expected), "{lines:?}");
}
