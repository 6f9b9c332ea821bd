//! What a caller can ask for. `None` is the default, which only a plan knows.

use serde::{Deserialize, Serialize};

use super::sample::SampleOptions;
use crate::model::{Defaults, Direction, Fields, Padding, Side, Strategy};
use crate::text::OffsetUnit;

#[derive(Clone, Copy, Default)]
pub struct EncodeOptions<'a> {
    pub fields: Option<Fields>,
    pub side: Option<Side>,
    pub lang: Option<&'a str>,
    pub target_lang: Option<&'a str>,
    pub offset_unit: Option<OffsetUnit>,
    pub add_special_tokens: Option<bool>,
    pub parse_special_tokens: Option<bool>,
    pub max_length: Option<usize>,
    pub truncation: Option<Strategy>,
    pub truncation_side: Option<Direction>,
    pub stride: Option<usize>,
    pub padding: Option<Padding>,
    pub padding_side: Option<Direction>,
    pub sample: Option<SampleOptions>,
}

impl EncodeOptions<'_> {
    /// With a model's `defaults` for what it leaves out.
    pub(super) fn or(&self, defaults: &Defaults) -> Self {
        Self {
            fields: self.fields.or_else(|| Some(defaults.fields.as_ref()?.iter().copied().collect())),
            offset_unit: self.offset_unit.or(defaults.offset_unit),
            add_special_tokens: self.add_special_tokens.or(defaults.add_special_tokens),
            parse_special_tokens: self.parse_special_tokens.or(defaults.parse_special_tokens),
            max_length: self.max_length.or(defaults.max_length),
            truncation: self.truncation.or(defaults.truncation),
            truncation_side: self.truncation_side.or(defaults.truncation_side),
            padding: self.padding.or(defaults.padding),
            padding_side: self.padding_side.or(defaults.padding_side),
            ..*self
        }
    }
}

#[derive(Clone, Copy, Default)]
pub struct DecodeOptions<'a> {
    pub side: Option<Side>,
    pub lang: Option<&'a str>,
    pub target_lang: Option<&'a str>,
    pub skip_special_tokens: Option<bool>,
    pub clean_up_tokenization_spaces: Option<bool>,
    /// The number of tokens whose text has been shown.
    pub stream_from: Option<usize>,
    /// With `stream_from`: whether no more tokens will come.
    pub last: Option<bool>,
    /// The unit of the tokens' offsets, if those are wanted.
    pub offsets: Option<OffsetUnit>,
}

/// What a decoded text can come with.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum DecodeField {
    /// It is always there.
    Text,
    Offsets,
}

impl DecodeField {
    pub const ALL: [Self; 2] = [Self::Text, Self::Offsets];
}
