//! The corpus commands.

mod documents;
mod file_types;
mod files;
mod haproxy;
mod lines;
mod mozilla;
mod pairs;
mod records;
mod remap;
mod remote;
mod resume;
mod safety;
mod stats;

use std::fs;
use std::io::Write;
use std::process::{Child, Command, Output, Stdio};
use std::thread;

use crate::server::{Folder, data, tokend};

/// `hello` is id 3, `world` 4 and `##s` 5.
const VOCAB: &str = "[UNK]\n[CLS]\n[SEP]\nhello\nworld\n##s\n";
const BERT: &str = "kind = 'bert'\nvocab = 'vocab.txt'";

/// A config with these models of `tests/data`, and `tiny`.
fn folder_with(models: &[&str]) -> Folder {
    let folder = Folder::with(models);
    folder.write("models/vocab.txt", VOCAB).write("models/tiny.toml", BERT);
    folder
}

/// Lines in several scripts, no two of them alike.
fn corpus(lines: usize) -> String {
    let text = fs::read_to_string(data().join("corpus.txt")).unwrap();
    text.lines().cycle().zip(0..lines).map(|(line, index)| format!("{index} {line}\n")).collect()
}

struct Ran {
    code: Option<i32>,
    output: Vec<u8>,
    log: String,
}

impl Folder {
    /// The binary, in this folder and with it as the config.
    fn job(&self, words: &str) -> Command {
        let mut words = words.split_whitespace();
        let mut job = tokend(words.next().unwrap());
        job.args(words).current_dir(self.path()).env("TOKEND_CONFIG", self.path());
        job.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
        job
    }

    fn run(&self, words: &str, input: impl AsRef<[u8]>) -> Ran {
        Ran::feeding(self.job(words).spawn().unwrap(), input.as_ref())
    }

    fn read(&self, file: &str) -> Vec<u8> {
        fs::read(self.path().join(file)).expect(file)
    }

    /// The names that start with `prefix`.
    fn list(&self, prefix: &str) -> Vec<String> {
        let names = fs::read_dir(self.path()).unwrap().map(|entry| entry.unwrap().file_name().into_string().unwrap());
        let mut names: Vec<_> = names.filter(|name| name.starts_with(prefix)).collect();
        names.sort();
        names
    }
}

impl Ran {
    fn feeding(mut job: Child, input: &[u8]) -> Self {
        let stdin = job.stdin.take();
        thread::scope(|scope| {
            // A job that fails may leave its input unread.
            scope.spawn(|| stdin.map(|mut stdin| stdin.write_all(input)));
            let Output { status, stdout, stderr } = job.wait_with_output().unwrap();
            Self { code: status.code(), output: stdout, log: String::from_utf8(stderr).unwrap() }
        })
    }

    /// The output of a job that succeeded.
    #[track_caller]
    fn ok(&self) -> &str {
        assert_eq!(self.code, Some(0), "{}", self.log);
        str::from_utf8(&self.output).unwrap()
    }

    #[track_caller]
    fn says(&self, words: &str) -> &Self {
        assert!(self.log.contains(words), "{}", self.log);
        self
    }

    #[track_caller]
    fn fails(&self, words: &str) {
        assert_eq!(self.says(words).code, Some(1), "{}", self.log);
    }
}
