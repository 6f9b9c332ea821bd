//! Puts a span that the model dropped back into a translation, near where it stood in the source.
//!
//! A position is the share of a segment's words that come before the span. A span goes between two
//! words, and between the spans around it that did come back, so none is cut and their order holds.

use serde::{Deserialize, Serialize};

use super::characters::Category;
use super::spacing::Spacing;
use super::spans;
use super::whitespace::is_space;
use crate::text::Span;

/// The position after the last word, but before the closing punctuation.
const LAST_WORD: u8 = 99;
pub const VERY_END: u8 = 100;

/// The word that a span touches, with no space between them.
#[derive(Clone, Copy, PartialEq, Deserialize, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Joins {
    Previous,
    Next,
}

/// Where a span stood. A layout of version 1 does not say.
#[derive(Clone, Copy)]
pub struct Position {
    pub percent: Option<u8>,
    pub joins: Option<Joins>,
}

/// The position of each of the `protected` spans of a `segment` of `text`.
pub fn positions(text: &str, segment: Span, protected: &[Span]) -> impl Iterator<Item = Position> {
    let words = if protected.is_empty() { Vec::new() } else { word_ends(text, segment, protected) };
    protected.iter().map(move |span| {
        let (before, after) =
            (&text[segment.start as usize..span.start as usize], &text[span.end as usize..segment.end as usize]);
        let percent = match words.partition_point(|&end| end <= span.start as usize) {
            _ if after.is_empty() && !before.is_empty() => VERY_END,
            0 => 0,
            count => (100 * count / words.len()).min(LAST_WORD.into()) as u8,
        };
        let is_letter = |c: char| c.is_alphanumeric() && Spacing::of_char(c).is_spaced();
        let joins = if before.ends_with(|c| is_letter(c) || after.is_empty() && matches!(c, '.' | '!' | '?')) {
            Some(Joins::Previous)
        } else {
            after.starts_with(is_letter).then_some(Joins::Next)
        };
        Position { percent: Some(percent), joins }
    })
}

/// One protected span of a segment, and its place in the translation if it came back.
pub struct Item<'a> {
    pub text: &'a str,
    pub position: Position,
    pub found: Option<Span>,
}

/// Appends `translation` to `out`, with the `items` that it lacks. These are in the source's order.
pub fn put_back(translation: &str, items: &[Item], out: &mut String) {
    let (start, mut done) = (out.len(), 0);
    for (at, item) in places(translation, items) {
        out.push_str(&translation[done..at]);
        done = at;
        let (previous, next) = (out[start..].chars().next_back(), translation[at..].chars().next());
        let needs_space = |c: char| !is_space(c) && Spacing::of_char(c) != Spacing::Unspaced;
        let starts_word = |c: char| c.is_alphanumeric() || previous.is_none_or(is_space);
        let before = previous.is_some_and(needs_space) && item.position.joins != Some(Joins::Previous);
        let after = next.is_some_and(|c| needs_space(c) && starts_word(c)) && item.position.joins != Some(Joins::Next);
        out.extend([if before { " " } else { "" }, item.text, if after { " " } else { "" }]);
    }
    out.push_str(&translation[done..]);
}

/// The byte of `translation` at which each dropped item goes, in ascending order.
fn places<'i, 'a>(translation: &str, items: &'i [Item<'a>]) -> Vec<(usize, &'i Item<'a>)> {
    if items.iter().all(|item| item.found.is_some()) {
        return Vec::new();
    }
    let mut found: Vec<Span> = items.iter().filter_map(|item| item.found).collect();
    found.sort_by_key(|span| span.start);
    let words = word_ends(translation, Span::new(0, translation.len()), &found);

    let (mut places, mut earliest) = (Vec::new(), 0);
    for group in items.split_inclusive(|item| item.found.is_some()) {
        let next = group.last().and_then(|item| item.found);
        // If the model swapped the spans on either side, only the earlier one bounds the place.
        let latest = next.map(|span| span.start as usize).filter(|&start| start >= earliest);
        for item in group.iter().filter(|item| item.found.is_none()) {
            let at = match item.position.percent.unwrap_or(LAST_WORD) {
                VERY_END => translation.len(),
                LAST_WORD => words.last().copied().unwrap_or(0),
                percent => ((usize::from(percent) * words.len() + 50) / 100).checked_sub(1).map_or(0, |it| words[it]),
            };
            let at = at.clamp(earliest, latest.unwrap_or(translation.len()));
            let skips_space = item.position.joins == Some(Joins::Next) && translation[at..].starts_with(' ');
            places.push((at + usize::from(skips_space), item));
        }
        earliest = next.map_or(earliest, |span| span.end as usize);
    }
    places.sort_by_key(|&(at, _)| at);
    places
}

/// Where each word of `part` ends, less the punctuation after it. The `protected` spans are no
/// words, and each Chinese or Japanese character is one.
fn word_ends(text: &str, part: Span, protected: &[Span]) -> Vec<usize> {
    let mut ends = Vec::new();
    for stretch in spans::between(part, protected) {
        let mut end = None;
        for (at, c) in text[stretch.range()].char_indices() {
            let is_unspaced = Spacing::of_char(c) == Spacing::Unspaced;
            if is_space(c) || is_unspaced && c.is_alphanumeric() {
                ends.extend(end.take());
            }
            if c.is_alphanumeric() || !c.is_ascii() && Category::of(c) == Category::Mark {
                end = Some(stretch.start as usize + at + c.len_utf8());
            }
        }
        ends.extend(end);
    }
    ends
}
