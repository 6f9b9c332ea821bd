//! What the release (commit 1dafd9e) answered and stored, which every later commit must keep to.
//!
//! These are the only expected values that come from tokend itself, by `scripts/release/record.py`.
//! An answer may gain keys. Any other difference is a fault, unless [`corrections`] gives its reason.

mod answers;
mod corrections;
mod jobs;
mod library;

use std::fs;
use std::os::unix::fs::symlink;

use serde::Deserialize;
use serde::de::DeserializeOwned;
use walkdir::WalkDir;

use crate::server::{Folder, Server, data};

#[derive(Deserialize)]
struct Model {
    name: String,
    fingerprint: String,
    /// For those of `tests/data/models`, which may have been rewritten since.
    toml: Option<String>,
}

fn recorded<T: DeserializeOwned>(file: &str) -> Vec<T> {
    let lines = fs::read_to_string(data().join("release").join(file)).unwrap();
    let rows: Vec<T> = lines.lines().map(|line| serde_json::from_str(line).unwrap()).collect();
    assert!(!rows.is_empty(), "{file}");
    rows
}

/// A copy of the release's config folder, with its download folder inside.
fn stored_config() -> Folder {
    let folder = Folder::new();
    symlink(data().join("files"), folder.path().join("files")).unwrap();
    for (from, to) in [("release/config", ""), ("release/downloads", "downloads/")] {
        let from = data().join(from);
        for file in WalkDir::new(&from).into_iter().map(Result::unwrap).filter(|entry| entry.file_type().is_file()) {
            let name = file.path().strip_prefix(&from).unwrap().display();
            folder.write(&format!("{to}{name}"), fs::read(file.path()).unwrap());
        }
    }
    for Model { name, toml, .. } in recorded("models.jsonl") {
        toml.inspect(|toml| _ = folder.write(&format!("models/{name}.toml"), toml));
    }
    folder
}

#[test]
fn the_stored_downloads_load_when_the_hub_is_unreachable() {
    let folder = stored_config();
    let mut serve = folder.command("serve");
    let server = Server::ready(serve.env_remove("HF_HUB_OFFLINE").env("HF_ENDPOINT", "http://127.0.0.1:0"));
    for model in ["from-hub", "from-hub-package"] {
        assert_eq!(server.get(&format!("/v1/models/{model}")).ok()["state"], "ready");
    }
}

#[test]
fn the_stored_config_loads_offline_and_its_models_keep_their_fingerprints() {
    let folder = stored_config();
    let server = folder.serve();
    let changed = recorded::<Model>("models.jsonl").into_iter().filter(|model| {
        let now = server.get(&format!("/v1/models/{}", model.name)).ok();
        assert_eq!(now["state"], "ready", "{now}");
        now["fingerprint"] != model.fingerprint
    });
    let changed = changed.map(|model| (model.name, format!("no longer {}", model.fingerprint)));
    corrections::account_for(corrections::FINGERPRINTS, changed.collect());
}
