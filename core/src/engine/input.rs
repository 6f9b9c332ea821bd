//! One item of a batch, as the driver takes it.

use std::borrow::Cow;

use crate::model::chat::Chat;
use crate::model::entities::Mentions;
use crate::text::Strings;

/// Something to encode. An empty pair is still a pair.
pub struct Input<'a> {
    pub text: Content<'a>,
    pub pair: Option<Content<'a>>,
    /// The entities in the text, and those in its pair.
    pub mentions: Option<Box<[Mentions; 2]>>,
}

pub enum Content<'a> {
    Text(Cow<'a, str>),
    /// A text that is split already. Each word is encoded by itself.
    Words(Box<Strings>),
    Messages(Box<Chat<'a>>),
}

impl<'a> From<Content<'a>> for Input<'a> {
    fn from(text: Content<'a>) -> Self {
        Self { text, pair: None, mentions: None }
    }
}

impl<'a> From<&'a str> for Input<'a> {
    fn from(text: &'a str) -> Self {
        Content::Text(text.into()).into()
    }
}

impl Input<'_> {
    /// The text, if that is all there is.
    #[inline]
    pub fn as_text(&self) -> Option<&str> {
        self.text.as_text().filter(|_| self.pair.is_none() && self.mentions.is_none())
    }

    pub fn bytes(&self) -> usize {
        self.text.bytes() + self.pair.as_ref().map_or(0, Content::bytes)
    }
}

impl Content<'_> {
    #[inline]
    pub fn as_text(&self) -> Option<&str> {
        if let Self::Text(text) = self { Some(text) } else { None }
    }

    #[inline]
    pub fn bytes(&self) -> usize {
        match self {
            Self::Text(text) => text.len(),
            Self::Words(words) => words.joined().len(),
            Self::Messages(chat) => chat.bytes(),
        }
    }
}

/// Buffers for parsing a list to decode, so that no list costs an allocation. They come empty.
#[derive(Default)]
pub struct ListBuffers {
    pub ids: Vec<u32>,
    pub tokens: Strings,
}
