//! The text of a document that is to be translated, with the way back to its source.
//!
//! `<p>A <b>red</b> &amp; <code>x</code></p><p>Hi</p>` becomes `A ￼red￼ & Xx\nHi\n`: a line break
//! ends each block, one character holds the place of each inline tag, and a word that of each thing
//! that is left alone. So sentences and protected spans are found in the same way for every format.

use std::borrow::Cow;

use crate::document::escape::Escape;
use crate::document::layout::Role;
use crate::document::offset_map::{OffsetMap, Rewritten};
use crate::document::position_index::PositionIndex;
use crate::document::whitespace::is_space;
use crate::text::Span;

/// Holds the place of an inline tag.
pub const TAG: char = '\u{FFFC}';

#[derive(Default)]
pub struct Prose<'a> {
    pub text: Cow<'a, str>,
    /// What `text` was read from, unless that is `text` itself.
    pub(super) markup: Option<Cow<'a, str>>,
    pub(super) map: OffsetMap,
    /// The document as it was sent, with the map back to it, if it had to be rewritten to be read.
    pub(super) sent: Option<(&'a str, OffsetMap)>,
    /// Plain text has none.
    pub blocks: Vec<Block>,
    pub tags: Vec<Tag>,
    /// Those of `blocks` and of `tags`.
    pub(super) indexes: [PositionIndex; 2],
    /// The places of what is left alone, such as code.
    pub verbatim: Vec<Span>,
    /// The line breaks that became spaces, and that a translation gets again.
    pub line_breaks: Vec<LineBreak>,
}

/// A stretch of text that no sentence leaves.
#[derive(Clone, Copy, Default)]
pub struct Block {
    /// The place of the line break after it.
    pub end: u32,
    pub escape: Escape,
    /// Whether it stands inside a tag. It then comes after the block of that tag.
    pub is_attribute: bool,
}

pub struct Tag {
    pub place: Span,
    pub role: Role,
    /// The place of the other tag of its element, if the block has that.
    pub partner: Option<Span>,
}

pub struct LineBreak {
    pub at: u32,
    pub origin: Span,
}

impl<'a> Prose<'a> {
    pub fn plain(text: Cow<'a, str>) -> Self {
        Self { text, ..Self::default() }
    }

    /// The document that a translation is made from.
    pub fn markup(&self) -> &str {
        self.markup.as_ref().unwrap_or(&self.text)
    }

    /// The document as it was sent.
    pub fn sent(&self) -> &str {
        self.sent.as_ref().map_or(self.markup(), |(sent, _)| sent)
    }

    pub fn is_rewritten(&self) -> bool {
        self.sent.is_some()
    }

    /// Where a span of the text is in [`Self::markup`].
    pub fn in_markup(&self, span: Span) -> Span {
        self.map.origin(span)
    }

    /// Whether the markup spells a span of the text in the same way.
    pub fn is_copied(&self, span: Span) -> bool {
        self.map.is_identity() || self.markup()[self.in_markup(span).range()] == self.text[span.range()]
    }

    /// Where a span of the text is in [`Self::sent`].
    pub fn in_sent(&self, span: Span) -> Span {
        let span = self.in_markup(span);
        self.sent.as_ref().map_or(span, |(_, map)| map.origin(span))
    }

    /// The places in the text of spans of [`Self::sent`], which are in order and do not overlap.
    pub fn places(&self, spans: &[Span]) -> Vec<Span> {
        let rewritten = self.sent.as_ref().map(|(_, map)| map.places(self.markup().len(), spans));
        self.map.places(self.text.len(), rewritten.as_deref().unwrap_or(spans))
    }

    pub fn block(&self, part: Span) -> Block {
        self.blocks
            .get(self.indexes[0].count_before(&self.blocks, part.end, |block| block.end))
            .copied()
            .unwrap_or_default()
    }

    pub fn tags_in(&self, part: Span) -> &[Tag] {
        let before = |at| self.indexes[1].count_before(&self.tags, at, |tag| tag.place.start);
        &self.tags[before(part.start)..before(part.end)]
    }

    pub fn is_tag(&self, c: char) -> bool {
        c == TAG && !self.tags.is_empty()
    }

    /// `part` without the tags and the white space at its ends, unless that leaves nothing.
    pub fn trim(&self, part: Span) -> Option<Span> {
        let rest = self.text[part.range()].trim_start_matches(|c| self.is_edge(c));
        let (start, len) = (part.end as usize - rest.len(), rest.trim_end_matches(|c| self.is_edge(c)).len());
        (len > 0).then(|| Span::new(start, start + len))
    }

    /// A [trimmed](Self::trim) `part`, with those of the tags at its ends whose partners are inside it.
    /// The others go around all of it, and need not cross the model.
    pub fn with_partners(&self, part: Span) -> Span {
        let tags = self.tags_in(part);
        if tags.is_empty() {
            return part;
        }
        let start = self.text[..part.start as usize].trim_end_matches(|c| self.is_edge(c)).len();
        let end = self.text.len() - self.text[part.end as usize..].trim_start_matches(|c| self.is_edge(c)).len();
        let near = tags.iter().filter_map(|tag| tag.partner).filter(|it| (start..end).contains(&(it.start as usize)));
        near.fold(part, |all, tag| Span { start: all.start.min(tag.start), end: all.end.max(tag.end) })
    }

    fn is_edge(&self, c: char) -> bool {
        is_space(c) || self.is_tag(c)
    }
}

impl Prose<'static> {
    /// Gives it the `source` that it was read from.
    pub(super) fn of(self, source: &str) -> Prose<'_> {
        Prose { markup: Some(Cow::Borrowed(source)), ..self }
    }

    /// Gives it the document that it was read from, which was `rewritten` from the one that was `sent`.
    pub(super) fn of_rewritten(self, rewritten: Rewritten, sent: &str) -> Prose<'_> {
        Prose { markup: Some(rewritten.text.into()), sent: Some((sent, rewritten.map)), ..self }
    }
}
