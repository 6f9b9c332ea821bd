//! The model sees a document's prose, and all else comes back as it was.

use serde_json::{Value, json};

use super::{MODEL, ask, column, inputs, layout, translate};
use crate::server::Server;

/// Checks what the model sees of a document, and what the reader gets for these translations of that.
#[track_caller]
pub fn translates(server: &Server, body: Value, segments: &[[&str; 2]], wanted: &str) {
    let (seen, hypotheses): (Vec<_>, Vec<_>) = segments.iter().map(|&[seen, hypothesis]| (seen, hypothesis)).unzip();
    assert_eq!(inputs(server, body.clone()), seen);
    let layout = layout(server, body.clone());
    assert_eq!(translate(server, &layout, &hypotheses, None)["text"], wanted);
    if body.get("glossary").is_none() {
        assert_eq!(translate(server, &layout, &seen, None)["text"], body["text"]);
    }
}

pub fn of(format: &str, text: &str) -> Value {
    json!({"format": format, "text": text})
}

pub fn with(mut body: Value, key: &str, value: Value) -> Value {
    body[key] = value;
    body
}

#[test]
fn html_blocks_end_sentences_and_entities_are_text() {
    let server = Server::with(&[MODEL]);
    translates(
        &server,
        of("html", "<p>The shop is closed.</p><P>She doesn&#39;t\n  like it<br>No<li>R&D &lt; 5"),
        &[["The shop is closed.", "Zu."], ["She doesn't like it", "<script>&"], ["No", "Nein"], ["R&D < 5", "F&E"]],
        "<p>Zu.</p><P>&lt;script&gt;&amp;<br>Nein<li>F&amp;E",
    );
    translates(
        &server,
        of("html", "<nav><a>Home</a> <a>Help</a></nav>"),
        &[["Home", "A"], ["Help", "B"]],
        "<nav><a>A</a> <a>B</a></nav>",
    );
}

#[test]
fn html_leaves_code_and_marked_elements_alone() {
    let kept = "<script/>a</script><script>a<b>c</script><style>p{}</style><pre>a <b>b</b></pre><p translate=no>Keep<div class='a notranslate'>it</div>";
    translates(
        &Server::with(&[MODEL]),
        with(
            of(
                "html",
                &format!("{kept}<p>Run <code>ls <b>-l</b></code> in <SPAN translate=NO>My Shop</SPAN> or <q>so</q>."),
            ),
            "ignore_tags",
            json!(["Q"]),
        ),
        &[["Run XYZ101 in XYZ102 or XYZ103.", "XYZ103 XYZ102: XYZ101"]],
        &format!("{kept}<p><q>so</q> <SPAN translate=NO>My Shop</SPAN>: <code>ls <b>-l</b></code>"),
    );
}

#[test]
fn html_attributes_that_are_text_are_translated() {
    translates(
        &Server::with(&[MODEL]),
        of(
            "html",
            r#"<p>See <a href="a>b" title="Go > on">this</a> now<p><img ALT='A cat' src=cat><input placeholder=Name id=a><a href="x"#,
        ),
        &[
            ["See XYZ101 this XYZ102 now", "XYZ101 Das XYZ102 da"],
            ["Go > on", "\"Los\""],
            ["A cat", "l'a"],
            ["Name", "Ihr Name"],
        ],
        r#"<p><a href="a>b" title="&quot;Los&quot;">Das</a> da<p><img ALT='l&#39;a' src=cat><input placeholder=Ihr&#32;Name id=a><a href="x"#,
    );
}

#[test]
fn an_xml_element_beside_text_is_inline_unless_a_list_says_otherwise() {
    let server = Server::with(&[MODEL]);
    let xml = of("xml", "<?xml version='1.0'?><r><a>One</a><b>Two <i>red</i> so</b><c><![CDATA[Hi there]]></c></r>");
    translates(
        &server,
        xml.clone(),
        &[["One", "a<b"], ["Two XYZ101 red XYZ102 so", "XYZ101 rot XYZ102 zwei"], ["Hi there", "a]]>b"]],
        "<?xml version='1.0'?><r><a>a&lt;b</a><b><i>rot</i> zwei</b><c><![CDATA[a]]]]><![CDATA[>b]]></c></r>",
    );
    assert_eq!(
        inputs(&server, with(xml.clone(), "splitting_tags", json!(["i"]))),
        ["One", "Two", "red", "so", "Hi there"]
    );
    assert_eq!(inputs(&server, with(xml, "ignore_tags", json!(["a", "i", "c"]))), ["Two XYZ101 so"]);
    let runs = with(of("xml", "<p><w:r>The</w:r> <w:r>end</w:r></p>"), "markup", json!("alignment"));
    assert_eq!(inputs(&server, with(runs, "non_splitting_tags", json!(["r"]))), ["The end"]);
}

#[test]
fn xliffs_inline_elements_need_no_list() {
    let xliff = r#"<source><g id="1">Hi</g> <ph id="2">{0}</ph> <bpt id="3">&lt;b></bpt><g id="4">you</g><ept id="3">&lt;/b></ept><x id="5"/></source>"#;
    assert_eq!(
        inputs(&Server::with(&[MODEL]), with(of("xml", xliff), "markup", json!("alignment"))),
        ["Hi XYZ101 you"]
    );
}

#[test]
fn markdown_keeps_code_targets_front_matter_and_rules() {
    let page = |[title, text, alt, head, cell]: [&str; 5]| {
        format!(
            "---\ntitle: Keep\n---\n# {title}\n\n> {text}\n\n![{alt}](a.png)\n\n```sh\nkeep it\n```\n\n| {head} |\n|:--|\n| {cell} |\n"
        )
    };
    translates(
        &Server::with(&[MODEL]),
        of(
            "markdown",
            &page(["Setup", "Read [the guide](/a \"t\") on\n> `ls` \\*now\\*.", "A cat", "Name", "**Yes**"]),
        ),
        &[
            ["Setup", "Aufbau #"],
            ["Read XYZ101 the guide XYZ102 on XYZ103 *now*.", "- XYZ103 in XYZ101 der Hilfe XYZ102."],
            ["A cat", "[Katze]"],
            ["Name", "a|b"],
            ["Yes", ""],
        ],
        &page(["Aufbau \\#", "\\- `ls` in [der Hilfe](/a \"t\").", "\\[Katze\\]", "a\\|b", "**Yes**"]),
    );
}

#[test]
fn a_markdown_link_that_is_its_own_label_keeps_its_target() {
    let segments = [["See XYZ101 help XYZ102 now.", "Siehe XYZ101 Hilfe XYZ102."]];
    translates(
        &Server::with(&[MODEL]),
        of("markdown", "See [help] now.\n\n[help]: /a"),
        &segments,
        "Siehe [Hilfe][help].\n\n[help]: /a",
    );
}

#[test]
fn markdown_as_site_generators_extend_it_keeps_its_syntax() {
    let text = "---\n---\n::: tip Keep\nPay $5 for it or 9$.\n:::\n\n---\n\nSee [`a`].\n\n[`a`]: /a";
    let segments = [["Pay $5 for it or 9$.", "Zahl."], ["See XYZ101 XYZ102 XYZ103.", "XYZ101 Das XYZ102 XYZ103."]];
    let wanted = "---\n---\n::: tip Keep\nZahl.\n:::\n\n---\n\n[Das `a`][`a`].\n\n[`a`]: /a";
    translates(&Server::with(&[MODEL]), of("markdown", text), &segments, wanted);
}

#[test]
fn each_branch_of_an_icu_message_is_a_whole_sentence() {
    let server = Server::with(&[MODEL]);
    translates(
        &server,
        of("icu", "You have {n, plural, one {# new message} other {# new messages}}."),
        &[["You have XYZ101 new message.", "Il y a XYZ101 {l'un}."], ["You have XYZ101 new messages.", "# d'XYZ101"]],
        "{n, plural, one {Il y a # '{'l'un'}'.} other {'#' d''#}}",
    );
    translates(
        &server,
        of("icu", "Hi. {a} came."),
        &[["Hi.", "他说'好'"], ["XYZ101 came.", "XYZ101来了。"]],
        "他说'好''{a}来了。",
    );
    translates(
        &server,
        of("icu", "{a, plural, other {# cats}} and {b, plural, other {# dogs}}"),
        &[["XYZ101 cats and XYZ102 dogs", "XYZ101 und XYZ102"]],
        "{a, plural, other {{b, plural, other {{a, number} und #}}}}",
    );
}

#[test]
fn the_lines_of_a_cue_are_one_text_and_stay_two_lines() {
    let server = Server::with(&[MODEL]);
    let srt = |[first, second]: [&str; 2]| {
        format!(
            "\u{feff}1\r\n00:00:01,000 --> 00:00:02,000\r\n{first}\r\n\r\n2\r\n00:00:03,000 --> 00:00:04,000\r\n{second}"
        )
    };
    translates(
        &server,
        of("srt", &srt(["<i>I never said\r\nthat to her.</i>", "- Why?\r\n- So."])),
        &[["I never said that to her.", "Das habe ich\n\nihr nie gesagt."], ["Why?", "Warum?"], ["So.", "So -->"]],
        &srt(["<i>Das habe ich\r\nihr nie gesagt.</i>", "- Warum?\r\n- So --›"]),
    );
    let vtt = |text| format!("WEBVTT - Keep\n\nNOTE keep it\n\nintro\n00:01.000 --> 00:02.000 line:0\n<v Jo>{text}\n");
    translates(&server, of("vtt", &vtt("Tom &amp; I")), &[["Tom & I", "a<b"]], &vtt("a&lt;b"));
}

#[test]
fn hard_wrapped_lines_are_joined_and_a_list_is_not() {
    let server = Server::with(&[MODEL]);
    let (mail, list) =
        ("Please return the signed form to the main office\nbefore Friday.", "Buy:\nmilk\neggs\nfresh bread");
    let sentence = mail.replace('\n', " ");
    translates(
        &server,
        of("text", mail),
        &[[&sentence, "Bitte geben Sie das Formular bis Freitag im Büro ab."]],
        "Bitte geben Sie das Formular bis Freitag\nim Büro ab.",
    );
    let count = |text: &str, join_lines: Value| inputs(&server, json!({"text": text, "join_lines": join_lines})).len();
    assert_eq!([count(mail, false.into()), count(list, Value::Null), count(list, true.into())], [2, 4, 1]);
    assert_eq!(count(&format!("> {}", mail.replace('\n', "\r\n> ")), Value::Null), 1);
    assert_eq!(count(&mail.replace("\nbefore", " of\nJohn before"), Value::Null), 1);
    assert_eq!(count(&mail.replace("before", "- before"), Value::Null), 2);
}

#[test]
fn text_without_words_makes_no_segment() {
    let segments = [["Notes", "Notizen"], ["End", "Ende"]];
    translates(
        &Server::with(&[MODEL]),
        of("text", "Notes\n~~~~~~\n{name}\n12:30\nEnd\n* * *"),
        &segments,
        "Notizen\n~~~~~~\n{name}\n12:30\nEnde\n* * *",
    );
}

#[test]
fn spans_and_offsets_point_into_the_markup() {
    let server = Server::with(&["moses"]);
    let body = json!({"model": "moses", "format": "html", "markup": "alignment", "text": "<p>é &eacute;t <b>so</b>!</p>", "fields": ["offsets"]});
    let document = ask(&server, "encode", body).ok();
    assert_eq!(column(&document, "span"), json!([[3, 25]]));
    assert_eq!(column(&document, "offsets"), json!([[[3, 4], [5, 14], [18, 20], [24, 25]]]));
}

#[test]
fn a_document_that_breaks_its_format_or_a_limit_is_refused() {
    let server = Server::with(&[MODEL]);
    for (format, text, words) in [
        ("xml", "<a>\n<b></a>", "line 2"),
        ("xml", "<a>", "never closed"),
        ("xml", "R&D; a & b", "XML"),
        ("xml", "<a b=c/>", "XML"),
        ("xml", "<a b='c&d'/>", "bare"),
        ("icu", "{n, plural, one {a}}", "`other`"),
        ("icu", "{{name}}", "does not start an argument"),
        ("srt", "Hello", "no subtitle cue"),
        ("vtt", "Hello", "WEBVTT"),
    ] {
        ask(&server, "encode", of(format, text)).fails(422, "invalid_document", words);
    }
    for (format, level) in [("html", "<div>"), ("xml", "<a>"), ("markdown", "> "), ("icu", "{a, select, other {")] {
        ask(&server, "encode", of(format, &level.repeat(600))).fails(413, "document_too_large", "512 levels");
    }
    let many = with(of("html", &format!("a{}b", "<img>".repeat(1025))), "markup", json!("alignment"));
    ask(&server, "encode", many).fails(413, "document_too_large", "1024 tags");
}
