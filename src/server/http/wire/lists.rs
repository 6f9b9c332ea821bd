//! Lists, read without an allocation for each element.

use std::fmt;

use serde::Deserialize;
use serde::de::{Deserializer, SeqAccess, Visitor};
use serde_json::value::RawValue;
use tokend_core::text::Strings;
use tokend_core::text::integer::Integer;

use crate::config::MAX_BATCH_ITEMS;
use crate::server::http::error::ApiError;

/// The items of a batch. They stay raw until a worker reaches them, which spreads the parsing over
/// the cores and lets a bad item fail alone.
///
/// An item of two bytes takes sixteen here, so items past [`MAX_BATCH_ITEMS`] are only counted.
#[derive(Default)]
pub struct Items<'a> {
    pub kept: Vec<&'a RawValue>,
    pub count: usize,
}

impl<'a> Items<'a> {
    /// All the items, or an error if there are more than `limit`.
    pub fn within(self, limit: usize) -> Result<Vec<&'a RawValue>, ApiError> {
        if self.count > limit { Err(ApiError::batch_too_large(self.count, limit)) } else { Ok(self.kept) }
    }
}

impl<'de: 'a, 'a> Deserialize<'de> for Items<'a> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_seq(Self::default())
    }
}

impl<'de: 'a, 'a> Visitor<'de> for Items<'a> {
    type Value = Self;

    fn expecting(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str("a list")
    }

    fn visit_seq<A: SeqAccess<'de>>(mut self, mut list: A) -> Result<Self, A::Error> {
        while let Some(item) = list.next_element()? {
            self.count += 1;
            if self.count <= MAX_BATCH_ITEMS {
                self.kept.push(item);
            }
        }
        Ok(self)
    }
}

/// Reads a raw list into a buffer that outlives it, so that no element is allocated.
pub fn parse_into<B: Buffer>(raw: &RawValue, buffer: &mut B) -> serde_json::Result<()> {
    raw.deserialize_seq(Elements(buffer))
}

pub trait Buffer {
    const EXPECTED: &str;

    /// Takes the next element, if there is one.
    fn take<'de, A: SeqAccess<'de>>(&mut self, list: &mut A) -> Result<Option<()>, A::Error>;
}

impl Buffer for Vec<u32> {
    const EXPECTED: &str = "a list of ids";

    fn take<'de, A: SeqAccess<'de>>(&mut self, list: &mut A) -> Result<Option<()>, A::Error> {
        Ok(list.next_element()?.map(|Integer(id)| self.push(id)))
    }
}

impl Buffer for Strings {
    const EXPECTED: &str = "a list of tokens";

    fn take<'de, A: SeqAccess<'de>>(&mut self, list: &mut A) -> Result<Option<()>, A::Error> {
        list.next_element_seed(self)
    }
}

struct Elements<'b, B>(&'b mut B);

impl<'de, B: Buffer> Visitor<'de> for Elements<'_, B> {
    type Value = ();

    fn expecting(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(B::EXPECTED)
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut list: A) -> Result<(), A::Error> {
        while self.0.take(&mut list)?.is_some() {}
        Ok(())
    }
}
