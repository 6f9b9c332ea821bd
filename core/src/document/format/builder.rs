//! Collects the [`Prose`] of a document from the reader of its format.
//!
//! Tags are paired by their order and not by their names. Broken markup then keeps its order, and
//! comes back no more broken than it was.

use std::mem;
use std::ops::Range;

use super::prose::{Block, LineBreak, Prose, TAG, Tag};
use crate::document::error::Error;
use crate::document::escape::Escape;
use crate::document::layout::Role;
use crate::document::offset_map::Rewritten;
use crate::document::position_index::PositionIndex;
use crate::document::whitespace::is_space;
use crate::text::{Span, scan};

/// Browsers nest no deeper.
const MAX_DEPTH: usize = 512;
/// Holds the place of what is left alone. To the splitter it is a word, and no initial.
const VERBATIM: &str = "Xx";

pub fn check_depth(depth: usize) -> Result<(), Error> {
    if depth > MAX_DEPTH { Err(Error::TooComplex { what: "levels of nesting", limit: MAX_DEPTH }) } else { Ok(()) }
}

/// A stretch of the source, and the text that it means unless that is the same.
pub type Piece = (Range<usize>, Option<String>);

pub struct Builder<'s> {
    pub source: &'s str,
    /// That of the block that is being read.
    pub escape: Escape,
    /// Whether a run of white space means one space.
    pub collapses_space: bool,
    prose: Prose<'static>,
    written: Rewritten,
    /// The elements of this block that are still open.
    open: Vec<Open>,
    /// Where the last text that is neither white space nor left alone ends.
    words_end: usize,
    attributes: Vec<(Escape, Vec<Piece>)>,
}

struct Open {
    tag: usize,
    origin: usize,
}

impl<'s> Builder<'s> {
    pub fn new(source: &'s str, escape: Escape) -> Self {
        let (prose, written, open, attributes) = Default::default();
        Self { source, escape, collapses_space: true, prose, written, open, words_end: 0, attributes }
    }

    /// Adds text that means what it says.
    pub fn text(&mut self, range: Range<usize>) {
        let (bytes, mut done, mut at) = (&self.source.as_bytes()[..range.end], range.start, range.start);
        while at < range.end {
            // Printable ASCII with single spaces needs no look, but for its last byte.
            at += scan::clean_ascii_len(&bytes[at..]).saturating_sub(1);
            let len = match bytes[at] {
                b' ' if !bytes.get(at + 1).is_some_and(u8::is_ascii_whitespace) => 0,
                ..=b' ' if self.collapses_space => bytes[at..].iter().take_while(|it| it.is_ascii_whitespace()).count(),
                0xEF if self.source[at..].starts_with(TAG) => TAG.len_utf8(),
                _ => 0,
            };
            if len > 0 {
                self.copy(done..at);
                done = at + len;
                if bytes[at].is_ascii() { self.space(at..done) } else { self.verbatim(at..done) }
            }
            at += len.max(1);
        }
        self.copy(done..range.end);
    }

    /// Adds text that is spelled in another way, such as an entity.
    pub fn decoded(&mut self, range: Range<usize>, text: &str) {
        if text.contains(TAG) {
            self.verbatim(range);
        } else if self.collapses_space && text.trim_ascii().is_empty() {
            self.space(range);
        } else {
            let place = self.written.write(range, text);
            self.words_end = if text.trim_matches(is_space).is_empty() { self.words_end } else { place.end as usize };
        }
    }

    pub fn pieces(&mut self, pieces: impl IntoIterator<Item = Piece>) {
        for (range, decoded) in pieces {
            match decoded {
                Some(text) => self.decoded(range, &text),
                None => self.text(range),
            }
        }
    }

    pub fn space(&mut self, range: Range<usize>) {
        self.written.write(range, " ");
    }

    /// Adds a line break inside a sentence, which stands for `gap`.
    pub fn line_break(&mut self, range: Range<usize>, gap: &str) {
        let (origin, at) = (Span::new(range.start, range.end), self.written.write(range, gap).start);
        self.prose.line_breaks.push(LineBreak { at, origin });
    }

    /// Adds what is left alone, but is a word of its sentence.
    pub fn verbatim(&mut self, range: Range<usize>) {
        self.prose.verbatim.push(self.written.write(range, VERBATIM));
    }

    /// Adds a tag that has no content.
    pub fn empty(&mut self, range: Range<usize>) {
        self.tag(range, Role::Empty, None);
    }

    pub fn open(&mut self, range: Range<usize>) {
        self.open.push(Open { tag: self.prose.tags.len(), origin: range.start });
        self.tag(range, Role::Open, None);
    }

    /// An element that holds no words becomes one empty tag, or one thing that is left alone.
    pub fn close(&mut self, range: Range<usize>) {
        let Some(Open { tag, origin }) = self.open.pop() else { return self.tag(range, Role::Close, None) };
        let opening = self.prose.tags[tag].place;
        if self.words_end > opening.start as usize {
            self.tag(range, Role::Close, Some(opening));
            self.prose.tags[tag].partner = self.prose.tags.last().map(|closing| closing.place);
            return;
        }
        let kept = self.prose.verbatim.partition_point(|place| place.start < opening.start);
        let has_verbatim = self.prose.verbatim.drain(kept..).count() > 0;
        let has_space = self.written.text[opening.end as usize..].contains(is_space);
        self.prose.tags.truncate(tag);
        while self.prose.line_breaks.pop_if(|it| it.at > opening.start).is_some() {}
        self.written.truncate(opening.start as usize);
        if has_verbatim {
            return self.verbatim(origin..range.end);
        }
        self.empty(origin..range.end);
        if has_space {
            self.space(range.end..range.end);
        }
    }

    /// A link stays an element even around code alone, since as a word it could move into another link.
    pub fn close_link(&mut self, range: Range<usize>) {
        let opening = self.open.last().map(|open| self.prose.tags[open.tag].place);
        if opening.zip(self.prose.verbatim.last()).is_some_and(|(opening, last)| last.start > opening.start) {
            self.words_end = self.written.text.len();
        }
        self.close(range);
    }

    /// Adds a tag of a format whose tags are only `<…>`, `</…>` and `<…/>`.
    pub fn simple_tag(&mut self, range: Range<usize>) {
        match &self.source.as_bytes()[range.clone()] {
            [b'<', b'/', ..] => self.close(range),
            [.., b'/', b'>'] => self.empty(range),
            _ => self.open(range),
        }
    }

    /// Adds the text inside the tag that comes next, or that came last.
    pub fn attribute(&mut self, escape: Escape, pieces: Vec<Piece>) {
        self.attributes.push((escape, pieces));
    }

    pub fn end_block(&mut self) {
        self.push_block(self.escape, false);
        for (escape, pieces) in mem::take(&mut self.attributes) {
            self.pieces(pieces);
            self.push_block(escape, true);
        }
    }

    /// The result, which still lacks its source.
    pub fn finish(mut self) -> Prose<'static> {
        self.end_block();
        let Prose { blocks, tags, .. } = &self.prose;
        let indexes = [
            PositionIndex::new(blocks.iter().map(|it| it.end)),
            PositionIndex::new(tags.iter().map(|it| it.place.start)),
        ];
        Prose { text: self.written.text.into(), map: self.written.map.indexed(), indexes, ..self.prose }
    }

    fn copy(&mut self, range: Range<usize>) {
        let len = self.source[range.clone()].trim_end_matches(is_space).len();
        self.words_end = if len > 0 { self.written.text.len() + len } else { self.words_end };
        self.written.copy(self.source, range);
    }

    fn tag(&mut self, range: Range<usize>, role: Role, partner: Option<Span>) {
        let place = self.written.write(range, TAG.encode_utf8(&mut [0; 4]));
        self.prose.tags.push(Tag { place, role, partner });
    }

    /// A block without words is forgotten, and so comes back as markup.
    fn push_block(&mut self, escape: Escape, is_attribute: bool) {
        let start = self.prose.blocks.last().map_or(0, |block| block.end + 1);
        self.open.clear();
        if self.words_end > start as usize {
            self.prose.blocks.push(Block { end: self.written.text.len() as u32, escape, is_attribute });
            self.written.write(0..0, "\n");
        } else {
            self.written.truncate(start as usize);
            while self.prose.tags.pop_if(|tag| tag.place.start >= start).is_some() {}
            while self.prose.verbatim.pop_if(|place| place.start >= start).is_some() {}
            while self.prose.line_breaks.pop_if(|it| it.at >= start).is_some() {}
        }
    }
}
