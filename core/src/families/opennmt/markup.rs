//! Case markup: placeholders that say which tokens were capitals.

use super::casing::Casing;
use super::classes::Kind;
use super::markers::CLOSE;
use super::token::{Texts, Token};

#[derive(Clone, Copy, PartialEq)]
pub enum Markup {
    /// Gives the case of the next token.
    Modifier,
    BeginRegion,
    EndRegion,
}

impl Markup {
    pub fn token(self) -> &'static str {
        match self {
            Self::Modifier => "｟mrk_case_modifier_C｠",
            Self::BeginRegion => "｟mrk_begin_case_region_U｠",
            Self::EndRegion => "｟mrk_end_case_region_U｠",
        }
    }

    /// Reads a token of markup, whichever case it names.
    pub fn parse(token: &str) -> Option<(Self, Casing)> {
        let inner = token.strip_suffix(CLOSE)?;
        let (name, letter) = inner.split_at_checked(inner.len().checked_sub(1)?)?;
        let is_it = |markup: &Self| markup.token().len() == token.len() && markup.token().starts_with(name);
        let markup = [Self::Modifier, Self::BeginRegion, Self::EndRegion].into_iter().find(is_it)?;
        Some((markup, Casing::named(letter)))
    }
}

/// Finds the markup of each token in turn.
pub struct Regions<'a> {
    tokens: &'a [Token],
    texts: &'a Texts,
    soft: bool,
    inside: bool,
    /// The last answer of a search for the next token with a case, which keeps the searches linear.
    next_cased: usize,
}

impl<'a> Regions<'a> {
    pub fn new(tokens: &'a [Token], texts: &'a Texts, soft: bool) -> Self {
        Self { tokens, texts, soft, inside: false, next_cased: 0 }
    }

    /// What goes before the token at `index`, and what after it.
    pub fn around(&mut self, index: usize) -> (Option<Markup>, Option<Markup>) {
        let casing = self.tokens[index].casing;
        let before = match casing {
            _ if self.inside => None,
            Casing::Upper => Some(Markup::BeginRegion),
            Casing::Capital if self.soft && self.is_capitals(index) && self.capitals_follow(index) => {
                Some(Markup::BeginRegion)
            }
            Casing::Capital => Some(Markup::Modifier),
            _ => None,
        };
        let inside = self.inside || before == Some(Markup::BeginRegion);
        self.inside = inside && self.continues(index + 1);
        (before, (inside && !self.inside).then_some(Markup::EndRegion))
    }

    /// Whether the token at `index` belongs to a region that is open before it.
    fn continues(&mut self, index: usize) -> bool {
        let Some(token) = self.tokens.get(index) else { return false };
        match token.casing {
            casing if !self.soft => casing == Casing::Upper && token.trailing,
            Casing::None if token.placeholder => false,
            Casing::None => {
                self.capitals_follow(index) || self.texts.of(token).chars().all(|c| Kind::of(c) == Kind::Number)
            }
            _ => self.is_capitals(index),
        }
    }

    /// Whether the token at `index` is all capitals. A single capital counts.
    fn is_capitals(&self, index: usize) -> bool {
        self.tokens.get(index).is_some_and(|token| match token.casing {
            Casing::Capital => self.texts.of(token).parse::<char>().is_ok(),
            casing => casing == Casing::Upper,
        })
    }

    /// Whether the next token that has a case is in capitals.
    fn capitals_follow(&mut self, index: usize) -> bool {
        let from = self.next_cased.max(index + 1);
        self.next_cased = from + self.tokens[from..].iter().take_while(|token| token.casing == Casing::None).count();
        self.is_capitals(self.next_cased)
    }
}
