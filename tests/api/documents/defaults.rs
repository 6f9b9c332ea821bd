//! With no option set, the model gets nothing that it would damage, and every ordinary word.

use std::collections::BTreeSet;

use serde_json::{Value, json};

use super::{MODEL, ask, column, inputs};
use crate::server::{Folder, Server};

/// Like T5 it applies NFKC and has no byte fallback. It lacks `{`, `’`, `ä`, `ê`, `œ`, `ř`, `6` and `X`,
/// and knows a few Cyrillic, Greek and Chinese letters.
const SMALL: &str = "spm-unigram";

fn encode(server: &Server, model: &str, mut body: Value) -> Value {
    body["model"] = model.into();
    ask(server, "encode", body).ok()
}

/// The answer if the model copies its input.
fn echo(server: &Server, model: &str, document: &Value) -> Value {
    let body =
        json!({"model": model, "layout": document["layout"], "tokens": column(document, "tokens"), "side": "source"});
    ask(server, "decode", body).ok()
}

fn hidden(document: &Value) -> Vec<&str> {
    let segments = document["layout"]["segments"].as_array().unwrap().iter();
    segments
        .filter_map(|segment| segment["protected"].as_array())
        .flatten()
        .map(|span| span["text"].as_str().unwrap())
        .collect()
}

/// Checks that just these spans of `text` get stand-ins, and that all of it comes back.
#[track_caller]
fn hides(server: &Server, model: &str, text: &str, spans: &[&str]) {
    let document = encode(server, model, json!({"text": text}));
    assert_eq!(hidden(&document), spans);
    let answer = echo(server, model, &document);
    assert_eq!(json!([answer["text"], answer["lost"], answer["empty"], answer["unknown"]]), json!([text, [], [], []]));
}

/// Checks that the model gets the sentence `text` as `/v1/encode` gives `seen`.
#[track_caller]
fn sees(server: &Server, model: &str, text: &str, seen: &str) {
    let wanted = server.post("/v1/encode", &json!({"model": model, "text": seen})).ok();
    assert_eq!(column(&encode(server, model, json!({"text": text})), "tokens"), json!([wanted["tokens"]]));
}

#[test]
fn every_class_is_protected_unless_the_request_names_some() {
    let server = Server::with(&[SMALL]);
    let text = "Hi {name}, see <b> www.example.com or a@example.com 😀 for Dvořák and Acme.";
    let all = ["{name}", "<b>", "www.example.com", "a@example.com", "😀", "Dvořák"];
    hides(&server, SMALL, text, &all);
    let with = |key: &str, value: Value| encode(&server, SMALL, json!({"text": text, key: value}));
    assert_eq!(hidden(&with("terms", json!(["Acme"]))), [&all[..], &["Acme"]].concat());
    assert_eq!(hidden(&with("protect", json!(["url"]))), ["www.example.com"]);

    let plain = server.post("/v1/encode", &json!({"model": SMALL, "text": text})).ok();
    assert_eq!(column(&with("protect", json!([])), "ids"), json!([plain["ids"]]));
}

#[test]
fn names_symbols_and_numbers_that_the_model_would_damage_come_back_intact() {
    let server = Server::with(&[SMALL, "moses"]);
    hides(&server, "moses", "Take 10⁶ or 1½ → Dvořák.", &["10⁶", "1½"]);
    hides(&server, SMALL, "Dvořák met Erdoğan in Łódź.", &["Dvořák", "Erdoğan", "Łódź"]);
    hides(&server, SMALL, "It was Dvor\u{30C}a\u{301}k.", &["Dvor\u{30C}a\u{301}k"]);
    hides(&server, SMALL, "Go → 10⁶ or 1½ km² for £3,000.50 at Acme™.", &["→", "10⁶", "1½", "km²", "£3,000.50", "™"]);
    hides(&server, SMALL, "The note¹ says 東京 and Москва.", &["¹", "東京", "Москва"]);
}

#[test]
fn ordinary_words_and_punctuation_get_the_nearest_form() {
    let server = Server::with(&[SMALL]);
    for (text, seen) in [
        ("I don’t say “no”…", "I don't say \"no\"…"),
        ("I don´t", "I don't"),
        ("Die Ärzte der Länder.", "Die Aerzte der Laender."),
        ("Die A\u{308}rzte.", "Die Aerzte."),
        ("Le cœur naïf.", "Le coeur naif."),
        ("Êtes vous là?", "Etes vous là?"),
        ("Même la TÊTE.", "Meme la TETE."),
        ("Ĺeto a ĺad.", "Leto a lad."),
    ] {
        sees(&server, SMALL, text, seen);
    }
}

#[test]
fn a_respelled_name_that_the_model_copies_gets_its_spelling_back() {
    let server = Server::with(&[SMALL]);
    let document = encode(&server, SMALL, json!({"text": "Frau Häberle hält."}));
    let body =
        json!({"model": SMALL, "layout": document["layout"], "tokens": [["Haeberle, Haeberles Haeberlein haelt"]]});
    assert_eq!(ask(&server, "decode", body).ok()["text"], "Häberle, Häberles Haeberlein haelt");
}

#[test]
fn width_ligatures_and_joiners_are_left_to_the_model() {
    let server = Server::with(&[SMALL, MODEL]);
    sees(&server, SMALL, "The ﬁrst ＡＥ１２．", "The ﬁrst ＡＥ１２．");
    sees(&server, MODEL, "می\u{200C}خواهم “Dvořák” →", "می\u{200C}خواهم “Dvořák” →");
}

#[test]
fn a_script_that_the_model_lacks_is_hidden_whole_and_a_rare_character_alone() {
    let server = Server::with(&[SMALL]);
    let sentences = ["שלום, עולם!", "你好，世界。", "再见。", "Здесь был он."];
    hides(&server, SMALL, "שלום, עולם! 你好，世界。再见。\nЗдесь был он.", &sentences);
    hides(&server, SMALL, "He said Здесь, он был and left.", &["Здесь, он был"]);
    hides(&server, SMALL, "孩子们在鑫河边玩。", &["鑫"]);
}

#[test]
fn the_model_sees_no_soft_hyphen_and_offsets_point_into_the_text_as_sent() {
    let server = Server::with(&[SMALL, MODEL, "moses"]);
    for model in [SMALL, MODEL, "moses"] {
        sees(&server, model, "Kranken\u{AD}versicherung", "Krankenversicherung");
    }
    let body = json!({"text": "é\nth\u{AD}e é a", "fields": ["tokens", "offsets"]});
    let segment = &encode(&server, "moses", body)["segments"][1];
    assert_eq!((&segment["offsets"], &segment["span"]), (&json!([[2, 6], [7, 8], [9, 10]]), &json!([2, 10])));

    let text = "Ä cœur’ → a";
    let document = encode(&server, SMALL, json!({"text": text, "fields": ["offsets"]}));
    let chars: Vec<char> = text.chars().collect();
    let mut offsets: Vec<[usize; 2]> = serde_json::from_value(document["segments"][0]["offsets"].clone()).unwrap();
    offsets.dedup();
    let mut covered: Vec<usize> = offsets.iter().flat_map(|&[start, end]| start..end).collect();
    covered.dedup();
    assert_eq!(covered.iter().map(|&at| chars[at]).collect::<String>(), text);
}

#[test]
fn no_model_gets_an_unknown_token_or_loses_a_span() {
    let names = ["bert-cased", "bert-uncased", "huggingface-unigram", "pkg-marian", "pkg-t5", "pkg-xlm-roberta", MODEL];
    let server = Server::with(&names);
    for model in names {
        let body = json!({"text": "The {x} of 10⁶ isn’t ☃ in the cœur of ᚠᚢᚦ.", "target_lang": "fra"});
        let document = encode(&server, model, body);
        let answer = echo(&server, model, &document);
        let unknown = &server.get(&format!("/v1/models/{model}")).ok()["special_tokens"]["unk"]["id"];
        assert!(!document["segments"][0]["ids"].as_array().unwrap().contains(unknown), "{model}: {document}");
        for span in ["{x}", "10⁶", "☃", "ᚠᚢᚦ"] {
            assert_eq!(answer["text"].as_str().unwrap().matches(span).count(), 1, "{model}: {answer}");
        }
    }
}

#[test]
fn a_model_without_stand_ins_gets_its_spans_put_back_by_position() {
    let folder = Folder::new();
    folder.write("vocab.txt", "[UNK]\n[CLS]\n[SEP]\n[PAD]\n[MASK]\nhi\nthere\n.");
    let server = folder.write("models/tiny.toml", "kind = 'bert'\nvocab = '../vocab.txt'").serve();
    let document = encode(&server, "tiny", json!({"text": "hi {name} there"}));
    assert_eq!(column(&document, "tokens"), json!([["[CLS]", "hi", "there", "[SEP]"]]));
    let answer = echo(&server, "tiny", &document);
    assert_eq!((&answer["text"], &answer["lost"][0]["text"]), (&json!("hi {name} there"), &json!("{name}")));
}

#[test]
fn default_protection_trips_no_limit() {
    let folder = Folder::with(&[SMALL]);
    let status = |server: &Server, text: &str, max_length: usize, protect: Value| {
        let body = json!({"model": SMALL, "text": text, "max_length": max_length, "protect": protect});
        ask(server, "encode", body).status
    };
    let server = folder.serve();
    for max_length in 1..8 {
        let text = "a {b} Ä œ → Dvořák";
        assert!(status(&server, text, max_length, Value::Null) <= status(&server, text, max_length, json!([])));
    }
    assert_eq!(status(&server, "a {b}", 3, json!(["template"])), 422);

    let server = folder.write("tokend.toml", "max_segments = 1").serve();
    let statuses =
        [json!([]), Value::Null, json!(["emoji"])].map(|protect| status(&server, "😀 a 😀 a 😀", 12, protect));
    assert_eq!(statuses, [200, 200, 413]);
}

#[test]
fn a_special_token_that_is_to_be_parsed_is_no_tag() {
    let server = Server::with(&[SMALL]);
    let spans = |parses: bool| {
        hidden(&encode(&server, SMALL, json!({"text": "a </s> <b>", "parse_special_tokens": parses}))).join(" ")
    };
    assert_eq!([spans(true), spans(false)], ["<b>", "</s> <b>"]);
}

#[test]
fn a_sentence_is_wrapped_at_512_tokens() {
    let server = Server::with(&[MODEL]);
    let text = "the river runs on and ".repeat(600);
    let counts = |body: Value| {
        serde_json::from_value::<Vec<usize>>(column(&ask(&server, "encode", body).ok(), "count")).unwrap()
    };
    let wrapped = counts(json!({"text": text}));
    assert!(wrapped.iter().all(|count| (200..=512).contains(count)), "{wrapped:?}");
    assert_eq!(inputs(&server, json!({"text": text})).join(" "), text.trim());
    assert_eq!(counts(json!({"text": text, "max_length": 10_000})).len(), 1);
}

#[test]
fn a_short_name_that_the_model_copies_gets_its_spelling_back() {
    let server = Server::with(&[SMALL]);
    for text in ["Zoë went home.", "so said Äz."] {
        assert_eq!(echo(&server, SMALL, &encode(&server, SMALL, json!({"text": text})))["text"], text);
    }
}

#[test]
fn the_pieces_of_a_wrapped_sentence_are_sampled_apart() {
    let request = json!({"text": "the miller ".repeat(40), "max_length": 14, "sample": {"seed": 1}});
    let document = encode(&Server::with(&[SMALL]), SMALL, request);
    let segments = document["segments"].as_array().unwrap().iter();
    let whole_phrases = segments.filter(|it| {
        it["span"][0].as_u64().unwrap() % 11 == 0 && it["span"][1] == it["span"][0].as_u64().unwrap() + 10
    });
    assert!(whole_phrases.map(|segment| segment["ids"].to_string()).collect::<BTreeSet<_>>().len() > 1);
}
