//! Runs the binary on a config folder, and talks to it over loopback.

use std::fs;
use std::io::{BufRead, BufReader, Lines};
use std::path::{Path, PathBuf};
use std::process::{Child, ChildStderr, Command, ExitStatus, Stdio};

use rustix::process::{Pid, Signal, kill_process};
use serde_json::Value;
use tempfile::TempDir;
use ureq::http::HeaderMap;

pub fn data() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/data")
}

/// The binary, with nothing from this machine's environment and no way to reach the real hub.
pub fn tokend(command: &str) -> Command {
    let mut tokend = Command::new(env!("CARGO_BIN_EXE_tokend"));
    // Without `HOME` it would find the real home, with its cache and token, in the user database.
    tokend.arg(command).env_clear().env("HF_HUB_OFFLINE", "1").env("HOME", "/dev/null");
    tokend
}

/// Waits for what must come to hold. The bound is there only so that a failure ends.
#[track_caller]
pub fn eventually(what: &str, mut holds: impl FnMut() -> bool) {
    let mut looks = (0..6000).inspect(|_| std::thread::sleep(std::time::Duration::from_millis(10)));
    assert!(looks.any(|_| holds()), "never came to hold: {what}");
}

/// A config folder that is gone with the test.
pub struct Folder(TempDir);

impl Folder {
    pub fn new() -> Self {
        let folder = Self(TempDir::new().unwrap());
        fs::create_dir(folder.path().join("models")).unwrap();
        folder
    }

    /// With these models of `tests/data`.
    pub fn with(models: &[&str]) -> Self {
        let folder = Self::new();
        std::os::unix::fs::symlink(data().join("files"), folder.path().join("files")).unwrap();
        for file in models.iter().map(|name| format!("models/{name}.toml")) {
            folder.write(&file, fs::read(data().join(&file)).unwrap());
        }
        folder
    }

    pub fn path(&self) -> &Path {
        self.0.path()
    }

    pub fn write(&self, file: &str, contents: impl AsRef<[u8]>) -> &Self {
        let path = self.path().join(file);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, contents).unwrap();
        self
    }

    pub fn command(&self, command: &str) -> Command {
        let mut tokend = tokend(command);
        tokend.arg("--config").arg(self.path());
        tokend
    }

    pub fn serve(&self) -> Server {
        self.serve_with(&[])
    }

    pub fn serve_with(&self, flags: &[&str]) -> Server {
        Server::ready(self.command("serve").args(flags))
    }

    /// What `command` writes on standard error, having failed with exit code 1.
    pub fn fault(&self, command: &str) -> String {
        let output = self.command(command).env("TOKEND_LISTEN", "127.0.0.1:0").output().unwrap();
        let message = String::from_utf8(output.stderr).unwrap();
        assert_eq!(output.status.code(), Some(1), "{message}");
        message
    }
}

pub struct Server {
    pub process: Child,
    log: Lines<BufReader<ChildStderr>>,
    pub address: String,
    agent: ureq::Agent,
}

pub struct Reply {
    pub status: u16,
    pub headers: HeaderMap,
    pub text: String,
}

impl Server {
    /// A server with these models of `tests/data`.
    pub fn with(models: &[&str]) -> Self {
        Folder::with(models).serve()
    }

    /// Returns once the models are loaded.
    pub fn ready(command: &mut Command) -> Self {
        let mut server = Self::listening(command);
        server.wait_for("ready");
        server
    }

    pub fn listening(command: &mut Command) -> Self {
        let mut process = command.env("TOKEND_LISTEN", "127.0.0.1:0").stderr(Stdio::piped()).spawn().unwrap();
        let log = BufReader::new(process.stderr.take().unwrap()).lines();
        let agent = ureq::Agent::config_builder().http_status_as_error(false).proxy(None).build().into();
        let mut server = Self { process, log, address: String::new(), agent };
        server.address = server.wait_for("listening")["address"].as_str().unwrap().into();
        server
    }

    /// Reads the log up to the next event with this message.
    pub fn wait_for(&mut self, message: &str) -> Value {
        let mut events =
            self.log.by_ref().map(Result::unwrap).map(|line| serde_json::from_str::<Value>(&line).expect(&line));
        events.find(|event| event["message"] == message).expect("the server has ended")
    }

    pub fn signal(&self, signal: Signal) {
        kill_process(Pid::from_child(&self.process), signal).unwrap();
    }

    pub fn terminate(&self) {
        self.signal(Signal::TERM);
    }

    /// Waits for the end, and returns it with the rest of the log.
    pub fn finish(mut self) -> (ExitStatus, String) {
        let log = self.log.by_ref().map(|line| line.unwrap() + "\n").collect();
        (self.process.wait().unwrap(), log)
    }

    /// A figure of Linux's: `VmRSS` for the resident memory, `VmHWM` for its peak.
    pub fn megabytes(&self, figure: &str) -> f64 {
        let status = fs::read_to_string(format!("/proc/{}/status", self.process.id())).unwrap();
        let kibibytes = status.lines().find_map(|line| line.strip_prefix(figure)?.split_whitespace().nth(1));
        kibibytes.unwrap().parse::<f64>().unwrap() * 1024.0 / 1e6
    }

    pub fn get(&self, path: &str) -> Reply {
        Reply::new(self.agent.get(format!("http://{}{path}", self.address)).call())
    }

    /// The value of one series in `/metrics`.
    pub fn metric(&self, series: &str) -> f64 {
        let page = self.get("/metrics").text;
        page.lines().find_map(|line| line.strip_prefix(series)?.trim().parse().ok()).expect(series)
    }

    /// Returns once the series has this value.
    pub fn wait_for_metric(&self, series: &str, value: f64) {
        eventually(series, || self.get("/metrics").text.lines().any(|line| line == format!("{series} {value}")));
    }

    pub fn post(&self, path: &str, body: &Value) -> Reply {
        self.send(path, &[], body.to_string())
    }

    pub fn send(&self, path: &str, headers: &[(&str, &str)], body: impl ureq::AsSendBody) -> Reply {
        let request = self.agent.post(format!("http://{}{path}", self.address));
        Reply::new(headers.iter().fold(request, |request, &(name, value)| request.header(name, value)).send(body))
    }
}

impl Drop for Server {
    fn drop(&mut self) {
        let _ = self.process.kill();
        let _ = self.process.wait();
    }
}

impl Reply {
    fn new(response: Result<ureq::http::Response<ureq::Body>, ureq::Error>) -> Self {
        let (head, mut body) = response.unwrap().into_parts();
        let text = body.with_config().limit(u64::MAX).read_to_string().unwrap();
        Self { status: head.status.as_u16(), headers: head.headers, text }
    }

    pub fn header(&self, name: &str) -> &str {
        self.headers[name].to_str().unwrap()
    }

    /// The body of a 200.
    #[track_caller]
    pub fn ok(&self) -> Value {
        assert_eq!(self.status, 200, "{}", self.text);
        serde_json::from_str(&self.text).unwrap()
    }

    /// Checks an error's status and code, and that its message holds `words`.
    #[track_caller]
    pub fn fails(&self, status: u16, code: &str, words: &str) {
        let body: Value = serde_json::from_str(&self.text).expect(&self.text);
        assert_eq!((self.status, body["error"]["code"].as_str()), (status, Some(code)), "{}", self.text);
        assert!(body["error"]["message"].as_str().unwrap().contains(words), "{}", self.text);
    }
}
