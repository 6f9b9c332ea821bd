//! Reloading: on a signal, by the admin route, and by watching.

use std::os::unix::fs::symlink;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::{fs, thread};

use rustix::process::Signal;
use serde_json::{Value, json};

use crate::mock_hub::{MockHub, VOCAB, folder_for, response};
use crate::raw::Raw;
use crate::server::{Folder, Server, eventually};

const MODEL: &str = "kind = 'bert'\nvocab = '../vocab.txt'\n";

/// A vocabulary in which `word` has this id.
fn vocab(id: usize) -> String {
    format!("[UNK]\n[CLS]\n[SEP]\n{}word\n", (3..id).map(|id| format!("unused{id}\n")).collect::<String>())
}

fn start() -> (Folder, Server) {
    let folder = Folder::new();
    folder.write("models/m.toml", MODEL).write("vocab.txt", vocab(3));
    let server = Server::ready(folder.command("serve").env("TOKEND_ADMIN_KEY", "root"));
    (folder, server)
}

fn reload(server: &Server) -> Value {
    server.send("/v1/admin/reload", &[("authorization", "Bearer root")], "").ok()
}

fn id_of_word(server: &Server, model: &str) -> Value {
    server.post("/v1/encode", &json!({"model": model, "text": "word"})).ok()["ids"][1].clone()
}

#[test]
fn after_sighup_nothing_comes_from_the_old_version_s_cache_or_memo() {
    let (folder, mut server) = start();
    assert_eq!([id_of_word(&server, "m"), id_of_word(&server, "m")], [3, 3]);
    folder.write("vocab.txt", vocab(4));
    server.signal(Signal::HUP);
    assert_eq!(server.wait_for("reloaded")["changed"], 1);
    assert_eq!(id_of_word(&server, "m"), 4);
}

#[test]
fn no_cached_answer_outlives_its_model_even_where_the_next_has_the_same_fingerprint() {
    let (folder, server) = start();
    let cache = || server.post("/v1/encode", &json!({"model": "m", "text": "word"})).header("x-cache").to_owned();
    assert_eq!([cache(), cache()], ["miss", "hit"]);
    folder.write("vocab.txt", vocab(3));
    reload(&server);
    assert_eq!(cache(), "miss");
}

#[test]
fn a_reload_reports_what_came_and_went() {
    let (folder, server) = start();
    let fingerprint = server.get("/v1/models/m").ok()["fingerprint"].clone();
    let loaded = |name, changed| json!([{"name": name, "fingerprint": fingerprint, "changed": changed}]);
    assert_eq!(reload(&server), json!({"loaded": loaded("m", false), "removed": [], "failed": []}));

    fs::rename(folder.path().join("models/m.toml"), folder.path().join("models/n.toml")).unwrap();
    assert_eq!(reload(&server), json!({"loaded": loaded("n", true), "removed": ["m"], "failed": []}));
    server.get("/v1/models/m").fails(404, "unknown_model", "n");
    assert!(!server.get("/metrics").text.contains(r#"tokend_model_ready{model="m"}"#));
}

#[test]
fn a_model_that_fails_keeps_its_old_version_and_shows_it() {
    let (folder, server) = start();
    let example = format!("{MODEL}[[examples]]\ntext = 'word'\nids = [1, 3, 2]");
    for (toml, vocab, words) in
        [(MODEL, String::new(), "vocab.txt"), ("kind = ", vocab(4), "m.toml:1"), (&example, vocab(4), "example")]
    {
        folder.write("models/m.toml", toml).write("vocab.txt", vocab);
        let failed = &reload(&server)["failed"][0];
        assert!(failed["name"] == "m" && failed["error"].as_str().unwrap().contains(words), "{failed}");
        let described = server.get("/v1/models/m").ok();
        assert_eq!((&described["state"], &described["reload_error"]), (&json!("ready"), &failed["error"]));
        assert_eq!((id_of_word(&server, "m"), server.metric(r#"tokend_model_stale{model="m"}"#)), (json!(3), 1.0));
    }
    folder.write("models/m.toml", MODEL);
    reload(&server);
    assert_eq!((id_of_word(&server, "m"), server.metric(r#"tokend_model_stale{model="m"}"#)), (json!(4), 0.0));
    assert_eq!(server.metric(r#"tokend_reloads_total{outcome="failed"}"#), 3.0);
}

#[test]
fn neither_a_broken_newcomer_nor_a_lost_folder_takes_the_server_out_of_service() {
    let (folder, server) = start();
    folder.write("models/new.toml", "kind = 'bert'\nvocab = 'missing.txt'");
    assert_eq!(reload(&server)["failed"][0]["name"], "new");
    assert_eq!(server.get("/v1/models/new").ok()["state"], "failed");

    fs::remove_dir_all(folder.path().join("models")).unwrap();
    assert_eq!(reload(&server)["removed"], json!([]));
    assert_eq!((id_of_word(&server, "m"), server.get("/readyz").status), (json!(3), 200));
}

#[test]
fn an_unreadable_settings_file_changes_no_model() {
    let (folder, server) = start();
    folder.write("vocab.txt", vocab(4)).write("models/new.toml", MODEL);
    for settings in [&b"thread = 2"[..], b"threads = ", b"\xFF"] {
        folder.write("tokend.toml", settings);
        let report = reload(&server);
        assert!(report["failed"][0]["error"].as_str().unwrap().contains("tokend.toml"), "{report}");
        assert_eq!((&report["loaded"], &report["removed"]), (&json!([]), &json!([])));
        assert_eq!((id_of_word(&server, "m"), server.get("/v1/models/new").status), (json!(3), 404));
    }
    folder.write("tokend.toml", "");
    reload(&server);
    assert_eq!([id_of_word(&server, "m"), id_of_word(&server, "new")], [4, 4]);
}

#[test]
fn no_slip_in_the_settings_downloads_a_model_again() {
    let (hub, folder) = (MockHub::start(|_| response("200 OK", VOCAB)), folder_for("hf://org/repo/vocab.txt"));
    folder.write("tokend.toml", "download_dir = 'downloads'");
    let server = Server::ready(hub.command(&folder, "serve").env("TOKEND_ADMIN_KEY", "root"));
    for settings in ["", "download_dir = 'elsewhere'", "download_dir = 'downloads'\nthread = 2"] {
        folder.write("tokend.toml", settings);
        reload(&server);
    }
    folder.write("models/package.toml", "path = 'hf://org/package'");
    let by_path = folder.path().join("models/m.toml");
    for (command, flags) in [("pull", &[][..]), ("check", &[]), ("encode", &["--model", by_path.to_str().unwrap()])] {
        let output = hub.command(&folder, command).args(flags).output().unwrap();
        assert!(String::from_utf8(output.stderr).unwrap().contains("tokend.toml:2"), "{command}");
    }
    assert_eq!(hub.requests().len(), 1);
}

#[test]
fn the_watch_sees_a_config_map_swap_its_link() {
    let folder = Folder::new();
    let models = folder.path().join("models");
    let publish = |version: usize| {
        folder.write(&format!("models/..{version}/m.toml"), "kind = 'bert'\nvocab = 'vocab.txt'");
        folder.write(&format!("models/..{version}/vocab.txt"), vocab(version));
        symlink(format!("..{version}"), models.join("..next")).unwrap();
        fs::rename(models.join("..next"), models.join("..data")).unwrap();
    };
    publish(3);
    for file in ["m.toml", "vocab.txt"] {
        symlink(format!("..data/{file}"), models.join(file)).unwrap();
    }
    let mut server = folder.serve_with(&["--watch-seconds", "1"]);
    publish(4);
    server.wait_for("reloaded");
    assert_eq!(id_of_word(&server, "m"), 4);
}

/// Sends batches until the server says that it is the last, and returns each answer's version.
fn versions_seen(mut client: Raw, items: usize, answers: &AtomicUsize) -> Vec<(String, u64)> {
    let body = json!({"model": "m", "fields": ["ids"], "texts": vec!["word ".repeat(100); items]}).to_string();
    let mut seen = Vec::new();
    loop {
        let reply = client.request("POST /v1/batch/encode", "", &body).answer().expect("no request is lost");
        let results = reply.ok()["results"].take();
        let id = results[0]["ids"][1].as_u64().unwrap();
        let ids = [vec![1], vec![id; 100], vec![2]].concat();
        assert_eq!(results, json!(vec![json!({"ids": ids, "count": 102}); items]));
        seen.push((reply.header("x-model-fingerprint").to_owned(), id));
        answers.fetch_add(1, Ordering::Relaxed);
        if reply.headers.contains_key("connection") {
            return seen;
        }
    }
}

#[test]
fn a_hundred_reloads_and_a_sigterm_under_load_lose_no_request_and_mix_no_versions() {
    let ((folder, mut server), answers) = (start(), &AtomicUsize::new(0));
    let mut fingerprints = vec![server.get("/v1/models/m").ok()["fingerprint"].take()];
    let seen = thread::scope(|scope| {
        let clients = [1, 200, 200].map(|items| {
            let client = Raw::connect(&server);
            scope.spawn(move || versions_seen(client, items, answers))
        });
        for id in 4..104 {
            folder.write("vocab.txt", vocab(id));
            fingerprints.push(reload(&server)["loaded"][0]["fingerprint"].take());
            server.wait_for("reloaded");
            let before = answers.load(Ordering::Relaxed);
            eventually("the clients get on", || answers.load(Ordering::Relaxed) > before + 3);
        }
        server.terminate();
        clients.map(|client| client.join().unwrap()).concat()
    });
    assert!(seen.iter().all(|(fingerprint, id)| fingerprints[*id as usize - 3] == *fingerprint));
    assert!((4..104).all(|version| seen.iter().any(|&(_, id)| id == version)));
    assert!(server.finish().0.success());
}
