//! Turns one hypothesis into the text that the reader gets, and the places of all that goes into it.

use std::ops::Range;

use super::alignment::Aligner;
use super::draft::Draft;
use super::elements::{self, Element, Placed};
use super::links::Weights;
use super::{line_breaks, partial, punctuation, restoration};
use crate::document::escape::is_flattened;
use crate::document::layout::{Role, SegmentLayout};
use crate::document::spacing::Spacing;
use crate::document::whitespace::is_space;
use crate::text::Span;

/// What the model made of one segment.
#[derive(Default)]
pub struct Hypothesis {
    pub draft: Draft,
    /// Whether an unknown token was left out of it.
    pub had_unknown: bool,
    pub weights: Option<Weights>,
    /// Whether more tokens may follow.
    pub is_unfinished: bool,
}

#[derive(Default)]
pub struct Translated {
    pub text: String,
    /// In order. Each replaces its range of `text`.
    pub inserts: Vec<(Range<usize>, Insert)>,
    /// What did not come back as it should, and how often the model wrote it.
    pub lost: Vec<(Insert, usize)>,
    pub spacing: Spacing,
    /// Whether the model wrote nothing that the reader gets.
    pub is_empty: bool,
    pub had_unknown: bool,
    /// Whether the model has copied its input, or has so far.
    pub is_unchanged: bool,
    pub is_unfinished: bool,
}

/// Each has an index into that list of the segment.
#[derive(Clone, Copy)]
pub enum Insert {
    Protected(usize),
    Tag(usize),
    LineBreak(usize),
    Space,
}

impl Translated {
    /// `stem` is the layout's. `widens` is whether Chinese and Japanese punctuation is to be restored.
    pub fn new(segment: &SegmentLayout, stem: Option<&str>, widens: bool, hypothesis: Hypothesis) -> Self {
        let Hypothesis { mut draft, had_unknown, weights, is_unfinished } = hypothesis;
        let (text, seen) = (draft.text.trim_matches(is_space), segment.unchanged().map(|it| it.trim_matches(is_space)));
        let is_unchanged = seen.is_some_and(|seen| if is_unfinished { seen.starts_with(text) } else { seen == text });
        let spacing = Spacing::of_text(text);
        tidy(&mut draft, !segment.escape.is_text(), had_unknown);
        if is_unfinished {
            draft.text.truncate(partial::settled_len(segment, stem, widens, &draft.text));
        }
        let counts = restoration::find(segment, stem, &mut draft);
        let is_empty = draft.text.is_empty();
        let mut translated = Self { spacing, is_empty, had_unknown, is_unchanged, is_unfinished, ..Self::default() };
        if is_unchanged && !is_unfinished {
            return translated;
        }
        restoration::complete(segment, &mut draft);
        if widens {
            punctuation::widen(&mut draft);
        }
        translated
            .lost
            .extend((0..).map(Insert::Protected).zip(counts.iter().copied()).filter(|&(_, count)| count != 1));
        let spans = draft.stand_ins_in_order().into_iter().filter(|&(_, index)| segment.protected[index].tags == 0);
        translated.inserts.extend(spans.map(|(span, index)| (span.range(), Insert::Protected(index))));
        if is_unfinished {
            return translated.up_to_dropped(draft, &counts);
        }
        translated.add_tags(segment, &draft, weights.as_ref(), &counts);
        let places = line_breaks::places(&draft.text, &segment.line_breaks);
        translated.inserts.extend(places.into_iter().zip((0..).map(Insert::LineBreak)));
        translated.inserts.sort_by_key(|(range, _)| (range.start, range.end));
        Self { text: draft.text, ..translated }
    }

    /// A stand-in that has not come yet may still be dropped, and then goes no earlier than it would now.
    fn up_to_dropped(mut self, Draft { mut text, stand_ins, .. }: Draft, counts: &[usize]) -> Self {
        let dropped = stand_ins.iter().zip(counts).filter_map(|(span, &count)| span.filter(|_| count == 0));
        let end = dropped.map(|span| span.start as usize).min().unwrap_or(text.len());
        text.truncate(text[..end].trim_end_matches(is_space).len());
        self.inserts.retain(|(range, _)| range.end <= text.len());
        Self { text, ..self }
    }

    fn add_tags(&mut self, segment: &SegmentLayout, draft: &Draft, weights: Option<&Weights>, counts: &[usize]) {
        if segment.tags.is_empty() {
            return;
        }
        let placed = match segment.count {
            Some(_) => self.place_by_alignment(segment, draft, weights),
            None => self.place_by_stand_ins(segment, draft, counts),
        };
        let stand_ins = Vec::from_iter(self.inserts.iter().map(|(range, _)| range.clone()));
        for Placed { tag, at, .. } in placed {
            // No tag goes inside a stand-in.
            let around = stand_ins[stand_ins.partition_point(|it| it.end <= at)..].first().filter(|it| it.start < at);
            let (at, layout) = (around.map_or(at, |stand_in| stand_in.end), &segment.tags[tag]);
            self.inserts.push((at..at, Insert::Tag(tag)));
            // The bare sentence has one space where an empty tag had two.
            let stood_alone =
                segment.count.is_some() && layout.role == Role::Empty && layout.joins == Default::default();
            if stood_alone && draft.text[at..].starts_with(|c| !is_space(c)) && draft.text[..at].ends_with(' ') {
                self.inserts.push((at..at, Insert::Space));
            }
        }
    }

    fn place_by_alignment(&mut self, segment: &SegmentLayout, draft: &Draft, weights: Option<&Weights>) -> Vec<Placed> {
        let aligner = Aligner::new(segment, draft, weights);
        if !aligner.has_links() {
            self.lost.extend((0..segment.tags.len()).map(|tag| (Insert::Tag(tag), 0)));
        }
        elements::arrange(&segment.tags, &draft.text, &|siblings, parent| aligner.wish(siblings, parent))
    }

    fn place_by_stand_ins(&mut self, segment: &SegmentLayout, draft: &Draft, counts: &[usize]) -> Vec<Placed> {
        let owners = segment.protected.iter().enumerate().flat_map(|(index, span)| vec![index; span.tags.into()]);
        let owners: Vec<usize> = owners.collect();
        let at = |tag: Option<usize>| tag.and_then(|tag| draft.stand_ins[owners[tag]]).map(|place| place.start);
        let wish = |element: &Element, parent: Span| Span {
            start: at(element.open).unwrap_or(parent.start),
            end: at(element.close).unwrap_or(parent.end),
        };
        let placed = elements::arrange(&segment.tags, &draft.text, &|all, parent| {
            all.iter().map(|it| wish(it, parent)).collect()
        });
        let mut crossed: Vec<_> =
            placed.iter().filter(|it| it.is_moved).map(|it| owners[it.tag]).filter(|&it| counts[it] == 1).collect();
        crossed.sort_unstable();
        crossed.dedup();
        self.lost.extend(crossed.into_iter().map(|index| (Insert::Protected(index), 1)));
        placed
    }
}

/// Trims a hypothesis. Markup has it on one line, and a word that was only the unknown token has left
/// both its spaces behind.
fn tidy(draft: &mut Draft, is_one_line: bool, had_unknown: bool) {
    let text = &draft.text;
    let is_gap = |c| is_space(c) || is_one_line && is_flattened(c);
    let (end, mut edits) = (text.trim_end_matches(is_gap).len(), Vec::new());
    let mut at = end - text[..end].trim_start_matches(is_gap).len();
    edits.extend((at > 0).then_some((0..at, "")));
    let is_spare = |c| c == ' ' || is_one_line && is_flattened(c);
    while let Some(start) = text[at..end].find(is_spare).map(|found| at + found).filter(|_| is_one_line || had_unknown)
    {
        at = end - text[start..end].trim_start_matches(is_spare).len();
        let is_plain = text[start..at].bytes().all(|byte| byte == b' ') && (at == start + 1 || !had_unknown);
        edits.extend((!is_plain).then_some((start..at, " ")));
    }
    edits.extend((end < text.len()).then_some((end..text.len(), "")));
    draft.edit(edits);
}
