//! A segment as the model reads it, and the way from an offset in it back to the prose.

use super::prepared::Document;
use super::replacements::Replacement;
use crate::document::layout::Role;
use crate::document::offset_map::Rewritten;
use crate::document::respellings::Respelling;
use crate::text::Span;

#[derive(Default)]
pub struct Input {
    written: Rewritten,
    /// The length of the tag and the prefix.
    pub prefix_len: u32,
    /// With alignment: where each inline tag was taken out, counted from the end of the prefix.
    pub tag_places: Vec<u32>,
}

impl Input {
    /// Writes `segment` with its stand-ins and respellings.
    pub fn write(&mut self, document: &Document, tag: Span, segment: Span) {
        self.write_with(document, tag, segment, document.shows_stand_ins, document.respellings.characters(segment));
    }

    /// Writes `segment` without its protected spans and as it is spelled, which takes no more tokens
    /// than it would unprotected.
    pub fn write_bare(&mut self, document: &Document, tag: Span, segment: Span) {
        self.write_with(document, tag, segment, false, &[]);
    }

    pub fn text(&self) -> &str {
        &self.written.text
    }

    /// The text after the prefix.
    pub fn seen(&self) -> &str {
        &self.text()[self.prefix_len as usize..]
    }

    /// The bytes of the prose that `token` came from. Any part of a replacement is all that it replaced.
    pub fn origin(&self, token: Span) -> Span {
        self.written.map.origin(Span { start: token.start.max(self.prefix_len), ..token })
    }

    fn write_with(&mut self, document: &Document, tag: Span, segment: Span, stand_ins: bool, respelled: &[Respelling]) {
        let (source, mut done) = (&*document.prose.text, segment.start as usize);
        self.written.truncate(0);
        self.tag_places.clear();
        if !tag.range().is_empty() {
            self.written.write(done..done, &source[tag.range()]);
            self.written.write(done..done, " ");
        }
        self.written.write(done..done, document.plan.prefix);
        self.prefix_len = self.text().len() as u32;

        let mut respelled = respelled.iter().peekable();
        let mut copy = |written: &mut Rewritten, mut done: usize, end: u32| {
            while let Some(Respelling { span, form }) = respelled.next_if(|it| it.span.start < end) {
                written.copy(source, done..span.start as usize);
                written.write(span.range(), form);
                done = span.end as usize;
            }
            written.copy(source, done..end as usize);
        };
        for replacement in document.replacements(segment) {
            copy(&mut self.written, done, replacement.span.start);
            done = match replacement.stand_in.filter(|_| stand_ins) {
                Some(stand_in) => self.push_stand_in(&replacement, stand_in),
                None => self.leave_out(&replacement, &source[..segment.end as usize]),
            };
        }
        copy(&mut self.written, done, segment.end);
        let len = self.prefix_len as usize + self.seen().trim_end_matches(' ').len();
        self.written.text.truncate(len);
    }

    /// Returns where the prose goes on.
    fn push_stand_in(&mut self, &Replacement { span, joins, .. }: &Replacement, stand_in: &str) -> usize {
        let (start, end) = (span.start as usize, span.end as usize);
        if joins.previous() && !self.seen().ends_with(' ') {
            self.written.write(start..start, " ");
        }
        self.written.write(start..end, stand_in);
        if joins.next() {
            self.written.write(end..end, " ");
        }
        end
    }

    /// Leaves one space between the words on either side. Returns where the prose goes on.
    fn leave_out(&mut self, &Replacement { span, tags, stand_in, .. }: &Replacement, source: &str) -> usize {
        let (before, after) = (self.seen(), &source[span.end as usize..]);
        let is_spare = after.starts_with(' ') && (before.is_empty() || before.ends_with(' '));
        // A tag may stand inside a word, but `<i>Price</i><b>Free</b>` is two.
        let parts_words = match tags {
            [] => before.ends_with(char::is_alphanumeric) && after.starts_with(char::is_alphanumeric),
            [first, .., last] if (first.role, last.role) == (Role::Close, Role::Open) => {
                before.ends_with(char::is_lowercase) && after.starts_with(char::is_uppercase)
            }
            _ => false,
        };
        let at = before.len() as u32;
        self.tag_places.extend(tags.iter().filter(|_| stand_in.is_none()).map(|_| at));
        if parts_words {
            self.written.write(span.range(), " ");
        }
        span.end as usize + usize::from(is_spare)
    }
}
