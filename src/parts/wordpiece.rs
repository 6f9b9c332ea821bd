//! Cuts a word into the longest pieces of a vocabulary, from the left.

use super::{Node, Trie};
use crate::text::Span;

/// Starts a piece that continues a word.
pub const CONTINUATION: &str = "##";

/// A character of a word, and where in the text it came from.
pub trait Letter {
    fn char(&self) -> char;
    fn span(&self) -> Span;
}

/// How a token usually stands in a text.
#[derive(Clone, Copy, PartialEq)]
pub struct Shape {
    pub bytes: u32,
    pub starts_word: bool,
}

pub struct WordPiece {
    trie: Trie<u32>,
    /// The trie's node after [`CONTINUATION`].
    continuation: Option<Node>,
    shapes: Vec<Shape>,
    unknown: u32,
    max_chars: usize,
}

impl WordPiece {
    /// `tokens` come in the order of their ids. An empty one is never found.
    pub fn new<'t>(tokens: impl Iterator<Item = &'t str> + Clone, unknown: u32, max_chars: usize) -> Self {
        let trie = Trie::new(tokens.clone().zip(0..));
        let shape = |token: &str| {
            let rest = token.strip_prefix(CONTINUATION);
            Shape { bytes: rest.unwrap_or(token).len() as u32, starts_word: rest.is_none() }
        };
        let continuation = trie.walk(CONTINUATION).map(|(node, _)| node);
        Self { trie, continuation, shapes: tokens.map(shape).collect(), unknown, max_chars }
    }

    #[inline]
    pub fn shape(&self, id: u32) -> Shape {
        self.shapes[id as usize]
    }

    /// Replaces `pieces` by the ids and spans of `word`. One that is too long, or that pieces do not
    /// cover, is the unknown token as a whole.
    #[inline]
    pub fn cut(&self, word: &[impl Letter], pieces: &mut Vec<(u32, Span)>) {
        pieces.clear();
        if word.len() > self.max_chars || self.cover(word, pieces).is_none() {
            pieces.clear();
            pieces.push((self.unknown, span(word)));
        }
    }

    #[inline]
    fn cover(&self, mut rest: &[impl Letter], pieces: &mut Vec<(u32, Span)>) -> Option<()> {
        let mut from = Some(self.trie.root());
        while !rest.is_empty() {
            let (len, id) = self.trie.longest_from(from?, rest.iter().map(Letter::char))?;
            pieces.push((id, span(&rest[..len])));
            (from, rest) = (self.continuation, &rest[len..]);
        }
        Some(())
    }
}

fn span(letters: &[impl Letter]) -> Span {
    Span { start: letters[0].span().start, end: letters[letters.len() - 1].span().end }
}
