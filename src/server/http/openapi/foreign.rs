//! Each route of TEI, vLLM and llama.cpp, with an example. The answers are those of the built-in `t5` model.

use serde_json::{Value, json};
use tokend_core::model::Role;
use utoipa::ToSchema;

use super::foreign_answers::{Detokenized, LlamaCppTokens, TeiInfo, VllmTokenizerInfo, VllmTokens};
use super::operation::{Content, OTHER_SERVERS, Operation};
use super::{Schemas, answers};
use crate::server::http::error_codes::Step::*;
use crate::server::http::foreign::{llama_cpp, tei, vllm};

pub const ALL: &[Operation] = &[
    Operation {
        path: "/tokenize",
        id: "tokenize",
        tag: OTHER_SERVERS,
        summary: "Tokenize",
        description: "Encodes a text for a client of text-embeddings-inference (TEI), vLLM or llama.cpp. The key that \
                      holds the text chooses the format of the response and of errors: `inputs` for TEI, `prompt` or \
                      `messages` for vLLM, and `content` for llama.cpp. As on those servers, a special token in the \
                      text is encoded as that token, and unknown keys are ignored. An empty `inputs` fails with \
                      status 400.",
        steps: &[CheckKey, ReadBody, FindModel, UseModel, ReadList, Tokenize],
        request: Some(Content::Json(tokenize_request, r#"{"model": "t5", "content": "Hello world"}"#)),
        answer: Content::Json(tokenize_answer, r#"{"tokens": [8774, 296]}"#),
    },
    Operation {
        path: "/decode",
        id: "tei_decode",
        tag: OTHER_SERVERS,
        summary: "Decode for TEI",
        description: "Turns token ids into text for a client of TEI. The response is a list with one text for each \
                      list of ids. An empty list fails with status 400.",
        steps: &[CheckKey, ReadBody, FindModel, UseModel, ReadList],
        request: Some(Content::Json(
            |schemas| one_or_many::<tei::DecodeRequest>("ids", schemas),
            r#"{"model": "t5", "ids": [8774, 296, 1]}"#,
        )),
        answer: Content::Json(|_| list_of(json!({"type": "string"})), r#"["Hello world"]"#),
    },
    Operation {
        path: "/detokenize",
        id: "detokenize",
        tag: OTHER_SERVERS,
        summary: "Detokenize for vLLM and llama.cpp",
        description: "Turns token ids into text for a client of vLLM or llama.cpp. Special tokens are kept.",
        steps: &[CheckKey, ReadBody, FindModel, UseModel, Decode],
        request: Some(Content::Json(
            Schemas::refer_to::<vllm::DetokenizeRequest>,
            r#"{"model": "t5", "tokens": [37, 296]}"#,
        )),
        answer: Content::Json(Schemas::refer_to::<Detokenized>, r#"{"prompt": "The world", "content": "The world"}"#),
    },
    Operation {
        path: "/info",
        id: "tei_info",
        tag: OTHER_SERVERS,
        summary: "Describe the model for TEI",
        description: "Returns the limits of the server and of its `default_model`, or else of its only model.",
        steps: &[CheckKey, FindModel, UseModel],
        request: None,
        answer: Content::Json(
            Schemas::refer_to::<TeiInfo>,
            concat!(
                r#"{"model_id": "t5", "served_model_name": "t5", "model_sha": null, "model_dtype": "float32",
                    "model_type": {"embedding": {"pooling": "cls"}}, "max_input_length": 1048576,
                    "auto_truncate": false, "max_concurrent_requests": 4096, "max_client_batch_size": 10000,
                    "max_batch_tokens": 16777216, "max_batch_requests": null, "tokenization_workers": 2,
                    "sha": null, "docker_label": null, "version": ""#,
                env!("CARGO_PKG_VERSION"),
                r#""}"#
            ),
        ),
    },
    Operation {
        path: "/tokenizer_info",
        id: "vllm_tokenizer_info",
        tag: OTHER_SERVERS,
        summary: "Describe the tokenizer for vLLM",
        description: "Returns the special tokens and the chat template of the server's `default_model`, or else of \
                      its only model.",
        steps: &[CheckKey, FindModel, UseModel],
        request: None,
        answer: Content::Json(
            tokenizer_info,
            r#"{"tokenizer_class": "sentencepiece", "name_or_path": "t5", "model_max_length": 1048576,
                "chat_template": null, "unk_token": "<unk>", "pad_token": "<pad>", "eos_token": "</s>"}"#,
        ),
    },
    Operation {
        path: "/health",
        id: "check_foreign_health",
        tag: OTHER_SERVERS,
        summary: "Check readiness for these clients",
        description: "The health check of TEI, vLLM and llama.cpp. It succeeds whenever `/readyz` does.",
        steps: &[Probe],
        request: None,
        answer: Content::Json(Schemas::refer_to::<answers::Status>, r#"{"status": "ok"}"#),
    },
];

/// vLLM ignores these beside `prompt`.
const CHAT_KEYS: [&str; 6] =
    ["messages", "tools", "chat_template", "chat_template_kwargs", "add_generation_prompt", "continue_final_message"];

fn tokenize_request(schemas: &mut Schemas) -> Value {
    json!({"anyOf": [
        one_or_many::<tei::TokenizeRequest>("inputs", schemas),
        vllm_request("VllmPromptRequest", "prompt", &CHAT_KEYS, schemas),
        vllm_request("VllmChatRequest", "messages", &["prompt"], schemas),
        schemas.refer_to::<llama_cpp::TokenizeRequest>(),
    ]})
}

/// The form of vLLM's request that has its text under `key`, and so has no use for the `others`.
fn vllm_request(name: &str, key: &str, others: &[&str], schemas: &mut Schemas) -> Value {
    let mut body = schemas.of::<vllm::TokenizeRequest>();
    body["properties"].as_object_mut().expect("it is a struct").retain(|key, _| !others.contains(&key.as_str()));
    body["required"] = json!([key]);
    schemas.add(name, body)
}

/// A request of TEI, whose `key` also takes a list of the values that its type declares.
fn one_or_many<Request: ToSchema>(key: &str, schemas: &mut Schemas) -> Value {
    let mut body = schemas.of::<Request>();
    let mut one = body["properties"][key].take();
    let description = one.as_object_mut().and_then(|one| one.remove("description"));
    let many = json!({"type": "array", "items": one, "minItems": 1});
    body["properties"][key] = json!({"description": description, "anyOf": [one, many]});
    schemas.add(&Request::name(), body)
}

fn tokenize_answer(schemas: &mut Schemas) -> Value {
    json!({"anyOf": [
        list_of(list_of(schemas.refer_to::<tei::Token>())),
        schemas.refer_to::<VllmTokens>(),
        schemas.refer_to::<LlamaCppTokens>(),
    ]})
}

fn tokenizer_info(schemas: &mut Schemas) -> Value {
    let mut info = schemas.of::<VllmTokenizerInfo>();
    for role in Role::ALL {
        info["properties"][role.key()] = json!({"type": ["string", "null"]});
    }
    schemas.add(&VllmTokenizerInfo::name(), info)
}

fn list_of(items: Value) -> Value {
    json!({"type": "array", "items": items})
}
