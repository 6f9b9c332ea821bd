//! Parses a line of tokens, ids or JSON, as `encode` writes it, for decoding.

use serde::{Deserialize, Serialize, Serializer};
use tokend_core::engine::{ListBuffers, Size};
use tokend_core::model::Encoded;
use tokend_core::text::Strings;

use super::task::Format;
use crate::corpus::error::LineError;

#[derive(Clone)]
pub enum EncodedLine {
    Ids(Vec<u32>),
    Tokens(Strings),
}

impl EncodedLine {
    pub fn parse(line: &str, format: Format) -> Result<Self, LineError> {
        match format {
            // Only a space divides tokens. A tab can be one.
            Format::Tokens => Ok(Self::Tokens(line.split(' ').filter(|token| !token.is_empty()).collect())),
            Format::Ids | Format::Npy | Format::Count => {
                let ids = line.split_ascii_whitespace().enumerate();
                ids.map(|(at, id)| id.parse().map_err(|_| LineError::NotAnId(at)))
                    .collect::<Result<_, _>>()
                    .map(Self::Ids)
            }
            Format::Jsonl => Self::from_json(line.trim_ascii()).ok_or(LineError::NotAnEncoding),
        }
    }

    /// Prefers tokens to ids, since an unknown token keeps its text and its id does not.
    fn from_json(line: &str) -> Option<Self> {
        #[derive(Deserialize)]
        struct JsonLine {
            tokens: Option<Vec<String>>,
            ids: Option<Vec<u32>>,
        }
        if !line.starts_with('{') {
            return line.is_empty().then(|| Self::Tokens(Strings::default()));
        }
        let JsonLine { tokens, ids } = serde_json::from_str(line).ok()?;
        tokens.map(|tokens| Self::Tokens(tokens.iter().collect())).or(ids.map(Self::Ids))
    }

    /// Moves it into the room that the driver lends.
    pub fn into_buffers(self, room: &mut ListBuffers) -> Encoded<'_> {
        match self {
            Self::Ids(ids) => {
                room.ids = ids;
                Encoded::Ids(&room.ids)
            }
            Self::Tokens(tokens) => {
                room.tokens = tokens;
                Encoded::Tokens(&room.tokens)
            }
        }
    }

    pub fn encoded(&self) -> Encoded<'_> {
        match self {
            Self::Ids(ids) => Encoded::Ids(ids),
            Self::Tokens(tokens) => Encoded::Tokens(tokens),
        }
    }
}

impl Size for EncodedLine {
    fn size(&self) -> usize {
        4 * self.encoded().count()
    }
}

impl Serialize for EncodedLine {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        match self {
            Self::Ids(ids) => serializer.collect_seq(ids),
            Self::Tokens(tokens) => serializer.collect_seq(tokens.iter()),
        }
    }
}
