//! Wraps a translation into as many lines as its source had.

use std::ops::Range;

use crate::document::characters::is_unspaced;
use crate::document::layout::LineBreak;
use crate::document::whitespace::is_space;

/// For each break in turn, what it replaces: the free gap that is nearest to where it stood. A
/// translation with too few words gets fewer lines.
pub fn places(text: &str, breaks: &[LineBreak]) -> Vec<Range<usize>> {
    let neighbours = text.char_indices().skip(1).zip(text.chars());
    let gaps = neighbours.filter_map(|((at, c), previous)| match c {
        ' ' if !is_space(previous) && text[at + 1..].starts_with(|next| !is_space(next)) => Some(at..at + 1),
        _ => (is_unspaced(previous) && is_unspaced(c) && c.is_alphanumeric()).then_some(at..at),
    });
    let mut gaps = gaps.peekable();
    let nearest = |line_break: &LineBreak| {
        let (goal, mut chosen) = (text.len() * usize::from(line_break.at) / 100, gaps.next()?);
        while let Some(nearer) = gaps.next_if(|next| next.start.abs_diff(goal) < chosen.start.abs_diff(goal)) {
            chosen = nearer;
        }
        Some(chosen)
    };
    breaks.iter().map_while(nearest).collect()
}
