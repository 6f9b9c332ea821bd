//! Plain text, whose lines are joined where it is hard-wrapped.
//!
//! A paragraph is taken for hard-wrapped if a sentence plainly goes on past a full line. A line is
//! full if the next word would have made it about the longest. A list of short lines has none.

use std::ops::{Range, RangeInclusive};
use std::sync::LazyLock;

use regex::Regex;

use super::prose::{LineBreak, Prose};
use crate::document::characters::is_unspaced;
use crate::document::offset_map::Rewritten;
use crate::document::whitespace::{is_hard_break, is_space, trim};
use crate::text::Span;

/// The widths that text is wrapped at.
const WIDTHS: RangeInclusive<usize> = 40..=120;

/// No sentence or heading ends in one of these, in the languages that have them.
const NEVER_LAST: &str = "and at by das de del dem den der des die du eine einem einen einer el et for from la le les of \
    or the to und von with y zum zur";

/// A bullet, a number, a `Subject:` or a `>>tag<<`.
static ITEM: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r"^(?:(?:[-*+•–—#]+|\(?(?:[0-9]{1,3}|[a-z])[.)]|[A-Z][A-Za-z-]*:) |>>\w+<<)")
        .expect("a test compiles it")
});

struct Line<'s> {
    /// Without the white space and the marks of quotation around it.
    text: &'s str,
    start: usize,
    /// How many `>` quote it.
    quotes: usize,
}

pub fn read(source: &str, join_lines: Option<bool>) -> Prose<'_> {
    let (mut joints, mut paragraph) = (Vec::new(), Vec::<Line>::new());
    let all = lines(source).map(|range| Line::new(source, range)).take_while(|_| join_lines != Some(false));
    for line in all.chain([Line { text: "", start: 0, quotes: 0 }]) {
        if line.text.is_empty() || paragraph.last().is_some_and(|last| last.quotes != line.quotes) {
            joints.extend(self::joints(&paragraph, join_lines == Some(true)));
            paragraph.clear();
        }
        paragraph.extend((!line.text.is_empty()).then_some(line));
    }
    if joints.is_empty() {
        return Prose::plain(source.into());
    }
    let Rewritten { text, map } = Rewritten::edit(source, joints.iter().cloned());
    let mut removed = 0;
    let line_breaks = joints.into_iter().map(|(origin, gap)| {
        let at = (origin.start - removed) as u32;
        removed += origin.len() - gap.len();
        LineBreak { at, origin: Span::new(origin.start, origin.end) }
    });
    Prose { text: text.into(), map, line_breaks: line_breaks.collect(), ..Prose::default() }.of(source)
}

/// Each line, without the white space at its ends.
pub fn lines(source: &str) -> impl Iterator<Item = Range<usize>> {
    let ends = memchr::memchr2_iter(b'\n', b'\r', source.as_bytes()).filter(|&at| !source[at..].starts_with("\r\n"));
    let mut start = 0;
    ends.chain([source.len()])
        .map(move |end| trim(source, std::mem::replace(&mut start, end + 1)..end).map_or(end..end, Span::range))
}

/// What a line break between two lines stands for.
pub fn gap(line: &str, next: &str) -> &'static str {
    if line.ends_with(is_unspaced) && next.starts_with(is_unspaced) { "" } else { " " }
}

/// The line breaks of a paragraph that are inside its text, each with what it stands for.
fn joints(paragraph: &[Line], joins_all: bool) -> Vec<(Range<usize>, &'static str)> {
    let pairs = || paragraph.array_windows::<2>();
    let is_candidate = |[line, next]: &[Line; 2]| line.goes_on(next, paragraph.last().is_some_and(Line::is_finished));
    if !joins_all && !pairs().any(is_candidate) {
        return Vec::new();
    }
    // A long address makes a line longer than the others were allowed to be.
    let longest =
        paragraph.iter().filter(|line| line.text.contains(|c| c == ' ' || is_unspaced(c))).map(|it| width(it.text));
    let longest = longest.max().unwrap_or(0);
    let is_wrapped = |[line, next]: &[Line; 2]| {
        let word = next.text.split(|c| is_space(c) || is_unspaced(c)).next().unwrap_or_default();
        let is_table = line.text.contains(is_hard_break) || next.text.contains(is_hard_break);
        5 * (width(line.text) + 1 + width(word)) > 4 * longest && !is_table && !ITEM.is_match(next.text)
    };
    let is_plain = WIDTHS.contains(&longest) && pairs().any(|pair| is_candidate(pair) && is_wrapped(pair));
    let joined = pairs().filter(|pair| joins_all || is_plain && is_wrapped(pair));
    joined.map(|[line, next]| (line.start + line.text.len()..next.start, gap(line.text, next.text))).collect()
}

impl<'s> Line<'s> {
    fn new(source: &'s str, range: Range<usize>) -> Self {
        let line = &source[range.clone()];
        let is_tag = line.starts_with(">>") && line.split(' ').next().is_some_and(|word| word.contains("<<"));
        let text = if is_tag { line } else { line.trim_start_matches(['>', ' ']) };
        Self { text, start: range.end - text.len(), quotes: line[..line.len() - text.len()].matches('>').count() }
    }

    fn is_finished(&self) -> bool {
        self.text.trim_end_matches(['"', '\'', '”', '’', '»', ')', '」']).ends_with(|c| ".!?:;…。！？।؟".contains(c))
    }

    /// Whether its sentence plainly goes on in the `next`. A list has no closing stop, and where a
    /// script has no capitals, nothing else tells.
    fn goes_on(&self, next: &Self, paragraph_is_finished: bool) -> bool {
        let continues = |c: char| c.is_lowercase() || paragraph_is_finished && c.is_alphabetic() && !c.is_uppercase();
        let last_word = self.text.rsplit(' ').next().unwrap_or_default();
        let is_open = last_word.ends_with(',') || NEVER_LAST.split(' ').any(|word| word == last_word);
        is_open || !self.is_finished() && next.text.starts_with(continues)
    }
}

fn width(text: &str) -> usize {
    text.chars().map(|c| 1 + usize::from(is_unspaced(c))).sum()
}
