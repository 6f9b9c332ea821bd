//! A piece of a document, as a layout holds it.

use std::borrow::Cow;
use std::fmt;

use serde::de::value::SeqAccessDeserializer;
use serde::de::{SeqAccess, Visitor};
use serde::{Deserialize, Deserializer, Serialize};

use crate::text::Span;

#[derive(Serialize)]
#[serde(untagged)]
pub enum Part<'a> {
    /// It is escaped as its segment's translation is.
    Text(Cow<'a, str>),
    /// Bytes of the layout's source, which are copied.
    Bytes(Span),
}

impl Part<'_> {
    /// It must have been checked against `source`.
    pub fn text<'s>(&'s self, source: &'s str) -> &'s str {
        match self {
            Self::Text(text) => text,
            Self::Bytes(span) => &source[span.range()],
        }
    }

    pub fn bytes(&self) -> Option<Span> {
        match self {
            Self::Text(_) => None,
            Self::Bytes(span) => Some(*span),
        }
    }
}

impl Default for Part<'_> {
    fn default() -> Self {
        Self::Text("".into())
    }
}

/// An untagged enum would be read into a copy first.
impl<'de: 'a, 'a> Deserialize<'de> for Part<'a> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_any(Self::default())
    }
}

impl<'de: 'a, 'a> Visitor<'de> for Part<'a> {
    type Value = Self;

    fn expecting(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str("a string, or a span of `source`")
    }

    fn visit_borrowed_str<E>(self, text: &'de str) -> Result<Self, E> {
        Ok(Self::Text(text.into()))
    }

    fn visit_str<E>(self, text: &str) -> Result<Self, E> {
        Ok(Self::Text(text.to_owned().into()))
    }

    fn visit_seq<A: SeqAccess<'de>>(self, list: A) -> Result<Self, A::Error> {
        Span::deserialize(SeqAccessDeserializer::new(list)).map(Self::Bytes)
    }
}
