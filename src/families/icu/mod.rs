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
const SPACE_MARK: &str = "▁";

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
        let (first, quote, space) = (tokens.len(), tokens.quote(text), tokens.quote(SPACE_MARK));
        for &[start, end] in breaker.boundaries(text, work).array_windows() {
            let (span, word_id) = (Span { start, end }, (tokens.len() - first) as u32);
            match &text[span.range()] {
                word if !self.is_token(word) => {}
                " " => tokens.push_quoted(span, word_id, space, 0..SPACE_MARK.len()),
                // The rules join a space only to white space before it.
                word if self.keeps_spaces && word.starts_with(char::is_whitespace) => {
                    tokens.push_spelled(span, word_id, |token| token.extend(replaced(word, " ", SPACE_MARK)));
                }
                _ => tokens.push_quoted(span, word_id, quote, span.range()),
            }
        }
    }

    fn decode(&self, encoded: Encoded, _: &DecodeOptions, _: &mut Scratch, text: &mut String) {
        let Encoded::Tokens(tokens) = encoded else { return };
        if self.keeps_spaces {
            text.extend(tokens.iter().flat_map(|token| replaced(token, SPACE_MARK, " ")));
        } else {
            text.extend(tokens.iter().flat_map(|token| [" ", token]).skip(1));
        }
    }
}

/// `str::replace` in parts, which need no allocation.
fn replaced<'t>(text: &'t str, old: &'t str, new: &'t str) -> impl Iterator<Item = &'t str> {
    text.split(old).flat_map(move |part| [new, part]).skip(1)
}
