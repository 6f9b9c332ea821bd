//! How a text and its pair share a limited length.

use serde::{Deserialize, Serialize};

/// The end of an encoding at which it is truncated, or padded.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Deserialize, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Direction {
    /// The start.
    #[serde(alias = "Left")]
    Left,
    /// The end.
    #[default]
    #[serde(alias = "Right")]
    Right,
}

impl Direction {
    pub const ALL: [Self; 2] = [Self::Left, Self::Right];
}

/// Which of a text and its pair is cut.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Deserialize, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Strategy {
    #[default]
    LongestFirst,
    OnlyFirst,
    OnlySecond,
}

impl Strategy {
    pub const ALL: [Self; 3] = [Self::LongestFirst, Self::OnlyFirst, Self::OnlySecond];
}

/// The longer of the two is cut first. The references differ in which one keeps the odd token when
/// both are cut.
#[derive(Clone, Copy)]
pub enum Truncation {
    /// As in the tokenizers library: the longer of the two keeps the odd token, and between equals the pair.
    FavourLonger,
    /// As in the Python tokenizers of Transformers: the text keeps the odd token.
    FavourText,
}

impl Truncation {
    /// How many tokens of a text and of its pair stay within `room`.
    pub fn fit(self, [text, pair]: [usize; 2], room: usize) -> [usize; 2] {
        let text_share = match self {
            Self::FavourLonger if text <= pair => room / 2,
            _ => room.div_ceil(2),
        };
        let text = text.min(text_share.max(room.saturating_sub(pair)));
        [text, pair.min(room - text)]
    }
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
