//! Writes out what the flags of tokens say: joiners, spacers, features and case markup.

use super::markers::{FEATURE, SPACER};
use super::markup::Regions;
use super::rules::{Case, Notation, Spacing};
use super::token::{Texts, Token};
use crate::model::{StoredText, Tokens};
use crate::text::Span;

/// Where finished tokens go.
pub trait Sink {
    /// Takes `token` with these markers on it. `word` counts from zero.
    fn push(&mut self, before: &str, token: &Token, after: &str, word: u32);

    /// Takes tokens that have no marker and no feature, which is true of most. `words` has the word of each.
    #[inline]
    fn push_bare(&mut self, tokens: &[Token], words: impl Iterator<Item = u32>) {
        tokens.iter().zip(words).for_each(|(token, word)| self.push("", token, "", word));
    }

    /// Takes a marker that is a token by itself, and covers no text at `at`.
    #[inline]
    fn push_marker(&mut self, marker: Option<&str>, at: u32, word: u32) {
        if let Some(marker) = marker {
            self.push(marker, &Token { source: Span { start: at, end: at }, ..Token::default() }, "", word);
        }
    }
}

/// The sink that answers a request.
pub struct Output<'a> {
    texts: &'a Texts,
    stored: StoredText,
    case_feature: bool,
    tokens: &'a mut Tokens,
}

impl<'a> Output<'a> {
    pub fn new(texts: &'a Texts, case: Case, tokens: &'a mut Tokens) -> Self {
        Self { texts, stored: tokens.store(texts.rewritten.as_str()), case_feature: case == Case::Feature, tokens }
    }

    fn push_marked(&mut self, before: &str, token: &Token, after: &str, word: u32) {
        self.tokens.push_text(token.source, word, |text| {
            for part in [before, self.texts.of(token), after, &self.texts.features[token.features.range()]] {
                if !part.is_empty() {
                    text.push_str(part);
                }
            }
            if self.case_feature {
                text.extend([FEATURE, token.casing.letter()]);
            }
        });
    }
}

impl Sink for Output<'_> {
    #[inline]
    fn push_bare(&mut self, tokens: &[Token], words: impl Iterator<Item = u32>) {
        if !self.tokens.positions.are_wanted() {
            return self.tokens.push_parts(self.stored, tokens.iter().map(|token| token.text));
        }
        for (token, word) in tokens.iter().zip(words) {
            self.tokens.push_stored(token.source, word, self.stored, token.text.range());
        }
    }

    #[inline]
    fn push(&mut self, before: &str, token: &Token, after: &str, word: u32) {
        if before.is_empty() & after.is_empty() & token.features.range().is_empty() & !self.case_feature {
            self.tokens.push_stored(token.source, word, self.stored, token.text.range());
        } else {
            self.push_marked(before, token, after, word);
        }
    }
}

impl Notation {
    pub fn write(&self, tokens: &[Token], texts: &Texts, sink: &mut impl Sink) {
        let mut regions = match self.case {
            Case::Markup { soft } => Some(Regions::new(tokens, texts, soft)),
            _ => None,
        };
        let starts_word = |index: usize| u32::from(index > 0 && (!tokens[index].trailing || tokens[index].spacer));
        let (mut index, mut word) = (0, 0);
        loop {
            let bare = index..index + tokens[index..].iter().take_while(|token| self.is_bare(token)).count();
            // A sink that wants no words leaves them uncounted.
            let words = bare.clone().map(|index| (word += starts_word(index), word).1);
            sink.push_bare(&tokens[bare.clone()], words);
            index = bare.end;
            let Some(token) = tokens.get(index) else { return };
            word += starts_word(index);
            let (opening, closing) = regions.as_mut().map_or((None, None), |regions| regions.around(index));
            sink.push_marker(opening.map(|markup| markup.token()), token.source.start, word);
            self.write_token(token, self.markers(tokens, index), word, sink);
            sink.push_marker(closing.map(|markup| markup.token()), token.source.end, word);
            index += 1;
        }
    }

    /// Whether `token` is surely written without a marker or a feature.
    #[inline]
    fn is_bare(&self, token: &Token) -> bool {
        let is_plain =
            (self.spacing != Spacing::Spacers) & (self.case == Case::Kept) & token.features.range().is_empty();
        is_plain & !token.join_left & !token.join_right & (token.text.start < token.text.end)
    }

    /// The markers before and after the token at `index`.
    #[inline]
    fn markers(&self, tokens: &[Token], index: usize) -> [Option<&str>; 2] {
        let token = &tokens[index];
        match self.spacing {
            Spacing::Joiners => [token.join_left && index > 0, token.join_right && index + 1 < tokens.len()]
                .map(|joins| joins.then_some(self.joiner.as_str())),
            Spacing::Spacers => {
                let spaced = tokens[..index].last().map_or(token.spacer, |last| !last.join_right && !token.join_left);
                [spaced.then_some(SPACER), None]
            }
            Spacing::Unmarked => [None, None],
        }
    }

    #[inline]
    fn write_token(&self, token: &Token, [before, after]: [Option<&str>; 2], word: u32, sink: &mut impl Sink) {
        // SentencePiece preserves a token only to keep its spacer apart.
        let preserve = token.preserve && !(token.spacer && self.spacing == Spacing::Joiners);
        let has_text = !token.text.range().is_empty();
        if self.apart || preserve {
            sink.push_marker(before, token.source.start, word);
            if has_text {
                sink.push("", token, "", word);
            }
            sink.push_marker(after, token.source.end, word);
        } else if has_text || before.or(after).is_some() {
            sink.push(before.unwrap_or(""), token, after.unwrap_or(""), word);
        }
    }
}
