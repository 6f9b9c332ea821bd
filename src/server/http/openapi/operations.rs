//! Each of tokend's own routes, with an example. The examples' answers are those of the built-in `t5` model.

use serde_json::json;

use super::operation::{BATCHES, Content, DOCUMENTS, MODELS, OPERATIONS, Operation, PAGES, TEXTS};
use super::{Schemas, answers, requests};
use crate::server::http::error_codes::Step::*;
use crate::server::http::models;
use crate::server::http::schemas::Translation;
use crate::server::reload::Report;

macro_rules! layout {
    () => {
        r#"{"version": 2, "stem": "XYZ", "after": "", "segments": [
            {"before": "", "protected": [{"stand_in": "XYZ101", "text": "{name}", "at": 99}]}, {"before": " "}]}"#
    };
}

macro_rules! t5 {
    () => {
        r#"{"name": "t5", "kind": "sentencepiece", "optional": true, "source": [], "target": [], "state": "ready",
            "description": "T5's SentencePiece model: English, German, French and Romanian",
            "fingerprint": "f7db699b7bc20a0224f16530a7c20842", "engine": "native", "vocab_size": 32000, "languages": [],
            "special_tokens": {
                "unk": {"token": "<unk>", "id": 2}, "pad": {"token": "<pad>", "id": 0}, "eos": {"token": "</s>", "id": 1}},
            "special_ids": [0, 1, 2], "max_length": null, "takes_type_ids": false,
            "padding": null, "padding_side": "right", "truncation_side": "right",
            "fields": ["tokens", "ids", "offsets", "word_ids", "type_ids", "attention_mask", "special_tokens_mask", "unknown"]}"#
    };
}

pub const ALL: &[Operation] = &[
    Operation {
        path: "/v1/encode",
        id: "encode",
        tag: TEXTS,
        summary: "Encode a text",
        description: "Turns a text, or a pair of texts, into tokens. Nothing is truncated or padded unless the \
                      request or the model's config asks for it.",
        steps: &[CheckKey, ReadBody, FindModel, PinFingerprint, UseModel, ReadEntities, Encode],
        request: Some(Content::Json(
            requests::encode,
            r#"{"model": "t5", "text": "Hello world", "fields": ["tokens", "ids", "offsets"]}"#,
        )),
        answer: Content::Json(
            Schemas::refer_to::<answers::Encoding>,
            r#"{"tokens": ["▁Hello", "▁world", "</s>"], "ids": [8774, 296, 1], "offsets": [[0, 5], [5, 11], [0, 0]],
                "count": 3}"#,
        ),
    },
    Operation {
        path: "/v1/decode",
        id: "decode",
        tag: TEXTS,
        summary: "Decode tokens",
        description: "Turns a list of `ids` or `tokens` back into text.",
        steps: &[CheckKey, ReadBody, FindModel, PinFingerprint, UseModel, Decode],
        request: Some(Content::Json(requests::decode, r#"{"model": "t5", "ids": [8774, 296, 1]}"#)),
        answer: Content::Json(Schemas::refer_to::<answers::Decoding>, r#"{"text": "Hello world"}"#),
    },
    Operation {
        path: "/v1/batch/encode",
        id: "batch_encode",
        tag: BATCHES,
        summary: "Encode many texts",
        description: "Encodes each item of `texts` with the same options. If an item fails, the status is still 200, \
                      and its result is an error.",
        steps: &[CheckKey, ReadBody, FindModel, PinFingerprint, UseModel, ReadBatch, Encode],
        request: Some(Content::Json(requests::batch_encode, r#"{"model": "t5", "texts": ["Hello", "world"]}"#)),
        answer: Content::Json(
            Schemas::refer_to::<answers::Encodings>,
            r#"{"results": [{"tokens": ["▁Hello", "</s>"], "ids": [8774, 1], "count": 2},
                            {"tokens": ["▁world", "</s>"], "ids": [296, 1], "count": 2}]}"#,
        ),
    },
    Operation {
        path: "/v1/batch/decode",
        id: "batch_decode",
        tag: BATCHES,
        summary: "Decode many lists",
        description: "Decodes each list in `ids` or `tokens`, which is a list of lists here. If a list fails, the \
                      status is still 200, and its result is an error.",
        steps: &[CheckKey, ReadBody, FindModel, PinFingerprint, UseModel, ReadBatch, Decode],
        request: Some(Content::Json(requests::batch_decode, r#"{"model": "t5", "ids": [[8774, 1], [296, 1]]}"#)),
        answer: Content::Json(
            Schemas::refer_to::<answers::Decodings>,
            r#"{"results": [{"text": "Hello"}, {"text": "world"}]}"#,
        ),
    },
    Operation {
        path: "/v1/documents/encode",
        id: "document_encode",
        tag: DOCUMENTS,
        summary: "Prepare a document",
        description: "Splits a document into segments, usually sentences, and encodes each for a translation model. A \
                      span that must not be translated, or that the model would damage, is replaced with a stand-in: \
                      a placeholder such as `XYZ101`. A sentence that is too long is split into several segments, so \
                      no text is lost.",
        steps: &[CheckKey, ReadBody, FindModel, PinFingerprint, UseModel, Split, Encode],
        request: Some(Content::Json(
            requests::document_encode,
            r#"{"model": "t5", "text": "Hi {name}. Bye.", "fields": ["tokens"]}"#,
        )),
        answer: Content::Json(
            Schemas::refer_to::<answers::EncodedDocument>,
            concat!(
                r#"{"segments": [
                    {"tokens": ["▁Hi", "▁", "X", "Y", "Z", "101", ".", "</s>"], "count": 8, "span": [0, 10]},
                    {"tokens": ["▁By", "e", ".", "</s>"], "count": 4, "span": [11, 15]}],
                    "layout": "#,
                layout!(),
                "}"
            ),
        ),
    },
    Operation {
        path: "/v1/documents/decode",
        id: "document_decode",
        tag: DOCUMENTS,
        summary: "Rebuild a translated document",
        description: "Takes the `layout` that encoding returned, and the translation of each segment as `ids`, \
                      `tokens` or `texts`. It restores the markup and the protected spans, including those that the \
                      model dropped.",
        steps: &[CheckKey, ReadBody, FindModel, PinFingerprint, UseModel, Assemble, Decode],
        request: Some(Content::Json(
            requests::document_decode,
            concat!(
                r#"{"model": "t5", "tokens": [["▁Hallo", "▁", "X", "Y", "Z", "101", "."], ["▁Bis", "▁bald", "."]],
                    "layout": "#,
                layout!(),
                "}"
            ),
        )),
        answer: Content::Json(
            Schemas::refer_to::<Translation>,
            r#"{"text": "Hallo {name}. Bis bald.", "segments": [{"span": [0, 13]}, {"span": [14, 23]}],
                "lost": [], "empty": [], "unknown": []}"#,
        ),
    },
    Operation {
        path: "/v1/batch/documents/encode",
        id: "batch_document_encode",
        tag: DOCUMENTS,
        summary: "Prepare many documents",
        description: "Prepares each item of `documents` with the same options. If a document fails, the status is \
                      still 200, and its result is an error.",
        steps: &[CheckKey, ReadBody, FindModel, PinFingerprint, UseModel, ReadBatch, Split, Encode],
        request: Some(Content::Json(
            requests::batch_document_encode,
            r#"{"model": "t5", "documents": ["Hello"], "fields": ["tokens"]}"#,
        )),
        answer: Content::Json(
            Schemas::refer_to::<answers::EncodedDocuments>,
            r#"{"results": [{"segments": [{"tokens": ["▁Hello", "</s>"], "count": 2, "span": [0, 5]}],
                "layout": {"version": 2, "stem": "XYZ", "segments": [{"before": ""}], "after": ""}}]}"#,
        ),
    },
    Operation {
        path: "/v1/batch/documents/decode",
        id: "batch_document_decode",
        tag: DOCUMENTS,
        summary: "Rebuild many translated documents",
        description: "Takes a layout and its translated segments for each document. To rebuild several translations \
                      of one document, send its layout once for each. If a document fails, the status is still 200, \
                      and its result is an error.",
        steps: &[CheckKey, ReadBody, FindModel, PinFingerprint, UseModel, ReadBatch, Assemble, Decode],
        request: Some(Content::Json(
            requests::batch_document_decode,
            r#"{"model": "t5", "documents": [{"tokens": [["▁Hallo"]],
                "layout": {"version": 2, "stem": "XYZ", "segments": [{"before": ""}], "after": ""}}]}"#,
        )),
        answer: Content::Json(
            Schemas::refer_to::<answers::Translations>,
            r#"{"results": [{"text": "Hallo", "segments": [{"span": [0, 5]}], "lost": [], "empty": [], "unknown": []}]}"#,
        ),
    },
    Operation {
        path: "/v1/models",
        id: "list_models",
        tag: MODELS,
        summary: "List the models",
        description: "Describes every configured model, including those that are not loaded yet or failed to load.",
        steps: &[CheckKey],
        request: None,
        answer: Content::Json(Schemas::refer_to::<models::Models>, concat!(r#"{"models": ["#, t5!(), "]}")),
    },
    Operation {
        path: "/v1/models/{name}",
        id: "describe_model",
        tag: MODELS,
        summary: "Describe a model",
        description: "Returns the model's state and, once it is loaded, its fingerprint, special tokens and supported \
                      fields.",
        steps: &[CheckKey, FindModel],
        request: None,
        answer: Content::Json(Schemas::refer_to::<models::Description>, t5!()),
    },
    Operation {
        path: "/v1/models/{name}/vocab",
        id: "get_vocabulary",
        tag: MODELS,
        summary: "Get a vocabulary",
        description: "Returns every token of the model. The example shows only the first few.",
        steps: &[CheckKey, FindModel, UseModel],
        request: None,
        answer: Content::Json(
            Schemas::refer_to::<answers::Vocabulary>,
            r#"{"tokens": ["<pad>", "</s>", "<unk>", "▁", "X"]}"#,
        ),
    },
    Operation {
        path: "/v1/languages",
        id: "list_languages",
        tag: MODELS,
        summary: "List the language pairs",
        description: "Returns the language pairs that a model translates directly, and those that two models cover \
                      through a pivot language.",
        steps: &[CheckKey],
        request: None,
        answer: Content::Json(Schemas::refer_to::<models::Pairs>, r#"{"pairs": []}"#),
    },
    Operation {
        path: "/v1/admin/reload",
        id: "reload",
        tag: OPERATIONS,
        summary: "Reload the models",
        description: "Reads the config again, loads the models that have changed, and switches to all of them at \
                      once. A model that fails to load keeps its previous version. This route needs the admin key.",
        steps: &[Reload],
        request: None,
        answer: Content::Json(
            Schemas::refer_to::<Report>,
            r#"{"loaded": [{"name": "t5", "fingerprint": "f7db699b7bc20a0224f16530a7c20842", "changed": false}],
                "removed": [], "failed": []}"#,
        ),
    },
    Operation {
        path: "/healthz",
        id: "check_health",
        tag: OPERATIONS,
        summary: "Check health",
        description: "The liveness probe. It succeeds as long as the process is serving.",
        steps: &[],
        request: None,
        answer: Content::Json(Schemas::refer_to::<answers::Status>, r#"{"status": "ok"}"#),
    },
    Operation {
        path: "/readyz",
        id: "check_readiness",
        tag: OPERATIONS,
        summary: "Check readiness",
        description: "The readiness probe. It succeeds once every model that loads at startup has loaded or, if it is \
                      optional, has failed. It fails again while the server shuts down.",
        steps: &[Probe],
        request: None,
        answer: Content::Json(Schemas::refer_to::<answers::Status>, r#"{"status": "ready"}"#),
    },
    Operation {
        path: "/metrics",
        id: "get_metrics",
        tag: OPERATIONS,
        summary: "Get metrics",
        description: "Returns the server's metrics in Prometheus's text format. The example shows one line.",
        steps: &[],
        request: None,
        answer: Content::Text("text/plain", r#"tokend_model_ready{model="t5"} 1"#),
    },
    Operation {
        path: "/",
        id: "get_playground",
        tag: PAGES,
        summary: "Open the playground",
        description: "Returns a web page for trying the models in a browser. The example shows its first line.",
        steps: &[],
        request: None,
        answer: Content::Text("text/html", "<!doctype html>"),
    },
    Operation {
        path: "/docs",
        id: "get_reference",
        tag: PAGES,
        summary: "Open the API reference",
        description: "Returns the OpenAPI description as a web page. The example shows its first line.",
        steps: &[],
        request: None,
        answer: Content::Text("text/html", "<!doctype html>"),
    },
    Operation {
        path: "/openapi.json",
        id: "get_openapi",
        tag: PAGES,
        summary: "Get the OpenAPI description",
        description: "Returns the description of this API in OpenAPI 3.1. The example shows one of its keys.",
        steps: &[],
        request: None,
        answer: Content::Json(|_| json!({"type": "object"}), r#"{"openapi": "3.1.0"}"#),
    },
];
