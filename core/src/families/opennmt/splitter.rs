//! The modes `space` and `none`, which cut around placeholders, and in the first case at separators.

use super::builder::Builder;
use super::classes::{Char, Cursor, Kind};
use super::markers::{FEATURE, OPEN};
use super::rules::{Mode, Rules};
use crate::text::Span;

pub struct Splitter<'a> {
    rules: &'a Rules,
    chars: Cursor<'a>,
    out: Builder<'a>,
    /// Whether a `￨` has come since the last separator.
    in_features: bool,
    /// Where the feature that is being read starts.
    feature_start: usize,
}

impl<'a> Splitter<'a> {
    pub fn new(rules: &'a Rules, out: Builder<'a>) -> Self {
        Self { rules, chars: Cursor::new(out.input), out, in_features: false, feature_start: 0 }
    }

    pub fn split(mut self) {
        let mut after_separator = false;
        while let Some(c) = self.chars.next() {
            match c.value {
                value if Some(value) == self.rules.prior_joiner => self.prior_joiner(after_separator),
                OPEN => self.placeholder(c, after_separator),
                _ if self.rules.mode == Mode::Space => self.word_or_feature(c),
                _ => self.out.substitute(c),
            }
            after_separator = c.kind == Kind::Separator;
        }
        self.end_feature();
        self.out.cut();
    }

    fn prior_joiner(&mut self, after_separator: bool) {
        if after_separator && self.out.is_empty() { self.out.join_left() } else { self.out.join_right() }
    }

    fn placeholder(&mut self, open: Char, after_separator: bool) {
        if !self.out.is_empty() {
            self.out.current.join_right = !after_separator;
            self.out.current.preserve = self.rules.preserve_segmented_tokens;
            self.out.cut();
        }
        if self.out.placeholder(open, &mut self.chars) {
            self.out.current.join_right = self.chars.peek().is_some_and(|next| next.kind != Kind::Separator);
            self.out.current.preserve = self.rules.preserve_placeholders || self.rules.preserve_segmented_tokens;
            self.out.cut();
        }
    }

    fn word_or_feature(&mut self, c: Char) {
        if c.value == FEATURE {
            self.end_feature();
            self.in_features = true;
        } else if c.kind == Kind::Separator {
            self.end_feature();
            self.out.cut();
            self.in_features = false;
        } else if self.in_features {
            let features = &mut self.out.texts.features;
            features.extend((features.len() == self.feature_start).then_some(FEATURE));
            features.push(c.value);
        } else {
            self.out.substitute(c);
        }
    }

    /// Adds the feature that was being read to those of the current token.
    fn end_feature(&mut self) {
        let (known, end) = (self.out.current.features.range(), self.out.texts.features.len());
        self.out.current.features = Span::new(if known.is_empty() { self.feature_start } else { known.start }, end);
        self.feature_start = end;
    }
}
