//! HTML, whole or a fragment, and however broken.

mod elements;
mod tokens;

use std::ops::Range;

use super::builder::{Builder, check_depth};
use super::entities;
use super::prose::Prose;
use super::tag_lists::TagLists;
use crate::document::error::Error;
use crate::document::escape::Escape;
use elements::Content;
use tokens::{Kind, Token};

pub fn read<'a>(source: &'a str, lists: &TagLists) -> Result<Prose<'a>, Error> {
    let mut prose = Builder::new(source, Escape::Element);
    Reader::new(lists).read(0..source.len(), &mut prose)?;
    Ok(prose.finish().of(source))
}

/// Keeps the open elements from one stretch of HTML to the next, as Markdown needs.
pub struct Reader<'l> {
    lists: &'l TagLists,
    open: Vec<Element>,
    /// Whether this block has had text in a link, and text outside one.
    has_text: [bool; 2],
}

struct Element {
    name: String,
    content: Content,
    splits: bool,
    /// Whether it is, or is inside, an inline element that is left alone, which nothing may split.
    is_whole: bool,
    is_in_link: bool,
}

impl<'l> Reader<'l> {
    pub fn new(lists: &'l TagLists) -> Self {
        Self { lists, open: Vec::new(), has_text: [false; 2] }
    }

    pub fn read(&mut self, range: Range<usize>, prose: &mut Builder) -> Result<(), Error> {
        let mut done = range.start;
        for token in tokens::read(prose.source, range.clone()) {
            // What the tokenizer gives up on is text, or part of the tag before it.
            if token.range.start < done || prose.source.get(token.range.clone()).is_none() {
                continue;
            }
            self.text(done..token.range.start, prose);
            done = token.range.end;
            match token.kind {
                Kind::Start | Kind::SelfClosing => self.start(token, prose)?,
                Kind::End => self.end(token, prose),
                Kind::Other => prose.empty(token.range),
            }
        }
        // A tag that the source ends in the middle of is no text.
        let rest = &prose.source.as_bytes()[done..range.end];
        let len = rest.array_windows().position(|&[a, b]| a == b'<' && (b == b'/' || b.is_ascii_alphabetic()));
        self.text(done..done + len.unwrap_or(rest.len()), prose);
        Ok(())
    }

    /// Whether text is translated here.
    pub fn translates(&self) -> bool {
        self.content() == Content::Text
    }

    pub fn depth(&self) -> usize {
        self.open.len()
    }

    /// Takes the elements beyond `depth` for closed.
    pub fn leave(&mut self, depth: usize) {
        self.open.truncate(depth);
    }

    fn content(&self) -> Content {
        self.open.last().map_or(Content::Text, |element| element.content)
    }

    fn text(&mut self, range: Range<usize>, prose: &mut Builder) {
        let is_blank = prose.source[range.clone()].trim_ascii().is_empty();
        match self.content() {
            Content::Hidden => {}
            _ if is_blank => prose.text(range),
            Content::Verbatim => prose.verbatim(range),
            Content::Text => {
                self.has_text[usize::from(!self.open.last().is_some_and(|it| it.is_in_link))] = true;
                prose.pieces(entities::pieces(prose.source, range));
            }
        }
    }

    fn start(
        &mut self,
        Token { range, kind, name, translates, texts }: Token,
        prose: &mut Builder,
    ) -> Result<(), Error> {
        if elements::ends_sentence(&name) {
            self.imply_ends(&name);
        }
        let (rule, outer) = (self.lists.rule(&name), self.content());
        let inherited = match translates {
            _ if outer == Content::Hidden => outer,
            Some(false) => Content::Verbatim,
            _ if rule.is_ignored => Content::Verbatim,
            Some(true) => Content::Text,
            None => outer,
        };
        let is_in_whole = self.open.last().is_some_and(|it| it.is_whole);
        let splits = !is_in_whole && rule.splits.unwrap_or_else(|| elements::ends_sentence(&name));
        // Links with no text between them are a menu.
        if splits || name == "a" && self.has_text == [true, false] && rule.splits.is_none() {
            self.end_block(prose);
        }
        for (escape, value) in texts.into_iter().filter(|_| inherited == Content::Text) {
            prose.attribute(escape, entities::pieces(prose.source, value).collect());
        }
        if kind == Kind::SelfClosing || elements::is_void(&name) {
            prose.empty(range.clone());
            if name == "br" {
                prose.space(range.end..range.end);
            }
            return Ok(());
        }
        if !splits {
            prose.open(range);
        }
        let content = inherited.max(elements::content(&name));
        let is_whole = is_in_whole || !splits && content != Content::Text;
        let is_in_link = name == "a" || self.open.last().is_some_and(|it| it.is_in_link);
        self.open.push(Element { name, content, splits, is_whole, is_in_link });
        check_depth(self.open.len())
    }

    fn end(&mut self, Token { range, name, .. }: Token, prose: &mut Builder) {
        match self.open.iter().rposition(|element| element.name == name) {
            Some(depth) if self.open[depth].splits => {
                self.leave(depth);
                self.end_block(prose);
            }
            // Only this element ends where tags cross, as in `<b><i></b></i>`.
            Some(depth) if self.open[depth].content == Content::Text => {
                self.open.remove(depth);
                if name == "a" { prose.close_link(range) } else { prose.close(range) }
            }
            Some(depth) => {
                self.leave(depth);
                prose.close(range);
            }
            None if self.lists.rule(&name).splits.unwrap_or_else(|| elements::ends_sentence(&name)) => {
                self.end_block(prose)
            }
            None => prose.empty(range),
        }
    }

    fn imply_ends(&mut self, next: &str) {
        while let Some(depth) = self.open.iter().rposition(|element| elements::ends_sentence(&element.name))
            && elements::implies_end(&self.open[depth].name, next)
        {
            self.leave(depth);
        }
    }

    pub fn end_block(&mut self, prose: &mut Builder) {
        self.has_text = [false; 2];
        prose.end_block();
    }
}
