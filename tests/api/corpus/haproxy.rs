//! A job through a real load balancer, whose replicas come and go.

use std::io::Write;
use std::net::TcpListener;
use std::os::fd::OwnedFd;
use std::process::{Child, Command};

use super::{Ran, corpus, folder_with};
use crate::server::{Folder, Server, eventually};

/// It neither checks its replicas nor tries again, so every failure reaches the job.
const CONFIG: &str = "
global
    maxconn 100
defaults
    mode http
    retries 0
    timeout connect 10s
    timeout client 60s
    timeout server 60s
listen tokend
    bind fd@0
    balance roundrobin
";
const ENCODE: &str = "encode --model spm-unigram --chunk-bytes 2000";
const INPUT_BYTES: &str = r#"tokend_input_bytes_total{model="spm-unigram"}"#;

struct Haproxy {
    process: Child,
    address: String,
}

impl Haproxy {
    fn before(replicas: &[Server], folder: &Folder) -> Self {
        let line = |(index, replica): (_, &Server)| format!("    server replica{index} {}\n", replica.address);
        folder.write("haproxy.cfg", CONFIG.to_owned() + &replicas.iter().enumerate().map(line).collect::<String>());
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let (address, mut haproxy) = (listener.local_addr().unwrap().to_string(), Command::new("haproxy"));
        haproxy.args(["-db", "-f", "haproxy.cfg"]).current_dir(folder.path()).stdin(OwnedFd::from(listener));
        Self { process: haproxy.spawn().expect("haproxy is on the PATH"), address }
    }
}

impl Drop for Haproxy {
    fn drop(&mut self) {
        let _ = self.process.kill();
        let _ = self.process.wait();
    }
}

#[test]
#[ignore = "needs haproxy"]
fn a_job_outlives_a_killed_replica_and_a_restarted_one() {
    let folder = folder_with(&["spm-unigram"]);
    let replicas = [(); 3].map(|()| folder.serve());
    let haproxy = Haproxy::before(&replicas, &folder);
    let job = folder.job(&format!("{ENCODE} --server {} --output out", haproxy.address)).spawn().unwrap();

    // The job reads from a pipe, which keeps it under way for as long as the test needs.
    let (text, mut sent) = (corpus(2000), String::new());
    let mut feed_until_served_by = |replica: &Server| {
        let before = replica.metric(INPUT_BYTES);
        eventually("the replica does a part", || {
            job.stdin.as_ref().unwrap().write_all(text.as_bytes()).unwrap();
            sent += &text;
            replica.metric(INPUT_BYTES) > before
        });
    };
    replicas.iter().for_each(&mut feed_until_served_by);
    let [killed, restarted, steady] = replicas;
    drop(killed);
    feed_until_served_by(&steady);

    let address = restarted.address.clone();
    restarted.terminate();
    feed_until_served_by(&steady);
    assert!(restarted.finish().0.success());
    feed_until_served_by(&steady);
    let restarted = folder.serve_with(&["--listen", &address]);
    feed_until_served_by(&restarted);

    Ran::feeding(job, b"").says("trying again").ok();
    assert!(folder.read("out") == folder.run(ENCODE, &sent).ok().as_bytes());
}
