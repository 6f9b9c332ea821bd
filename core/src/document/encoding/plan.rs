//! The options of one document, resolved against its model.

use serde::{Deserialize, Serialize};

use crate::document::format::FormatOptions;
use crate::document::probe::Probe;
use crate::document::protection::Protection;
use crate::document::spans::Spans;
use crate::engine::EncodePlan;
use crate::model::{Model, Tagging};
use crate::text::Span;

/// The limit of most encoders, and more than a translation model is trained on.
const DEFAULT_MAX_LENGTH: usize = 512;

/// How inline tags cross the model.
#[derive(Clone, Copy, Debug, Default, PartialEq, Deserialize, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Markup {
    #[default]
    StandIns,
    /// They are taken out, and decoding places them by the model's attention or alignment.
    Alignment,
}

impl Markup {
    pub const ALL: [Self; 2] = [Self::StandIns, Self::Alignment];
}

/// How documents are to be prepared.
#[derive(Clone, Copy)]
pub struct Plan<'a> {
    pub model: &'a Model,
    pub encode: EncodePlan,
    pub prefix: &'a str,
    pub protection: &'a Protection,
    pub format_options: &'a FormatOptions,
    pub markup: Markup,
    pub max_segments: usize,
    /// Whether each segment comes as text too, for a translator that has its own tokenizer.
    pub keeps_texts: bool,
}

impl Plan<'_> {
    /// The effort for each byte of a sentence, which may be short and has the prefix all the same.
    pub(super) fn effort(&self) -> usize {
        self.encode.effort(self.model) * (1 + self.prefix.len() / 32)
    }

    /// The most tokens in a segment.
    pub(super) fn max_length(&self) -> usize {
        self.encode.max_length.or(self.model.max_length).unwrap_or(DEFAULT_MAX_LENGTH)
    }

    /// The `>>tag<<` that the template puts before a segment, if it puts any.
    pub(super) fn language_tag(&self) -> Option<&str> {
        let pipeline = self.model.side(self.encode.side);
        pipeline.languages.tokens().filter(|tokens| tokens.tagging == Tagging::Target)?;
        Some(pipeline.vocabulary()?.token(self.encode.language_token?))
    }

    pub(super) fn aligns(&self) -> bool {
        self.markup == Markup::Alignment
    }

    /// The protected spans in `parts` of `text`. With `parse_special_tokens`, `<mask>` is no tag.
    pub(super) fn find_protected(&self, text: &str, parts: impl Iterator<Item = Span>) -> Spans {
        let probe = Probe::new(self.model, &self.encode);
        let is_turkish = self.encode.lang.is_some_and(|lang| lang.base() == "tr");
        self.protection.find(text, parts, |found| {
            let all = Span::new(0, found.len());
            let is_percentage = is_turkish && matches!(found.as_bytes(), [b'%', b'1'..=b'9']);
            self.protection.is_default && (is_percentage || probe.special_tokens(found, all) == [all])
        })
    }
}
