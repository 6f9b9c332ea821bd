//! Arranges a segment's inline elements in its translation, so that the markup is always valid.
//!
//! Siblings may change their order, but they never overlap, and each stays inside its parent. An
//! element that began in an earlier segment starts with this one, and one that goes on ends with it.

use std::mem;

use crate::document::characters::is_unspaced;
use crate::document::layout::{Role, TagLayout};
use crate::document::whitespace::is_space;
use crate::text::Span;

/// `open` and `close` are indexes of tags, and are the same for an empty one.
#[derive(Default)]
pub struct Element {
    pub open: Option<usize>,
    pub close: Option<usize>,
    children: Vec<Element>,
}

/// Where a tag goes.
pub struct Placed {
    pub tag: usize,
    pub at: usize,
    /// Whether its element could not have the place that was wished for it.
    pub is_moved: bool,
}

/// Gives the place wished for each of some siblings, whose parent has this span.
pub type Wish<'w> = dyn Fn(&[Element], Span) -> Vec<Span> + 'w;

/// The tags in the order in which they are to be written.
pub fn arrange(tags: &[TagLayout], text: &str, wish: &Wish) -> Vec<Placed> {
    let mut arranger = Arranger { text, wish, placed: Vec::with_capacity(tags.len()) };
    arranger.place(&tree(tags), Span::new(0, text.len()));
    arranger.placed
}

impl Element {
    pub fn is_empty_tag(&self) -> bool {
        self.open == self.close
    }
}

fn tree(tags: &[TagLayout]) -> Vec<Element> {
    // Each open element, with the siblings before it.
    let (mut open, mut siblings) = (Vec::new(), Vec::new());
    let close = |open: Option<(usize, Vec<Element>)>, close, siblings: &mut Vec<Element>| {
        let (open, earlier) = open.unzip();
        let children = mem::replace(siblings, earlier.unwrap_or_default());
        siblings.push(Element { open, close, children });
    };
    for (index, tag) in tags.iter().enumerate() {
        match tag.role {
            Role::Open => open.push((index, mem::take(&mut siblings))),
            Role::Close => close(open.pop(), Some(index), &mut siblings),
            Role::Empty => siblings.push(Element { open: Some(index), close: Some(index), children: Vec::new() }),
        }
    }
    open.into_iter().rev().for_each(|unclosed| close(Some(unclosed), None, &mut siblings));
    siblings
}

struct Arranger<'a> {
    text: &'a str,
    wish: &'a Wish<'a>,
    placed: Vec<Placed>,
}

impl Arranger<'_> {
    fn place(&mut self, siblings: &[Element], parent: Span) {
        if siblings.is_empty() {
            return;
        }
        let mut wishes: Vec<_> = siblings.iter().zip((self.wish)(siblings, parent)).collect();
        wishes
            .sort_by_key(|(element, wish)| (element.open.is_some(), element.close.is_none(), wish.start.min(wish.end)));
        let mut done = parent.start;
        for (index, &(element, wish)) in wishes.iter().enumerate() {
            let (low, high) = (wish.start.min(wish.end), wish.start.max(wish.end));
            let start = if element.open.is_some() { low.clamp(done, parent.end) } else { parent.start };
            let end = if element.close.is_some() { high.clamp(start, parent.end) } else { parent.end };
            let mut span = Span { start, end };
            if !element.is_empty_tag() {
                let next = wishes.get(index + 1).map_or(parent.end, |(_, next)| next.start.min(next.end));
                span = self.with_text(element, span, Span { start: done, end: next.clamp(end, parent.end) });
            }
            let wished = Span { start: element.open.map_or(start, |_| low), end: element.close.map_or(end, |_| high) };
            let is_moved = wish.start > wish.end || !element.is_empty_tag() && self.trim(wished) != self.trim(span);
            self.placed.extend(element.open.map(|tag| Placed { tag, at: span.start as usize, is_moved }));
            self.place(&element.children, span);
            let close = element.close.filter(|_| !element.is_empty_tag());
            self.placed.extend(close.map(|tag| Placed { tag, at: span.end as usize, is_moved }));
            done = span.end;
        }
    }

    /// `span` without the white space inside its tags. If it has no text, it takes a word of the `free`
    /// text around it, since a link that has none cannot be followed.
    fn with_text(&self, element: &Element, span: Span, free: Span) -> Span {
        let is_break = |c| is_space(c) || is_unspaced(c);
        let next = self.trim(Span { start: span.end, ..free }).filter(|_| element.close.is_some()).map(|rest| {
            let text = &self.text[rest.range()];
            let len = text.find(is_break).unwrap_or(text.len()).max(text.ceil_char_boundary(1));
            Span { end: rest.start + len as u32, ..rest }
        });
        let previous = self.trim(Span { end: span.start, ..free }).filter(|_| element.open.is_some()).map(|rest| {
            let text = &self.text[rest.range()];
            let start = text.trim_end_matches(|c| !is_break(c)).len().min(text.floor_char_boundary(text.len() - 1));
            Span { start: rest.start + start as u32, ..rest }
        });
        let is_word = |word: &Span| self.text[word.range()].contains(char::is_alphanumeric);
        let found =
            self.trim(span).or(next.filter(is_word)).or(previous).or(next).unwrap_or(Span { end: span.start, ..span });
        Span {
            start: element.open.map_or(span.start, |_| found.start),
            end: element.close.map_or(span.end, |_| found.end),
        }
    }

    fn trim(&self, span: Span) -> Option<Span> {
        crate::document::whitespace::trim(self.text, span.range())
    }
}
