//! What is hidden from the model in one segment, and how each stand-in keeps clear of its neighbours.
//!
//! A model takes `XYZ101Book` for one strange word, and copies it untranslated. So a stand-in gets a
//! space on each side where it would touch a word, which decoding takes out again.

use std::iter;

use super::prepared::Document;
use crate::document::characters::{is_mark, is_spaced_letter, is_unspaced};
use crate::document::format::Tag;
use crate::document::layout::{Joins, Role};
use crate::document::spacing::Spacing;
use crate::document::whitespace::is_space;
use crate::text::Span;

pub struct Replacement<'d> {
    pub span: Span,
    /// The neighbouring inline tags that it is, if any.
    pub tags: &'d [Tag],
    /// Tags that alignment places have none.
    pub stand_in: Option<&'d str>,
    pub joins: Joins,
}

impl Document<'_> {
    pub(super) fn replacements(&self, segment: Span) -> impl Iterator<Item = Replacement<'_>> {
        let (mut spans, mut tags) = (self.hidden.within(segment), self.prose.tags_in(segment));
        let mut stand_ins = self.stand_ins_of(segment);
        iter::from_fn(move || {
            let first = *spans.first()?;
            let run = tags.chunk_by(|a, b| a.place.end == b.place.start).next().filter(|run| run[0].place == first);
            let run = tags.split_off(..run.map_or(0, <[_]>::len))?;
            let span = Span { end: spans.split_off(..run.len().max(1))?.last()?.end, ..first };
            let stand_in = if !run.is_empty() && self.plan.aligns() { None } else { stand_ins.next() };
            Some(Replacement { span, tags: run, stand_in, joins: self.joins(segment, span, run) })
        })
    }

    fn joins(&self, segment: Span, span: Span, tags: &[Tag]) -> Joins {
        let (text, aligns) = (&*self.prose.text, self.plan.aligns());
        let is_left_out = |c| aligns && self.prose.is_tag(c);
        let before = text[segment.start as usize..span.start as usize].trim_end_matches(is_left_out);
        let after = text[span.end as usize..segment.end as usize].trim_start_matches(is_left_out);
        let (previous, next) = (before.chars().next_back(), after.chars().next());
        if aligns && !tags.is_empty() {
            return Joins::new(previous.is_some_and(|c| !is_space(c)), next.is_some_and(|c| !is_space(c)));
        }
        // Between a tag's stand-in and another, the space is the tag's.
        let is_stand_in =
            |c: Option<char>, at: usize| c.is_some_and(|c| !self.prose.is_tag(c)) && self.hidden.around(at).is_some();
        let follows_stand_in = is_stand_in(previous, (segment.start as usize + before.len()).saturating_sub(1));
        let precedes_stand_in = !tags.is_empty() && is_stand_in(next, segment.end as usize - after.len());

        let own = &text[span.range()];
        let closes = tags.first().map_or(own.starts_with("</"), |tag| tag.role == Role::Close);
        let is_start_tag = || own.ends_with('>') && own.rfind('<').is_some_and(|at| !own[at..].starts_with("</"));
        let opens = tags.last().map_or_else(is_start_tag, |tag| tag.role == Role::Open);
        let touches = |c: Option<char>, is_inside: bool| {
            c.is_some_and(|c| {
                let is_letter = is_spaced_letter(c) || is_mark(c) && Spacing::of_char(c).is_spaced();
                is_letter || is_inside && !is_space(c) && !is_unspaced(c) && !self.prose.is_tag(c)
            })
        };
        let ends_sentence = after.is_empty() && matches!(previous, Some('.' | '!' | '?'));
        Joins::new(
            follows_stand_in || ends_sentence || touches(previous, closes),
            precedes_stand_in || touches(next, opens),
        )
    }
}
