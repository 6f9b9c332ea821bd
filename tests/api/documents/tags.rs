//! Inline tags come back around the right words, and always as valid markup.

use serde_json::{Value, json};

use super::formats::{of, translates, with};
use super::{MODEL, ask, layout, translate};
use crate::server::Server;

/// It takes each word for a token.
const WORDS: &str = "moses";

#[test]
fn a_stand_in_is_never_glued_to_a_word() {
    let server = Server::with(&[MODEL]);
    translates(
        &server,
        of("text", "<p>Book a room</p>"),
        &[["XYZ101 Book a room XYZ102", "XYZ101 Zimmer XYZ102"]],
        "<p>Zimmer</p>",
    );
    translates(
        &server,
        of("text", "Wait %ds, %sAuthor."),
        &[["Wait XYZ101 s, XYZ102 Author.", "XYZ101 s, XYZ102 Autor."]],
        "%ds, %sAutor.",
    );
    translates(
        &server,
        of("html", "An un<i>real</i>ly (<b>big</b>) one."),
        &[[
            "An un XYZ101 real XYZ102 ly (XYZ103 big XYZ104) one.",
            "(XYZ103 groß XYZ104), un XYZ101 wirk XYZ102 lich.",
        ]],
        "(<b>groß</b>), un<i>wirk</i>lich.",
    );
    translates(
        &server,
        of("html", "这是<b>重要</b>的。<i>好。</i>"),
        &[["这是XYZ101重要XYZ102的。", "It is XYZ101 vital XYZ102 so."], ["好。", "Good."]],
        "It is <b>vital</b> so. <i>Good.</i>",
    );
}

#[test]
fn tags_that_the_model_dropped_repeated_or_crossed_are_repaired_and_listed() {
    let server = Server::with(&[MODEL]);
    let layout = layout(&server, of("html", "A <b>big</b> and <i>red</i> car"));
    for (hypothesis, wanted, lost) in [
        ("a XYZ103 b XYZ104 c XYZ101 d XYZ102 e", "a <i>b</i> c <b>d</b> e", json!([])),
        ("a XYZ101 b XYZ102 XYZ103 c XYZ104 d", "a <b>b</b> <i>c</i> d", json!([])),
        ("a XYZ101 b c XYZ103 d XYZ104 e", "a <b>b</b> c <i>d</i> e", json!([["</b>", 0]])),
        ("a XYZ101 b XYZ102 c XYZ101 XYZ103 d XYZ104", "a <b>b</b> c <i>d</i>", json!([["<b>", 2]])),
        ("a XYZ101 b XYZ103 c XYZ102 d XYZ104", "a <b>b c</b> <i>d</i>", json!([["<i>", 1], ["</i>", 1]])),
        ("a XYZ102 b XYZ101 XYZ103 c XYZ104", "a <b>b</b> <i>c</i>", json!([["<b>", 1], ["</b>", 1]])),
    ] {
        let answer = translate(&server, &layout, &[hypothesis], None);
        let listed: Value =
            answer["lost"].as_array().unwrap().iter().map(|it| json!([it["text"], it["count"]])).collect();
        assert_eq!((&answer["text"], listed), (&wanted.into(), lost));
    }
}

fn aligned(server: &Server, html: &str, tokens: &str, links: Value) -> crate::server::Reply {
    let body = json!({"model": WORDS, "format": "html", "markup": "alignment", "text": html});
    let mut body =
        json!({"model": WORDS, "layout": layout(server, body), "tokens": [Vec::from_iter(tokens.split(' '))]});
    links.as_object().unwrap().iter().for_each(|(key, value)| body[key] = json!([value]));
    ask(server, "decode", body)
}

#[test]
fn alignment_and_attention_place_each_element() {
    let server = Server::with(&[WORDS]);
    let (html, french) = ("the <a>big <b>red</b></a> car <img> here", "ici la voiture rouge énorme");
    let pairs = [[4, 0], [0, 1], [3, 2], [2, 3], [1, 4]];
    let matrix = pairs.map(|[source, _]| [0, 1, 2, 3, 4].map(|column| if column == source { 0.6 } else { 0.1 }));
    for links in [json!({"alignment": pairs}), json!({"attention": matrix})] {
        let answer = aligned(&server, html, french, links).ok();
        assert_eq!(
            (&answer["text"], &answer["lost"]),
            (&json!("<img>ici la voiture <a><b>rouge</b> énorme</a>"), &json!([]))
        );
    }
    let guessed = aligned(&server, "one <b>two</b> three", "eins zwei drei", json!({})).ok();
    assert_eq!((&guessed["text"], guessed["lost"].as_array().unwrap().len()), (&json!("eins <b>zwei</b> drei"), 2));
}

#[test]
fn links_of_a_wrong_shape_are_refused() {
    let server = Server::with(&[WORDS]);
    let decode = |links| aligned(&server, "a <b>b</b>", "c d", links);
    decode(json!({"alignment": [[0, 0], [1, 2]]})).ok();
    for (links, words) in [
        (json!({"attention": [[1, 0]]}), "1 rows"),
        (json!({"attention": [[1, 0], [1, 0, 0]]}), "3 columns"),
        (json!({"attention": [[1, 0], [1e300, 0]]}), "not finite"),
        (json!({"attention": [[1, 0], [null, 0]]}), "null"),
        (json!({"alignment": [[2, 0]]}), "[2, 0]"),
        (json!({"alignment": [[0, 2]]}), "[0, 2]"),
        (json!({"alignment": [[0]]}), "length"),
    ] {
        decode(links).fails(422, "invalid_alignment", words);
    }
    let body = format!(r#"{{"model": "{WORDS}", "layout": {{}}, "tokens": [["a"]], "attention": [[[NaN]]]}}"#);
    server.send("/v1/documents/decode", &[], body.as_bytes()).fails(422, "invalid_alignment", "not finite");
}

#[test]
fn spans_are_protected_and_a_glossary_gives_its_targets() {
    let server = Server::with(&[MODEL]);
    let body =
        with(with(of("html", "<p>😀 Our Big&amp;Co ships"), "spans", json!([[10, 20]])), "offset_unit", json!("utf16"));
    translates(
        &server,
        body.clone(),
        &[["XYZ101 Our XYZ102 ships", "XYZ101 XYZ102 liefert"]],
        "<p>😀 Big&amp;Co liefert",
    );
    ask(&server, "encode", with(body, "spans", json!([[4, 9]]))).fails(422, "invalid_span", "[4, 9]");

    let glossary = json!([{"source": "cart", "target": "<Korb>"}, {"source": "cart page", "target": "Kasse"}]);
    translates(
        &server,
        with(of("html", "<h1>cart</h1>A cart, carts, the cart pages at a.com/cart"), "glossary", glossary),
        &[["XYZ101", "XYZ101"], ["A XYZ101, carts, the XYZ102 pages at XYZ103", "XYZ102 XYZ101 XYZ103"]],
        "<h1>&lt;Korb&gt;</h1>&lt;Korb&gt; &lt;Korb&gt; a.com/cart",
    );
}
