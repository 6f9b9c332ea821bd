//! Puts a stand-in that the model dropped back into its translation: between two words, as far in as
//! it stood in the source, and on the same side of the stand-ins that did come back.

use super::draft::Draft;
use crate::document::characters::is_unspaced;
use crate::document::layout::{Joins, ProtectedSpan, VERY_END};
use crate::document::offset_map::Rewritten;
use crate::document::whitespace::is_space;
use crate::document::words::{self, LAST_WORD};
use crate::text::Span;

pub fn put_back(spans: &[ProtectedSpan], draft: &mut Draft) {
    let (text, mut whole, mut done, mut added) = (&draft.text, Rewritten::default(), 0, Vec::new());
    for (at, index) in places(spans, draft) {
        whole.copy(text, done..at);
        done = at;
        let (previous, next, span) = (whole.text.chars().next_back(), text[at..].chars().next(), &spans[index]);
        let needs_space = |c: char| !is_space(c) && !is_unspaced(c);
        let starts_word = |c: char| c.is_alphanumeric() || previous.is_none_or(is_space);
        // Between two words, a span that was inside one can touch only the first.
        let joins = if span.joins == Joins::Both { Joins::Previous } else { span.joins };
        whole.write(at..at, if previous.is_some_and(needs_space) && !joins.previous() { " " } else { "" });
        added.push((index, whole.write(at..at, &span.stand_in)));
        whole.write(
            at..at,
            if next.is_some_and(|c| needs_space(c) && starts_word(c)) && !joins.next() { " " } else { "" },
        );
    }
    if !added.is_empty() {
        whole.copy(text, done..text.len());
        draft.replace(whole);
        added.into_iter().for_each(|(index, place)| draft.stand_ins[index] = Some(place));
    }
}

/// The byte at which each dropped span goes, in ascending order, with its index.
fn places(spans: &[ProtectedSpan], draft: &Draft) -> Vec<(usize, usize)> {
    if draft.stand_ins.iter().all(Option::is_some) {
        return Vec::new();
    }
    let (text, found) = (&draft.text, Vec::from_iter(draft.stand_ins_in_order().into_iter().map(|(span, _)| span)));
    let words = words::word_ends(text, Span::new(0, text.len()), &found);

    let (mut places, mut earliest, mut first) = (Vec::new(), 0, 0);
    for group in draft.stand_ins.split_inclusive(Option::is_some) {
        let next = group.last().copied().flatten();
        // If the model swapped the spans on either side, only the earlier one bounds the place.
        let latest = next.map(|span| span.start as usize).filter(|&start| start >= earliest);
        for index in (first..first + group.len()).filter(|&index| draft.stand_ins[index].is_none()) {
            let at = match spans[index].at.unwrap_or(LAST_WORD) {
                VERY_END => text.len(),
                LAST_WORD => words.last().copied().unwrap_or(0),
                percent => ((usize::from(percent) * words.len() + 50) / 100).checked_sub(1).map_or(0, |it| words[it]),
            };
            let at = at.clamp(earliest, latest.unwrap_or(text.len()));
            let skips_space = spans[index].joins == Joins::Next && text[at..].starts_with(' ');
            places.push((at + usize::from(skips_space), index));
        }
        (earliest, first) = (next.map_or(earliest, |span| span.end as usize), first + group.len());
    }
    places.sort_by_key(|&(at, _)| at);
    places
}
