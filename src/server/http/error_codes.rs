//! Every error code, and the routes that can give it. A debug build makes no error that is not here.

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
    PinFingerprint,
    /// Encodes, with only the options that other servers have too.
    Tokenize,
    Encode,
    Decode,
    ReadEntities,
    ReadBatch,
    /// Reads a list of inputs, of which a bad one fails the request.
    ReadList,
    Split,
    Assemble,
    Reload,
    Probe,
}

#[rustfmt::skip]
const ALL: &[(u16, &str, &[Step], &str)] = &[
    (400, "invalid_json", &[ReadBody], "The request body is not a JSON object in UTF-8."),
    (400, "invalid_request", &[FindModel], "A field of the request is unknown or missing, or has an invalid value."),
    (401, "unauthorized", &[CheckKey, Reload], "The request has no valid key in its `Authorization` header."),
    (403, "forbidden_origin", &[ReadBody, Reload], "The request came from a web page whose origin is not in `cors_origins`."),
    (404, "unknown_model", &[FindModel], "No model has this name, or translates this pair of languages."),
    (404, "admin_off", &[Reload], "The admin route is disabled, because the server has no admin key."),
    (404, "unknown_route", &[Route], "No route has this path."),
    (405, "wrong_method", &[Route], "The route does not accept this HTTP method. The `Allow` header lists those that it does."),
    (408, "too_slow", &[ReadBody], "The client paused for `stall_seconds` while it sent the request body."),
    (409, "fingerprint_mismatch", &[PinFingerprint], "The model's fingerprint differs from the request's `fingerprint`."),
    (413, "body_too_large", &[ReadBody], "The request body is larger than `max_body_bytes`."),
    (413, "text_too_large", &[Tokenize, Encode], "A text is larger than `max_text_bytes`, or a prefix or term is too long."),
    (413, "entities_too_large", &[ReadEntities], "A list of entities or spans is larger than `max_text_bytes`."),
    (413, "batch_too_large", &[ReadBatch, ReadList, Split], "A list has more items than `max_batch_items`."),
    (413, "document_too_large", &[Split, Assemble], "The document has more segments than `max_segments`, too many tags, or a layout larger than `max_body_bytes`."),
    (413, "answer_too_large", &[ReadBody], "The response would be larger than `max_answer_bytes`, or the request would need more memory than `max_memory_bytes` allows."),
    (415, "unknown_encoding", &[ReadBody], "`Content-Encoding` is neither `gzip` nor `zstd`."),
    (422, "id_out_of_range", &[Decode], "An id is not in the model's vocabulary."),
    (422, "no_vocabulary", &[UseModel], "The request needs token ids, but the model has no vocabulary."),
    (422, "no_pad_token", &[Encode], "The request asks for padding, but the model has no padding token."),
    (422, "max_length_too_small", &[Encode], "`max_length` leaves no room for text after the special tokens are added."),
    (422, "cannot_truncate", &[Encode], "The input cannot be made to fit `max_length` with this `truncation` or `stride`."),
    (422, "no_chat_template", &[Tokenize, Encode], "The request has `messages`, but the model has no chat template."),
    (422, "chat_template_failed", &[Tokenize, Encode], "The chat template rejected the messages, has an error, or took too long."),
    (422, "cannot_sample", &[Encode], "The model does not support these `sample` options, or one is out of range."),
    (422, "unknown_language", &[Encode, Decode], "The model does not support this language, or the code matches several of its languages."),
    (422, "wrong_language_pair", &[Encode, Decode], "The model translates a different pair of languages."),
    (422, "missing_language", &[Tokenize, Encode], "The model needs a language, but neither the request nor its config sets one."),
    (422, "conflicting_languages", &[Encode], "The text starts with a tag for a different language than `target_lang`."),
    (422, "pattern_too_slow", &[Tokenize, Encode], "One of the model's regular expressions backtracks too much on this text."),
    (422, "no_entities", &[Encode], "The request has entities, but the model does not support them."),
    (422, "invalid_entities", &[Encode], "An entity span is not valid for its text, or the model's task needs a different number of spans."),
    (422, "no_stand_in", &[Split], "`protect` matches a span, but the model cannot encode a placeholder for it."),
    (422, "invalid_document", &[Split], "The text is not valid in its `format`."),
    (422, "invalid_span", &[Split], "An item of `spans` is not a range of whole characters in the text."),
    (422, "invalid_alignment", &[Assemble], "`attention` or `alignment` does not match the tokens, or has a number that is negative or not finite."),
    (422, "invalid_layout", &[Assemble], "The layout is damaged, or was written by a newer release."),
    (422, "wrong_segment_count", &[Assemble], "The number of translations differs from the number of segments in the layout."),
    (500, "internal", &[Route], "The request triggered a bug in tokend. Other requests are not affected."),
    (503, "busy", &[UseModel], "The server is overloaded."),
    (503, "loading", &[UseModel, Reload, Probe], "Models are still loading."),
    (503, "model_failed", &[UseModel], "The model is optional or loaded lazily, and it failed to load."),
    (503, "tokenizer_failed", &[Tokenize, Encode, Decode], "The tokenizer itself failed, for example because Juman++ crashed or did not respond."),
    (503, "stopping", &[Probe], "The server is shutting down."),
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

#[derive(Clone, Copy)]
pub struct ListedError {
    pub status: u16,
    pub code: &'static str,
    pub cause: &'static str,
}

/// What fails a whole request to a route that takes these steps.
pub fn of_request(steps: &[Step]) -> impl Iterator<Item = ListedError> {
    let is_of_item = |code| steps.contains(&ReadBatch) && ONLY_OF_ITEMS.contains(&code);
    met(steps).filter(move |error| !is_of_item(error.code))
}

/// What an item's `error` can be, in a batch that takes these steps.
pub fn of_items(steps: &[Step]) -> impl Iterator<Item = ListedError> {
    met(steps).filter(|error| ONLY_OF_ITEMS.contains(&error.code) || ALSO_OF_ITEMS.contains(&error.code))
}

pub fn is_listed(status: u16, code: &str) -> bool {
    ALL.iter().any(|error| (error.0, error.1) == (status, code))
}

fn met(steps: &[Step]) -> impl Iterator<Item = ListedError> {
    let errors = ALL.iter().filter(|(_, _, during, _)| during.iter().any(|it| *it == Route || steps.contains(it)));
    errors.map(|&(status, code, _, cause)| ListedError { status, code, cause })
}
