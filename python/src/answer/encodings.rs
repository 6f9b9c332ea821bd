//! Reads a JSON list of encodings straight into columns, with no allocation for each.

use std::borrow::Cow;
use std::fmt;
use std::marker::PhantomData;

use serde::Deserialize;
use serde::de::{self, DeserializeSeed, Deserializer, MapAccess, SeqAccess, Visitor};
use tokend::internal::ServerError;
use tokend_core::model::{Field, Fields, Tokens};
use tokend_core::output::arrays::Arrays;

use crate::chunk::{self, Chunk, Extra};

/// A list of encodings, and the first of them that is an error.
pub struct Encodings {
    pub chunk: Chunk,
    pub error: Option<(usize, ServerError)>,
}

impl Default for Encodings {
    fn default() -> Self {
        Self { chunk: Chunk::new(Arrays::default(), Fields::from_iter([])), error: None }
    }
}

impl<'de> Deserialize<'de> for Encodings {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_seq(Self::default())
    }
}

impl<'de> Visitor<'de> for Encodings {
    type Value = Self;

    fn expecting(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str("a list of encodings")
    }

    fn visit_seq<A: SeqAccess<'de>>(mut self, mut list: A) -> Result<Self, A::Error> {
        while list.next_element_seed(NextEncoding(&mut self))?.is_some() {}
        let is_whole = self.chunk.fields.iter().all(|field| self.chunk.has_rows(field));
        if is_whole { Ok(self) } else { Err(de::Error::custom("a column does not have `count` rows")) }
    }
}

/// Appends one encoding.
struct NextEncoding<'a>(&'a mut Encodings);

impl<'de> DeserializeSeed<'de> for NextEncoding<'_> {
    type Value = ();

    fn deserialize<D: Deserializer<'de>>(self, deserializer: D) -> Result<(), D::Error> {
        deserializer.deserialize_map(self)
    }
}

impl<'de> Visitor<'de> for NextEncoding<'_> {
    type Value = ();

    fn expecting(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str("an encoding")
    }

    fn visit_map<A: MapAccess<'de>>(self, mut map: A) -> Result<(), A::Error> {
        let Encodings { chunk, error } = self.0;
        let (item, mut count) = (chunk.len(), 0u32);
        while let Some(Text(key)) = map.next_key()? {
            match (chunk::column(&key), &*key) {
                (Some(field), _) => {
                    chunk.fields = chunk.fields.with(field);
                    append_column(field, &mut map, &mut chunk.arrays)?;
                }
                (None, "count") => count = map.next_value()?,
                (None, "error") => _ = error.get_or_insert((item, map.next_value()?)),
                (None, _) => chunk.extras.push(Extra { item, key: key.into(), value: map.next_value()? }),
            }
        }
        chunk.arrays.end_item(count as usize);
        Ok(())
    }
}

fn append_column<'de, A: MapAccess<'de>>(field: Field, map: &mut A, to: &mut Arrays) -> Result<(), A::Error> {
    match field {
        Field::Tokens => map.next_value_seed(each(|Text(token)| to.tokens.push(&token))),
        Field::Ids => map.next_value_seed(each(|id| to.ids.push(id))),
        Field::Offsets => map.next_value_seed(each(|span| to.offsets.push(span))),
        Field::WordIds => map.next_value_seed(each(|id: Option<_>| to.word_ids.push(id.unwrap_or(Tokens::NO_WORD)))),
        Field::TypeIds => map.next_value_seed(each(|id| to.type_ids.push(id))),
        Field::AttentionMask => map.next_value_seed(each(|bit| to.attention_mask.push(bit))),
        Field::SpecialTokensMask => map.next_value_seed(each(|bit| to.special_tokens_mask.push(bit))),
        Field::Entities | Field::Unknown => Err(de::Error::custom("this field is no column")),
    }
}

/// serde borrows a `Cow` only as a field of its own.
#[derive(Deserialize)]
struct Text<'a>(#[serde(borrow)] Cow<'a, str>);

/// Reads a list by handing each of its values to a function.
struct Each<T, F>(F, PhantomData<T>);

fn each<T, F: FnMut(T)>(take: F) -> Each<T, F> {
    Each(take, PhantomData)
}

impl<'de, T: Deserialize<'de>, F: FnMut(T)> DeserializeSeed<'de> for Each<T, F> {
    type Value = ();

    fn deserialize<D: Deserializer<'de>>(self, deserializer: D) -> Result<(), D::Error> {
        deserializer.deserialize_seq(self)
    }
}

impl<'de, T: Deserialize<'de>, F: FnMut(T)> Visitor<'de> for Each<T, F> {
    type Value = ();

    fn expecting(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str("a list")
    }

    fn visit_seq<A: SeqAccess<'de>>(mut self, mut list: A) -> Result<(), A::Error> {
        while let Some(value) = list.next_element()? {
            self.0(value);
        }
        Ok(())
    }
}
