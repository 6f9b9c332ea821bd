//! The shapes of the answers that follow TEI, vLLM and llama.cpp.
//!
//! Nothing makes these types, so `scripts/web/test_openapi.py` holds real answers to them.

#![allow(dead_code, reason = "only their schemas are used")]

use utoipa::ToSchema;

/// The response of `/tokenize` in the format of vLLM.
#[derive(ToSchema)]
pub struct VllmTokens {
    /// The number of tokens.
    count: usize,
    /// The maximum input length in the model's files, or else the server's `max_text_bytes`.
    max_model_len: usize,
    /// The token ids.
    tokens: Vec<u32>,
    /// With `return_token_strs`, the tokens as strings.
    token_strs: Option<Vec<String>>,
}

/// The response of `/tokenize` in the format of llama.cpp.
#[derive(ToSchema)]
pub struct LlamaCppTokens {
    /// The token ids, or with `with_pieces` an object for each token.
    tokens: Vec<LlamaCppToken>,
}

/// A token id, or an object with the `id` and the `piece` of a token.
#[derive(ToSchema)]
#[serde(untagged)]
enum LlamaCppToken {
    Id(u32),
    WithPiece { id: u32, piece: LlamaCppPiece },
}

/// The text of a token, or its bytes if they are not valid UTF-8.
#[derive(ToSchema)]
#[serde(untagged)]
enum LlamaCppPiece {
    Text(String),
    Bytes(Vec<u8>),
}

#[derive(ToSchema)]
pub struct Detokenized {
    /// The decoded text, under the key that vLLM's clients read.
    prompt: String,
    /// The decoded text, under the key that llama.cpp's clients read.
    content: String,
}

#[derive(ToSchema)]
pub struct TeiInfo {
    /// The model's name.
    model_id: String,
    /// The model's name.
    served_model_name: String,
    /// This is always null.
    model_sha: Option<String>,
    /// This is always `float32`, because tokend does not run the neural model.
    model_dtype: String,
    /// This is always an embedding model with `cls` pooling, because tokend does not run the neural model.
    #[schema(value_type = Object)]
    model_type: (),
    /// The maximum input length in the model's files, or else the server's `max_text_bytes`.
    max_input_length: usize,
    /// This is always false.
    auto_truncate: bool,
    /// The server's `max_connections`.
    max_concurrent_requests: usize,
    /// The server's `max_batch_items`.
    max_client_batch_size: usize,
    /// The server's `max_body_bytes`.
    max_batch_tokens: usize,
    /// This is always null.
    max_batch_requests: Option<usize>,
    /// The number of threads that tokenize.
    tokenization_workers: usize,
    /// The version of tokend.
    version: String,
    /// This is always null.
    sha: Option<String>,
    /// This is always null.
    docker_label: Option<String>,
}

/// A model as vLLM describes it. Each of its special tokens has a key of its own, such as `eos_token`.
#[derive(ToSchema)]
pub struct VllmTokenizerInfo {
    /// The kind of tokenizer, such as `sentencepiece`.
    tokenizer_class: String,
    /// The model's name.
    name_or_path: String,
    /// The maximum input length in the model's files, or else the server's `max_text_bytes`.
    model_max_length: usize,
    /// The source of the model's default chat template, if it has one.
    chat_template: Option<String>,
}

/// An error in the format of TEI.
#[derive(ToSchema)]
pub struct TeiError {
    /// What went wrong and how to fix it.
    error: String,
    /// TEI's name for the kind of error, such as `Validation`.
    error_type: String,
}

/// An error in the format of OpenAI's API, which vLLM and llama.cpp use.
#[derive(ToSchema)]
pub struct OpenAiError {
    error: OpenAiFailure,
}

#[derive(ToSchema)]
struct OpenAiFailure {
    /// What went wrong and how to fix it.
    message: String,
    /// The other server's name for the kind of error, such as `BadRequestError`.
    r#type: String,
    /// The HTTP status.
    code: u16,
}
