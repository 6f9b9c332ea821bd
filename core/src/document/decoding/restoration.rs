//! Finds the stand-ins in a hypothesis, and takes out the spaces that kept them clear of its words.
//!
//! Afterwards each is there exactly once, whatever the model did with it. A stand-in that the model
//! made up is taken out, and text of that shape from the source is kept.

use std::ops::Range;

use foldhash::HashSet;

use super::draft::Draft;
use super::placement;
use crate::document::characters::is_unspaced;
use crate::document::layout::{Joins, Role, SegmentLayout, StandInIndex};
use crate::document::offset_map::Rewritten;
use crate::document::stand_ins::{self, Match};
use crate::document::whitespace::is_space;
use crate::text::Span;

/// Keeps the first of each stand-in, and returns for each how often the model wrote it. `stem` is the
/// layout's: without one, nothing tells a made-up stand-in from the source's own text, so both are kept.
pub fn find(segment: &SegmentLayout, stem: Option<&str>, draft: &mut Draft) -> Vec<usize> {
    let (text, mut counts, mut edits, mut done) = (&draft.text, vec![0; segment.protected.len()], Vec::new(), 0);
    draft.stand_ins = vec![None; counts.len()];
    for (span, index) in stand_ins_in(text, segment, stem) {
        let Range { start, end } = span.range();
        index.into_iter().for_each(|index| counts[index] += 1);
        match index.filter(|&index| counts[index] == 1) {
            Some(index) => {
                draft.stand_ins[index] = Some(span);
                edits.push((start..end, &*segment.protected[index].stand_in));
            }
            None if text[end..].starts_with(char::is_alphanumeric) => edits.push((start..end, "")),
            // What is taken out takes the space before it along.
            None => edits.push((done + text[done..start].trim_end_matches(is_space).len()..end, "")),
        }
        done = end;
    }
    draft.edit(edits);
    let leading = draft.text.len() - draft.text.trim_start_matches(is_space).len();
    draft.edit(Vec::from_iter((leading > 0).then_some((0..leading, ""))));
    counts
}

/// Puts back what the model dropped, and takes out the added spaces. The stand-in of tags becomes an
/// empty place.
pub fn complete(segment: &SegmentLayout, draft: &mut Draft) {
    if segment.protected.is_empty() {
        return;
    }
    placement::put_back(&segment.protected, draft);
    let mut tags = segment.tags.iter();
    let wraps_text =
        |count: u16| tags.by_ref().take(count.into()).fold(false, |any, tag| any | (tag.role != Role::Empty));
    let wraps_text: Vec<bool> = segment.protected.iter().map(|span| span.tags).map(wraps_text).collect();

    let (text, found) = (&draft.text, draft.stand_ins_in_order());
    let (mut bare, mut done, mut places) = (Rewritten::default(), 0, Vec::new());
    let is_run = |&(a, first): &(Span, usize), &(b, second): &(Span, usize)| {
        let is_added = segment.protected[first].joins.next() || segment.protected[second].joins.previous();
        is_added
            && wraps_text[first]
            && wraps_text[second]
            && text[a.end as usize..b.start as usize].trim_matches(' ').is_empty()
    };
    for run in found.chunk_by(is_run) {
        let ((first, index), (last, last_index)) = (run[0], run[run.len() - 1]);
        let (start, end) = (first.start as usize, last.end as usize);
        let joins = Joins::new(segment.protected[index].joins.previous(), segment.protected[last_index].joins.next());
        let spaced = done + text[done..start].trim_end_matches(' ').len()
            ..text.len() - text[end..].trim_start_matches(' ').len();
        let takes =
            |is_joined: bool, with_spaces, without| if is_joined || wraps_text[index] { with_spaces } else { without };
        let taken = takes(joins.previous(), spaced.start, start)..takes(joins.next(), spaced.end, end);
        bare.copy(text, done..taken.start);
        done = taken.end;
        if segment.protected[index].tags == 0 {
            bare.write(taken.start..start, "");
            bare.copy(text, start..end);
            bare.write(end..taken.end, "");
            continue;
        }
        let had_space = [spaced.start < start, end < spaced.end];
        let keeps_space = wraps_text[index] && needs_space(&bare.text, &text[taken.end..], joins, had_space);
        let place = bare.write(taken, if keeps_space { " " } else { "" });
        let at = if joins == Joins::Next { place.end } else { place.start };
        places.extend(run.iter().map(|&(_, index)| (index, Span { start: at, end: at })));
    }
    bare.copy(text, done..text.len());
    draft.replace(bare);
    places.into_iter().for_each(|(index, place)| draft.stand_ins[index] = Some(place));
}

/// Whether a space stays between `before` and `after`, where the model had one on these sides of a tag.
fn needs_space(before: &str, after: &str, joins: Joins, [left, right]: [bool; 2]) -> bool {
    let (Some(previous), Some(next)) = (before.chars().next_back(), after.chars().next()) else { return false };
    let parts_words = (left || right) && joins != Joins::Both && previous.is_alphanumeric() && next.is_alphanumeric();
    let is_own = left && !joins.previous() || right && !joins.next();
    (parts_words || is_own) && !(is_unspaced(previous) && is_unspaced(next))
}

/// The stand-ins in `hypothesis`, each with the index of its span, or `None` if it is made up.
fn stand_ins_in(hypothesis: &str, segment: &SegmentLayout, stem: Option<&str>) -> Vec<(Span, Option<usize>)> {
    let StandInIndex { shape, indexes } = segment.index().expect("a layout is checked as it is read");
    let Some(letters) = shape.map(|(letters, _)| letters).or(stem) else { return Vec::new() };
    let known = |found: &Match| {
        let (number, span) = found.number(shape?.1)?;
        Some((span, *indexes.get(&number)?))
    };
    let in_source = segment.lookalikes.iter().flat_map(|text| stand_ins::find(text, letters));
    let in_source: HashSet<String> = in_source.map(|found| found.ascii_digits()).collect();
    let is_made_up = |found: &Match| {
        // The source's `XYZ` may stand before any number in the translation.
        let is_bare = found.is_split || found.digits.is_empty();
        let is_copied = in_source.contains(&found.ascii_digits()) || is_bare && !in_source.is_empty();
        stem.is_some() && found.is_distinctive && !is_copied
    };

    let matches: Vec<Match> = stand_ins::find(hypothesis, letters).collect();
    let whole: HashSet<usize> = matches.iter().filter(|it| !it.is_split).filter_map(known).map(|it| it.1).collect();
    let classify = |found: &Match| match known(found) {
        // Version 1 did not number its stand-ins around a source's own `XYZ 101`.
        Some((_, index)) if stem.is_none() && found.is_split && whole.contains(&index) => None,
        Some((span, index)) => Some((span, Some(index))),
        None => is_made_up(found).then_some((found.span, None)),
    };
    matches.iter().filter_map(classify).collect()
}
