//! Reads a JSON object of tokens and ids without an allocation for each token.

use std::fmt;

use serde::de::{Deserialize, Deserializer, MapAccess, Visitor};

use crate::text::Strings;

/// In the order of the file.
#[derive(Default)]
pub struct Entries {
    pub tokens: Strings,
    pub ids: Vec<u32>,
}

impl<'de> Deserialize<'de> for Entries {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_map(Self::default())
    }
}

impl<'de> Visitor<'de> for Entries {
    type Value = Self;

    fn expecting(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str("a list of tokens, or an object that gives each token its id")
    }

    fn visit_map<M: MapAccess<'de>>(mut self, mut map: M) -> Result<Self, M::Error> {
        while map.next_key_seed(&mut self.tokens)?.is_some() {
            self.ids.push(map.next_value()?);
        }
        Ok(self)
    }
}
