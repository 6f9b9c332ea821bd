//! Writes the layout of an encoded document: all that decoding needs and the model does not see.

use std::borrow::Cow;

use super::encoder::Segment;
use super::prepared::Document;
use crate::document::escape::Escape;
use crate::document::layout::{
    self, Layout, LineBreak, Part, ProtectedSpan, RespelledWord, Role, SegmentLayout, TagLayout, VERY_END,
};
use crate::document::spacing::Spacing;
use crate::document::whitespace::is_space;
use crate::document::words::{self, LAST_WORD};
use crate::document::{spans, stand_ins};
use crate::text::Span;

impl Document<'_> {
    /// The layout of all its `segments`, in order.
    pub(super) fn layout(&self, segments: impl Iterator<Item = Segment>) -> Layout<'_> {
        let prose = &self.prose;
        let stem = (!self.plan.protection.is_off() || !self.stand_ins.is_empty()).then_some(self.stand_ins.stem);
        // Where the last segment outside a tag ends, in the prose and in the markup.
        let (mut prose_end, mut end) = (0, 0);
        let segments = segments.map(|segment| {
            let (bytes, mut layout) = (segment.bytes, self.segment_layout(segment, stem));
            if !layout.is_attribute {
                let place = prose.in_markup(bytes);
                layout.before = self.between(Span { start: end, end: place.start.max(end) });
                layout.space_at = self.space_at(Span { start: prose_end, end: bytes.start }, end);
                (prose_end, end) = (bytes.end, place.end.max(end));
            }
            layout
        });
        let (segments, target) = (segments.collect(), self.plan.encode.target_lang);
        Layout {
            version: layout::VERSION,
            target: target.map(Spacing::of_language),
            target_lang: target.map(|language| language.base().to_owned()).filter(|code| !code.is_empty()),
            stem: stem.map(Cow::from),
            source: if self.has_markup() { prose.markup() } else { "" }.into(),
            sent: prose.is_rewritten().then(|| prose.sent().into()),
            segments,
            after: self.between(Span::new(end as usize, prose.markup().len())),
        }
    }

    /// Whether a copy of the model's input would not give the bytes of `segment` again.
    pub(super) fn needs_source(&self, segment: Span) -> bool {
        let (prose, text) = (&self.prose, &self.prose.text[segment.range()]);
        prose.is_rewritten() || prose.block(segment).escape.may_change(text) || !prose.is_copied(segment)
    }

    fn has_markup(&self) -> bool {
        !self.prose.blocks.is_empty()
    }

    /// Only a document with markup is stored whole.
    fn part(&self, span: Span) -> Part<'_> {
        if self.has_markup() { Part::Bytes(span) } else { Part::Text(self.prose.markup()[span.range()].into()) }
    }

    fn segment_layout(&self, segment: Segment, stem: Option<&'static str>) -> SegmentLayout<'_> {
        let Segment { bytes, spacing, seen, tag_places, count, offsets, .. } = segment;
        let block = self.prose.block(bytes);
        let mut layout = SegmentLayout {
            spacing,
            escape: block.escape,
            is_attribute: block.is_attribute,
            source: (seen.is_some() || block.is_attribute).then(|| self.part(self.prose.in_markup(bytes))),
            seen: seen.map(Cow::from),
            sent: self.prose.is_rewritten().then(|| self.prose.in_sent(bytes)),
            count,
            offsets,
            line_breaks: self.line_breaks(bytes),
            lookalikes: stem.map_or_else(Vec::new, |stem| self.lookalikes(bytes, stem)),
            respelled: self.respelled_words(bytes),
            ..SegmentLayout::default()
        };
        self.add_replacements(bytes, &tag_places, &mut layout);
        layout
    }

    fn add_replacements<'s>(&'s self, segment: Span, tag_places: &[u32], layout: &mut SegmentLayout<'s>) {
        let (prose, mut words) = (&self.prose, None);
        for replacement in self.replacements(segment) {
            let (span, joins) = (replacement.span, replacement.joins);
            for tag in replacement.tags {
                let at = tag_places.get(layout.tags.len()).copied();
                let joins = if at.is_some() && tag.role == Role::Empty { joins } else { Default::default() };
                layout.tags.push(TagLayout {
                    text: prose.in_markup(tag.place),
                    role: tag.role,
                    at: at.unwrap_or(0),
                    joins,
                });
            }
            let Some(stand_in) = replacement.stand_in else { continue };
            let words =
                words.get_or_insert_with(|| words::word_ends(&prose.text, segment, self.hidden.within(segment)));
            let is_term = self.terms.binary_search_by_key(&span.start, |term| term.start).is_ok();
            let target = is_term.then(|| self.plan.protection.glossary.target(&prose.text[span.range()])).flatten();
            layout.protected.push(ProtectedSpan {
                stand_in: stand_in.into(),
                text: self.protected_text(span, layout.escape),
                target: target.map(Cow::from),
                tags: replacement.tags.len() as u16,
                at: Some(percentage(segment, span, words)),
                joins,
            });
        }
    }

    /// A bare `<` or `'` is harmless where it stood, but may be markup beside other words.
    fn protected_text(&self, span: Span, escape: Escape) -> Part<'_> {
        let text = &self.prose.text[span.range()];
        let is_risky = matches!(escape, Escape::Icu | Escape::IcuPlural)
            || !text.contains(char::is_alphabetic)
            || text.ends_with(['<', '&']);
        if is_risky && self.prose.is_copied(span) {
            Part::Text(text.into())
        } else {
            self.part(self.prose.in_markup(span))
        }
    }

    /// What a translation keeps of the markup between two segments: all but each `>>tag<<` and the
    /// white space after it.
    fn between(&self, gap: Span) -> Part<'_> {
        let first = self.language_tags.partition_point(|&tag| self.prose.in_markup(tag).start < gap.start);
        let tags = self.language_tags[first..].iter().map(|&tag| self.prose.in_markup(tag));
        let tags: Vec<_> = tags.take_while(|tag| tag.end <= gap.end).collect();
        if tags.is_empty() {
            return self.part(gap);
        }
        let parts = spans::between(gap, &tags).map(|part| &self.prose.markup()[part.range()]).enumerate();
        Part::Text(
            parts.map(|(index, part)| if index > 0 { part.trim_start_matches(is_space) } else { part }).collect(),
        )
    }

    /// Where the space goes among the tags of a `gap` between two sentences, whose markup starts at `origin`.
    fn space_at(&self, gap: Span, origin: u32) -> Option<u32> {
        let (tags, text) = (self.prose.tags_in(gap), &self.prose.text[gap.range()]);
        if gap.start == 0 || tags.is_empty() || !text.chars().all(|c| c == ' ' || self.prose.is_tag(c)) {
            return None;
        }
        let at = match (text.find(' '), tags.iter().rfind(|tag| tag.role == Role::Close)) {
            (Some(space), _) => self.prose.in_markup(Span::new(gap.start as usize + space, gap.end as usize)).start,
            (None, Some(last)) => self.prose.in_markup(last.place).end,
            (None, None) => origin,
        };
        at.checked_sub(origin)
    }

    fn line_breaks(&self, segment: Span) -> Vec<LineBreak<'_>> {
        let all = &self.prose.line_breaks;
        let rest = all[all.partition_point(|it| it.at <= segment.start)..].iter().take_while(|it| it.at < segment.end);
        let visible = rest.filter(|it| self.hidden.around(it.at as usize).is_none_or(|span| span.start == it.at));
        let percentage = |at: u32| (100 * (at - segment.start) as usize / segment.range().len()) as u8;
        visible
            .map(|it| LineBreak { text: self.prose.markup()[it.origin.range()].into(), at: percentage(it.at) })
            .collect()
    }

    fn lookalikes(&self, segment: Span, stem: &'static str) -> Vec<Cow<'_, str>> {
        let visible = spans::between(segment, self.hidden.within(segment)).map(|part| &self.prose.text[part.range()]);
        let found = visible.flat_map(|text| {
            let distinctive = stand_ins::find(text, stem).filter(|found| found.is_distinctive);
            distinctive.map(|found| text[found.span.range()].into())
        });
        found.collect()
    }

    fn respelled_words(&self, segment: Span) -> Vec<RespelledWord<'_>> {
        let (words, text) = (self.respellings.words(segment).iter(), &self.prose.text);
        let words = words.map(|word| RespelledWord { seen: (&word.form).into(), text: text[word.span.range()].into() });
        words.filter(RespelledWord::is_plausible).collect()
    }
}

/// How far into `segment`, whose `words` end at these places, `span` stands.
fn percentage(segment: Span, span: Span, words: &[usize]) -> u8 {
    match words.partition_point(|&end| end <= span.start as usize) {
        _ if span.end == segment.end && span.start > segment.start => VERY_END,
        0 => 0,
        count => (100 * count / words.len()).min(LAST_WORD.into()) as u8,
    }
}
