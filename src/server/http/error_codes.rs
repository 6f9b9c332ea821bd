//! Every error code, and the routes that can give it. A debug build makes no error that is not here.

use serde_json::{Value, json};

use Step::*;

/// Something that a route does, and that can fail.
#[derive(PartialEq)]
pub enum Step {
    /// Every route does this.
    Route,
    CheckKey,
    FindModel,
    UseModel,
    ReadBody,
    Encode,
    Decode,
    ReadEntities,
    ReadBatch,
    Split,
    Assemble,
    Reload,
    Probe,
}

#[rustfmt::skip]
const ALL: &[(u16, &str, &[Step], &str)] = &[
    (400, "invalid_json", &[ReadBody], "The body is not a JSON object in UTF-8."),
    (400, "invalid_request", &[FindModel], "A key is unknown or missing, or has a wrong value."),
    (401, "unauthorized", &[CheckKey, Reload], "The server wants a key."),
    (403, "forbidden_origin", &[ReadBody, Reload], "A page sent this, and its origin is not among `cors_origins`."),
    (404, "unknown_model", &[FindModel], "No model has this name, or this pair of languages."),
    (404, "admin_off", &[Reload], "The server has no admin key."),
    (404, "unknown_route", &[Route], "The path is wrong."),
    (405, "wrong_method", &[Route], "The `Allow` header lists the right ones."),
    (408, "too_slow", &[ReadBody], "The body stalled for `stall_seconds`."),
    (409, "fingerprint_mismatch", &[ReadBody], "The model is not the one that `fingerprint` pins."),
    (413, "body_too_large", &[ReadBody], "The body is over `max_body_bytes`."),
    (413, "text_too_large", &[Encode], "A text is over `max_text_bytes`, or a prefix or term over its limit."),
    (413, "entities_too_large", &[ReadEntities], "A list of entities or spans is over `max_text_bytes`."),
    (413, "batch_too_large", &[ReadBatch, Split], "A list has more items than `max_batch_items`."),
    (413, "document_too_large", &[Split, Assemble], "The document has more segments than `max_segments`, too many tags, or a layout larger than `max_body_bytes`."),
    (413, "answer_too_large", &[ReadBody], "The answer would be over `max_answer_bytes`, or the work over `max_memory_bytes`."),
    (415, "unknown_encoding", &[ReadBody], "`Content-Encoding` is neither `gzip` nor `zstd`."),
    (422, "id_out_of_range", &[Decode], "An id is not in the vocabulary."),
    (422, "no_vocabulary", &[UseModel], "The model has tokens, but no ids."),
    (422, "no_pad_token", &[Encode], "The model has no token to pad with."),
    (422, "max_length_too_small", &[Encode], "`max_length` leaves no room beside the special tokens."),
    (422, "cannot_truncate", &[Encode], "`truncation` or `stride` leaves a text no room within `max_length`."),
    (422, "no_chat_template", &[Encode], "The model has no template for `messages`."),
    (422, "chat_template_failed", &[Encode], "The template refused the messages, is broken, or took too long."),
    (422, "cannot_sample", &[Encode], "The keys of `sample` do not suit the model."),
    (422, "unknown_language", &[Encode, Decode], "The model does not have this language, or has several that fit."),
    (422, "wrong_language_pair", &[Encode, Decode], "The model translates between other languages."),
    (422, "missing_language", &[Encode], "The model needs a language, and nothing names one."),
    (422, "conflicting_languages", &[Encode], "The text has a language tag, and `target_lang` names another."),
    (422, "pattern_too_slow", &[Encode], "A pattern of the model backtracks too far in this text."),
    (422, "no_entities", &[Encode], "The model takes no entities."),
    (422, "invalid_entities", &[Encode], "A span does not fit its text, or their number does not fit the task."),
    (422, "no_stand_in", &[Split], "The model can encode no stand-in for a span that `protect` names."),
    (422, "invalid_document", &[Split], "The text breaks the rules of its `format`."),
    (422, "invalid_span", &[Split], "An item of `spans` is no span of the text."),
    (422, "invalid_alignment", &[Assemble], "`attention` or `alignment` does not fit the tokens, or has a number that is not finite."),
    (422, "invalid_layout", &[Assemble], "The layout is damaged, or of a later version."),
    (422, "wrong_segment_count", &[Assemble], "There is not one list for each segment."),
    (500, "internal", &[Route], "A bug in tokend, which fails this request only."),
    (503, "busy", &[UseModel], "The server has all the work that it can hold."),
    (503, "loading", &[UseModel, Reload, Probe], "Models are still loading."),
    (503, "model_failed", &[UseModel], "This optional model failed to load."),
    (503, "tokenizer_failed", &[Encode, Decode], "The program that the model runs gave no answer."),
    (503, "stopping", &[Probe], "The server is stopping."),
];

/// In a batch these fail only their item, in an answer of 200.
const ONLY_OF_ITEMS: &[&str] = &[
    "document_too_large",
    "id_out_of_range",
    "conflicting_languages",
    "pattern_too_slow",
    "no_stand_in",
    "invalid_document",
    "invalid_span",
    "invalid_layout",
    "wrong_segment_count",
    "tokenizer_failed",
];
/// These fail an item or the whole batch, whichever has the fault.
const ALSO_OF_ITEMS: &[&str] = &[
    "invalid_request",
    "text_too_large",
    "max_length_too_small",
    "cannot_truncate",
    "no_chat_template",
    "chat_template_failed",
    "unknown_language",
    "missing_language",
    "no_entities",
    "invalid_entities",
    "invalid_alignment",
];

/// What an item's `error` can be, if the route that takes these steps is a batch.
pub fn of_items(steps: &[Step]) -> Option<Value> {
    let met = ALL.iter().filter(|(_, _, during, _)| during.iter().any(|step| steps.contains(step)));
    let of_items = met.filter(|(_, code, ..)| ONLY_OF_ITEMS.contains(code) || ALSO_OF_ITEMS.contains(code));
    steps.contains(&ReadBatch).then(|| of_items.map(|&(_, code, _, cause)| (code, cause)).collect())
}

pub fn is_listed(status: u16, code: &str) -> bool {
    ALL.iter().any(|error| (error.0, error.1) == (status, code))
}

/// By status, the failures of a route that takes these steps. `shape` is the schema that all share.
pub fn responses(steps: &[Step], shape: &Value) -> Value {
    let is_met = |step: &Step| *step == Route || steps.contains(step);
    let is_of_item = |code| steps.contains(&ReadBatch) && ONLY_OF_ITEMS.contains(code);
    let met: Vec<_> =
        ALL.iter().filter(|(_, code, during, _)| during.iter().any(is_met) && !is_of_item(code)).collect();
    let describe = |errors: &[&(u16, &str, &[Step], &str)]| {
        let status = errors[0].0;
        let (codes, lines): (Vec<&str>, Vec<_>) =
            errors.iter().map(|(_, code, _, cause)| (*code, format!("`{code}`: {cause}"))).unzip();
        let mut schema = shape.clone();
        schema["properties"]["error"]["properties"]["code"]["enum"] = json!(codes);
        let mut response =
            json!({"description": lines.join("\n\n"), "content": {"application/json": {"schema": schema}}});
        if status == 503 {
            response["headers"]["Retry-After"] = json!({"description": "In seconds.", "schema": {"type": "integer"}});
        }
        (status.to_string(), response)
    };
    met.chunk_by(|a, b| a.0 == b.0).map(describe).collect()
}
