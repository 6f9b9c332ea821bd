//! What a caller can ask for. `None` is the default, which only a plan knows.

use serde::{Deserialize, Serialize};

use super::sample::SampleOptions;
use crate::model::{Fields, Side};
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
    pub padding: Option<Padding>,
    pub sample: Option<SampleOptions>,
}

#[derive(Clone, Copy, Default)]
pub struct DecodeOptions<'a> {
    pub side: Option<Side>,
    pub lang: Option<&'a str>,
    pub target_lang: Option<&'a str>,
    pub skip_special_tokens: Option<bool>,
}

/// The length that encodings are padded to.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Deserialize, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Padding {
    /// The length of the longest encoding in the batch.
    Longest,
    /// `max_length`, which must then be given.
    MaxLength,
}

impl Padding {
    pub const ALL: [Self; 2] = [Self::Longest, Self::MaxLength];
}
