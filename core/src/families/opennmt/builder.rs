//! Collects characters into tokens. A token is copied only once it differs from the input.

use std::mem;
use std::ops::Range;

use super::classes::{Char, Kind};
use super::markers::{self, CLOSE, OPEN};
use super::token::{Texts, Token};
use crate::text::Span;

pub struct Builder<'a> {
    pub input: &'a str,
    pub texts: &'a mut Texts,
    /// The token being built. While it is empty, its flags wait for the next token.
    pub current: Token,
    tokens: &'a mut Vec<Token>,
    substitutes: bool,
}

impl<'a> Builder<'a> {
    /// `texts` has been reset to `input`.
    pub fn new(input: &'a str, substitutes: bool, texts: &'a mut Texts, tokens: &'a mut Vec<Token>) -> Self {
        tokens.clear();
        Self { input, texts, current: Token::default(), tokens, substitutes }
    }

    #[inline]
    pub fn is_empty(&self) -> bool {
        self.current.text.start == self.current.text.end
    }

    /// Appends these bytes of the input.
    #[inline]
    pub fn keep(&mut self, range: Range<usize>) {
        let span = Span::new(range.start, range.end);
        if self.is_empty() {
            (self.current.text, self.current.source) = (span, span);
        } else if self.current.text.end == span.start {
            (self.current.text.end, self.current.source.end) = (span.end, span.end);
        } else if !range.is_empty() {
            let input = self.input;
            self.rewrite(range.clone(), |texts| texts.rewritten.copy(&input[range.clone()], range.start));
        }
    }

    /// Makes a token of these bytes of the input. The current one is empty.
    #[inline]
    pub fn push_token(&mut self, range: Range<usize>) {
        let span = Span::new(range.start, range.end);
        self.tokens.push(Token { text: span, source: span, ..mem::take(&mut self.current) });
    }

    /// Makes a token of these bytes of the input, joined to the token before it.
    #[inline]
    pub fn push_joined(&mut self, range: Range<usize>) {
        let span = Span::new(range.start, range.end);
        self.tokens.push(Token { text: span, source: span, join_left: true, ..Token::default() });
    }

    /// Appends `c`, or its substitute if it looks like a marker.
    #[inline]
    pub fn substitute(&mut self, c: Char) {
        match markers::substitute(c.value).filter(|_| self.substitutes) {
            Some(other) => self.rewrite(c.range(), |texts| texts.rewritten.put(other, c.start)),
            None => self.keep(c.range()),
        }
    }

    /// Appends `c`, or its escape if it is a separator.
    pub fn escape(&mut self, c: Char) {
        if self.substitutes && c.kind == Kind::Separator {
            self.rewrite(c.range(), |texts| markers::escape(c.value).for_each(|e| texts.rewritten.put(e, c.start)));
        } else {
            self.keep(c.range());
        }
    }

    /// Appends the placeholder that `open` starts, up to its end in `rest`. Returns whether it has one.
    pub fn placeholder(&mut self, open: Char, mut rest: impl Iterator<Item = Char>) -> bool {
        self.keep(open.range());
        let closed = rest.any(|c| {
            self.escape(c);
            c.value == CLOSE
        });
        self.current.placeholder = closed && self.current.text.range().len() > OPEN.len_utf8() + CLOSE.len_utf8();
        closed
    }

    /// Ends the current token, unless it is empty.
    #[inline]
    pub fn cut(&mut self) {
        if !self.is_empty() {
            self.tokens.push(mem::take(&mut self.current));
        }
    }

    /// Ends the current token, and puts a joiner after the last one.
    #[inline]
    pub fn join_right(&mut self) {
        self.cut();
        if let Some(last) = self.tokens.last_mut() {
            last.join_right = true;
        }
    }

    /// Ends the current token, and puts a joiner before the next one.
    #[inline]
    pub fn join_left(&mut self) {
        self.cut();
        self.current.join_left = true;
    }

    /// Moves the current token to the end of the texts, where `write` appends what stands for `range`.
    #[cold]
    fn rewrite(&mut self, range: Range<usize>, write: impl FnOnce(&mut Texts)) {
        let (text, end) = (self.current.text.range(), self.texts.len());
        if text.is_empty() {
            self.current.source.start = range.start as u32;
        }
        if text.end != end {
            self.texts.rewritten.copy(&self.input[text.clone()], text.start);
            self.current.text.start = end as u32;
        }
        write(self.texts);
        (self.current.text.end, self.current.source.end) = (self.texts.len() as u32, range.end as u32);
    }
}
