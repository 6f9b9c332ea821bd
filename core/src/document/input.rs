//! A segment as the model reads it, and the way from an offset in it back to the text as it was sent.

use super::prepared::Document;
use super::respellings::Respelling;
use crate::text::Span;

#[derive(Default)]
pub struct Input {
    pub text: String,
    /// The length of the tag and the prefix.
    pub prefix_len: u32,
    /// For each stand-in or respelled character, its place in `text` and its source's in the segment.
    replaced: Vec<[Span; 2]>,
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

    fn write_with(&mut self, document: &Document, tag: Span, segment: Span, stand_ins: bool, respelled: &[Respelling]) {
        let source = &*document.text;
        self.text.clear();
        self.replaced.clear();
        if !tag.range().is_empty() {
            self.text.extend([&source[tag.range()], " "]);
        }
        self.text.push_str(document.plan.prefix);
        self.prefix_len = self.text.len() as u32;

        let mut done = segment.start as usize;
        let mut replace = |span: Span, form: &str| {
            self.text.push_str(&source[done..span.start as usize]);
            let place = Span::new(self.text.len(), self.text.len() + form.len());
            self.replaced.push([place, Span { start: span.start - segment.start, end: span.end - segment.start }]);
            self.text.push_str(form);
            done = span.end as usize;
        };
        let mut respelled = respelled.iter().peekable();
        for (span, stand_in) in document.replacements(segment) {
            while let Some(earlier) = respelled.next_if(|it| it.span.start < span.start) {
                replace(earlier.span, &earlier.form);
            }
            replace(span, if stand_ins { stand_in } else { gap(source, span) });
        }
        respelled.for_each(|later| replace(later.span, &later.form));
        self.text.push_str(&source[done..segment.end as usize]);
    }

    /// The bytes of the segment that `token` came from. Any part of a replacement is all that it replaced.
    pub fn origin(&self, token: Span) -> Span {
        let last_before = |at| self.replaced[..self.replaced.partition_point(|[place, _]| place.start < at)].last();
        let origin = |at: u32, within: fn(Span) -> u32| match last_before(at) {
            None => at.saturating_sub(self.prefix_len),
            Some(&[place, span]) if at < place.end => within(span),
            Some(&[place, span]) => span.end + (at - place.end),
        };
        Span { start: origin(token.start, |span| span.start), end: origin(token.end, |span| span.end) }
    }
}

/// What keeps the words on either side of `span` apart once it is left out.
fn gap(text: &str, span: Span) -> &'static str {
    let (before, after) = (&text[..span.start as usize], &text[span.end as usize..]);
    if before.ends_with(char::is_alphanumeric) && after.starts_with(char::is_alphanumeric) { " " } else { "" }
}
