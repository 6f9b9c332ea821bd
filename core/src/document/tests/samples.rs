//! Random documents of each format, and random hypotheses.

use proptest::prelude::*;
use proptest::sample::select;

use crate::document::Format;
use crate::document::characters::SOFT_HYPHEN;
use crate::testing;

/// Text with structure, things to protect, and things that look like stand-ins.
pub fn document() -> impl Strategy<Value = String> {
    let parts = [
        "{x}",
        "{{ a. B }}",
        "%s",
        "<a\nb>",
        "</b>",
        "https://example.com/a?b",
        "me@example.com",
        "👩🏽‍🔬",
        "Acme Inc.",
        "XY",
        "XYZ",
        "XYZ101",
        "xyz102",
        "ＸＹＺ１０３",
        "XYZ10",
        "5",
        ". ",
        ".” ",
        "。",
        "日本語です。",
        "ภาษาไทย",
        "Dr. ",
        "\n",
        "~~~",
        "a line that is about as long as those of wrapped mail\n",
        "\r\n\r\n  ",
        "\t",
        "\u{3000}",
        "\u{a0}",
        "\u{feff}",
        "{a} {b} {c} {d} {e} ",
    ];
    let part = prop_oneof![1 => testing::text(), 8 => prop::sample::select(parts.to_vec()).prop_map(String::from)];
    prop::collection::vec(part, 0..30).prop_map(|parts| parts.concat().replace('▁', "_").replace(SOFT_HYPHEN, "-"))
}

/// The tokens of a model that has lost its way: stand-ins in any order, and the syntax of every format.
pub fn hypothesis() -> impl Strategy<Value = Vec<String>> {
    let words =
        "▁XYZ101 ▁XYZ102 ▁XYZ103 XYZ104 ▁XYZ105 ▁xyz ▁X YZ 101 2 ▁Wort ▁und er 東京 ▁ . , ? ! ( ) : ▁1 ▁- ▁# ▁> <unk>";
    let syntax = r#"< > <script> </b> & &amp; " ' { } # * ** _ ` ~~ [ ] | \ $ = ]]> --> <0x0A> <0x00> <0xE6>"#;
    let any = |tokens: &'static str| select(Vec::from_iter(tokens.split(' '))).prop_map(String::from);
    prop::collection::vec(prop_oneof![3 => any(words), 1 => any(syntax)], 0..12)
}

pub fn with_markup() -> impl Strategy<Value = (Format, String)> {
    prop_oneof![
        html().prop_map(|text| (Format::Html, text)),
        xml().prop_map(|text| (Format::Xml, text)),
        markdown().prop_map(|text| (Format::Markdown, text)),
        icu().prop_map(|text| (Format::Icu, text)),
        cues(",").prop_map(|text| (Format::Srt, text)),
        cues(".").prop_map(|text| (Format::Vtt, format!("WEBVTT\n\nNOTE a note\n\n{text}"))),
    ]
}

/// Runs of words, `leaves`, and `elements` around more of the same.
fn inline(leaves: &'static [&str], elements: &'static [[&str; 2]]) -> impl Strategy<Value = String> + Clone {
    const WORDS: &[&str] =
        &["the river", "Runs", "on. Then", "so, é", "日本語です。", "www.example.com", "😀", "it's 5"];
    let run = |part: BoxedStrategy<String>| prop::collection::vec(part, 1..5).prop_map(|parts| parts.join(" "));
    let leaf = prop_oneof![2 => select(WORDS), 1 => select(leaves)].prop_map(String::from);
    run(leaf
        .prop_recursive(3, 12, 3, move |inner| {
            (select(elements), run(inner)).prop_map(|([open, close], content)| format!("{open}{content}{close}"))
        })
        .boxed())
}

fn blocks(content: impl Strategy<Value = String>, blocks: &'static [[&str; 2]]) -> impl Strategy<Value = String> {
    let block = (select(blocks), content).prop_map(|([open, close], content)| format!("{open}{content}{close}"));
    prop::collection::vec(block, 1..4).prop_map(|blocks| blocks.concat())
}

fn html() -> impl Strategy<Value = String> {
    let leaves = &[
        "&amp;",
        "&#39;",
        "a < b",
        "\n  ",
        "<br>",
        "<img alt='A cat. So' src=a>",
        "<input placeholder=Name>",
        "<code>x<y></y></code>",
        "<!-- c -->",
    ];
    let elements =
        &[["<b>", "</b>"], ["un<I>", "</I>ly"], ["<a title=\"Go > on\">", "</a>."], ["<span translate=no>", "</span>"]];
    blocks(
        inline(leaves, elements),
        &[["<p>", "</p>\n"], ["<li>", ""], ["", "<script>a<b</script>"], ["<h1><em>", "</em></h1>"]],
    )
}

fn xml() -> impl Strategy<Value = String> {
    let leaves = &[
        "&lt;",
        "&#233;",
        "&own;",
        "\n  ",
        "<x id='1'/>",
        "<ph id='2'>%s</ph>",
        "<![CDATA[a <b> c]]>",
        "<?pi?>",
        "<bx id='3'/>",
        "<ex id='3'/>",
    ];
    let elements =
        &[["<g id='1'>", "</g>"], ["un<i>", "</i>ly"], ["<bpt id='1'>&lt;b></bpt>", "<ept id='1'>&lt;/b></ept>"]];
    blocks(inline(leaves, elements), &[["<p>", "</p>\n"], ["<a><b xml:space='preserve'>", "</b></a>"], ["", ""]])
}

fn markdown() -> impl Strategy<Value = String> {
    let leaves = &[
        "\\*",
        "&copy;",
        "`a|b`",
        "![A cat](a.png)",
        "<https://example.com>",
        "<kbd>C</kbd>",
        "[guide]",
        "[guide][]",
        "a_b",
        "[a *b*](c)",
        "[`d`](e)",
        "_so_",
    ];
    let elements = &[["**a ", " b**"], ["~~c ", " d~~."], ["<u>", "</u>"]];
    let kinds = &[
        ["Oh ", "\n\n"],
        ["# Oh ", "\n\n"],
        ["> One\n> two ", "\n\n"],
        ["- Oh ", "\n- *Next*\n\n"],
        ["Oh ", "\n===\n\n```\ncode\n```\n\n"],
        ["| A | B |\n|---|---|\n| b | Oh ", " |\n\n"],
    ];
    // An element inside another of its kind is not what people write.
    let is_plain = |text: &String| text.matches("**a").count() < 2 && text.matches("~~c").count() < 2;
    blocks(inline(leaves, elements).prop_filter("it nests", is_plain), kinds)
        .prop_map(|text| format!("---\ntitle: A\n---\n{text}[guide]: /a\n"))
}

fn icu() -> impl Strategy<Value = String> {
    let leaves = &["{name}", "{day, date, short}", "#", "''", "'{'", "'quoted',", "\n"];
    let elements = &[
        ["{n, plural, =0 {None} other {# ", "}}"],
        ["{g, select, a {", "} other {they}}"],
        ["{m, plural, offset:1 other {", " #}}"],
    ];
    inline(leaves, elements)
}

fn cues(decimal: &'static str) -> impl Strategy<Value = String> {
    let lines =
        inline(&["a\nb", "so\r\n- Yes", "&amp;", "{\\an8}", "♪"], &[["<i>", "</i>"], ["<font color=red>", "</font>"]]);
    let cue =
        move |(number, text)| format!("{number}\n00:00:0{number}{decimal}000 --> 00:00:09{decimal}000\n{text}\n\n");
    prop::collection::vec(lines, 1..4).prop_map(move |texts| (1..).zip(texts).map(cue).collect())
}
