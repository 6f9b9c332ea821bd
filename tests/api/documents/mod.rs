//! Documents, there and back.

mod defaults;
mod formats;
mod frontends;
mod restoring;
mod tags;

use serde_json::{Value, json};

use crate::server::{Folder, Reply, Server};

/// It decodes any text as it was.
const MODEL: &str = "spm-bpe-bytes";
/// A stored layout. Every release must read it as this one does.
const LAYOUT_V1: &str = include_str!("../../data/layout-v1.json");

fn ask(server: &Server, operation: &str, mut body: Value) -> Reply {
    body.as_object_mut().unwrap().entry("model").or_insert(MODEL.into());
    server.post(&format!("/v1/documents/{operation}"), &body)
}

fn column(document: &Value, key: &str) -> Value {
    document["segments"].as_array().unwrap().iter().map(|segment| segment[key].clone()).collect()
}

/// What the model gets to read.
fn inputs(server: &Server, body: Value) -> Vec<String> {
    let ids = column(&ask(server, "encode", body).ok(), "ids");
    let answer = server.post("/v1/batch/decode", &json!({"model": MODEL, "ids": ids})).ok();
    answer["results"].as_array().unwrap().iter().map(|result| result["text"].as_str().unwrap().into()).collect()
}

/// The answer to these translations of a layout's segments.
fn translate(server: &Server, layout: &Value, hypotheses: &[&str], target_lang: Option<&str>) -> Value {
    let tokens: Vec<_> = hypotheses.iter().map(|text| [text]).collect();
    ask(server, "decode", json!({"layout": layout, "tokens": tokens, "target_lang": target_lang})).ok()
}

fn layout(server: &Server, body: Value) -> Value {
    ask(server, "encode", body).ok()["layout"].take()
}

#[test]
fn a_stored_layout_of_version_1_is_still_read() {
    let (server, stored) = (Server::with(&[MODEL]), serde_json::from_str(LAYOUT_V1).unwrap());
    assert_eq!(
        translate(&server, &stored, &["XYZ3 Hallo XYZ2 von XYZ1.", "Tschüss.", "Hallo.", "Siehe XYZ2.", "Hallo"], None),
        json!({
            "text": "\u{feff}  😀 Hallo {{name}} von XYZ1.  Tschüss.\r\n\r\n\tHallo. Siehe https://example.com/a.\nHallo\n",
            "segments": [{"span": [3, 29]}, {"span": [31, 39]}, {"span": [44, 50]}, {"span": [51, 79]}, {"span": [80, 85]}],
            "lost": [], "empty": [], "unknown": [],
        })
    );
}

#[test]
fn segments_are_encoded_as_texts_are_with_the_same_options() {
    let server = Server::with(&["bert-cased"]);
    let mut body = json!({
        "model": "bert-cased",
        "fields": ["tokens", "ids", "word_ids", "attention_mask"],
        "padding": "longest",
        "parse_special_tokens": true,
    });
    let mut batch = body.clone();
    batch["texts"] = json!(["go: The river [MASK] on.", "go: No."]);
    (body["text"], body["prefix"]) = (json!("The river [MASK] on. No."), json!("go: "));
    let mut wanted = server.post("/v1/batch/encode", &batch).ok()["results"].take();
    (wanted[0]["span"], wanted[1]["span"]) = (json!([0, 20]), json!([21, 24]));
    assert_eq!(ask(&server, "encode", body).ok()["segments"], wanted);
}

#[test]
fn a_sentence_is_sampled_as_the_item_in_its_place_is() {
    let server = Server::with(&["spm-unigram"]);
    let (sentence, count) = ("The river runs by the old mill. ", 3000);
    let mut body =
        json!({"model": "spm-unigram", "fields": ["ids"], "sample": {"alpha": 0.1, "nbest_size": -1, "seed": 7}});
    let mut batch = body.clone();
    (body["text"], batch["texts"]) = (sentence.repeat(count).into(), vec![sentence.trim(); count].into());
    let wanted = json!({"segments": server.post("/v1/batch/encode", &batch).ok()["results"]});
    let drawn = column(&ask(&server, "encode", body).ok(), "ids");
    assert!(drawn == column(&wanted, "ids") && drawn[0] != drawn[1]);
}

#[test]
fn offsets_point_into_the_document_and_a_stand_in_covers_its_span() {
    let server = Server::with(&["bpe-v02"]);
    let body = json!({
        "model": "bpe-v02", "text": "😀\n é {name} b", "protect": ["template"], "prefix": "p ",
        "fields": ["tokens", "offsets"], "offset_unit": "utf16",
    });
    let segment = &ask(&server, "encode", body).ok()["segments"][0];
    assert_eq!(segment["tokens"], json!(["p", "é", "X@@", "Y@@", "Z@@", "1@@", "0@@", "1", "b"]));
    assert_eq!(
        segment["offsets"],
        json!([[0, 0], [4, 5], [6, 12], [6, 12], [6, 12], [6, 12], [6, 12], [6, 12], [13, 14]])
    );
    assert_eq!(segment["span"], json!([4, 14]));
}

#[test]
fn sentences_that_come_split_are_not_split_again() {
    let server = Server::with(&[MODEL]);
    let body = json!({"sentences": ["One. Two\nlines.", "", " é {x", "a}"], "protect": ["template"]});
    let document = ask(&server, "encode", body).ok();
    assert_eq!(column(&document, "sentence"), json!([0, 2, 3]));
    assert_eq!(column(&document, "span"), json!([[0, 15], [1, 5], [0, 2]]));
    assert_eq!(translate(&server, &document["layout"], &["A.", "B.", "C."], None)["text"], "A. B. C.");
}

#[test]
fn a_tag_holds_for_every_segment_up_to_the_next() {
    let server = Server::with(&["pkg-marian"]);
    let encode = |mut body: Value| {
        body["model"] = "pkg-marian".into();
        ask(&server, "encode", body)
    };
    let text = format!("The river runs. {}.\n\n  No.\n", "On and on ".repeat(9));
    let wanted = encode(json!({"text": text, "target_lang": "fra", "max_length": 20, "prefix": "go: "})).ok();
    for (tag, framed) in [(">>fra<< ", true), (">>fra<<", true), (">>fra<<\r\n", true), (">>fra<< ", false)] {
        let body = json!({
            "text": format!("{tag}{text}"), "prefix": "go: ",
            "max_length": 19 + usize::from(framed), "add_special_tokens": framed,
        });
        let mut ids = column(&wanted, "ids");
        for segment in ids.as_array_mut().unwrap().iter_mut().filter(|_| !framed) {
            segment.as_array_mut().unwrap().pop();
        }
        let tagged = encode(body).ok();
        assert_eq!((column(&tagged, "ids"), &tagged["layout"]["segments"]), (ids, &wanted["layout"]["segments"]));
    }

    let lines = [">>fra<< The\n", "the\n", ">>deu<<\n", "the\n", ">>fra<<"];
    for body in [json!({"text": lines.concat()}), json!({"sentences": lines})] {
        let document = encode(body).ok();
        let tags: Value = column(&document, "tokens").as_array().unwrap().iter().map(|it| it[0].clone()).collect();
        assert_eq!(
            (tags, &document["segments"][0]["span"]),
            (json!([">>fra<<", ">>fra<<", ">>deu<<"]), &json!([8, 11]))
        );
        let back = json!({"model": "pkg-marian", "layout": document["layout"], "tokens": [["a"], ["b"], ["c"]]});
        assert_eq!(ask(&server, "decode", back).ok()["text"], "a\nb\nc\n");
    }
    encode(json!({"text": ">>fra<< a", "target_lang": "deu"})).fails(
        422,
        "conflicting_languages",
        "remove one of them",
    );
    encode(json!({"text": ">>fr<< a"})).fails(422, "unknown_language", "deu, fra");
}

#[test]
fn a_long_sentence_is_wrapped_between_words() {
    let server = Server::with(&[MODEL]);
    let text = "the well-known river runs by the old mill and on to the sea ".repeat(5);
    let pieces = inputs(&server, json!({"text": text, "max_length": 20}));
    assert_eq!(pieces.join(" "), text.trim());
    assert!(pieces.len() > 4, "{pieces:?}");

    // This model takes three tokens for each of these characters, and one to start.
    assert_eq!(inputs(&server, json!({"text": "图书馆经济发展", "max_length": 12})), ["图书馆", "经济", "发展"]);
    assert_eq!(inputs(&server, json!({"text": "ΩΩΩΩ", "max_length": 5})).concat(), "ΩΩΩΩ");
    let body = json!({"text": "a {x} b", "protect": ["template"], "prefix": "ΩΩΩ", "max_length": 6});
    ask(&server, "encode", body).fails(422, "max_length_too_small", "`max_length` is 6");
}

#[test]
fn stand_ins_avoid_the_text_and_each_other() {
    let server = Server::with(&[MODEL]);
    let read = |text: &str| inputs(&server, json!({"text": text, "protect": ["template"], "terms": ["Acme"]}));
    assert_eq!(read("Acme has {a}. And {b}{c}."), ["XYZ101 has XYZ102.", "And XYZ101."]);
    assert_eq!(read("{a} & a {b}\nxyz101 XYZ1025 ＸＹＺ１０４"), ["XYZ103 & a XYZ105", "xyz101 XYZ1025 ＸＹＺ１０４"]);
    let many = json!({"text": "{a} b,".repeat(900), "max_length": 20_000});
    assert_eq!(inputs(&server, many), [(1001..=1900).map(|number| format!("XYZ{number} b,")).collect::<String>()]);
}

#[test]
fn a_stand_in_is_one_that_the_model_can_encode() {
    let folder = Folder::new();
    for (name, letter) in [("with-q", "q"), ("without", "")] {
        folder.write(
            &format!("{name}.txt"),
            format!("[UNK]\n[CLS]\n[SEP]\n[PAD]\n[MASK]\n##101\n##1234567890\n{letter}"),
        );
        folder.write(&format!("models/{name}.toml"), format!("kind = 'bert'\nvocab = '../{name}.txt'"));
    }
    let server = folder.serve();
    let encode = |model| ask(&server, "encode", json!({"model": model, "text": "😀 q", "protect": ["emoji"]}));
    assert_eq!(column(&encode("with-q").ok(), "tokens"), json!([["[CLS]", "q", "##101", "q", "[SEP]"]]));
    encode("without").fails(422, "no_stand_in", "leave out `protect`");
}

#[test]
fn the_space_between_sentences_suits_the_target_language() {
    let server = Server::with(&[MODEL]);
    let [english, chinese] =
        ["One.  Two.\n Three.", "一。二。\n 三。"].map(|text| layout(&server, json!({"text": text})));
    let named = layout(&server, json!({"text": "One.  Two.\n Three.", "target_lang": "jpn_Jpan"}));
    for (layout, hypothesis, target_lang, gap) in [
        (&english, "Ja.", None, "  "),
        (&english, "Ja.", Some("zh-Hant"), ""),
        (&english, "はい。", None, ""),
        (&english, "ใช่", Some("th"), "  "),
        (&named, "Ja.", None, ""),
        (&named, "Ja.", Some("de"), "  "),
        (&chinese, "Ja.", None, " "),
        (&chinese, "네.", Some("ko"), " "),
        (&chinese, "はい。", Some("ja"), ""),
    ] {
        let wanted = format!("{hypothesis}{gap}{hypothesis}\n {hypothesis}");
        assert_eq!(translate(&server, layout, &[hypothesis; 3], target_lang)["text"], wanted, "{target_lang:?}");
    }
}

#[test]
fn an_empty_document_comes_back() {
    let server = Server::with(&[MODEL]);
    for (body, text) in [(json!({"text": ""}), ""), (json!({"text": " \n"}), " \n"), (json!({"sentences": []}), "")] {
        assert_eq!(
            translate(&server, &layout(&server, body), &[], None),
            json!({"text": text, "segments": [], "lost": [], "empty": [], "unknown": []})
        );
    }
}

#[test]
fn a_damaged_layout_is_refused() {
    let server = Server::with(&[MODEL]);
    let decode = |layout: Value| ask(&server, "decode", json!({"layout": layout, "ids": [[], [], [], [], []]}));
    for (from, to, words) in [
        (r#""version": 1"#, r#""version": 3, "new": 0"#, "version 3"),
        (r#""version": 1"#, r#""version": 2, "stem": """#, "`stem` is not"),
        (r#""XYZ3","#, r#""XYZ3", "at": 101,"#, "greater than 100"),
        (
            r#""before": "  ""#,
            r#""before": "", "respelled": [{"seen": "a", "text": "aaaaa"}]"#,
            "far longer than its `seen`",
        ),
        (r#""version": 1,"#, "", "missing field `version`"),
        (r#""after": "\n""#, r#""after": "a""#, "`after` is not white space"),
        (r#""after""#, r#""later""#, "unknown field `later`"),
        (r#"{"before": "  "}"#, r#"{"before": "a"}"#, "in segment 1, `before`"),
        (r#"{"before": "  "}"#, "{}", "missing field `before`"),
        ("phrased", "dense", "unknown variant `dense`"),
        ("{{name}}", "", "is empty"),
        ("XYZ3", "XYZ2", "listed twice"),
        ("XYZ3", "XYZ30", "differ"),
        ("XYZ3", "Y3", "differ"),
        ("XYZ3", "é3", "letters followed by a number"),
        ("XYZ3", "X+3", "letters followed by a number"),
        ("XYZ3", "3", "letters followed by a number"),
        ("XYZ3", "X", "letters followed by a number"),
        ("XYZ3", "XYZ30000000000", "letters followed by a number"),
    ] {
        decode(serde_json::from_str(&LAYOUT_V1.replace(from, to)).unwrap()).fails(422, "invalid_layout", words);
    }
    decode(LAYOUT_V1.into()).fails(422, "invalid_layout", "an object");
}

#[test]
fn hypotheses_must_be_one_for_each_segment_and_good() {
    let server = Server::with(&[MODEL]);
    let layout = layout(&server, json!({"text": "One. Two."}));
    let decode = |ids: Value| ask(&server, "decode", json!({"layout": layout, "ids": ids}));
    decode(json!([[5]])).fails(422, "wrong_segment_count", "2 segments, but the request has 1");
    decode(json!([[5], [5], [5]])).fails(422, "wrong_segment_count", "2 segments, but the request has 3");
    decode(json!([[5], [-100]])).fails(422, "id_out_of_range", "segment 1: id -100");
}

#[test]
fn keys_must_suit_their_route() {
    let server = Server::with(&[MODEL]);
    for (route, mut body, words) in [
        ("documents/encode", json!({}), "exactly one of `text`"),
        ("documents/encode", json!({"text": "a", "sentences": []}), "exactly one of `text`"),
        ("documents/encode", json!({"text": "a", "pair": "b"}), "`pair` is not accepted here; send it to /v1/encode"),
        ("documents/encode", json!({"sentences": ["a", 1]}), "sentences[1]: "),
        ("documents/encode", json!({"text": "a", "protect": ["a+"]}), "expected one of `url`"),
        ("documents/decode", json!({"ids": []}), "send the `layout`"),
        ("encode", json!({"text": "a", "protect": []}), "/v1/documents/encode"),
        ("batch/encode", json!({"texts": [], "prefix": ""}), "/v1/documents/encode"),
        ("batch/decode", json!({"ids": [], "layout": {}}), "/v1/documents/decode"),
    ] {
        body["model"] = MODEL.into();
        server.post(&format!("/v1/{route}"), &body).fails(400, "invalid_request", words);
    }
}

#[test]
fn whatever_multiplies_work_has_a_limit() {
    let folder = Folder::with(&[MODEL]);
    folder.write("tokend.toml", "max_segments = 3\nmax_batch_items = 2\nmax_text_bytes = 20\nmax_answer_bytes = 5000");
    let server = folder.serve();
    ask(&server, "encode", json!({"text": "a\nb\nc", "terms": ["a", "b"]})).ok();
    for (body, code, words) in [
        (json!({"text": "a\nb\nc\nd"}), "document_too_large", "`max_segments`"),
        (json!({"sentences": ["a", "b", "c", "d"]}), "document_too_large", "`max_segments`"),
        (json!({"text": "Ω Ω Ω Ω", "max_length": 3}), "document_too_large", "`max_segments`"),
        (json!({"text": "a".repeat(21)}), "text_too_large", "`max_text_bytes`"),
        (json!({"sentences": ["a".repeat(20), "a"]}), "text_too_large", "`max_text_bytes`"),
        (json!({"text": "a", "terms": ["a", "b", "c"]}), "batch_too_large", "`terms` has 3"),
        (json!({"text": "a", "terms": ["a".repeat(129)]}), "text_too_large", "each term"),
        (json!({"text": "a", "prefix": "a".repeat(257)}), "text_too_large", "`prefix`"),
    ] {
        ask(&server, "encode", body).fails(413, code, words);
    }
    let slot = json!({"before": "", "protected": [{"stand_in": "XYZ1", "text": "a".repeat(6000)}]});
    let body = json!({"layout": {"version": 1, "segments": [slot], "after": ""}, "tokens": [["XYZ1"]]});
    ask(&server, "decode", body).fails(413, "answer_too_large", "`max_answer_bytes`");
}

#[test]
fn a_large_document_keeps_its_order_and_is_counted() {
    let server = Server::with(&[MODEL]);
    let text: String = (0..20_000).map(|number| format!("Line {{n{number}}} is {number}. ")).collect();
    let document = ask(&server, "encode", json!({"text": text, "protect": ["template"], "fields": ["ids"]})).ok();
    let back = ask(&server, "decode", json!({"layout": document["layout"], "ids": column(&document, "ids")})).ok();
    assert!(back["text"] == text);

    let tokens: f64 = column(&document, "count").as_array().unwrap().iter().flat_map(Value::as_f64).sum();
    for operation in ["encode", "decode"] {
        server.wait_for_metric(&format!(r#"tokend_tokens_total{{model="{MODEL}",operation="{operation}"}}"#), tokens);
        let labels = format!(r#"model="{MODEL}",route="/v1/documents/{operation}",status="200""#);
        assert_eq!(server.metric(&format!("tokend_requests_total{{{labels}}}")), 1.0);
    }
}
