//! Words as ICU 77.1 divides them, with the spelling of Mozilla's translation pipeline.
//!
//! [`word_breaks`] finds the boundaries. This module makes a token of what lies between two of them.

#[cfg(test)]
mod tests;

use serde::Deserialize;

use crate::model::load::{LoadError, Loader, Location, Recipe};
use crate::model::{DecodeOptions, Encoded, Language, Refusal, Scratch, Tokenizer, Tokens};
use crate::parts::word_breaks::{self, Breaker, Locale};
use crate::text::Span;

pub const KIND: &str = "icu";
const SPACE_MARK: char = '▁';
/// Most words fit in one copy of this size, which needs no call. Characters of any one length fill it.
const COPY: usize = 12;

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Settings {
    lang: Option<String>,
    keep_spaces: Option<bool>,
}

impl Recipe for Settings {
    fn kind(&self) -> &'static str {
        KIND
    }

    fn revision(&self) -> u32 {
        1
    }

    fn files(&self) -> Vec<&Location> {
        Vec::new()
    }

    fn load(&self, loader: &mut Loader) -> Result<Box<dyn Tokenizer>, LoadError> {
        Ok(Box::new(Icu {
            breakers: Locale::ALL.map(Breaker::new),
            locale: Locale::of(&loader.option("lang", self.lang.clone(), "en".into())),
            keeps_spaces: loader.option("keep_spaces", self.keep_spaces, true),
        }))
    }
}

struct Icu {
    /// By [`Locale`], whose number is also its [`Language`].
    breakers: [Breaker; Locale::ALL.len()],
    locale: Locale,
    keeps_spaces: bool,
}

impl Icu {
    #[inline]
    fn is_token(&self, word: &str) -> bool {
        word != "\n" && (self.keeps_spaces || word.bytes().any(|byte| byte != b' '))
    }

    /// Appends the token of `word`, which `rest` starts with.
    #[inline]
    fn spell(&self, word: &str, rest: &str, token: &mut String) {
        if word == " " {
            token.push(SPACE_MARK);
        } else if self.keeps_spaces && word.chars().next().is_some_and(char::is_whitespace) {
            // The rules join a space only to white space before it.
            token.extend(word.chars().map(|c| if c == ' ' { SPACE_MARK } else { c }));
        } else if let Some(padded) = rest.get(..COPY).filter(|_| word.len() <= COPY) {
            let len = token.len() + word.len();
            token.push_str(padded);
            token.truncate(len);
        } else {
            token.push_str(word);
        }
    }
}

impl Tokenizer for Icu {
    fn languages(&self) -> Vec<&str> {
        vec![Locale::POSIX_CODE]
    }

    fn language(&self, code: &str) -> Result<Language, Refusal> {
        Ok(Language(Locale::of(code) as u16))
    }

    fn encode(&self, text: &str, lang: Option<Language>, scratch: &mut Scratch, tokens: &mut Tokens) {
        let breaker = &self.breakers[lang.map_or(self.locale as usize, |lang| lang.0.into())];
        let (_, work) = scratch.open::<word_breaks::Workspace>();
        let first = tokens.len();
        for &[start, end] in breaker.boundaries(text, work).array_windows() {
            let rest = &text[start as usize..];
            let word = &rest[..(end - start) as usize];
            if self.is_token(word) {
                let word_id = (tokens.len() - first) as u32;
                tokens.push_spelled(Span { start, end }, word_id, |token| self.spell(word, rest, token));
            }
        }
    }

    fn decode(&self, encoded: Encoded, _: &DecodeOptions, _: &mut Scratch, text: &mut String) {
        let Encoded::Tokens(tokens) = encoded else { return };
        if self.keeps_spaces {
            text.extend(tokens.iter().flat_map(str::chars).map(|c| if c == SPACE_MARK { ' ' } else { c }));
        } else {
            text.extend(tokens.iter().flat_map(|token| [" ", token]).skip(1));
        }
    }
}
