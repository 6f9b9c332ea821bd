//! Refuses translations that do not go with their layouts. Decoded in another format or with another model,
//! they would give wrong text and no error.

use clap::ValueEnum;

use super::Format;
use super::layouts::LayoutRow;
use crate::corpus::error::{Error, WrongFileType};
use crate::corpus::input::{Holds, Input};

/// SentencePiece starts each word with it.
const WORD_START: char = '▁';

/// What the flags say of the translations.
pub struct Claims {
    /// Without it, they are in the format that their layouts record.
    pub format: Option<Format>,
    /// Whether the model was chosen by its fingerprint. It then need not be the one that encoded.
    pub is_model_pinned: bool,
}

impl Claims {
    /// Fails unless a `row` was encoded in the claimed format, by the model with this `fingerprint`.
    pub(super) fn check_row(&self, row: &LayoutRow, fingerprint: &str) -> Result<(), Error> {
        let name = |format: Format| format.to_possible_value().map(|it| it.get_name().into()).unwrap_or_default();
        match self.format {
            Some(given) if given != row.format => {
                Err(Error::LayoutsOfOtherFormat { written: name(row.format), given: name(given) })
            }
            _ if row.fingerprint != fingerprint && !self.is_model_pinned => {
                Err(Error::LayoutsOfOtherModel { written: row.fingerprint.into(), given: fingerprint.into() })
            }
            _ => Ok(()),
        }
    }

    /// Checks the first lines of the layouts and of the translations, before any output is touched.
    /// `marks_words` is whether the model's tokens mark the start of each word.
    pub(super) fn check_input(
        &self,
        input: &mut Input,
        fingerprint: &str,
        marks_words: impl FnOnce() -> Result<bool, Error>,
    ) -> Result<(), Error> {
        // A damaged row is reported with its number when it is read.
        let first = input.files[0].first_lines().find_map(|line| LayoutRow::parse(line).ok()?);
        let format = first.map(|row| self.check_row(&row, fingerprint).map(|()| row.format)).transpose()?;
        let is_assumed = self.format.is_none();
        let holds = match format {
            Some(Format::Text) | None => Holds::Anything,
            Some(format) => Holds::Encodings { is_assumed: is_assumed && format == Format::Tokens },
        };
        input.check(1, holds)?;

        let (name, mut lines) = (input.files[1].name.clone(), input.files[1].first_lines());
        let has_words = lines.clone().any(|line| line.trim_ascii().contains(' '));
        let has_marks = lines.clone().any(|line| line.contains(WORD_START));
        match format {
            Some(Format::Tokens) if is_assumed && has_words && !has_marks && marks_words()? => {
                Err(WrongFileType::TextForTokens.of(name))
            }
            Some(Format::Text) if is_assumed && has_marks && lines.all(|line| line.starts_with(WORD_START)) => {
                Err(WrongFileType::TokensForText.of(name))
            }
            _ => Ok(()),
        }
    }
}
