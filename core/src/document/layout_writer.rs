//! Writes the layout of an encoded document: all that decoding needs and the model does not see.

use std::borrow::Cow;

use super::encoder::Segment;
use super::layout::{Layout, ProtectedSpan, RespelledWord, SegmentLayout};
use super::prepared::Document;
use super::whitespace::is_space;
use super::{placement, spans, stand_ins};
use crate::text::Span;

impl Document<'_> {
    /// The layout of all its `segments`, in order.
    pub(super) fn layout<'s>(&self, segments: impl Iterator<Item = &'s Segment>) -> Layout<'_> {
        let (mut end, stem) = (0, (!self.plan.protection.is_off()).then_some(self.stand_ins.stem));
        let segments = segments.map(|segment| {
            let before = leading_space(&self.text[end..segment.bytes.start as usize]).into();
            end = segment.bytes.end as usize;
            SegmentLayout {
                before,
                spacing: segment.spacing,
                protected: self.protected_spans(segment.bytes),
                lookalikes: stem.map_or_else(Vec::new, |stem| self.lookalikes(segment.bytes, stem)),
                respelled: self.respelled_words(segment.bytes),
            }
        });
        let (segments, target) = (segments.collect(), self.plan.encode.target_lang);
        Layout::new(segments, leading_space(&self.text[end..]), target, stem)
    }

    fn protected_spans(&self, segment: Span) -> Vec<ProtectedSpan<'_>> {
        let positions = placement::positions(&self.text, segment, self.protected.within(segment));
        let spans = self.replacements(segment).zip(positions).map(|((span, stand_in), position)| ProtectedSpan {
            stand_in: stand_in.into(),
            text: self.text[span.range()].into(),
            at: position.percent,
            joins: position.joins,
        });
        spans.collect()
    }

    fn lookalikes(&self, segment: Span, stem: &'static str) -> Vec<Cow<'_, str>> {
        let visible = spans::between(segment, self.protected.within(segment)).map(|part| &self.text[part.range()]);
        let found = visible.flat_map(|text| {
            let distinctive = stand_ins::find(text, stem).filter(|found| found.is_distinctive);
            distinctive.map(|found| text[found.span.range()].into())
        });
        found.collect()
    }

    fn respelled_words(&self, segment: Span) -> Vec<RespelledWord<'_>> {
        let words = self.respellings.words(segment).iter();
        let words =
            words.map(|word| RespelledWord { seen: (&word.form).into(), text: self.text[word.span.range()].into() });
        words.filter(RespelledWord::is_plausible).collect()
    }
}

/// What a translation keeps of the text `between` two segments: all that comes before a tag.
fn leading_space(between: &str) -> &str {
    between.split(|c| !is_space(c)).next().unwrap_or_default()
}
