//! One message in ICU's MessageFormat, with the tags that FormatJS adds to it.

mod hoisting;
mod parser;

use std::ops::Range;
use std::sync::LazyLock;

use regex::Regex;

use super::builder::Builder;
use super::prose::Prose;
use crate::document::error::Error;
use crate::document::escape::Escape;
use parser::Node;

static TAG: LazyLock<Regex> = LazyLock::new(|| Regex::new(r"</?[\w.-]+ ?/?>").expect("a test compiles it"));

pub fn read(source: &str) -> Result<Prose<'_>, Error> {
    let message = parser::parse(source)?;
    match hoisting::hoist(source, &message) {
        None => Ok(prose(source, &message).of(source)),
        Some(hoisted) => Ok(prose(&hoisted.text, &parser::parse(&hoisted.text)?).of_rewritten(hoisted, source)),
    }
}

fn prose(source: &str, message: &[Node]) -> Prose<'static> {
    let mut prose = Builder::new(source, Escape::Icu);
    prose.collapses_space = false;
    add(message, &mut prose);
    prose.finish()
}

fn add(message: &[Node], prose: &mut Builder) {
    for node in message {
        match node {
            Node::Text(range) => text(range.clone(), prose),
            Node::Quoted(range, text) if text == "'" => prose.decoded(range.clone(), text),
            // What follows a quotation that is never closed would be quoted too.
            Node::Quoted(range, _) if !prose.source[range.start + 1..range.end].ends_with('\'') => prose.end_block(),
            Node::Quoted(range, _) | Node::Argument(range) | Node::Number(range) => prose.verbatim(range.clone()),
            Node::Choice(choice) => {
                let outer = prose.escape;
                for (_, branch) in &choice.branches {
                    prose.end_block();
                    prose.escape = if choice.is_plural { Escape::IcuPlural } else { Escape::Icu };
                    add(branch, prose);
                }
                prose.end_block();
                prose.escape = outer;
            }
        }
    }
}

fn text(range: Range<usize>, prose: &mut Builder) {
    let mut done = range.start;
    for found in TAG.find_iter(&prose.source[range.clone()]) {
        prose.text(done..range.start + found.start());
        done = range.start + found.end();
        prose.simple_tag(range.start + found.start()..done);
    }
    prose.text(done..range.end);
}
