//! What a layout says of one segment.

use std::borrow::Cow;

use foldhash::HashMap;
use serde::{Deserialize, Serialize};

use super::part::Part;
use crate::document::escape::Escape;
use crate::document::spacing::Spacing;
use crate::document::stand_ins;
use crate::text::Span;

/// The percentage of a place after all words, and after the closing punctuation too.
pub const VERY_END: u8 = 100;
/// The most inline tags in one segment.
pub const MAX_TAGS: usize = 1024;
/// A respelled word may be restored many times, so its original is at most this many times as long.
const MAX_RESPELLED_GROWTH: usize = 4;

#[derive(Default, Deserialize, Serialize)]
#[serde(deny_unknown_fields)]
pub struct SegmentLayout<'a> {
    /// What stands between it and the previous segment.
    #[serde(borrow)]
    pub before: Part<'a>,
    /// Where `before` has tags between two sentences of a block: the place in it of their space.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub space_at: Option<u32>,
    #[serde(rename = "writing", default, skip_serializing_if = "Spacing::is_spaced")]
    pub spacing: Spacing,
    #[serde(default, skip_serializing_if = "Escape::is_text")]
    pub escape: Escape,
    /// Whether it stands inside a tag. It is then written as that tag is copied.
    #[serde(rename = "attribute", default, skip_serializing_if = "is_default")]
    pub is_attribute: bool,
    /// The segment as it was written, which comes back if the model copies what it has `seen`.
    #[serde(borrow, default, skip_serializing_if = "Option::is_none")]
    pub source: Option<Part<'a>>,
    #[serde(borrow, default, skip_serializing_if = "Option::is_none")]
    pub seen: Option<Cow<'a, str>>,
    /// Its bytes in the layout's `sent`.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub sent: Option<Span>,
    #[serde(borrow, default, skip_serializing_if = "Vec::is_empty")]
    pub protected: Vec<ProtectedSpan<'a>>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub tags: Vec<TagLayout>,
    /// With alignment: the number of its tokens, and if it has tags, the place of each in `seen`.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub count: Option<u32>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub offsets: Vec<Span>,
    #[serde(borrow, default, skip_serializing_if = "Vec::is_empty")]
    pub line_breaks: Vec<LineBreak<'a>>,
    /// The source's own text that looks like a stand-in.
    #[serde(borrow, default, skip_serializing_if = "Vec::is_empty")]
    pub lookalikes: Vec<Cow<'a, str>>,
    #[serde(borrow, default, skip_serializing_if = "Vec::is_empty")]
    pub respelled: Vec<RespelledWord<'a>>,
}

/// What one stand-in stands for.
#[derive(Deserialize, Serialize)]
#[serde(deny_unknown_fields)]
pub struct ProtectedSpan<'a> {
    #[serde(borrow)]
    pub stand_in: Cow<'a, str>,
    #[serde(borrow)]
    pub text: Part<'a>,
    /// What a glossary has it come back as.
    #[serde(borrow, default, skip_serializing_if = "Option::is_none")]
    pub target: Option<Cow<'a, str>>,
    /// How many of the segment's tags it is: the next ones that no earlier span has taken.
    #[serde(default, skip_serializing_if = "is_default")]
    pub tags: u16,
    /// The percentage of the segment's words that come before it. A layout of version 1 does not say.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub at: Option<u8>,
    /// The model saw a space there, which is taken out again.
    #[serde(default, skip_serializing_if = "Joins::is_neither")]
    pub joins: Joins,
}

/// An inline tag.
#[derive(Deserialize, Serialize)]
#[serde(deny_unknown_fields)]
pub struct TagLayout {
    pub text: Span,
    pub role: Role,
    /// With alignment: its place in `seen`.
    #[serde(default, skip_serializing_if = "is_default")]
    pub at: u32,
    #[serde(default, skip_serializing_if = "Joins::is_neither")]
    pub joins: Joins,
}

#[derive(Clone, Copy, Debug, PartialEq, Deserialize, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Role {
    Open,
    Close,
    Empty,
}

/// The neighbours that something touches, with no space between them.
#[derive(Clone, Copy, Default, PartialEq, Deserialize, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Joins {
    #[default]
    Neither,
    Previous,
    Next,
    Both,
}

/// A line break inside a sentence.
#[derive(Deserialize, Serialize)]
#[serde(deny_unknown_fields)]
pub struct LineBreak<'a> {
    #[serde(borrow)]
    pub text: Cow<'a, str>,
    /// The percentage of the segment that comes before it.
    pub at: u8,
}

/// A capitalized word that the model saw in another spelling.
#[derive(Deserialize, Serialize)]
#[serde(deny_unknown_fields)]
pub struct RespelledWord<'a> {
    #[serde(borrow)]
    pub seen: Cow<'a, str>,
    #[serde(borrow)]
    pub text: Cow<'a, str>,
}

/// The stand-ins of one segment.
#[derive(Default)]
pub struct StandInIndex<'a> {
    /// The stem and the count of digits that they share, if there are any.
    pub shape: Option<(&'a str, usize)>,
    /// For each stand-in's number, its index in `protected`.
    pub indexes: HashMap<u32, usize>,
}

fn is_default<T: Default + PartialEq>(value: &T) -> bool {
    *value == T::default()
}

impl SegmentLayout<'_> {
    pub fn index(&self) -> Result<StandInIndex<'_>, &'static str> {
        let mut all = StandInIndex::default();
        for (index, span) in self.protected.iter().enumerate() {
            let parsed = stand_ins::parse(&span.stand_in);
            let (stem, digits, number) =
                parsed.ok_or("a `stand_in` does not consist of letters followed by a number")?;
            if *all.shape.get_or_insert((stem, digits)) != (stem, digits) {
                return Err("the `stand_in` values differ in their letters or their length");
            }
            if all.indexes.insert(number, index).is_some() {
                return Err("a `stand_in` is listed twice");
            }
        }
        Ok(all)
    }

    /// What the model saw, if a copy of that is to come back as the source.
    pub fn unchanged(&self) -> Option<&str> {
        self.seen.as_deref().filter(|_| self.source.is_some() && self.protected.iter().all(|it| it.target.is_none()))
    }
}

impl Joins {
    pub fn new(previous: bool, next: bool) -> Self {
        [[Self::Neither, Self::Next], [Self::Previous, Self::Both]][usize::from(previous)][usize::from(next)]
    }

    pub fn previous(self) -> bool {
        matches!(self, Self::Previous | Self::Both)
    }

    pub fn next(self) -> bool {
        matches!(self, Self::Next | Self::Both)
    }

    fn is_neither(&self) -> bool {
        *self == Self::Neither
    }
}

impl RespelledWord<'_> {
    pub fn is_plausible(&self) -> bool {
        (1..=MAX_RESPELLED_GROWTH * self.seen.len()).contains(&self.text.len())
    }
}
