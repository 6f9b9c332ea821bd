//! Compressed bodies and answers.

use std::io::Read;

use flate2::Compression;
use flate2::read::{GzDecoder, GzEncoder};
use serde_json::json;

use crate::raw::Raw;
use crate::server::{Folder, Server};

fn all(mut reader: impl Read) -> Vec<u8> {
    let mut bytes = Vec::new();
    reader.read_to_end(&mut bytes).unwrap();
    bytes
}

fn packed(plain: &str) -> [(&'static str, Vec<u8>); 2] {
    let gzip = all(GzEncoder::new(plain.as_bytes(), Compression::fast()));
    [("GZIP", gzip), ("zstd", zstd::encode_all(plain.as_bytes(), 1).unwrap())]
}

fn batch() -> String {
    json!({"model": "bert-cased", "texts": vec!["a b c"; 200]}).to_string()
}

#[test]
fn a_compressed_body_gets_the_same_answer_and_a_damaged_one_is_named() {
    let server = Server::with(&["bert-cased"]);
    let send = |coding, body: &[u8]| server.send("/v1/batch/encode", &[("content-encoding", coding)], body);
    let expected = send("identity", batch().as_bytes()).ok();
    for (coding, body) in packed(&batch()) {
        assert_eq!(send(coding, &body).ok(), expected);
        send(coding, &body[..body.len() - 3]).fails(400, "invalid_request", &coding.to_lowercase());
    }
    send("br", b"").fails(415, "unknown_encoding", "`gzip` or `zstd`");
}

#[test]
fn the_limit_counts_a_body_after_decompression() {
    let server = Folder::with(&["bert-cased"]).serve_with(&["--max-body-bytes", "100000"]);
    for (len, status) in [(100_000, 200), (100_001, 413), (5 << 20, 413)] {
        for (coding, body) in packed(&(batch() + &" ".repeat(len - batch().len()))) {
            assert!(body.len() < 100_000);
            assert_eq!(server.send("/v1/batch/encode", &[("content-encoding", coding)], body).status, status);
        }
    }
}

#[test]
fn an_answer_is_compressed_on_request() {
    let server = Server::with(&["bert-cased"]);
    let expected = server.send("/v1/batch/encode", &[], batch()).text.into_bytes();
    assert_eq!(server.send("/v1/encode", &[("content-encoding", "br")], "").header("accept-encoding"), "zstd, gzip");
    for (accepted, coding) in [
        ("gzip, deflate", "gzip"),
        ("gzip, zstd", "zstd"),
        ("zstd;q=0, gzip;q=0.5", "gzip"),
        ("br", ""),
        ("zstd;q=0.1, gzip", "gzip"),
        ("identity, gzip;q=0.5", ""),
        ("*, zstd;q=0", "gzip"),
    ] {
        let accept = format!("accept-encoding: {accepted}\r\n");
        let (_, headers, body) =
            Raw::connect(&server).request("POST /v1/batch/encode", &accept, batch()).answer_bytes().unwrap();
        assert_eq!(headers.get("content-encoding").map_or("", |it| it.to_str().unwrap()), coding);
        let plain = match coding {
            "gzip" => all(GzDecoder::new(&body[..])),
            "zstd" => zstd::decode_all(&body[..]).unwrap(),
            _ => body,
        };
        assert_eq!(plain, expected);
    }
}
