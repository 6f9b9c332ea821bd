//! Keys and origins.

use rustix::process::Signal;

use crate::raw::Raw;
use crate::server::{Folder, Reply, Server};

const BODY: &str = r#"{"model": "bert-cased", "text": "a"}"#;

fn with_key(server: &Server, path: &str, key: &str) -> Reply {
    server.send(path, &[("authorization", &format!("Bearer {key}"))], BODY)
}

#[test]
fn with_keys_the_api_needs_one_and_the_probes_do_not() {
    let folder = Folder::with(&["bert-cased"]);
    folder.write("keys", "\u{FEFF}secret-1\r\n\r\n# the batch jobs\r\n  secret-2");
    folder.write("tokend.toml", "api_keys_file = 'keys'\nlog_level = 'debug'");
    let server = Server::ready(folder.command("serve").env("TOKEND_API_KEYS", "secret-3, secret-4"));
    for key in ["secret-1", "secret-2", "secret-3", "secret-4"] {
        with_key(&server, "/v1/encode", key).ok();
    }
    server.send("/v1/encode", &[("authorization", "bearer secret-1")], BODY).ok();
    for key in ["secret", "secret-11", "SECRET-1", "", "# the batch jobs"] {
        with_key(&server, "/v1/encode", key).fails(401, "unauthorized", "Bearer");
    }
    for path in ["/v1/models", "/v1/models/bert-cased/vocab"] {
        assert_eq!(server.get(path).header("www-authenticate"), "Bearer");
    }
    server.send("/v1/batch/encode", &[], " ".repeat(15 << 20)).fails(401, "unauthorized", "key");
    assert_eq!(["/healthz", "/readyz"].map(|path| server.get(path).status), [200, 200]);
    assert_eq!(server.metric(r#"tokend_requests_total{model="",route="/v1/encode",status="401"}"#), 5.0);

    server.terminate();
    let (_, log) = server.finish();
    assert!(log.contains("unauthorized") && !log.contains("secret"), "{log}");
}

#[test]
fn the_admin_route_is_off_without_a_key_of_its_own() {
    let folder = Folder::with(&["bert-cased"]);
    let server = Server::ready(folder.command("serve").env("TOKEND_API_KEYS", "user"));
    with_key(&server, "/v1/admin/reload", "user").fails(404, "admin_off", "TOKEND_ADMIN_KEY");

    let server = Server::ready(folder.command("serve").env("TOKEND_API_KEYS", "user").env("TOKEND_ADMIN_KEY", "root"));
    with_key(&server, "/v1/admin/reload", "user").fails(401, "unauthorized", "key");
    with_key(&server, "/v1/admin/reload", "root").ok();
}

#[test]
fn a_reload_takes_up_new_keys_and_a_bad_file_changes_none() {
    let folder = Folder::with(&["bert-cased"]);
    folder.write("tokend.toml", "api_keys_file = 'keys'").write("keys", "\n");
    assert!(folder.fault("serve").contains("keys: no API key was found here"));

    let mut server = folder.write("keys", "old").serve();
    for contents in [Some(&b"new"[..]), Some(b""), Some(b"old\nnot one key"), Some(b"old\n\xFF"), None] {
        match contents {
            Some(contents) => _ = folder.write("keys", contents),
            None => std::fs::remove_file(folder.path().join("keys")).unwrap(),
        }
        server.signal(Signal::HUP);
        server.wait_for("reloaded");
        assert_eq!(["old", "new"].map(|key| with_key(&server, "/v1/encode", key).status), [401, 200]);
    }
}

#[test]
fn no_slip_in_the_settings_leaves_the_server_open() {
    let folder = Folder::new();
    let mistaken = folder.command("check").env("TOKEND_API_KEY", "secret").output().unwrap();
    assert!(String::from_utf8(mistaken.stderr).unwrap().contains("set TOKEND_API_KEYS to require a key"));

    std::os::unix::fs::symlink("unmounted.toml", folder.path().join("tokend.toml")).unwrap();
    assert!(folder.fault("serve").contains("tokend.toml"));
    let faults = folder.write("unmounted.toml", "api_keys_file = 'unmounted'\nlisten = 'no port'").fault("check");
    assert!(faults.contains("unmounted: ") && faults.contains("cannot listen on no port"), "{faults}");
}

#[test]
fn only_listed_origins_may_read_an_answer() {
    let folder = Folder::with(&["bert-cased"]);
    let allowed = |server: &Server, method: &str, origin: &str| {
        let headers = format!("origin: {origin}\r\naccess-control-request-method: POST\r\n");
        let reply = Raw::connect(server).request(&format!("{method} /v1/encode"), &headers, BODY).answer().unwrap();
        reply.headers.get("access-control-allow-origin").is_some_and(|allowed| allowed == origin)
    };
    assert!(!allowed(&folder.serve(), "POST", "https://app.example"));

    folder.write("tokend.toml", "cors_origins = ['https://App.example/']");
    let server = Server::ready(folder.command("serve").env("TOKEND_API_KEYS", "user"));
    for method in ["OPTIONS", "POST"] {
        assert!(allowed(&server, method, "https://app.example") && !allowed(&server, method, "https://other.example"));
    }
    folder.write("tokend.toml", "\ncors_origins = ['app.example']");
    assert!(folder.fault("serve").contains("tokend.toml:2: `app.example` is not a web origin"));
}

#[test]
fn listening_beyond_loopback_needs_a_key_or_no_auth() {
    let folder = Folder::new();
    let serve = |flags: &[&str], variables: &[(&str, &str)]| {
        let mut command = folder.command("serve");
        command.args(["--listen", "0.0.0.0:0"]).args(flags).envs(variables.iter().copied());
        command
    };
    for variables in [&[][..], &[("TOKEND_ADMIN_KEY", "root")], &[("TOKEND_NO_AUTH", "false")]] {
        let refused = serve(&[], variables).output().unwrap();
        let message = String::from_utf8(refused.stderr).unwrap();
        assert!(message.contains("TOKEND_API_KEYS") && message.contains("--no-auth"), "{message}");
        assert_eq!(refused.status.code(), Some(1));
    }
    let status = |mut command| {
        let mut server = Server::ready(&mut command);
        server.address = server.address.replace("0.0.0.0", "127.0.0.1");
        server.get("/v1/models").status
    };
    assert_eq!(status(serve(&[], &[("TOKEND_API_KEYS", "user")])), 401);
    assert_eq!(status(serve(&["--no-auth"], &[("TOKEND_API_KEYS", "user")])), 401);
    assert_eq!(status(serve(&["--no-auth"], &[])), 200);
    assert_eq!(status(serve(&[], &[("TOKEND_NO_AUTH", "1")])), 200);
    folder.write("tokend.toml", "no_auth = true");
    assert_eq!(status(serve(&[], &[])), 200);
}

#[test]
fn a_request_can_name_no_file_and_make_no_metric_label() {
    let folder = Folder::with(&["bert-cased"]);
    let server = folder.serve();
    let file = folder.path().join("models/bert-cased.toml");
    for model in [file.to_str().unwrap(), "../models/bert-cased", "hf://made/up"] {
        let body = serde_json::json!({"model": model, "text": "a"});
        server.post("/v1/encode", &body).fails(404, "unknown_model", "bert-cased");
    }
    server.get("/v1/models/made-up");
    server.get("/made-up");
    assert!(!server.get("/metrics").text.contains("made"));
}
