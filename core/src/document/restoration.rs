//! Turns one hypothesis into the text that the reader gets.
//!
//! Each protected span is in the result exactly once, whatever the model did with its stand-in. A
//! stand-in that the model made up is taken out, and text of that shape from the source is kept.

use foldhash::{HashMap, HashSet};

use super::layout::{SegmentLayout, StandInIndex};
use super::placement::{self, Item};
use super::spacing::Spacing;
use super::stand_ins::{self, Match};
use super::whitespace::is_space;
use crate::text::Span;

pub struct Outcome {
    /// For each protected span, how often the model wrote its stand-in.
    pub counts: Vec<usize>,
    /// Whether the model wrote nothing that the reader gets.
    pub is_empty: bool,
}

/// Appends the text of `hypothesis` to `out`. `stem` is the layout's: without one, nothing tells a
/// made-up stand-in from the source's own text, so both are kept.
pub fn restore(segment: &SegmentLayout, stem: Option<&str>, hypothesis: &str, out: &mut String) -> Outcome {
    let mut items: Vec<Item> = segment
        .protected
        .iter()
        .map(|span| Item { text: &span.text, position: span.position(), found: None })
        .collect();
    let spellings = segment.respelled.iter().map(|word| (&*word.seen, &*word.text)).collect();
    let (mut counts, mut text, mut done) = (vec![0; items.len()], String::new(), 0);
    for (span, index) in stand_ins_in(hypothesis, segment, stem) {
        let (before, after) = (&hypothesis[done..span.start as usize], &hypothesis[span.end as usize..]);
        done = span.end as usize;
        index.into_iter().for_each(|index| counts[index] += 1);
        match index.map(|index| &mut items[index]).filter(|item| item.found.is_none()) {
            Some(item) => {
                push_prose(before, &spellings, &mut text);
                item.found = Some(Span::new(text.len(), text.len() + item.text.len()));
                text.push_str(item.text);
            }
            None if after.starts_with(char::is_alphanumeric) => push_prose(before, &spellings, &mut text),
            // What is taken out takes the space before it along.
            None => push_prose(before.trim_end_matches(is_space), &spellings, &mut text),
        }
    }
    push_prose(&hypothesis[done..], &spellings, &mut text);
    placement::put_back(&text, &items, out);
    Outcome { counts, is_empty: text.is_empty() }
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

/// Appends text that the model wrote, with the source's spelling for each respelled word that it copied.
fn push_prose(prose: &str, spellings: &HashMap<&str, &str>, text: &mut String) {
    let prose = if text.is_empty() { prose.trim_start_matches(is_space) } else { prose };
    if spellings.is_empty() {
        return text.push_str(prose);
    }
    let is_boundary = |c: char| !c.is_alphabetic() || !Spacing::of_char(c).is_spaced();
    for piece in prose.split_inclusive(is_boundary) {
        let word = piece.trim_end_matches(is_boundary);
        // A name may have gained the `s` of a genitive.
        let copied =
            [Some(word), word.strip_suffix('s')].into_iter().flatten().find_map(|it| spellings.get_key_value(it));
        match copied {
            Some((seen, original)) => text.extend([original, &piece[seen.len()..]]),
            None => text.push_str(piece),
        }
    }
}
