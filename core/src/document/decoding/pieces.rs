//! A translated segment as a list of what is to be written: text to escape, and markup to copy.

use std::borrow::Cow;

use foldhash::HashMap;

use super::translated::{Insert, Translated};
use crate::document::escape::Edges;
use crate::document::layout::{Part, Role, SegmentLayout};
use crate::document::spacing::Spacing;
use crate::text::Span;

pub enum Piece<'a> {
    Text(Cow<'a, str>),
    /// Bytes of the layout's source.
    Markup(Span, Edges),
    LineBreak(&'a str),
}

impl Piece<'_> {
    pub fn text<'s>(&'s self, source: &'s str) -> &'s str {
        match self {
            Self::Text(text) => text,
            Self::Markup(span, _) => &source[span.range()],
            Self::LineBreak(text) => text,
        }
    }
}

/// No piece is empty, and no text follows another, since how text is escaped depends on its neighbours.
pub fn of<'a>(segment: &'a SegmentLayout, translated: &'a Translated) -> Vec<Piece<'a>> {
    let spellings: HashMap<_, _> = segment.respelled.iter().map(|word| (&*word.seen, &*word.text)).collect();
    let (text, mut pieces, mut done) = (&translated.text, Vec::new(), 0);
    for (range, insert) in &translated.inserts {
        push(Piece::Text(respelled(&text[done..range.start.max(done)], &spellings)), &mut pieces);
        done = range.end.max(done);
        push(piece(segment, *insert), &mut pieces);
    }
    push(Piece::Text(respelled(&text[done..], &spellings)), &mut pieces);
    pieces
}

fn piece<'a>(segment: &'a SegmentLayout, insert: Insert) -> Piece<'a> {
    match insert {
        Insert::Protected(index) => match (&segment.protected[index].target, &segment.protected[index].text) {
            (Some(text), _) | (None, Part::Text(text)) => Piece::Text(Cow::Borrowed(text)),
            (None, &Part::Bytes(span)) => Piece::Markup(span, Edges { opens: true, closes: true }),
        },
        Insert::Tag(index) => {
            let tag = &segment.tags[index];
            Piece::Markup(tag.text, Edges { opens: tag.role != Role::Close, closes: tag.role != Role::Open })
        }
        Insert::LineBreak(index) => Piece::LineBreak(&segment.line_breaks[index].text),
        Insert::Space => Piece::Text(" ".into()),
    }
}

fn push<'a>(piece: Piece<'a>, pieces: &mut Vec<Piece<'a>>) {
    match (pieces.last_mut(), piece) {
        (_, Piece::Text(text)) if text.is_empty() => {}
        (Some(Piece::Text(last)), Piece::Text(text)) => last.to_mut().push_str(&text),
        // Tags that were neighbours in the source, such as the two of `***`, stay one piece.
        (Some(Piece::Markup(last, edges)), Piece::Markup(span, own)) if last.end == span.start && *edges == own => {
            last.end = span.end;
        }
        (_, piece) => pieces.push(piece),
    }
}

/// Text that the model wrote, with the source's spelling for each respelled word that it copied.
fn respelled<'t>(text: &'t str, spellings: &HashMap<&str, &str>) -> Cow<'t, str> {
    if spellings.is_empty() {
        return text.into();
    }
    let is_boundary = |c: char| !c.is_alphabetic() || !Spacing::of_char(c).is_spaced();
    let pieces = text.split_inclusive(is_boundary).flat_map(|piece| {
        let word = piece.trim_end_matches(is_boundary);
        // A name may have gained the `s` of a genitive.
        let copied =
            [Some(word), word.strip_suffix('s')].into_iter().flatten().find_map(|it| spellings.get_key_value(it));
        copied.map_or([piece, ""], |(seen, original)| [original, &piece[seen.len()..]])
    });
    pieces.collect::<String>().into()
}
