//! Words as ICU 77.1 divides them, with spaces marked as in Mozilla's translation pipeline.
//!
//! [`word_breaks`] finds the boundaries. This module makes a token of what lies between two of them.

#[cfg(test)]
mod tests;

use std::hint;

use serde::Deserialize;

use crate::algorithms::word_breaks::{self, Breaker, Locale};
use crate::families::KindSettings;
use crate::files::{LoadError, Loader};
use crate::model::{Encoded, JoinOptions, Languages, Pipeline, Result, Scratch, SegmentOptions, Segmenter, Tokens};
use crate::text::Span;

pub const KIND: &str = "icu";
const SPACE_MARK: &str = "▁";

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Settings {
    keep_spaces: Option<bool>,
}

impl KindSettings for Settings {
    fn load(&self, loader: &mut Loader) -> Result<Pipeline, LoadError> {
        loader.option("lang", loader.info.lang.as_deref(), "en");
        let keeps_spaces = loader.option("keep_spaces", self.keep_spaces, true);
        let languages =
            Languages::Rules { codes: vec![Locale::POSIX_CODE], find: |code| Some(Locale::of(code) as u16) };
        Ok(Pipeline { languages, ..Pipeline::new(Icu { breakers: Locale::ALL.map(Breaker::new), keeps_spaces }) })
    }
}

struct Icu {
    /// By [`Locale`], whose number is also its language's index.
    breakers: [Breaker; Locale::ALL.len()],
    keeps_spaces: bool,
}

impl Icu {
    #[inline]
    fn is_token(&self, word: &str) -> bool {
        word != "\n" && (self.keeps_spaces || word.bytes().any(|byte| byte != b' '))
    }
}

impl Segmenter for Icu {
    fn segment(&self, text: &str, options: SegmentOptions, scratch: &mut Scratch, tokens: &mut Tokens) -> Result<()> {
        let breaker =
            &self.breakers[options.lang.and_then(|lang| lang.index).map_or(Locale::Root as usize, usize::from)];
        let (_, (work, parts)) = scratch.open::<(word_breaks::Workspace, Vec<Span>)>();
        let (first, stored, space) = (tokens.len(), tokens.store(text), tokens.store(SPACE_MARK));
        let boundaries = breaker.boundaries(text, work);
        if self.keeps_spaces && !tokens.positions.are_wanted() && find_plain_words(text.as_bytes(), boundaries, parts) {
            tokens.push_parts(stored, parts.iter().copied());
            return Ok(());
        }
        for &[start, end] in boundaries.array_windows() {
            let (span, word_id) = (Span { start, end }, (tokens.len() - first) as u32);
            match &text[span.range()] {
                word if !self.is_token(word) => {}
                " " => tokens.push_stored(span, word_id, space, 0..SPACE_MARK.len()),
                // The rules join a space only to white space before it.
                word if self.keeps_spaces && word.starts_with(char::is_whitespace) => {
                    tokens.push_text(span, word_id, |token| token.extend(replaced(word, " ", SPACE_MARK)));
                }
                _ => tokens.push_stored(span, word_id, stored, span.range()),
            }
        }
        Ok(())
    }

    fn join(&self, encoded: Encoded, _: JoinOptions, _: &mut Scratch, text: &mut String) -> Result<()> {
        let Encoded::Tokens(tokens) = encoded else { return Ok(()) };
        if self.keeps_spaces {
            text.extend(tokens.iter().flat_map(|token| replaced(token, SPACE_MARK, " ")));
        } else {
            text.extend(tokens.iter().flat_map(|token| [" ", token]).skip(1));
        }
        Ok(())
    }
}

/// Makes `parts` the words of `text`, with the mark that is stored after it for each space. That gives the
/// right tokens, and returns true, if each space is a word by itself and there is no line break.
#[inline]
fn find_plain_words(text: &[u8], boundaries: &[u32], parts: &mut Vec<Span>) -> bool {
    let (mark, mut marked) = (Span::new(text.len(), text.len() + SPACE_MARK.len()), 0);
    parts.clear();
    parts.extend(boundaries.array_windows().map(|&[start, end]| {
        let is_space = (text[start as usize] == b' ') & (end - start == 1);
        marked += u32::from(is_space);
        hint::select_unpredictable(is_space, mark, Span { start, end })
    }));
    marked == text.iter().map(|&byte| u32::from(byte == b' ' || byte == b'\n')).sum::<u32>()
}

/// `str::replace` in parts, which need no allocation.
fn replaced<'t>(text: &'t str, old: &'t str, new: &'t str) -> impl Iterator<Item = &'t str> {
    text.split(old).flat_map(move |part| [new, part]).skip(1)
}
