//! What the settings mean for each stage.

use serde::{Deserialize, Serialize};

use super::classes::Script;
use super::tables::LATIN;

#[derive(Clone, Copy, Debug, Default, PartialEq, Deserialize, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Mode {
    #[default]
    Conservative,
    Aggressive,
    Char,
    Space,
    None,
}

/// Where a text is cut into words. Most fields are pyonmttok's options of the same name.
#[derive(Debug, Default)]
pub struct Rules {
    pub mode: Mode,
    /// Whether characters that look like markers are replaced, and separators in a token escaped.
    pub substitutes: bool,
    /// The joiner, if those in the text are to be read as such.
    pub prior_joiner: Option<char>,
    pub with_separators: bool,
    pub allow_isolated_marks: bool,
    pub preserve_placeholders: bool,
    pub preserve_segmented_tokens: bool,
    pub segment_case: bool,
    pub segment_numbers: bool,
    pub segment_alphabet_change: bool,
    pub segment_alphabet: Vec<Script>,
}

impl Rules {
    /// Whether `Word ` is always one token, and `Word, ` two.
    pub fn keep_ascii_words_whole(&self) -> bool {
        self.mode != Mode::Char
            && !self.with_separators
            && !self.segment_alphabet.contains(&LATIN)
            && !self.prior_joiner.is_some_and(|joiner| joiner.is_ascii())
    }
}

/// How tokens say what the text looked like.
#[derive(Clone)]
pub struct Notation {
    pub spacing: Spacing,
    /// Decoding resolves the joiner under any spacing but [`Spacing::Spacers`].
    pub joiner: String,
    /// Whether every joiner or spacer is a token of its own.
    pub apart: bool,
    /// Whether spaces are tokens, so that decoding adds none.
    pub with_separators: bool,
    pub case: Case,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Spacing {
    Unmarked,
    /// `Hello` `￭,` `you`
    Joiners,
    /// `Hello` `,` `▁you`
    Spacers,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Case {
    Kept,
    /// `hello￨C`
    Feature,
    /// `｟mrk_case_modifier_C｠` `hello`. A soft region of capitals goes on past the end of a word.
    Markup {
        soft: bool,
    },
}
