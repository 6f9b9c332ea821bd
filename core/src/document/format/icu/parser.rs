//! The syntax of ICU's MessageFormat, in which an apostrophe quotes only before a character of syntax.

use std::ops::Range;

use crate::document::error::Error;
use crate::document::format::builder::check_depth;

pub enum Node {
    Text(Range<usize>),
    /// `''`, or a quotation such as `'{'`, with what it means.
    Quoted(Range<usize>, String),
    /// One that has no branches, such as `{name}` or `{day, date, short}`.
    Argument(Range<usize>),
    /// The `#` of a plural.
    Number(Range<usize>),
    Choice(Choice),
}

/// A `plural`, a `selectordinal` or a `select`.
pub struct Choice {
    pub name: Range<usize>,
    pub is_plural: bool,
    pub has_offset: bool,
    /// Each with the source between it and the one before, or the start of the argument.
    pub branches: Vec<(Range<usize>, Vec<Node>)>,
    /// The source after the last branch.
    pub tail: Range<usize>,
}

pub fn parse(source: &str) -> Result<Vec<Node>, Error> {
    Parser { source, at: 0 }.message(0, false)
}

struct Parser<'s> {
    source: &'s str,
    at: usize,
}

impl<'s> Parser<'s> {
    /// Stops before the brace that closes it. At the top, such a brace is text.
    fn message(&mut self, depth: usize, is_plural: bool) -> Result<Vec<Node>, Error> {
        check_depth(depth)?;
        let is_syntax = |c| matches!(c, '{' | '}') || c == '#' && is_plural;
        let mut nodes = Vec::new();
        while let Some(c) = self.rest().chars().next().filter(|&c| c != '}' || depth == 0) {
            let start = self.at;
            self.at += c.len_utf8();
            let node = match c {
                '{' => self.argument(start, depth)?,
                '#' if is_plural => Node::Number(start..self.at),
                '\'' if self.eat('\'') => Node::Quoted(start..self.at, "'".into()),
                '\'' if self.rest().starts_with(is_syntax) => self.quotation(start),
                _ => match nodes.pop_if(|last| matches!(last, Node::Text(_))) {
                    Some(Node::Text(text)) => Node::Text(text.start..self.at),
                    _ => Node::Text(start..self.at),
                },
            };
            nodes.push(node);
        }
        Ok(nodes)
    }

    /// The end of the message closes it too.
    fn quotation(&mut self, start: usize) -> Node {
        let mut text = String::new();
        loop {
            text.push_str(self.take(|c| c != '\''));
            if !(self.eat('\'') && self.eat('\'')) {
                return Node::Quoted(start..self.at, text);
            }
            text.push('\'');
        }
    }

    fn argument(&mut self, start: usize, depth: usize) -> Result<Node, Error> {
        let name = self.word();
        if name.is_empty() {
            return Err(self.error("a `{` does not start an argument; write a literal brace as `'{'`"));
        }
        let kind = if self.eat(',') { self.word() } else { self.at..self.at };
        match self.source[kind].to_ascii_lowercase().as_str() {
            "plural" | "selectordinal" => self.choice(start, name, true, depth),
            "select" => self.choice(start, name, false, depth),
            kind => {
                if !kind.is_empty() && self.eat(',') {
                    self.skip_style();
                }
                self.expect('}').map(|()| Node::Argument(start..self.at))
            }
        }
    }

    fn skip_style(&mut self) {
        let (mut open, mut is_quoted) = (0usize, false);
        self.take(|c| {
            is_quoted ^= c == '\'';
            match c {
                '{' if !is_quoted => open += 1,
                '}' if !is_quoted && open == 0 => return false,
                '}' if !is_quoted => open -= 1,
                _ => {}
            }
            true
        });
    }

    fn choice(&mut self, mut done: usize, name: Range<usize>, is_plural: bool, depth: usize) -> Result<Node, Error> {
        self.expect(',')?;
        let (mut branches, mut has_offset, mut has_other) = (Vec::new(), false, false);
        loop {
            match &self.source[self.word()] {
                "" => break,
                "offset" if is_plural && self.eat(':') => has_offset = &self.source[self.word()] != "0",
                selector => {
                    has_other |= selector == "other";
                    self.expect('{')?;
                    branches.push((done..self.at, self.message(depth + 1, is_plural)?));
                    done = self.at;
                    self.expect('}')?;
                }
            }
        }
        self.expect('}')?;
        if !has_other {
            return Err(self.error("a `plural` or `select` argument has no `other` branch; add one"));
        }
        Ok(Node::Choice(Choice { name, is_plural, has_offset, branches, tail: done..self.at }))
    }

    /// A name, a keyword or a selector. The white space around it is passed over.
    fn word(&mut self) -> Range<usize> {
        self.take(char::is_whitespace);
        let len = self.take(|c| !c.is_whitespace() && !"{},:'#".contains(c)).len();
        let word = self.at - len..self.at;
        self.take(char::is_whitespace);
        word
    }

    fn take(&mut self, mut is_wanted: impl FnMut(char) -> bool) -> &'s str {
        let rest = self.rest();
        let taken = &rest[..rest.find(|c| !is_wanted(c)).unwrap_or(rest.len())];
        self.at += taken.len();
        taken
    }

    fn eat(&mut self, c: char) -> bool {
        let is_next = self.rest().starts_with(c);
        self.at += usize::from(is_next);
        is_next
    }

    fn expect(&mut self, c: char) -> Result<(), Error> {
        if self.eat(c) { Ok(()) } else { Err(self.error(&format!("an argument is missing a `{c}`"))) }
    }

    fn rest(&self) -> &'s str {
        &self.source[self.at..]
    }

    fn error(&self, cause: &str) -> Error {
        Error::malformed("an ICU message", self.source, self.at, cause)
    }
}
