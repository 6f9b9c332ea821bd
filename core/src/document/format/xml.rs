//! Well-formed XML, whole or a fragment.
//!
//! Whether an element is inline depends on the text beside it, which may come later. So the source is
//! parsed into a list first.

use std::ops::Range;

use quick_xml::Reader;
use quick_xml::escape::resolve_xml_entity;
use quick_xml::events::{BytesStart, Event};

use super::builder::{Builder, check_depth};
use super::prose::Prose;
use super::tag_lists::TagLists;
use crate::document::error::Error;
use crate::document::escape::Escape;
use crate::document::whitespace::is_space;

const CDATA: [&str; 2] = ["<![CDATA[", "]]>"];

enum Node {
    /// With the index of its element.
    Start(usize),
    End,
    Text,
    /// With its character, unless only a DTD knows it.
    Reference(Option<char>),
    Cdata,
    /// A comment, a processing instruction or a declaration.
    Other,
}

/// An element, or the document around all of them.
#[derive(Clone, Copy, Default)]
struct Element {
    has_text: bool,
    splits: Option<bool>,
    translates: Option<bool>,
    preserves_space: Option<bool>,
    code: Option<Code>,
    is_paired: bool,
}

/// One of XLIFF's elements that stand for a tag of the original file. Their content is that tag.
#[derive(Clone, Copy, PartialEq)]
enum Code {
    Begin,
    End,
    Isolated,
}

pub fn read<'a>(source: &'a str, lists: &TagLists) -> Result<Prose<'a>, Error> {
    let Parsed { nodes, elements } = parse(source, lists)?;
    let mut prose = Builder::new(source, Escape::Element);
    // Each open element, with what it inherits and where it starts.
    let mut open = vec![(elements[0], 0)];
    for (range, node) in nodes {
        let (outer, start) = *open.last().expect("the tags match");
        let is_in_code = |open: &[(Element, usize)]| open.last().is_some_and(|(it, _)| it.code.is_some());
        prose.collapses_space = outer.preserves_space != Some(true);
        match node {
            Node::Start(index) => {
                let element = elements[index].inside(outer);
                match element.splits {
                    _ if element.code.is_some() => {}
                    Some(true) => prose.end_block(),
                    _ => prose.open(range.clone()),
                }
                open.push((element, range.start));
            }
            Node::End => {
                open.pop();
                match (outer.code, outer.is_paired) {
                    _ if is_in_code(&open) => {}
                    (Some(Code::Begin), true) => prose.open(start..range.end),
                    (Some(Code::End), true) => prose.close(start..range.end),
                    (Some(_), _) => prose.empty(start..range.end),
                    _ if outer.splits == Some(true) => prose.end_block(),
                    _ => prose.close(range),
                }
            }
            _ if is_in_code(&open) => {}
            Node::Other => prose.empty(range),
            _ if outer.translates == Some(false) && !is_blank(&source[range.clone()]) => prose.verbatim(range),
            Node::Text => prose.text(range),
            Node::Reference(Some(c)) => prose.decoded(range, c.encode_utf8(&mut [0; 4])),
            Node::Reference(None) => prose.verbatim(range),
            Node::Cdata => {
                prose.end_block();
                prose.escape = Escape::Cdata;
                prose.text(range.start + CDATA[0].len()..range.end - CDATA[1].len());
                prose.end_block();
                prose.escape = Escape::Element;
            }
        }
    }
    Ok(prose.finish().of(source))
}

struct Parsed {
    nodes: Vec<(Range<usize>, Node)>,
    elements: Vec<Element>,
}

fn parse(source: &str, lists: &TagLists) -> Result<Parsed, Error> {
    let body = source.trim_start_matches('\u{FEFF}');
    let (origin, mut reader) = (source.len() - body.len(), Reader::from_str(body));
    reader.config_mut().expand_empty_elements = true;
    let malformed =
        |at: usize, cause: &dyn ToString| Error::malformed("well-formed XML", source, at, cause.to_string());
    if let Some(at) = source.find(|c| !is_xml_char(c)) {
        return Err(malformed(at, &"there is a control character, which XML does not allow; remove it"));
    }
    let (mut nodes, mut elements) = (Vec::new(), vec![Element::default()]);
    // Each open element, with its start and those of its children that wait for their `Code::End`.
    let mut open = vec![(0, 0, Vec::<usize>::new())];
    loop {
        let start = origin + reader.buffer_position() as usize;
        let event = reader
            .read_event()
            .map_err(|error| malformed(origin + reader.error_position() as usize, &innermost(&error)))?;
        let (range, depth) = (start..origin + reader.buffer_position() as usize, open.len() - 1);
        let (parent, parent_start, begun) = &mut open[depth];
        let node = match event {
            Event::Start(tag) => {
                let (mut element, index) =
                    (Element::new(&tag, lists).map_err(|it| malformed(start, &it))?, elements.len());
                match element.code {
                    Some(Code::Begin) => begun.push(index),
                    Some(Code::End) => {
                        element.is_paired = begun.pop().inspect(|&begin| elements[begin].is_paired = true).is_some();
                    }
                    _ => {}
                }
                elements.push(element);
                open.push((index, start, Vec::new()));
                check_depth(depth + 1).map(|()| Node::Start(index))?
            }
            Event::End(_) => open.pop().map(|_| Node::End).expect("the reader checks end tags"),
            Event::Text(_) => {
                elements[*parent].has_text |= !is_blank(&source[range.clone()]);
                Node::Text
            }
            Event::GeneralRef(reference) => {
                let number = reference.resolve_char_ref().map_err(|error| malformed(start, &error))?;
                let c = number.or_else(|| resolve_xml_entity(&reference)?.chars().next());
                if !c.map_or_else(|| is_name(&reference), is_xml_char) {
                    return Err(malformed(start, &"an `&` does not start an entity; write it as `&amp;`"));
                }
                elements[*parent].has_text |= !c.is_some_and(is_space);
                Node::Reference(c)
            }
            Event::CData(_) => Node::Cdata,
            Event::Eof if depth == 0 => return Ok(Parsed { nodes, elements }),
            Event::Eof => return Err(malformed(*parent_start, &"an element is never closed; add its end tag")),
            _ => Node::Other,
        };
        nodes.push((range, node));
    }
}

impl Element {
    fn new(tag: &BytesStart, lists: &TagLists) -> Result<Self, String> {
        let (name, mut has_id) = (tag.name(), false);
        if !is_name(name.0) {
            return Err("a `<` does not start a tag; write it as `&lt;`".into());
        }
        let mut element = Self::default();
        for attribute in tag.attributes() {
            let attribute = attribute.map_err(|error| error.to_string())?;
            let is_reference =
                |rest: &str| rest.split_once(';').is_some_and(|(name, _)| name.starts_with('#') || is_name(name));
            if attribute.value.contains('<') || !attribute.value.split('&').skip(1).all(is_reference) {
                return Err("an attribute has a bare `<` or `&`; write it as `&lt;` or `&amp;`".into());
            }
            match (attribute.key.local_name().into_inner(), &*attribute.value) {
                ("translate", "no") | ("translatable", "false") | ("mtype", "protected") => {
                    element.translates = Some(false)
                }
                ("translate", "yes") => element.translates = Some(true),
                ("space", value) => element.preserves_space = Some(value == "preserve"),
                ("id" | "i" | "startRef" | "mtype" | "hex", _) => has_id = true,
                _ => {}
            }
        }
        // Other vocabularies have these names too, but only XLIFF and TMX need an id on each.
        let xliff_name = if has_id || name.0 == "xliff:g" { name.local_name().into_inner() } else { "" };
        element.code = match xliff_name {
            "bpt" | "bx" | "sc" | "sm" => Some(Code::Begin),
            "ept" | "ex" | "ec" => Some(Code::End),
            "it" => Some(Code::Isolated),
            _ => None,
        };
        let rule = lists.rule(name.0);
        if rule.is_ignored || xliff_name == "ph" || name.0 == "xliff:g" {
            element.translates = Some(false);
        }
        element.splits =
            rule.splits.or(matches!(xliff_name, "cp" | "em" | "g" | "mrk" | "pc" | "ph" | "x").then_some(false));
        Ok(element)
    }

    /// With what it leaves to the `outer` element.
    fn inside(self, outer: Self) -> Self {
        let is_inline = outer.has_text || outer.splits == Some(false);
        Self {
            splits: self.splits.or(Some(!is_inline)),
            translates: self.translates.or(outer.translates),
            preserves_space: self.preserves_space.or(outer.preserves_space),
            code: self.code.or(outer.code),
            ..self
        }
    }
}

/// The parser's own message is only the kind of error.
fn innermost(error: &dyn std::error::Error) -> String {
    error.source().map_or_else(|| error.to_string(), innermost)
}

fn is_blank(text: &str) -> bool {
    text.trim_ascii().is_empty()
}

fn is_xml_char(c: char) -> bool {
    matches!(c, '\t' | '\n' | '\r' | ' '..='\u{FFFD}' | '\u{10000}'..)
}

fn is_name(name: &str) -> bool {
    let is_allowed = |c: char| c.is_alphanumeric() || !c.is_ascii() || "_:-.".contains(c);
    name.starts_with(|c: char| c.is_alphabetic() || "_:".contains(c)) && name.chars().all(is_allowed)
}
