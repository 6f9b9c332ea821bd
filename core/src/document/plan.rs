//! The options of one document, resolved against its model.

use super::probe::Probe;
use super::protection::Protection;
use super::spans::Spans;
use crate::engine::EncodePlan;
use crate::model::Model;
use crate::text::Span;

/// The limit of most encoders, and more than a translation model is trained on.
const DEFAULT_MAX_LENGTH: usize = 512;

/// How a document is to be prepared.
pub struct Plan<'a> {
    pub model: &'a Model,
    pub encode: EncodePlan,
    pub prefix: &'a str,
    pub protection: Protection,
    pub max_segments: usize,
}

impl Plan<'_> {
    /// The most tokens in a segment.
    pub(super) fn max_length(&self) -> usize {
        self.encode.max_length.or(self.model.max_length).unwrap_or(DEFAULT_MAX_LENGTH)
    }

    /// The protected spans in `parts` of `text`. With `parse_special_tokens`, `<mask>` is no tag.
    pub(super) fn find_protected(&self, text: &str, parts: impl Iterator<Item = Span>) -> Spans {
        let probe = Probe::new(self.model, &self.encode);
        self.protection.find(text, parts, |found| {
            let all = Span::new(0, found.len());
            self.protection.is_default && probe.special_tokens(found, all) == [all]
        })
    }
}
