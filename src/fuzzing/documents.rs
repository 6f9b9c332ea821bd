//! Any text, in each format. It is refused, or it comes back whole from a model that copies, and can
//! be read again from one that does not.

use tokend_core::document::{DecodeOptions, Document, Error, Format, Hypotheses, Layout, Markup, Options, Source};
use tokend_core::engine::{DecodePlan, Driver, EncodePlan, ListBuffers, Threads};
use tokend_core::files::NoHub;
use tokend_core::model::Model;
use tokend_core::output::arrays::ArraySink;
use tokend_core::text::OffsetUnit;

use super::{Target, in_repository};
use crate::config::Config;

const SEEDS: [(&str, &str); 7] = [
    ("text", "Please return the signed form to the main office\nbefore Friday.[3] Ask @me, %s.\r\n\r\n~~~\n> 東京。"),
    (
        "html",
        "<!DOCTYPE html><title>Hi &amp; bye</title><p>A <a href=a title='b > c'>red <b>one. So</b></a><br><code>x</code><li translate=no>é<script>a<b</script><!-- c -->",
    ),
    (
        "xml",
        "<?xml version='1.0'?><a><b>One <g id='1'>two &#233;</g><x id='2'/> <bpt id='3'>b</bpt>é<ept id='3'>c</ept></b><![CDATA[So <i>]]></a>",
    ),
    (
        "markdown",
        "---\na: b\n---\n# Hi\n\n> A **red _one_**, [b][] `c` \\*\n> ![d](e) <b>é</b>[^1]\n\n| a |\n|---|\n| ~~b~~ |\n\n<p>So</p>\n\n[b]: /a\n[^1]: No\n",
    ),
    (
        "icu",
        "It''s '{'{name}: {n, plural, offset:1 =0 {<b>none</b>} other {# é {g, select, other {so}}}} on {d, date, ::yy}.",
    ),
    (
        "srt",
        "1\r\n00:00:01,000 --> 00:00:02,000\r\n{\\an8}<i>One é\r\ntwo.</i>\r\n\r\n2\r\n00:00:03,000 --> 00:00:04,000\r\n- Hi.\r\n- So.\r\n",
    ),
    ("vtt", "WEBVTT\n\nNOTE a\n\nid\n00:01.000 --> 00:02.000 line:0\n<v Jo>One &amp; <00:01.500><c.a>é</c>\ntwo\n"),
];

pub fn formats() -> Target {
    let definitions = Config::read(Some(&in_repository("tests/data"))).definitions;
    let model = definitions.iter().find(|it| it.name == "spm-bpe-bytes").unwrap().load(&NoHub).unwrap();
    let check = move |place: &str, contents: &[u8]| {
        // The model writes `▁` for a space, and never sees a soft hyphen.
        let text = String::from_utf8_lossy(contents).replace(['▁', '\u{AD}'], "_");
        let format = serde_json::from_value(place.into()).unwrap();
        for markup in Markup::ALL {
            let Ok(copy) = translate(&model, &text, format, markup, |_| {}) else { return };
            assert!(copy == text || text.contains("&shy") || text.contains("&#"), "{copy:?}");
            let reversed = translate(&model, &text, format, markup, <[u32]>::reverse).unwrap();
            translate(&model, &reversed, format, markup, |_| {}).expect(&reversed);
        }
    };
    Target { seeds: SEEDS.map(|(format, text)| (format.into(), text.into())).into(), check: Box::new(check) }
}

fn translate(
    model: &Model,
    text: &str,
    format: Format,
    markup: Markup,
    change: fn(&mut [u32]),
) -> Result<String, Error> {
    let rules = Options { markup: Some(markup), ..Options::default() }.resolve(&Options::default())?;
    let plan = rules.plan(model, EncodePlan::new(model, &Default::default())?, 1 << 20);
    let (about, mut document) =
        (|_, error: Error| error, Document::new(Source::Text { text, format, spans: &[] }, plan)?);
    let tokend_core::document::Segments { output, layout, .. } =
        document.encode(Threads::Caller, &ArraySink { about })?;
    let lists: Vec<&[u32]> = output.chunks.iter().flat_map(|chunk| chunk.rows().map(|rows| &chunk.ids[rows])).collect();
    let read = |ids: &&[u32], buffers: &mut ListBuffers| {
        buffers.ids.extend(*ids);
        change(&mut buffers.ids);
        Ok(())
    };
    let (json, plan) = (serde_json::to_string(&layout).unwrap(), DecodePlan::new(model, &Default::default())?);
    let options = DecodeOptions { plan, target_lang: None, offset_unit: OffsetUnit::Char };
    let hypotheses =
        Hypotheses { lists: &lists, read: &read, about, admit: &|_| Ok(()), links: None, is_partial: false };
    Ok(Layout::parse(&json)
        .unwrap()
        .decode(Driver { model, threads: Threads::Caller }, options, hypotheses)
        .unwrap()
        .0
        .text)
}
