//! An encoded line, read back to be decoded.

use serde::{Deserialize, Serialize, Serializer};

use super::Format;
use super::error::Fault;
use crate::model::Encoded;
use crate::text::Strings;

pub enum List {
    Ids(Vec<u32>),
    Tokens(Strings),
}

impl List {
    pub fn parse(line: &str, format: Format) -> Result<Self, Fault> {
        match format {
            // Only a space divides tokens. A tab can be one.
            Format::Tokens => Ok(Self::Tokens(line.split(' ').filter(|token| !token.is_empty()).collect())),
            Format::Ids => {
                let ids = line.split_ascii_whitespace().enumerate();
                ids.map(|(at, id)| id.parse().map_err(|_| Fault::NotAnId(at))).collect::<Result<_, _>>().map(Self::Ids)
            }
            Format::Jsonl => Self::from_json(line.trim_ascii()).ok_or(Fault::NotAnEncoding),
        }
    }

    /// Tokens are taken before ids, since they spell what the vocabulary lacks.
    fn from_json(line: &str) -> Option<Self> {
        #[derive(Deserialize)]
        struct Keys {
            tokens: Option<Vec<String>>,
            ids: Option<Vec<u32>>,
        }
        if !line.starts_with('{') {
            return line.is_empty().then(|| Self::Tokens(Strings::default()));
        }
        let Keys { tokens, ids } = serde_json::from_str(line).ok()?;
        tokens.map(|tokens| Self::Tokens(tokens.iter().collect())).or(ids.map(Self::Ids))
    }

    pub fn encoded(&self) -> Encoded<'_> {
        match self {
            Self::Ids(ids) => Encoded::Ids(ids),
            Self::Tokens(tokens) => Encoded::Tokens(tokens),
        }
    }
}

impl Serialize for List {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        match self {
            Self::Ids(ids) => serializer.collect_seq(ids),
            Self::Tokens(tokens) => serializer.collect_seq(tokens.iter()),
        }
    }
}
