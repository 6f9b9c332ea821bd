//! The options of one document, resolved against its model.

use super::probe::Probe;
use super::protection::Protection;
use super::spans::Spans;
use crate::model::{EncodeOptions, Model};
use crate::text::Span;

/// The limit of most encoders, and more than a translation model is trained on.
const DEFAULT_MAX_LENGTH: usize = 512;

/// How a document is to be prepared.
pub struct Plan<'a> {
    pub model: &'a Model,
    pub options: EncodeOptions,
    pub lang: Option<&'a str>,
    pub target_lang: Option<&'a str>,
    pub prefix: &'a str,
    pub protection: Protection,
    pub max_segments: usize,
}

impl Plan<'_> {
    /// The most tokens in a segment.
    pub(super) fn max_length(&self) -> usize {
        self.options.max_length.unwrap_or(DEFAULT_MAX_LENGTH)
    }

    /// The protected spans in `parts` of `text`. With `parse_special_tokens`, `<mask>` is no tag.
    pub(super) fn find_protected(&self, text: &str, parts: impl Iterator<Item = Span>) -> Spans {
        let probe = Probe::new(self.model, &self.options);
        self.protection.find(text, parts, |found| {
            let all = Span::new(0, found.len());
            self.protection.is_default && probe.special_tokens(found, all) == [all]
        })
    }
}
