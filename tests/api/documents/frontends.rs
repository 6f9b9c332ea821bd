//! What a frontend does next: many documents at once, typing, and highlighting.

use serde_json::{Value, json};

use super::{MODEL, ask, column, inputs, layout};
use crate::server::Server;

#[test]
fn a_batch_gives_what_single_calls_do_and_a_bad_document_fails_alone() {
    let server = Server::with(&[MODEL]);
    let batch = |operation: &str, mut body: Value| {
        body["model"] = MODEL.into();
        server.post(&format!("/v1/batch/documents/{operation}"), &body).ok()["results"].take()
    };
    let documents = json!(["Hi {name}.", "{", 5, {"text": "<b>Hi</b> {", "format": "html"}]);
    let encoded = batch("encode", json!({"documents": documents, "format": "icu", "prefix": "a: "}));
    assert_eq!(
        encoded[0],
        ask(&server, "encode", json!({"text": "Hi {name}.", "format": "icu", "prefix": "a: "})).ok()
    );
    let codes =
        |results: &Value| Value::from_iter(results.as_array().unwrap().iter().map(|it| it["error"]["code"].clone()));
    assert_eq!(codes(&encoded), json!([null, "invalid_document", "invalid_request", null]));

    let item = |tokens: Value| json!({"layout": encoded[0]["layout"], "tokens": tokens});
    let decoded = batch(
        "decode",
        json!({"documents": [item(json!([["Hallo XYZ101."]])), item(json!([])), item(json!([["XYZ101!"]]))]}),
    );
    assert_eq!(codes(&decoded), json!([null, "wrong_segment_count", null]));
    assert_eq!([&decoded[0]["text"], &decoded[2]["text"]], ["Hallo {name}.", "{name}!"]);
    server.wait_for_metric(&format!(r#"tokend_failed_items_total{{model="{MODEL}"}}"#), 3.0);
}

#[test]
fn a_partial_translation_shows_only_what_will_not_change() {
    let server = Server::with(&[MODEL]);
    let layout = layout(&server, json!({"text": "Hi {name}. See you.\n"}));
    for (tokens, wanted) in [
        (json!([]), ""),
        (json!([["▁Hallo", "▁X", "Y"]]), "Hallo"),
        (json!([["▁Hallo", "▁XYZ", "101", "."]]), "Hallo {name}."),
        (json!([["▁Hallo", "▁XYZ", "101", "."], ["▁Bis", "▁b", "<0xC3>"]]), "Hallo {name}. Bis b"),
    ] {
        let answer = ask(&server, "decode", json!({"layout": layout, "tokens": tokens, "partial": true})).ok();
        assert_eq!((&answer["text"], &answer["lost"]), (&wanted.into(), &json!([])));
    }
}

#[test]
fn each_segment_has_its_span_in_the_translation() {
    let server = Server::with(&[MODEL]);
    let layout = layout(&server, json!({"text": "<p title=Hi>One. Two.</p>", "format": "html"}));
    let body = json!({"layout": layout, "tokens": [["😀."], ["Zwei."], ["Hé"]], "offset_unit": "utf16"});
    let answer = ask(&server, "decode", body).ok();
    assert_eq!(
        (&answer["text"], column(&answer, "span")),
        (&json!("<p title=Hé>😀. Zwei.</p>"), json!([[12, 15], [16, 21], [9, 11]]))
    );
}

#[test]
fn thai_is_wrapped_at_its_spaces_first() {
    let text = "วันนี้ฝนตกหนักมาก พรุ่งนี้อากาศจะดีขึ้น เราจะไปตลาดด้วยกัน";
    let pieces = inputs(&Server::with(&[MODEL]), json!({"text": text, "max_length": 70}));
    assert_eq!(pieces, Vec::from_iter(text.split(' ')));
}

#[test]
fn chinese_gets_back_the_punctuation_that_nfkc_narrowed() {
    let server = Server::with(&["spm-unigram", MODEL]);
    let decode = |model: &str, target_lang: Value, text: &str| {
        let layout = layout(&server, json!({"model": model, "text": "Hi", "target_lang": target_lang}));
        ask(&server, "decode", json!({"model": model, "layout": layout, "tokens": [[text]]})).ok()["text"].take()
    };
    assert_eq!(decode("spm-unigram", "zh".into(), "下雨了,带伞了吗?"), "下雨了，带伞了吗？");
    assert_eq!(
        decode("spm-unigram", Value::Null, "在12:30, 他(Li)说 Hello, world!"),
        "在12:30，他（Li）说 Hello, world！"
    );
    assert_eq!(decode("spm-unigram", "en".into(), "Is it 雨?"), "Is it 雨?");
    assert_eq!(decode(MODEL, "zh".into(), "雨,"), "雨,");
}
