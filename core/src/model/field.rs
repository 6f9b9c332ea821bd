//! The columns that a caller can ask for.

use serde::{Deserialize, Serialize};

/// A column of an encoding.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize, Serialize)]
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
    /// The spans that became the unknown token.
    Unknown,
}

impl Field {
    /// In the order in which answers give them.
    pub const ALL: [Self; 9] = [
        Self::Tokens,
        Self::Ids,
        Self::Offsets,
        Self::WordIds,
        Self::TypeIds,
        Self::AttentionMask,
        Self::SpecialTokensMask,
        Self::Entities,
        Self::Unknown,
    ];
}

/// A set of [`Field`]s.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Fields(u16);

impl Fields {
    pub fn contains(self, field: Field) -> bool {
        self.0 >> field as u8 & 1 != 0
    }

    pub fn with(self, field: Field) -> Self {
        Self(self.0 | 1 << field as u8)
    }

    /// The fields of this set that have a row for each token.
    pub fn iter(self) -> impl Iterator<Item = Field> {
        Field::ALL
            .into_iter()
            .filter(move |&field| self.contains(field) && !matches!(field, Field::Entities | Field::Unknown))
    }
}

impl FromIterator<Field> for Fields {
    fn from_iter<I: IntoIterator<Item = Field>>(fields: I) -> Self {
        fields.into_iter().fold(Self(0), Self::with)
    }
}
