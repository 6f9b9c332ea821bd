//! What a caller hands in, and what it can ask for.

use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use super::{Refusal, Sample};
use crate::text::OffsetUnit;

/// One thing to encode. An empty pair is still a pair.
#[derive(Clone, Copy)]
pub struct Input<'a> {
    pub text: &'a str,
    pub pair: Option<&'a str>,
}

impl Input<'_> {
    pub fn bytes(self) -> usize {
        self.text.len() + self.pair.map_or(0, str::len)
    }
}

/// A column of an encoding.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize, Serialize, ToSchema)]
#[serde(rename_all = "snake_case")]
pub enum Field {
    Tokens,
    Ids,
    Offsets,
    WordIds,
    TypeIds,
    AttentionMask,
    SpecialTokensMask,
    /// Several columns, with a row for each entity.
    Entities,
}

impl Field {
    /// In the order in which answers give them.
    pub const ALL: [Self; 8] = [
        Self::Tokens,
        Self::Ids,
        Self::Offsets,
        Self::WordIds,
        Self::TypeIds,
        Self::AttentionMask,
        Self::SpecialTokensMask,
        Self::Entities,
    ];
}

/// A set of [`Field`]s.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Fields(u8);

impl Fields {
    pub fn contains(self, field: Field) -> bool {
        self.0 >> field as u8 & 1 != 0
    }

    pub fn with(self, field: Field) -> Self {
        Self(self.0 | 1 << field as u8)
    }

    /// Those with a row for each token.
    pub fn iter(self) -> impl Iterator<Item = Field> {
        Field::ALL.into_iter().filter(move |&field| self.contains(field) && field != Field::Entities)
    }
}

impl FromIterator<Field> for Fields {
    fn from_iter<I: IntoIterator<Item = Field>>(fields: I) -> Self {
        fields.into_iter().fold(Self(0), Self::with)
    }
}

/// A language, as the tokenizer that looked it up numbers them.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Language(pub u16);

/// Which text of a translation model is meant: the one that goes in, or the one that comes out.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Deserialize, Serialize, ToSchema)]
#[serde(rename_all = "snake_case")]
pub enum Side {
    Source,
    Target,
}

/// The length that encodings are padded to.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Deserialize, ToSchema)]
#[serde(rename_all = "snake_case")]
pub enum Padding {
    Longest,
    MaxLength,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct EncodeOptions {
    pub fields: Fields,
    pub side: Side,
    pub lang: Option<Language>,
    pub target_lang: Option<Language>,
    pub offset_unit: OffsetUnit,
    pub add_special_tokens: bool,
    pub parse_special_tokens: bool,
    pub max_length: Option<usize>,
    pub padding: Option<Padding>,
    pub sample: Option<Sample>,
}

impl EncodeOptions {
    /// The defaults, apart from `fields`.
    pub fn new(fields: Fields) -> Self {
        Self {
            fields,
            side: Side::Source,
            lang: None,
            target_lang: None,
            offset_unit: OffsetUnit::default(),
            add_special_tokens: true,
            parse_special_tokens: false,
            max_length: None,
            padding: None,
            sample: None,
        }
    }

    /// How many tokens of text fit beside a frame of this many.
    pub(super) fn room(&self, frame: usize) -> Result<usize, Refusal> {
        let max_length = self.max_length.unwrap_or(usize::MAX);
        max_length.checked_sub(frame).ok_or(Refusal::FrameTooLong { max_length, frame })
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct DecodeOptions {
    /// The unknown token is kept either way.
    pub skip_special_tokens: bool,
    pub side: Side,
    pub lang: Option<Language>,
    pub target_lang: Option<Language>,
}

impl Default for DecodeOptions {
    fn default() -> Self {
        Self { skip_special_tokens: true, side: Side::Target, lang: None, target_lang: None }
    }
}
