//! `tokend health`

use std::net::TcpListener;
use std::process::Command;

use crate::server::{Folder, Server, tokend};

/// The exit code, and everything that was printed.
fn outcome(health: &mut Command) -> (Option<i32>, String) {
    let output = health.output().unwrap();
    (output.status.code(), String::from_utf8([output.stdout, output.stderr].concat()).unwrap())
}

fn ready(address: &str) -> (Option<i32>, String) {
    (Some(0), format!("{address} is ready\n"))
}

#[test]
fn the_address_is_the_flag_or_else_the_variable_or_else_the_configs() {
    let folder = Folder::with(&["spm-unigram"]);
    let server = folder.serve();
    let address = server.address.as_str();
    folder.write("tokend.toml", format!("listen = '{address}'"));
    assert_eq!(outcome(&mut folder.command("health")), ready(address));

    folder.write("tokend.toml", "listen = '127.0.0.1:0'");
    assert_eq!(outcome(folder.command("health").env("TOKEND_LISTEN", address)), ready(address));
    let flagged = outcome(folder.command("health").env("TOKEND_LISTEN", "127.0.0.1:0").args(["--listen", address]));
    assert_eq!(flagged, ready(address));
}

#[test]
fn a_wildcard_address_a_key_a_proxy_and_a_bad_edit_are_no_obstacle() {
    let folder = Folder::with(&["spm-unigram"]);
    let server = Server::ready(folder.command("serve").env("TOKEND_API_KEYS", "secret"));
    let wildcard = server.address.replace("127.0.0.1", "0.0.0.0");
    folder.write("models/broken.toml", "kind =");
    let mut health = folder.command("health");
    health.env("TOKEND_LISTEN", &wildcard).env("ALL_PROXY", "http://127.0.0.1:0");
    assert_eq!(outcome(&mut health), ready(&wildcard));
}

#[test]
fn a_server_that_is_stopping_gone_or_silent_fails_the_check() {
    let fails = |address: &str, cause: &str| {
        let (code, message) = outcome(tokend("health").args(["--listen", address]));
        assert_eq!(code, Some(1), "{message}");
        assert!(message.contains(&format!("{address} is not ready")) && message.contains(cause), "{message}");
    };
    let mut server = Folder::with(&["spm-unigram"]).serve_with(&["--drain-seconds", "600"]);
    server.terminate();
    server.wait_for("stopping");
    fails(&server.address, "503");

    // Nothing can listen on port 0.
    fails("127.0.0.1:0", "refused");

    let silent = TcpListener::bind("127.0.0.1:0").unwrap();
    fails(&silent.local_addr().unwrap().to_string(), "timeout");
}
