//! Models that are on this machine, when the hub cannot be asked.

use std::fs;
use std::net::TcpListener;
use std::os::unix::fs::symlink;

use super::{CONFIG, FILE, IDS, NOWHERE, bert, encode, fails, output};
use crate::mock_hub::{MockHub, VOCAB, folder_for, response};
use crate::server::Folder;

const REPO: &str = "hf://org/repo";
const COMMIT: &str = "0123456789abcdef0123456789abcdef01234567";
const CACHED: &str = "hf/hub/models--org--repo";
const DOWNLOADED: &str = "hf/tokend/org/repo/main";
const BERT: [(&str, &str); 2] = [("tokenizer_config.json", CONFIG), ("vocab.txt", VOCAB)];

/// With the BERT model in the cache, as `huggingface_hub` lays it out.
fn cached() -> Folder {
    let (folder, snapshot) = (Folder::new(), format!("{CACHED}/snapshots/{COMMIT}"));
    folder.write(&format!("{CACHED}/refs/main"), COMMIT).write(&format!("{CACHED}/refs/refs/pr/1"), COMMIT);
    fs::create_dir_all(folder.path().join(&snapshot)).unwrap();
    for (blob, (name, contents)) in BERT.iter().enumerate() {
        folder.write(&format!("{CACHED}/blobs/{blob}"), contents);
        symlink(format!("../../blobs/{blob}"), folder.path().join(&snapshot).join(name)).unwrap();
    }
    folder
}

/// With the BERT model as a release that asked for no other file left it.
fn pulled_without_marks() -> Folder {
    let folder = Folder::new();
    BERT.iter().for_each(|(name, contents)| _ = folder.write(&format!("{DOWNLOADED}/{name}"), contents));
    folder
}

#[test]
fn offline_nothing_is_asked_of_the_hub() {
    let hub = MockHub::start(bert);
    for (variable, model) in [("HF_HUB_OFFLINE", FILE), ("HF_HUB_OFFLINE", REPO), ("TRANSFORMERS_OFFLINE", REPO)] {
        fails(encode(&hub, &Folder::new(), model).env(variable, "TRUE"), "not downloaded yet, and HF_HUB_OFFLINE");
    }
    assert_eq!(hub.requests().len(), 0);
}

#[test]
fn a_cached_model_loads_by_any_of_its_cached_revisions() {
    let (hub, folder) = (MockHub::start(bert), cached());
    for ending in ["", "/vocab.txt", "@refs/pr/1", "@refs%2Fpr%2F1/vocab.txt", &format!("@{COMMIT}")] {
        assert_eq!(output(encode(&hub, &folder, &format!("{REPO}{ending}")).env("HF_HUB_OFFLINE", "1")), IDS);
    }
    fails(encode(&hub, &folder, "hf://org/repo@v2").env("HF_HUB_OFFLINE", "1"), "not downloaded yet");
    assert!(!folder.path().join("hf/tokend").exists());
}

#[test]
fn the_cache_is_found_as_its_own_library_finds_it() {
    let hub = MockHub::start(bert);
    for (variable, value, cache) in [
        ("HF_HUB_CACHE", "~/elsewhere", "elsewhere"),
        ("HF_HOME", "~/home", "home/hub"),
        ("XDG_CACHE_HOME", "~/xdg", "xdg/huggingface/hub"),
        ("HF_HOME", "", ".cache/huggingface/hub"),
    ] {
        let folder = cached();
        fs::create_dir_all(folder.path().join(cache)).unwrap();
        fs::rename(folder.path().join("hf/hub"), folder.path().join(cache)).unwrap();
        let mut command = encode(&hub, &folder, REPO);
        command.env_remove("HF_HOME").env("HOME", folder.path()).env(variable, value).env("HF_HUB_OFFLINE", "1");
        assert_eq!(output(&mut command), IDS, "{variable}");
    }
}

#[test]
fn a_hub_that_answers_outranks_the_cache() {
    let (hub, folder) = (MockHub::start(|_| response("200 OK", "[UNK]\n[CLS]\n[SEP]\nnew\nhub\n")), cached());
    assert_eq!(output(&mut encode(&hub, &folder, FILE)), "1 4 2\n");
}

#[test]
fn a_cached_link_without_its_blob_is_not_taken_for_an_absent_file() {
    let folder = cached();
    fs::remove_file(folder.path().join(CACHED).join("blobs/0")).unwrap();
    let mut command = encode(&MockHub::start(bert), &folder, REPO);
    fails(command.env("HF_HUB_OFFLINE", "1"), "tokenizer_config.json: this file is not downloaded yet");
}

#[test]
fn a_private_model_loads_without_a_token_if_the_cache_knows_what_it_lacks() {
    let (open, private) = (MockHub::start(bert), MockHub::start(|_| response("401 Unauthorized", "")));
    output(&mut encode(&open, &Folder::new(), REPO));
    let folder = cached();
    fails(&mut encode(&private, &folder, REPO), "hf auth login");
    for head in open.requests() {
        let name = head.split(' ').nth(1).unwrap().strip_prefix("/org/repo/resolve/main/").unwrap();
        if BERT.iter().all(|&(present, _)| present != name) {
            folder.write(&format!("{CACHED}/.no_exist/{COMMIT}/{name}"), "");
        }
    }
    assert_eq!(output(&mut encode(&private, &folder, REPO)), IDS);
}

#[test]
fn a_model_on_this_machine_loads_soon_whatever_ails_the_hub() {
    let silent = TcpListener::bind("127.0.0.1:0").unwrap();
    let silent = format!("http://{}", silent.local_addr().unwrap());
    for folder in [cached(), pulled_without_marks()] {
        for (answer, requests) in [(response("503 Away", ""), 3), (response("200 OK", "<html>"), 1)] {
            let hub = MockHub::answering(&[answer]);
            assert_eq!(output(&mut encode(&hub, &folder, REPO)), IDS);
            assert_eq!(hub.requests().len(), requests);
        }
        let gated = MockHub::start(|_| response("401 Unauthorized\r\nx-error-code: GatedRepo", ""));
        let blocked = MockHub::start(|_| response("403 Forbidden", ""));
        for endpoint in [&gated.url, &blocked.url, &silent, NOWHERE] {
            let mut command = encode(&gated, &folder, REPO);
            let ran = command.env("HF_ENDPOINT", endpoint).env("HF_HUB_ETAG_TIMEOUT", "1").output().unwrap();
            let log = String::from_utf8(ran.stderr).unwrap();
            assert_eq!(ran.stdout, IDS.as_bytes(), "{log}");
            assert_eq!(log.matches("using only the model's files that are on this machine").count(), 1, "{log}");
        }
    }
}

#[test]
fn what_was_assumed_offline_is_asked_once_online() {
    let (hub, folder) = (MockHub::start(bert), pulled_without_marks());
    assert_eq!(output(encode(&hub, &folder, REPO).env("HF_HUB_OFFLINE", "1")), IDS);
    assert_eq!(output(&mut encode(&hub, &folder, REPO)), IDS);
    let requests = hub.requests();
    assert!(requests.iter().any(|head| head.contains("/added_tokens.json ")), "{requests:?}");
    assert_eq!(output(&mut encode(&hub, &folder, REPO)), IDS);
    assert_eq!(hub.requests(), requests);
}

#[test]
fn a_pulled_package_loads_where_no_mark_can_be_written() {
    let folder = pulled_without_marks();
    folder.write(&format!("{DOWNLOADED}/.absent"), "a file, which not even root can write into");
    assert_eq!(output(&mut encode(&MockHub::start(bert), &folder, REPO)), IDS);
}

#[test]
fn half_a_package_is_not_taken_for_the_whole() {
    // The vocabulary is there beforehand, so that only optional files are missing.
    let (hub, folder) = (MockHub::start(bert), folder_for(FILE));
    output(&mut hub.command(&folder, "pull"));
    fails(encode(&hub, &folder, REPO).env("HF_HUB_OFFLINE", "1"), "not downloaded yet");

    let failing = MockHub::start(|path| match path.ends_with("/added_tokens.json") {
        true => response("503 Away\r\nretry-after: 3600", ""),
        false => bert(path),
    });
    fails(&mut encode(&failing, &folder, REPO), "returned 503");
    fails(encode(&hub, &folder, REPO).env("HF_HUB_OFFLINE", "1"), "not downloaded yet");

    output(&mut encode(&hub, &folder, REPO));
    assert_eq!(output(encode(&hub, &folder, REPO).env("HF_HUB_OFFLINE", "1")), IDS);
}
