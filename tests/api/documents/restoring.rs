//! Whatever the model does with a stand-in, the reader gets each protected span once.

use serde_json::{Value, json};

use super::{LAYOUT_V1, MODEL, ask, layout, translate};
use crate::server::Server;

/// Checks what the reader gets when each source, of one sentence, is translated as its hypothesis.
#[track_caller]
fn restores(cases: &[[&str; 3]]) {
    let server = Server::with(&[MODEL]);
    for [source, hypothesis, wanted] in cases {
        let layout = layout(&server, json!({"sentences": [source]}));
        assert_eq!(translate(&server, &layout, &[hypothesis], None)["text"], *wanted, "{source}");
    }
}

#[test]
fn a_stand_in_is_recognized_inflected_spaced_and_in_any_case_or_width() {
    restores(&[
        ["{a} {b} or {c}.", "XYZ101s vonxyz102 ＸＹＺ１０３5.", "{a}s von{b} {c}5."],
        ["Hi {a} and {b}.", "XYZ 102 und xyz-101.", "{b} und {a}."],
        ["{a} is not XYZ 101.", "XYZ 102 ist nicht XYZ 101.", "{a} ist nicht XYZ 101."],
    ]);
}

#[test]
fn a_dropped_span_is_put_back_near_where_it_stood() {
    restores(&[
        ["{a} is here.", "ist hier.", "{a} ist hier."],
        ["Hi {a}, how are you?", "Hallo, wie geht es?", "Hallo {a}, wie geht es?"],
        ["One two {a} three four.", "Eins zwei drei vier.", "Eins zwei {a} drei vier."],
        ["Write to {a}.", "Schreiben Sie an.", "Schreiben Sie an {a}."],
        ["Well done! 😀", "Gut gemacht!", "Gut gemacht! 😀"],
        ["A <b>bold</b> word.", "Ein fettes Wort.", "Ein <b>fettes</b> Wort."],
        ["<i>Go.</i>", "Geh.", "<i>Geh.</i>"],
        ["One two three {a} {b}.", "XYZ102 eins zwei drei.", "{a} {b} eins zwei drei."],
        ["One two {a} three four.", "一二三四。", "一二{a}三四。"],
        ["{a} or {b}", "", "{a} {b}"],
    ]);
}

#[test]
fn a_dropped_or_repeated_span_is_there_once_and_is_listed() {
    let server = Server::with(&[MODEL]);
    let layout = layout(&server, json!({"text": "Hi. And {d} or {e}."}));
    let answer = translate(&server, &layout, &["Hallo.", "Und oder XYZ102 XYZ102 XYZ102."], None);
    assert_eq!(answer["text"], "Hallo. Und {d} oder {e}.");
    assert_eq!(
        answer["lost"],
        json!([{"text": "{d}", "segment": 1, "count": 0}, {"text": "{e}", "segment": 1, "count": 3}])
    );
}

#[test]
fn a_made_up_stand_in_is_taken_out_and_the_sources_own_is_kept() {
    restores(&[
        ["Hi {a}.", "XYZ105 Hallo XYZ 7 XYZ101 und XYZ xyz102.", "Hallo {a} und."],
        ["Hi there.", "Hallo XYZ101 du.", "Hallo du."],
        ["XYZ101 has {a}.", "XYZ101 hat XYZ102 XYZ103.", "XYZ101 hat {a}."],
        ["Buy XYZ101.", "Kauf XYZ101 XYZ102.", "Kauf XYZ101."],
        ["XYZ sold 300 {a}.", "Dann hat XYZ 300 XYZ101 verkauft.", "Dann hat XYZ 300 {a} verkauft."],
    ]);
}

#[test]
fn a_layout_of_version_1_loses_no_span_and_none_of_its_own_text() {
    let (server, stored) = (Server::with(&[MODEL]), serde_json::from_str(LAYOUT_V1).unwrap());
    let answer =
        translate(&server, &stored, &["Hallo XYZ3 von XYZ1 XYZ3 XYZ 3.", "XYZ2.", "Ja.", "Siehe.", "Ja"], None);
    let wanted = "\u{feff}  Hallo {{name}} 😀 von XYZ1 XYZ 3.  XYZ2.\r\n\r\n\tJa. Siehe https://example.com/a.\nJa\n";
    assert_eq!(answer["text"], wanted);
    assert_eq!(answer["lost"].as_array().unwrap().len(), 3);
}

#[test]
fn an_empty_translation_is_listed() {
    let server = Server::with(&[MODEL]);
    let layout = layout(&server, json!({"text": "One.\nTwo.\nSee {a}.\nFour.\nFive."}));
    let tokens = json!([["Eins."], [], ["</s>"], ["▁"], ["XYZ101"]]);
    let answer = ask(&server, "decode", json!({"layout": layout, "tokens": tokens})).ok();
    assert_eq!((&answer["text"], &answer["empty"]), (&json!("Eins.\n\n{a}\n\n"), &json!([1, 2, 3, 4])));
}

#[test]
fn an_unknown_token_is_listed_and_never_reaches_the_reader() {
    let server = Server::with(&[MODEL]);
    let decode = |protect: Value, key: &str, lists: Value| {
        let layout = layout(&server, json!({"text": "One. Two.", "protect": protect}));
        let answer = ask(&server, "decode", json!({"layout": layout, key: lists})).ok();
        json!([answer["text"], answer["unknown"]])
    };
    let tokens = json!([["⁇"], ["▁a", "▁", "<unk>", "▁b", "<unk>", "."]]);
    assert_eq!(decode(Value::Null, "tokens", tokens), json!(["⁇ a b.", [1]]));
    assert_eq!(decode(Value::Null, "ids", json!([[0], []])), json!([" ", [0]]));
    assert_eq!(decode(json!([]), "ids", json!([[0], []])), json!(["⁇ ", []]));
}
