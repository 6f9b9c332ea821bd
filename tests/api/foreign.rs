//! The routes of text-embeddings-inference, vLLM and llama.cpp. `scripts/clients` runs their real clients.

use serde_json::{Value, json};

use crate::chat::{TEMPLATE, with_config};
use crate::packages::ask;
use crate::server::{Folder, Reply, Server};

fn server() -> Server {
    with_config(json!({"chat_template": TEMPLATE, "model_max_length": 99})).serve()
}

fn id(server: &Server, token: &str) -> usize {
    let vocabulary = server.get("/v1/models/m/vocab").ok();
    vocabulary["tokens"].as_array().unwrap().iter().position(|known| known == token).unwrap()
}

fn error(reply: Reply, pointer: &str) -> (u16, Value) {
    (reply.status, serde_json::from_str::<Value>(&reply.text).unwrap().pointer(pointer).unwrap().clone())
}

#[test]
fn tei_gets_a_list_for_each_input_with_offsets_in_bytes() {
    let server = server();
    let added = |id, text| json!({"id": id, "text": text, "special": true, "start": null, "stop": null});
    let found = |token, text, start, stop| json!({"id": id(&server, token), "text": text, "special": false, "start": start, "stop": stop});
    let tokens =
        [added(0, "<s>"), found("Ã", "ÿ", 0, 2), found("¿", "ÿ", 0, 2), found("</s>", "</s>", 2, 6), added(2, "</s>")];
    assert_eq!(server.post("/tokenize", &json!({"inputs": "ÿ</s>", "truncate": true})).ok(), json!([tokens]));
    let a = id(&server, "a");
    assert_eq!(server.post("/decode", &json!({"ids": [0, a, 99999]})).ok(), json!(["a"]));
    assert_eq!(
        server.post("/decode", &json!({"ids": [[0, a], [a]], "skip_special_tokens": false})).ok(),
        json!(["<s>a", "a"])
    );
    assert_eq!(server.get("/info").ok()["max_input_length"], 99);
    assert_eq!(error(server.post("/tokenize", &json!({"inputs": []})), "/error_type"), (400, json!("Empty")));
    assert_eq!(error(server.post("/decode", &json!({"ids": "a"})), "/error_type"), (422, json!("Validation")));
}

#[test]
fn vllm_gets_its_counts_and_a_generation_prompt() {
    let server = server();
    let a = id(&server, "a");
    let expected = json!({"count": 3, "max_model_len": 99, "tokens": [0, a, 2], "token_strs": null});
    assert_eq!(server.post("/tokenize", &json!({"model": "m", "prompt": "a"})).ok(), expected);
    let messages = json!([{"role": "user", "content": [{"type": "text", "text": "a"}]}]);
    let answer = server.post("/tokenize", &json!({"messages": messages, "return_token_strs": true})).ok();
    assert_eq!(answer["token_strs"], json!(["<s>", "a", "</s>", "<s>"]));
    assert_eq!(
        server.post("/detokenize", &json!({"tokens": [0, a]})).ok(),
        json!({"prompt": "<s>a", "content": "<s>a"})
    );
    assert_eq!(server.get("/tokenizer_info").ok()["eos_token"], "</s>");
    assert_eq!(error(server.post("/tokenize", &json!({"model": "x", "prompt": ""})), "/error/code"), (404, json!(404)));
    assert_eq!(
        error(server.post("/detokenize", &json!({"tokens": [99999]})), "/error/type"),
        (400, json!("BadRequestError"))
    );
}

#[test]
fn llama_cpp_gets_pieces_as_text_or_as_bytes() {
    let server = server();
    let pieces = server.post("/tokenize", &json!({"content": "<s> theÿ", "with_pieces": true})).ok();
    let pieces = Value::from_iter(pieces["tokens"].as_array().unwrap().iter().map(|token| token["piece"].clone()));
    assert_eq!(pieces, json!(["<s>", " the", [0xc3], [0xbf]]));
    let literal = ask(&server, "encode", json!({"text": "<s>"})).ok()["ids"].take();
    let request = json!({"content": "<s>", "parse_special": false, "add_special": true});
    assert_eq!(server.post("/tokenize", &request).ok(), json!({"tokens": literal}));
    assert_eq!(server.get("/health").ok(), json!({"status": "ok"}));
}

#[test]
fn among_several_models_one_must_be_named_or_be_the_default() {
    let (folder, request) = (Folder::with(&["bert-cased", "spm-bpe"]), json!({"content": "", "add_special": true}));
    let (status, message) = error(folder.serve().post("/tokenize", &request), "/error/message");
    assert!(status == 400 && message.as_str().unwrap().contains("`default_model`"), "{message}");
    let server = folder.serve_with(&["--default-model", "bert-cased"]);
    assert_eq!(server.post("/tokenize", &request).ok(), json!({"tokens": [2, 3]}));
    assert_eq!(server.metric(r#"tokend_requests_total{model="bert-cased",route="/tokenize",status="200"}"#), 1.0);
}

#[test]
fn they_need_a_key_and_keep_to_the_limits() {
    let folder = Folder::with(&["bert-cased"]);
    let server = Server::ready(folder.command("serve").env("TOKEND_API_KEYS", "k").env("TOKEND_MAX_TEXT_BYTES", "3"));
    let posts = ["/tokenize", "/decode", "/detokenize"].map(|path| server.post(path, &json!({})).status);
    let gets = ["/info", "/tokenizer_info", "/health", "/metrics", "/docs"].map(|path| server.get(path).status);
    assert_eq!((posts, gets), ([401; 3], [401, 401, 200, 200, 200]));
    for (key, status) in [("inputs", 422), ("prompt", 413), ("content", 413)] {
        let reply = server.send("/tokenize", &[("authorization", "Bearer k")], json!({key: "four"}).to_string());
        assert!(reply.status == status && reply.text.contains("max_text_bytes"), "{}", reply.text);
    }
}
