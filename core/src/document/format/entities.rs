//! HTML's character references, which WebVTT has too.

use std::ops::Range;
use std::sync::LazyLock;

use html5gum::{Token, Tokenizer};
use regex::Regex;

use super::builder::Piece;

static REFERENCE: LazyLock<Regex> = LazyLock::new(|| Regex::new("&#?[A-Za-z0-9]+;?").expect("a test compiles it"));

/// A `range` of `source`, cut at its references.
pub fn pieces(source: &str, range: Range<usize>) -> impl Iterator<Item = Piece> {
    let (start, text, mut done) = (range.start, &source[range.clone()], range.start);
    let found = text.contains('&').then(|| REFERENCE.find_iter(text)).into_iter().flatten();
    let decoded = found.filter_map(move |it| Some((start + it.start()..start + it.end(), decode(it.as_str())?)));
    decoded.map(Some).chain([None]).flat_map(move |reference| {
        let next = reference.as_ref().map_or(range.end..range.end, |(range, _)| range.clone());
        let before = std::mem::replace(&mut done, next.end)..next.start;
        [(before, None)].into_iter().chain(reference.map(|(range, text)| (range, Some(text))))
    })
}

/// `None` for what only looks like a reference, as in `R&D`.
fn decode(reference: &str) -> Option<String> {
    let text = Tokenizer::new(reference).flatten().find_map(|token| match token {
        Token::String(text) => String::from_utf8(text.value.0).ok(),
        _ => None,
    });
    text.filter(|text| text != reference)
}
