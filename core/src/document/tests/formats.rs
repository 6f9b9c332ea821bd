//! Documents with markup. Each format's own parser says what elements a text has.

use html5gum::{DefaultEmitter, Token, Tokenizer};
use proptest::prelude::*;
use proptest::sample::{Index, select};
use pulldown_cmark::{Event, Options, Parser, Tag};
use regex::Regex;

use super::samples::{hypothesis, with_markup};
use super::*;
use crate::testing;

/// All but the text, in no order.
fn elements(format: Format, document: &str) -> Vec<String> {
    let matches = |pattern| Regex::new(pattern).unwrap().find_iter(document).map(|it| it.as_str().to_owned()).collect();
    let mut elements: Vec<String> = match format {
        Format::Html => html_elements(document),
        Format::Xml => xml_elements(document),
        Format::Markdown => markdown_elements(document),
        Format::Icu => icu_arguments(document),
        _ => matches(r"(?m)</?[A-Za-z][^<>]*>|\{\\[^{}]*\}|^.*-->.*$|\n\s*\n"),
    };
    elements.sort();
    elements
}

/// Each end tag comes with the element that it ends.
fn html_elements(document: &str) -> Vec<String> {
    let (mut emitter, mut open) = (DefaultEmitter::default(), Vec::new());
    emitter.naively_switch_states(true);
    let describe = |token| match token {
        Token::StartTag(tag) => {
            let name = String::from_utf8_lossy(&tag.name).into_owned();
            let described = format!("{name} {:?}", Vec::from_iter(tag.attributes.keys()));
            open.extend((!["br", "img", "input", "li"].contains(&&*name)).then_some(name));
            Some(described)
        }
        Token::EndTag(tag) => Some(format!("{:?} {:?}", open.pop(), tag.name)),
        Token::Comment(_) => Some("comment".into()),
        _ => None,
    };
    Tokenizer::new_with_emitter(document, emitter).flatten().filter_map(describe).collect()
}

fn xml_elements(document: &str) -> Vec<String> {
    use quick_xml::events::Event::*;
    Encoded::new(text(document, Format::Xml), Markup::StandIns, None).expect(document);
    assert!(!Regex::new(r"(?s)<!\[CDATA\[.*?\]\]>").unwrap().replace_all(document, "<>").contains("]]>"), "{document}");
    let (mut reader, mut open, mut elements) = (quick_xml::Reader::from_str(document), Vec::new(), Vec::new());
    loop {
        match reader.read_event().expect(document) {
            Start(tag) => open.push(tag.name().0.to_owned()),
            End(_) => elements.extend(open.pop()),
            event @ (Empty(_) | PI(_)) => elements.push(format!("{event:?}")),
            Eof => return elements,
            _ => {}
        }
    }
}

fn markdown_elements(document: &str) -> Vec<String> {
    let options = Options::ENABLE_TABLES | Options::ENABLE_STRIKETHROUGH | Options::ENABLE_YAML_STYLE_METADATA_BLOCKS;
    let describe = |event| match event {
        Event::Text(_) | Event::SoftBreak | Event::End(_) => None,
        Event::InlineHtml(html) if &*html == "<!---->" => None,
        Event::Start(Tag::Link { dest_url, .. }) => Some(format!("link {dest_url}")),
        event => Some(format!("{event:?}")),
    };
    Parser::new_ext(document, options).filter_map(describe).collect()
}

/// Moving text into a branch repeats its arguments.
fn icu_arguments(document: &str) -> Vec<String> {
    Encoded::new(text(document, Format::Icu), Markup::StandIns, None).expect(document);
    let names = Regex::new(r"\{(name|day, date|[nm], plural|g, select)").unwrap();
    let names = names.find_iter(document).map(|it| it.as_str().to_owned());
    names.collect::<std::collections::BTreeSet<_>>().into_iter().collect()
}

proptest! {
    #![proptest_config(testing::seeded(3000))]

    #[test]
    fn a_documents_own_segments_decode_to_the_document(
        (format, sent) in with_markup(),
        markup in select(&Markup::ALL),
        max_length in prop::option::of(16..60usize),
    ) {
        prop_assert_eq!(Encoded::new(text(&sent, format), markup, max_length)?.translate(str::to_owned), sent);
    }

    #[test]
    fn any_hypothesis_gives_a_document_with_each_element_once(
        (format, sent) in with_markup(),
        markup in select(&Markup::ALL),
        max_length in prop::option::of(16..60usize),
        hypotheses in prop::collection::vec(hypothesis(), 1..6),
        picks in prop::collection::vec(any::<Index>(), 12),
        has_attention: bool,
    ) {
        let encoded = Encoded::new(text(&sent, format), markup, max_length)?;
        let tokens: Vec<_> = hypotheses.into_iter().cycle().take(encoded.segments.len()).collect();
        let links = tokens.iter().zip(&encoded.segments).map(|(tokens, &(_, sources))| {
            let picks = picks[..tokens.len()].iter().map(|pick| pick.index(sources));
            match has_attention {
                true => format!("{:?}", Vec::from_iter(picks.map(|pick| Vec::from_iter((0..sources).map(|it| u8::from(it == pick)))))),
                false => format!("{:?}", Vec::from_iter(picks.zip(0..).map(<[usize; 2]>::from))),
            }
        });
        let links: Vec<String> = links.collect();
        let links = Vec::from_iter(links.iter().map(|json| if has_attention { Links::Attention(json) } else { Links::Pairs(json) }));
        let translation = encoded.decode(&tokens, Some(&links), false);
        prop_assert_eq!(elements(format, &translation), elements(format, &sent), "{}", translation);
    }
}
