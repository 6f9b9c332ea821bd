//! Writes a document from its layout and its translated segments.
//!
//! Whatever the model failed to deliver is listed beside the text, whose length is linear in that of
//! the layout and the hypotheses.

use std::ops::ControlFlow::{self, Break, Continue};

use serde::Serialize;

use super::pieces::{self, Piece};
use super::translated::{Insert, Translated};
use crate::document::escape::Escape;
use crate::document::layout::{Layout, Part, SegmentLayout};
use crate::document::spacing::Spacing;
use crate::document::whitespace::{is_hard_break, is_space};
use crate::text::{OffsetUnit, Span, common_prefix_len};

/// A translated document.
#[derive(Default, Serialize)]
pub struct Translation<'a> {
    pub text: String,
    pub segments: Vec<Place>,
    /// The protected spans and the tags that did not come back as they should. Each is in `text` once all the same.
    pub lost: Vec<Lost<'a>>,
    /// The numbers of the segments whose translation was empty.
    pub empty: Vec<usize>,
    /// The numbers of the segments in which the model wrote its unknown token, which `text` leaves out.
    pub unknown: Vec<usize>,
}

/// Where a segment's translation is in the text.
#[derive(Serialize)]
pub struct Place {
    pub span: Span,
}

#[derive(Debug, PartialEq, Serialize)]
pub struct Lost<'a> {
    text: &'a str,
    segment: usize,
    /// How often the model wrote its stand-in. With 1, its tags had crossed others.
    count: usize,
}

/// The text stops where a segment is not `translated` yet. `target` is the target language's spacing,
/// if that was named.
pub fn assemble<'l>(
    layout: &'l Layout,
    translated: &[Translated],
    target: Option<Spacing>,
    unit: OffsetUnit,
) -> Translation<'l> {
    let mut attributes: Vec<_> = layout
        .segments
        .iter()
        .enumerate()
        .filter(|(_, it)| it.is_attribute)
        .filter_map(|(index, it)| Some((it.source.as_ref()?.bytes()?, index)))
        .collect();
    attributes.sort_by_key(|(span, _)| span.start);
    let mut writer =
        Writer { layout, translated, target, attributes, text: String::new(), spans: vec![None; translated.len()] };
    match layout.sent.as_deref().filter(|_| translated.iter().all(|it| it.is_unchanged)) {
        // Until a segment differs, nothing tells which of the two forms the document will have.
        Some(_) if translated.len() < layout.segments.len() || translated.iter().any(|it| it.is_unfinished) => {}
        Some(sent) => {
            (writer.text, writer.spans) = (
                sent.into(),
                layout.segments.iter().map(|it| it.sent.filter(|it| sent.get(it.range()).is_some())).collect(),
            )
        }
        None => drop(writer.document()),
    }
    let Writer { text, spans, .. } = writer;
    let mut translation = Translation { segments: places(&text, &spans, unit), text, ..Translation::default() };
    for (index, (segment, translated)) in
        layout.segments.iter().zip(translated).enumerate().filter(|(_, (_, it))| !it.is_unfinished)
    {
        let text = |what| match what {
            Insert::Protected(span) => layout.text(&segment.protected[span].text),
            Insert::Tag(tag) => &layout.source[segment.tags[tag].text.range()],
            _ => "",
        };
        translation.lost.extend(translated.lost.iter().map(|&(what, count)| Lost {
            text: text(what),
            segment: index,
            count,
        }));
        translation.empty.extend(translated.is_empty.then_some(index));
        translation.unknown.extend(translated.had_unknown.then_some(index));
    }
    translation
}

/// A segment that is not in the text yet has an empty span at its end.
fn places(text: &str, spans: &[Option<Span>], unit: OffsetUnit) -> Vec<Place> {
    let clamped = |at: u32| at.min(text.len() as u32);
    let spans = spans.iter().map(|span| span.map_or([u32::MAX; 2], Into::into).map(clamped));
    // In order, the text is counted once.
    let mut edges: Vec<_> = spans.flatten().zip(0..).collect();
    edges.sort_unstable();
    let (mut converted, mut byte, mut position) = (vec![0; edges.len()], 0, 0);
    for (at, index) in edges {
        position += unit.len(&text[std::mem::replace(&mut byte, at as usize)..at as usize]);
        converted[index] = position as u32;
    }
    converted.as_chunks().0.iter().map(|&edges| Place { span: edges.into() }).collect()
}

struct Writer<'a> {
    layout: &'a Layout<'a>,
    translated: &'a [Translated],
    target: Option<Spacing>,
    /// The segments inside tags, each with its place in the source, and in the order of those.
    attributes: Vec<(Span, usize)>,
    text: String,
    /// For each segment, its place in `text` once it is written.
    spans: Vec<Option<Span>>,
}

impl Writer<'_> {
    fn document(&mut self) -> ControlFlow<()> {
        let mut previous = None;
        for (index, segment) in self.layout.segments.iter().enumerate().filter(|(_, it)| !it.is_attribute) {
            self.before(segment, previous)?;
            self.segment(index)?;
            previous = Some(index);
        }
        self.part(&self.layout.after)
    }

    /// Writes what stands before a segment, with the space that the target language has between sentences.
    fn before(&mut self, segment: &SegmentLayout, previous: Option<usize>) -> ControlFlow<()> {
        let before = self.layout.text(&segment.before);
        let at = segment.space_at.map_or(0, |at| at as usize);
        let end = before.len() - before[at..].trim_start_matches(is_space).len();
        let Some(previous) = previous.filter(|_| segment.space_at.is_some() || end == before.len()) else {
            return self.part(&segment.before);
        };
        let mut gap = self.respace(&before[at..end], previous);
        // Markdown's `*` needs the space beside it.
        if segment.escape == Escape::Markdown && segment.space_at.is_some() && gap.is_empty() {
            gap = &before[at..end];
        }
        let Some(Span { start, end: last }) = segment.before.bytes() else {
            self.text.extend([&before[..at], gap, &before[end..]]);
            return Continue(());
        };
        self.copy(Span { start, end: start + at as u32 })?;
        self.text.push_str(gap);
        self.copy(Span { start: start + end as u32, end: last })
    }

    /// What the white space after the segment `previous` becomes. Unless the target language was named,
    /// its spacing is a guess from the script.
    fn respace<'g>(&self, gap: &'g str, previous: usize) -> &'g str {
        let source = self.layout.segments[previous].spacing;
        match self.target.unwrap_or(self.translated[previous].spacing) {
            _ if gap.contains(is_hard_break) || self.translated[previous].is_unchanged && self.target.is_none() => gap,
            Spacing::Unspaced if self.target.is_some() || source != Spacing::Unspaced => "",
            spacing if spacing != source && (gap.is_empty() || source == Spacing::Unspaced) => " ",
            _ => gap,
        }
    }

    fn segment(&mut self, index: usize) -> ControlFlow<()> {
        let (segment, start) = (&self.layout.segments[index], self.text.len());
        let Some(translated) = self.translated.get(index) else { return Break(()) };
        self.spans[index] = Some(Span { start: start as u32, end: u32::MAX });
        let keeps_source = translated.is_unchanged || translated.is_empty && segment.escape.needs_text();
        match &segment.source {
            _ if translated.is_unfinished => return self.unfinished(segment, translated),
            Some(source) if keeps_source && segment.is_attribute => self.text.push_str(self.layout.text(source)),
            Some(source) if keeps_source => self.part(source)?,
            _ => self.pieces(segment, translated)?,
        }
        self.spans[index] = Some(Span::new(start, self.text.len()));
        Continue(())
    }

    /// What may still turn out to be a copy shows only as far as the source has the same bytes.
    fn unfinished(&mut self, segment: &SegmentLayout, translated: &Translated) -> ControlFlow<()> {
        let start = self.text.len();
        self.pieces(segment, translated)?;
        if let Some(source) = segment.source.as_ref().filter(|_| translated.is_unchanged) {
            self.text.truncate(start + common_prefix_len(&self.text[start..], self.layout.text(source)));
        }
        Break(())
    }

    fn pieces(&mut self, segment: &SegmentLayout, translated: &Translated) -> ControlFlow<()> {
        let (source, escape) = (&*self.layout.source, segment.escape);
        let following =
            segment.source.as_ref().and_then(Part::bytes).and_then(|it| source[it.end as usize..].chars().next());
        let pieces = pieces::of(segment, translated);
        for (index, piece) in pieces.iter().enumerate() {
            let after = pieces.get(index + 1).map_or(following, |next| next.text(source).chars().next());
            match *piece {
                Piece::Text(ref text) => escape.push_text(text, after, &mut self.text),
                Piece::LineBreak(text) => self.text.push_str(text),
                Piece::Markup(span, edges) => {
                    escape.before_markup(piece.text(source), edges, after, &mut self.text);
                    if segment.is_attribute {
                        self.text.push_str(piece.text(source))
                    } else {
                        self.copy(span)?
                    }
                    escape.after_markup(edges, after, &mut self.text);
                }
            }
        }
        Continue(())
    }

    fn part(&mut self, part: &Part) -> ControlFlow<()> {
        match part {
            Part::Text(text) => self.text.push_str(text),
            Part::Bytes(span) => self.copy(*span)?,
        }
        Continue(())
    }

    /// Copies markup, with the translations of the attributes in it.
    fn copy(&mut self, span: Span) -> ControlFlow<()> {
        let (source, mut done, mut previous) = (&*self.layout.source, span.start, None);
        let first = self.attributes.partition_point(|(place, _)| place.start < span.start);
        for at in first..self.attributes.partition_point(|(place, _)| place.start < span.end) {
            let (place, index) = self.attributes[at];
            if place.start < done || place.end > span.end || self.spans.get(index).is_some_and(Option::is_some) {
                continue;
            }
            let gap = &source[done as usize..place.start as usize];
            match previous.filter(|_| gap.chars().all(is_space)) {
                Some(previous) => {
                    self.layout.segments[index].escape.push_text(self.respace(gap, previous), None, &mut self.text)
                }
                None => self.text.push_str(gap),
            }
            self.segment(index)?;
            (done, previous) = (place.end, Some(index));
        }
        self.text.push_str(&source[done as usize..span.end as usize]);
        Continue(())
    }
}
