//! Each route, with an example. The examples' answers are those of the built-in `t5` model.

use serde_json::{Value, json};

use super::{Schemas, answers, requests};
use crate::server::http::error_codes::Step::{self, *};
use crate::server::http::schemas::Translation;
use crate::server::http::{error_codes, headers, models};
use crate::server::reload::Report;

pub const TAGS: [&str; 5] = [TEXTS, BATCHES, DOCUMENTS, MODELS, OPERATIONS];
const TEXTS: &str = "Texts";
const BATCHES: &str = "Batches";
const DOCUMENTS: &str = "Documents";
const MODELS: &str = "Models";
const OPERATIONS: &str = "Operations";

pub struct Operation {
    pub path: &'static str,
    id: &'static str,
    tag: &'static str,
    summary: &'static str,
    description: &'static str,
    steps: &'static [Step],
    request: Option<Content>,
    answer: Content,
}

enum Content {
    /// A schema, and an example.
    Json(fn(&mut Schemas) -> Value, &'static str),
    Text(&'static str),
}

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
            "fields": ["tokens", "ids", "offsets", "word_ids", "type_ids", "attention_mask", "special_tokens_mask", "unknown"]}"#
    };
}

pub const ALL: &[Operation] = &[
    Operation {
        path: "/v1/encode",
        id: "encode",
        tag: TEXTS,
        summary: "Encode a text",
        description: "Turns a text, or a pair of texts, into tokens. Nothing is cut or padded unasked.",
        steps: &[CheckKey, ReadBody, FindModel, UseModel, ReadEntities, Encode],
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
        description: "Turns either `ids` or `tokens` into text.",
        steps: &[CheckKey, ReadBody, FindModel, UseModel, Decode],
        request: Some(Content::Json(requests::decode, r#"{"model": "t5", "ids": [8774, 296, 1]}"#)),
        answer: Content::Json(Schemas::refer_to::<answers::Decoding>, r#"{"text": "Hello world"}"#),
    },
    Operation {
        path: "/v1/batch/encode",
        id: "batch_encode",
        tag: BATCHES,
        summary: "Encode many texts",
        description: "A bad item fails alone: the answer is still a 200, with an error in that item's place.",
        steps: &[CheckKey, ReadBody, FindModel, UseModel, ReadBatch, Encode],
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
        description: "Takes either `ids` or `tokens`, as a list of lists. A bad list fails alone: the answer is still \
                      a 200, with an error in that list's place.",
        steps: &[CheckKey, ReadBody, FindModel, UseModel, ReadBatch, Decode],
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
        description: "Splits the prose of `text` into sentences, or takes `sentences`, and encodes each for a translation model. \
                      Spans that must not be translated, or that the model would damage, get stand-ins. A long \
                      sentence is wrapped, and nothing is dropped.",
        steps: &[CheckKey, ReadBody, FindModel, UseModel, Split, Encode],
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
        summary: "Assemble a translation",
        description: "Takes the `layout`, and either `ids` or `tokens` with one list for each segment. Restores the \
                      markup and the protected spans, also those that the model dropped.",
        steps: &[CheckKey, ReadBody, FindModel, UseModel, Assemble, Decode],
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
        description: "A bad document fails alone: the answer is still a 200, with an error in its place.",
        steps: &[CheckKey, ReadBody, FindModel, UseModel, ReadBatch, Split, Encode],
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
        summary: "Assemble many translations",
        description: "Takes a layout with its hypotheses for each document, or for each of several translations of \
                      one. A bad one fails alone: the answer is still a 200, with an error in its place.",
        steps: &[CheckKey, ReadBody, FindModel, UseModel, ReadBatch, Assemble, Decode],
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
        description: "Includes those that are not loaded, or have failed.",
        steps: &[CheckKey],
        request: None,
        answer: Content::Json(Schemas::refer_to::<models::Models>, concat!(r#"{"models": ["#, t5!(), "]}")),
    },
    Operation {
        path: "/v1/models/{name}",
        id: "describe_model",
        tag: MODELS,
        summary: "Describe a model",
        description: "Gives its state, and what it can do once it is ready.",
        steps: &[CheckKey, FindModel],
        request: None,
        answer: Content::Json(Schemas::refer_to::<models::Description>, t5!()),
    },
    Operation {
        path: "/v1/models/{name}/vocab",
        id: "get_vocabulary",
        tag: MODELS,
        summary: "Get a vocabulary",
        description: "Gives every token. The example shows only the first few.",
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
        description: "Gives each translation model's languages, and the pairs that two of them reach by way of a third.",
        steps: &[CheckKey],
        request: None,
        answer: Content::Json(Schemas::refer_to::<models::Pairs>, r#"{"pairs": []}"#),
    },
    Operation {
        path: "/v1/admin/reload",
        id: "reload",
        tag: OPERATIONS,
        summary: "Reload the models",
        description: "Reads the config again, loads the models that have changed, and swaps all at once. A model that fails keeps its \
                      old version. Needs the admin key.",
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
        description: "Succeeds while the process serves.",
        steps: &[],
        request: None,
        answer: Content::Json(Schemas::refer_to::<answers::Status>, r#"{"status": "ok"}"#),
    },
    Operation {
        path: "/readyz",
        id: "check_readiness",
        tag: OPERATIONS,
        summary: "Check readiness",
        description: "Succeeds once every model has loaded or, if optional, failed. Fails again while the server stops.",
        steps: &[Probe],
        request: None,
        answer: Content::Json(Schemas::refer_to::<answers::Status>, r#"{"status": "ready"}"#),
    },
    Operation {
        path: "/metrics",
        id: "get_metrics",
        tag: OPERATIONS,
        summary: "Get metrics",
        description: "In Prometheus's text format. The example shows one line.",
        steps: &[],
        request: None,
        answer: Content::Text(r#"tokend_model_ready{model="t5"} 1"#),
    },
];

impl Operation {
    pub fn method(&self) -> &'static str {
        if self.request.is_some() || self.steps.contains(&Reload) { "post" } else { "get" }
    }

    pub(super) fn describe(&self, schemas: &mut Schemas) -> Value {
        let header = |description| json!({"description": description, "schema": {"type": "string"}});
        let mut success = json!({"description": "Success.", "content": self.answer.describe(schemas)});
        let mut operation = json!({
            "operationId": self.id,
            "tags": [self.tag],
            "summary": self.summary,
            "description": self.description,
            "responses": error_codes::responses(self.steps, &schemas.refer_to::<answers::Error>()),
        });
        if let Some(request) = &self.request {
            operation["requestBody"] = json!({"required": true, "content": request.describe(schemas)});
            success["headers"][headers::FINGERPRINT.as_str()] = header("That of the model that answered.");
            success["headers"][headers::MODEL.as_str()] = header("Its name, unless the request gave that.");
        }
        if let Some(errors) = error_codes::of_items(self.steps) {
            success["x-item-errors"] = errors;
        }
        if self.tag == TEXTS {
            success["headers"][headers::CACHE.as_str()] =
                header("`hit` or `miss`. Send `Cache-Control: no-store` to go around the cache.");
        }
        if self.path.contains("{name}") {
            operation["parameters"] = json!([{"name": "name", "in": "path", "required": true, "schema": {"type": "string"}, "example": "t5"}]);
        }
        if self.steps.contains(&CheckKey) {
            operation["security"] = json!([{}, {"apiKey": []}]);
        } else if self.steps.contains(&Reload) {
            operation["security"] = json!([{"adminKey": []}]);
        }
        operation["responses"]["200"] = success;
        operation
    }
}

impl Content {
    fn describe(&self, schemas: &mut Schemas) -> Value {
        match self {
            Self::Json(schema, example) => {
                let example: Value = serde_json::from_str(example).expect("a test reads the document");
                json!({"application/json": {"schema": schema(schemas), "example": example}})
            }
            Self::Text(example) => json!({"text/plain": {"schema": {"type": "string"}, "example": example}}),
        }
    }
}
