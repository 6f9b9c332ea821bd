//! One item of a batch, as the driver takes it.

use std::borrow::Cow;

use crate::model::entities::Mentions;
use crate::text::Strings;

/// Something to encode. An empty pair is still a pair.
pub struct Input<'a> {
    pub text: Cow<'a, str>,
    pub pair: Option<Cow<'a, str>>,
    /// The entities in the text, and those in its pair.
    pub mentions: Option<Box<[Mentions; 2]>>,
}

impl<'a> From<&'a str> for Input<'a> {
    fn from(text: &'a str) -> Self {
        Self { text: text.into(), pair: None, mentions: None }
    }
}

impl Input<'_> {
    pub fn bytes(&self) -> usize {
        self.text.len() + self.pair.as_deref().map_or(0, str::len)
    }
}

/// Buffers for parsing a list to decode, so that no list costs an allocation. They come empty.
#[derive(Default)]
pub struct ListBuffers {
    pub ids: Vec<u32>,
    pub tokens: Strings,
}
