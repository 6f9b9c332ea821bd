//! Many models in little memory: lazy loading, sharing, routing by languages, and defaults.

use std::os::unix::fs::symlink;
use std::thread;

use serde_json::{Value, json};

use crate::server::{Folder, Server, data, eventually};

/// A model for each pair, such as `de-en`, and these `settings`.
fn pairs(names: &[&str], settings: &str) -> Folder {
    let folder = Folder::with(&[]);
    for name in names {
        let (lang, target_lang) = name.split_once('-').unwrap();
        let toml = format!(
            "kind = 'sentencepiece'\nmodel = '../files/spm-unigram.model'\nlang = '{lang}'\ntarget_lang = '{target_lang}'"
        );
        folder.write(&format!("models/{name}.toml"), toml);
    }
    folder.write("tokend.toml", settings);
    folder
}

fn states(server: &Server) -> Value {
    server.get("/v1/models").ok()["models"].as_array().unwrap().iter().map(|it| it["state"].clone()).collect()
}

fn encode(server: &Server, mut body: Value) -> crate::server::Reply {
    body["text"] = "The river".into();
    server.post("/v1/encode", &body)
}

fn loads(server: Server) -> Vec<String> {
    server.terminate();
    let events = server.finish().1.lines().map(|line| serde_json::from_str::<Value>(line).unwrap()).collect::<Vec<_>>();
    events.iter().filter(|it| it["message"] == "loaded").map(|it| it["model"].as_str().unwrap().into()).collect()
}

#[test]
fn a_lazy_model_is_listed_and_loads_once_however_many_wait() {
    let folder = pairs(&["de-en", "en-de"], "load = 'lazy'\ndrain_seconds = 0");
    let server = folder.serve();
    let listed = server.get("/v1/models/de-en").ok();
    assert_eq!(json!([listed["state"], listed["source"], listed["target"]]), json!(["unloaded", ["de"], ["en"]]));
    thread::scope(|scope| (0..16).for_each(|_| drop(scope.spawn(|| encode(&server, json!({"model": "de-en"})).ok()))));
    assert_eq!(states(&server), json!(["ready", "unloaded"]));
    assert_eq!(loads(server), ["de-en"]);
}

#[test]
fn the_least_recently_used_goes_and_no_request_notices() {
    let names = ["de-en", "en-de", "fr-en"];
    // The file, and about 170 bytes for each of its 1,000 pieces at most.
    let size = std::fs::metadata(data().join("files/spm-unigram.model")).unwrap().len();
    let folder = pairs(&names, &format!("load = 'lazy'\ncache_bytes = 0\nmax_model_bytes = {}", 2 * (size + 170_000)));
    let server = folder.serve();
    let answers = ["de-en", "en-de", "de-en", "fr-en"].map(|model| encode(&server, json!({"model": model})).ok());
    assert_eq!(states(&server), json!(["ready", "unloaded", "ready"]));

    let client = |first: usize| {
        for model in names.iter().cycle().skip(first).take(12) {
            assert_eq!(encode(&server, json!({"model": model})).ok(), answers[0]);
        }
    };
    thread::scope(|scope| (0..6).for_each(|first| drop(scope.spawn(move || client(first)))));
}

#[test]
fn a_broken_lazy_model_fails_alone_and_works_once_it_is_mended() {
    let folder = pairs(&["de-en"], "");
    let server =
        folder.write("models/late.toml", "load = 'lazy'\nkind = 'sentencepiece'\nmodel = '../late.model'").serve();
    encode(&server, json!({"model": "late"})).fails(503, "model_failed", "late.model");
    assert_eq!(server.get("/readyz").status, 200);
    symlink(data().join("files/spm-unigram.model"), folder.path().join("late.model")).unwrap();
    eventually("it is tried again", || encode(&server, json!({"model": "late"})).status == 200);
}

#[test]
fn a_half_copied_folder_fails_alone() {
    let server = pairs(&["de-en"], "").write("models/half/source.spm", "").serve();
    assert_eq!(states(&server), json!(["ready", "failed"]));
}

#[test]
fn a_reload_loads_only_what_has_changed() {
    let folder = pairs(&["de-en", "en-de"], "drain_seconds = 0");
    let model = std::fs::read(data().join("files/spm-unigram.model")).unwrap();
    folder.write("own.model", &model).write("models/own.toml", "kind = 'sentencepiece'\nmodel = '../own.model'");
    let mut command = folder.command("serve");
    let server = Server::ready(command.env("TOKEND_ADMIN_KEY", "key"));
    folder
        .write("own.model", &model)
        .write("models/en-de.toml", "kind = 'moses'")
        .write("models/new.toml", "kind = 'moses'");
    let report = server.send("/v1/admin/reload", &[("authorization", "Bearer key")], "").ok();
    assert_eq!(report["loaded"].as_array().unwrap().len(), 4);
    let mut loaded = loads(server);
    loaded.sort();
    assert_eq!(loaded, ["en-de", "new", "own"]);
}

#[test]
fn languages_choose_the_model_and_a_missing_pair_names_its_pivot() {
    let folder = pairs(&["de-en", "en-fr", "en-zt"], "load = 'lazy'");
    let server = folder.serve();
    let routed = encode(&server, json!({"lang": "de-AT", "target_lang": "eng_Latn"}));
    assert_eq!((routed.status, routed.header("x-model")), (200, "de-en"));
    let decoded = server.post("/v1/decode", &json!({"lang": "en", "target_lang": "zh-TW", "ids": [5]}));
    assert_eq!(decoded.header("x-model"), "en-zt");
    encode(&server, json!({"lang": "de", "target_lang": "fr"})).fails(
        404,
        "unknown_model",
        "the pivot language \"en\"",
    );
    encode(&server, json!({"lang": "en", "target_lang": "zh-CN"})).fails(404, "unknown_model", "/v1/languages");
    encode(&server, json!({"lang": "de"})).fails(400, "invalid_request", "`model`");
    let wanted = json!([
        {"source": "de", "target": "en", "model": "de-en"},
        {"source": "en", "target": "fr", "model": "en-fr"},
        {"source": "en", "target": "zh-Hant", "model": "en-zt"},
        {"source": "de", "target": "fr", "via": "en"},
        {"source": "de", "target": "zh-Hant", "via": "en"},
    ]);
    assert_eq!(server.get("/v1/languages").ok()["pairs"], wanted);
}

#[test]
fn a_multilingual_model_takes_the_pairs_that_no_bilingual_one_has() {
    let folder = pairs(&["de-en"], "load = 'lazy'");
    let server = folder.write("models/all.toml", std::fs::read(data().join("models/pkg-nllb.toml")).unwrap()).serve();
    let model = |lang, target_lang| {
        encode(&server, json!({"lang": lang, "target_lang": target_lang})).header("x-model").to_owned()
    };
    assert_eq!([model("fr", "de"), model("de", "en")], ["all", "de-en"]);
    let sources = server.get("/v1/languages").ok()["pairs"][0]["source"].take();
    assert!(
        ["de", "zh-Hans", "zh-Hant"].iter().all(|tag| sources.as_array().unwrap().contains(&json!(tag))),
        "{sources}"
    );
}

#[test]
fn a_bilingual_model_refuses_what_is_plainly_another_pair() {
    let server = pairs(&["zh-en", "nb-gmw"], "")
        .write("models/rules.toml", "kind = 'moses'\nlang = 'en'\ntarget_lang = 'de'")
        .serve();
    let status = |model, lang, target_lang, side| {
        encode(&server, json!({"model": model, "lang": lang, "target_lang": target_lang, "side": side})).status
    };
    encode(&server, json!({"model": "zh-en", "lang": "fr", "target_lang": "de"})).fails(
        422,
        "wrong_language_pair",
        "from zh into en",
    );
    assert_eq!([status("zh-en", "en", "en", "source"), status("zh-en", "zh", "de", "target")], [422; 2]);
    let allowed = [
        ("zh-en", "yue", "en-GB", "source"),
        ("zh-en", "en", "en", "target"),
        ("nb-gmw", "no", "de", "source"),
        ("rules", "fr", "it", "source"),
    ];
    assert_eq!(allowed.map(|(model, lang, target_lang, side)| status(model, lang, target_lang, side)), [200; 4]);
}

#[test]
fn defaults_fill_in_what_a_request_leaves_out_and_an_alias_names_the_model() {
    let folder = Folder::with(&["spm-unigram"]);
    let toml = std::fs::read_to_string(data().join("models/spm-unigram.toml")).unwrap();
    folder.write(
        "models/en-de.toml",
        format!(
            "aliases = ['acme/en-de']\n{toml}\n[defaults]\nprefix = 'to German: '\nfields = ['ids']\nformat = 'html'"
        ),
    );
    let server = folder.serve();
    let document = |mut body: Value| {
        body["text"] = "<p>The river</p>".into();
        server.post("/v1/documents/encode", &body).ok()["segments"].take()
    };
    let explicit = json!({"model": "spm-unigram", "prefix": "to German: ", "fields": ["ids"], "format": "html"});
    assert_eq!(document(json!({"model": "acme/en-de"})), document(explicit));
    let overridden = json!({"model": "en-de", "prefix": "", "fields": ["tokens", "ids"], "format": "text"});
    assert_eq!(document(overridden), document(json!({"model": "spm-unigram"})));
    assert_eq!(encode(&server, json!({"model": "acme/en-de"})).header("x-model"), "en-de");

    for (keys, words) in [
        ("[defaults]\nprefx = ''", "did you mean `prefix`"),
        ("aliases = ['spm-unigram']", "rename one"),
        ("[defaults]\nfields = ['ids']", "no vocabulary"),
    ] {
        assert!(
            folder.write("models/en-de.toml", format!("kind = 'moses'\n{keys}")).fault("check").contains(words),
            "{keys}"
        );
    }
}

#[test]
fn what_would_not_fit_the_memory_is_refused_before_it_is_spent() {
    let server =
        Folder::with(&["spm-bpe-bytes", "bert-cased"]).write("tokend.toml", "max_memory_bytes = 100_000_000").serve();
    let layout = format!("[{}]", vec![r#"{"before":""}"#; 200_000].join(","));
    let layout: Value =
        serde_json::from_str(&format!(r#"{{"version": 2, "after": "", "segments": {layout}}}"#)).unwrap();
    for (route, body) in [
        ("encode", json!({"model": "spm-bpe-bytes", "text": "ﷺ".repeat(60_000)})),
        ("decode", json!({"model": "spm-bpe-bytes", "ids": vec![315; 2_000_000]})),
        (
            "documents/encode",
            json!({"model": "bert-cased", "text": "a.".repeat(45_000), "prefix": ".".repeat(256), "max_length": 259, "fields": ["offsets"]}),
        ),
        ("documents/decode", json!({"model": "bert-cased", "layout": layout, "ids": []})),
    ] {
        server.post(&format!("/v1/{route}"), &body).fails(413, "answer_too_large", "`max_memory_bytes`");
    }
    for max_length in [134_217_000, 1 << 33, u64::MAX] {
        let padded = json!({"model": "bert-cased", "padding": "max_length", "max_length": max_length, "fields": []});
        encode(&server, padded).fails(413, "answer_too_large", "limited to 1048576 tokens");
    }
    server.wait_for_metric("tokend_request_memory_bytes", 0.0);
}

#[test]
fn a_page_of_another_origin_is_refused_whatever_its_content_type() {
    let server = Folder::with(&["moses"]).serve_with(&["--cors-origins", "https://app.example"]);
    let status =
        |headers: &[(&str, &str)]| server.send("/v1/encode", headers, r#"{"model": "moses", "text": "a"}"#).status;
    let own = format!("http://{}", server.address);
    let origins = ["https://evil.example", "null", "https://app.example", &own];
    assert_eq!(
        origins.map(|origin| status(&[("origin", origin), ("content-type", "text/plain")])),
        [403, 403, 200, 200]
    );
    assert_eq!(status(&[("origin", "https://proxy.example"), ("sec-fetch-site", "same-origin")]), 200);
    assert_eq!(server.metric(r#"tokend_requests_total{model="moses",route="/v1/encode",status="503"}"#), 0.0);
}
