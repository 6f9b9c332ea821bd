//! A hub on loopback that answers as a test tells it to.

use std::io::{BufRead, BufReader, Write};
use std::net::TcpListener;
use std::process::Command;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, Mutex};
use std::thread;

use crate::server::Folder;

pub const VOCAB: &str = "[UNK]\n[CLS]\n[SEP]\nhub\n";

pub struct MockHub {
    pub url: String,
    /// The head of each request so far.
    requests: Arc<Mutex<Vec<String>>>,
}

impl MockHub {
    /// `respond` gets a request's path, and gives all the bytes to send back.
    pub fn start(respond: impl Fn(&str) -> String + Send + 'static) -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let hub = Self { url: format!("http://{}/", listener.local_addr().unwrap()), requests: Arc::default() };
        let requests = hub.requests.clone();
        thread::spawn(move || {
            for mut stream in listener.incoming().flatten() {
                let lines = BufReader::new(&stream).lines().map_while(Result::ok);
                let head = lines.take_while(|line| !line.is_empty()).collect::<Vec<_>>().join("\n");
                requests.lock().unwrap().push(head.clone());
                let _ = stream.write_all(respond(head.split(' ').nth(1).unwrap()).as_bytes());
            }
        });
        hub
    }

    /// Gives these answers in turn, and then the last one again.
    pub fn answering(answers: &[String]) -> Self {
        let (answers, count) = (answers.to_vec(), AtomicUsize::new(0));
        Self::start(move |_| answers[count.fetch_add(1, Ordering::Relaxed).min(answers.len() - 1)].clone())
    }

    pub fn requests(&self) -> Vec<String> {
        self.requests.lock().unwrap().clone()
    }

    /// A command that downloads from here into `folder`.
    pub fn command(&self, folder: &Folder, command: &str) -> Command {
        let mut tokend = folder.command(command);
        tokend.env_remove("HF_HUB_OFFLINE").env("HF_ENDPOINT", &self.url).env("HF_HOME", folder.path().join("hf"));
        tokend
    }
}

pub fn response(status: &str, body: &str) -> String {
    format!("HTTP/1.1 {status}\r\nconnection: close\r\ncontent-length: {}\r\n\r\n{body}", body.len())
}

/// A config whose one model, `m`, has its vocabulary at `address`.
pub fn folder_for(address: &str) -> Folder {
    let folder = Folder::new();
    folder.write("models/m.toml", format!("kind = 'bert'\nvocab = '{address}'"));
    folder
}
