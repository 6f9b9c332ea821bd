//! Any body, on each route that tokenizes, gets an answer in JSON and never a 500. This covers
//! layouts, lists of ids and entity spans. No socket is opened.

use std::fs;

use axum::body::{self, Body, Bytes};
use axum::http::{Request, StatusCode};
use hyper::service::Service as _;
use hyper_util::service::TowerToHyperService;
use serde_json::{Value, json};
use tokio::runtime;

use super::{Target, in_repository, recorded};
use crate::config::{Config, Source};
use crate::server::Service;
use crate::server::http;
use tokend_core::files::NoHub;

const MODELS: [&str; 9] = [
    "bert-options",
    "bpe-ids",
    "huggingface-bytes",
    "luke-base",
    "moses-bpe",
    "onmt-case-markup",
    "pkg-marian",
    "pkg-nllb",
    "spm-unigram-bytes",
];

pub fn bodies() -> Target {
    let settings = toml::from_str("threads = 1\ncache_bytes = 0\nmax_answer_bytes = 300_000").unwrap();
    let definitions = Config::read(Some(&in_repository("tests/data"))).definitions;
    let service = Service::new(&settings, Source::default(), definitions).unwrap();
    service.load(&NoHub);
    let router = TowerToHyperService::new(http::router(service.into()));
    let runtime = runtime::Builder::new_current_thread().enable_time().build().unwrap();

    let post = move |route: &str, body: &[u8]| -> (StatusCode, Bytes) {
        runtime.block_on(async {
            let response = router.call(Request::post(route).body(Body::from(body.to_vec())).unwrap()).await.unwrap();
            (response.status(), body::to_bytes(response.into_body(), usize::MAX).await.unwrap())
        })
    };
    let seeds = MODELS.into_iter().flat_map(seeds).chain(translations(&post)).collect();
    let check = move |route: &str, body: &[u8]| {
        let (status, answer) = post(route, body);
        let json: Value = serde_json::from_slice(&answer).unwrap();
        assert!(!status.is_server_error(), "{json}");
        if let ("/v1/batch/decode", Ok(body)) = (route, str::from_utf8(body)) {
            // With this space, serde reads the ids and our own reader does not.
            let (by_serde, its_answer) = post(route, body.replace(r#""ids":"#, r#""ids" :"#).as_bytes());
            assert_eq!(status, by_serde);
            assert!(status != StatusCode::OK || answer == its_answer, "{json}");
        }
    };
    Target { seeds, check: Box::new(check) }
}

/// Requests with the layouts of a page, whose every span a client can damage.
fn translations(post: impl Fn(&str, &[u8]) -> (StatusCode, Bytes)) -> Vec<(String, Vec<u8>)> {
    let (model, text) = ("spm-unigram-bytes", "<p><i>é.</i> A <b title='T'>red</b> <img> {x}</p>");
    let translation = |markup| {
        let request = json!({"model": model, "documents": [text], "format": "html", "markup": markup});
        let answer: Value =
            serde_json::from_slice(&post("/v1/batch/documents/encode", request.to_string().as_bytes()).1).unwrap();
        let (tokens, alignment) =
            (json!([["é"], ["▁XYZ102", "▁東", "▁XYZ101"], ["b"]]), json!([[], [[1, 1], [0, 2]], []]));
        let item = json!({"layout": answer["results"][0]["layout"], "tokens": tokens, "alignment": alignment});
        [("encode", request), ("decode", json!({"model": model, "documents": [item]}))]
    };
    let requests = ["stand_ins", "alignment"].into_iter().flat_map(translation);
    requests.map(|(route, body)| (format!("/v1/batch/documents/{route}"), body.to_string().into())).collect()
}

fn seeds(model: &str) -> Vec<(String, Vec<u8>)> {
    let layout: Value = serde_json::from_slice(&fs::read(in_repository("tests/data/layout-v1.json")).unwrap()).unwrap();
    let text =
        "Dr. Lee said: “See https://example.com/a, {{name}} 😀.”\r\n\r\n東京都に行く。<b>New York</b> is 10.5 km off!";
    let bodies = [
        (
            "batch/encode",
            json!({"texts": ["é a", {"text": "b", "pair": "c d"}], "padding": "longest", "max_length": 9}),
        ),
        ("batch/encode", json!({"texts": [text], "fields": ["offsets"], "sample": {"alpha": 0.5, "seed": 1}})),
        ("decode", json!({"tokens": ["▁a", "b@@", "##c", "<0x41>"], "side": "source", "skip_special_tokens": false})),
        ("batch/decode", json!({"ids": [[5, 17, 123], [], [0, 40]]})),
        ("documents/encode", json!({"text": text, "max_length": 12, "fields": ["offsets"], "offset_unit": "utf16"})),
        ("documents/encode", json!({"text": text, "protect": ["url", "email", "template", "tag", "emoji"]})),
        ("documents/encode", json!({"sentences": [text, " a"], "terms": ["New York", "York"], "prefix": "a: "})),
        ("documents/decode", json!({"layout": layout, "tokens": [["XYZ2", "xyz3s"], ["a"], ["東"], ["XYZ2"], []]})),
    ];
    let single = recorded(model).step_by(9).take(8).map(|request| ("encode", request));
    let seed = |(route, mut body): (&str, Value)| {
        body["model"] = model.into();
        (format!("/v1/{route}"), body.to_string().into())
    };
    bodies.into_iter().chain(single).map(seed).collect()
}
