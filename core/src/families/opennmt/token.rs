//! A token between the stages. Its joiners and its case are flags, which are written out last.

use std::ops::Range;

use super::casing::Casing;
use super::classes::Kind;
use crate::text::{AlignedString, Span};

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Token {
    /// The token's text, in [`Texts`]. Vocabulary restriction can leave it empty.
    pub text: Span,
    /// The token's span in the input.
    pub source: Span,
    /// The `￨features` that mode `space` found after the token, in [`Texts::features`].
    pub features: Span,
    pub casing: Casing,
    pub join_left: bool,
    pub join_right: bool,
    /// Whether the token's joiners or its spacer are tokens of their own.
    pub preserve: bool,
    /// Whether SentencePiece put a `▁` before the token.
    pub spacer: bool,
    pub placeholder: bool,
    /// Whether the token is a subword, and not the first of its word.
    pub trailing: bool,
}

/// The texts of one input's tokens: the input, which most of them point into, and after it those
/// that were rewritten.
#[derive(Default)]
pub struct Texts {
    pub rewritten: AlignedString,
    pub features: String,
    with_offsets: bool,
}

impl Texts {
    /// Offsets inside tokens are recorded only `with_offsets`.
    pub fn reset(&mut self, input: &str, with_offsets: bool) {
        self.rewritten.reset(with_offsets);
        self.rewritten.copy(input, 0);
        self.features.clear();
        self.with_offsets = with_offsets;
    }

    pub fn has_offsets(&self) -> bool {
        self.with_offsets
    }

    pub fn len(&self) -> usize {
        self.rewritten.as_str().len()
    }

    #[inline]
    pub fn of(&self, token: &Token) -> &str {
        &self.rewritten.as_str()[token.text.range()]
    }

    /// Where byte `at` of the token's text, or its end, stands in the input.
    #[inline]
    pub fn origin(&self, token: &Token, at: usize) -> usize {
        let at = token.text.start as usize + at;
        (if self.with_offsets && at < token.text.end as usize { self.rewritten.origin(at) } else { token.source.end })
            as usize
    }

    /// What the bytes `range` of the token's text stand for.
    #[inline]
    pub fn source(&self, token: &Token, range: Range<usize>) -> Span {
        Span::new(self.origin(token, range.start), self.origin(token, range.end))
    }

    /// Stores the text of a token that will not be cut again.
    pub fn add(&mut self, text: &str) -> Span {
        let start = self.len();
        self.rewritten.copy(text, 0);
        Span::new(start, self.len())
    }

    /// Gives `token` its text in another case. That adds and drops only marks, so the other
    /// characters correspond one to one.
    pub fn recase(&mut self, token: &mut Token, recased: &str) {
        if !self.with_offsets {
            token.text = self.add(recased);
            return;
        }
        let is_mark = |c| Kind::of(c) == Kind::Mark;
        let (start, mut at) = (self.len(), 0);
        for c in recased.chars() {
            let mut rest = &self.of(token)[at..];
            if !is_mark(c) {
                rest = rest.trim_start_matches(is_mark);
                at = self.of(token).len() - rest.len();
            }
            let origin = self.origin(token, at);
            at += rest.chars().next().filter(|&old| is_mark(old) == is_mark(c)).map_or(0, char::len_utf8);
            self.rewritten.put(c, origin);
        }
        token.text = Span::new(start, self.len());
    }
}
