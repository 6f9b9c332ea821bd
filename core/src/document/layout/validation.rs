//! Checks a layout that a client sent. One that passes decodes without a panic, to a text whose length
//! is linear in that of the request.

use super::part::Part;
use super::segment::{MAX_TAGS, RespelledWord, SegmentLayout, VERY_END};
use crate::document::stand_ins;
use crate::document::whitespace::is_space;
use crate::text::Span;

/// A tag is in its segment's `source`, in a stand-in, and in `tags`; an attribute is inside that.
const MAX_MENTIONS: usize = 5;

pub fn check(
    version: u64,
    source: &str,
    segments: &[SegmentLayout],
    after: &Part,
    stem: Option<&str>,
) -> Result<(), String> {
    let mut spans = segments.iter().flat_map(spans).chain(after.bytes());
    let len = spans.try_fold(0, |len, span| Some(len + source.get(span.range())?.len()));
    if len.is_none_or(|len| len > MAX_MENTIONS * source.len()) {
        return Err("its byte ranges do not fit its `source`".into());
    }
    let is_gap = |part: &Part| version > 1 || part.text(source).chars().all(is_space);
    for (index, segment) in segments.iter().enumerate() {
        let checked =
            if is_gap(&segment.before) { check_segment(segment, source) } else { Err("`before` is not white space") };
        checked.map_err(|cause| format!("in segment {index}, {cause}"))?;
    }
    if !is_gap(after) {
        return Err("`after` is not white space".into());
    }
    if !stem.is_none_or(stand_ins::is_stem) {
        return Err("`stem` is not 1 to 8 ASCII letters".into());
    }
    Ok(())
}

fn spans<'s>(segment: &'s SegmentLayout) -> impl Iterator<Item = Span> + 's {
    let parts = [&segment.before].into_iter().chain(&segment.source).chain(segment.protected.iter().map(|it| &it.text));
    parts.filter_map(Part::bytes).chain(segment.tags.iter().map(|tag| tag.text))
}

fn check_segment(segment: &SegmentLayout, source: &str) -> Result<(), &'static str> {
    let SegmentLayout { before, space_at, protected, tags, offsets, line_breaks, respelled, .. } = segment;
    let mut percentages = protected.iter().filter_map(|span| span.at).chain(line_breaks.iter().map(|it| it.at));
    let with_stand_ins: usize = protected.iter().map(|span| usize::from(span.tags)).sum();
    let faults = [
        (protected.iter().any(|span| span.text.text(source).is_empty()), "a protected `text` is empty"),
        (percentages.any(|at| at > VERY_END), "an `at` value is greater than 100"),
        (
            !respelled.iter().all(RespelledWord::is_plausible),
            "a `respelled` item has a `text` that is empty or far longer than its `seen`",
        ),
        (
            space_at.is_some_and(|at| !before.text(source).is_char_boundary(at as usize)),
            "`space_at` is not a position in `before`",
        ),
        (
            segment.is_attribute && segment.source.as_ref().and_then(Part::bytes).is_none(),
            "an attribute has no `source`",
        ),
        (tags.len() > MAX_TAGS, "there are too many `tags`"),
        (
            with_stand_ins != if segment.count.is_some() { 0 } else { tags.len() },
            "the `protected` items do not match the `tags`",
        ),
        (
            !offsets.is_empty() && segment.count != Some(offsets.len() as u32),
            "`count` differs from the number of `offsets`",
        ),
    ];
    faults
        .into_iter()
        .find(|(is_found, _)| *is_found)
        .map_or_else(|| segment.index().map(drop), |(_, cause)| Err(cause))
}
