//! Writes the layout of an encoded document: all that decoding needs and the model does not see.

use super::encoder::Segment;
use super::layout::{Layout, ProtectedSpan, SegmentLayout};
use super::prepared::Document;
use super::spacing::Spacing;
use super::whitespace::is_space;

impl Document<'_> {
    /// The layout of all its `segments`, in order.
    pub fn layout<'s>(&self, segments: impl Iterator<Item = &'s Segment>) -> Layout<'_> {
        let mut end = 0;
        let slot = |segment: &Segment| {
            let before = leading_space(&self.text[end..segment.bytes.start as usize]).into();
            end = segment.bytes.end as usize;
            let protected = self.replacements(segment.bytes).map(|(span, stand_in)| ProtectedSpan {
                stand_in: stand_in.into(),
                text: self.text[span.range()].into(),
            });
            SegmentLayout { before, spacing: segment.spacing, protected: protected.collect() }
        };
        let slots = segments.map(slot).collect();
        Layout::new(slots, leading_space(&self.text[end..]), self.plan.target_lang.map(Spacing::of_language))
    }
}

/// What a translation keeps of the text `between` two segments: all that comes before a tag.
fn leading_space(between: &str) -> &str {
    between.split(|c| !is_space(c)).next().unwrap_or_default()
}
