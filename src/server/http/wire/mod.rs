//! The JSON that clients send. Strings are borrowed from the body wherever they have no escape.

mod decode;
mod document;
mod encode;
mod ids;
mod input;
mod key_groups;
mod lists;
mod parse;
mod texts;
mod usual_list;

use std::borrow::Cow;

use serde::Deserialize;

pub use decode::DecodeRequest;
pub use document::{DocumentBatch, DocumentItem, DocumentOptions, TranslationItem};
pub use encode::{BatchInput, EncodeRequest, Item, Options};
pub use ids::{IdLists, append_ids};
pub use input::{object, objects, within};
pub use lists::{Items, parse_into};
pub use parse::{parse, parse_body};
pub use texts::Quoted;

/// A possibly borrowed string. serde borrows a `Cow` only as a field of its own, not inside an `Option`.
#[derive(Clone, Default, Deserialize)]
#[serde(transparent)]
pub struct Text<'a>(#[serde(borrow)] pub Cow<'a, str>);

impl std::ops::Deref for Text<'_> {
    type Target = str;

    fn deref(&self) -> &str {
        &self.0
    }
}
