//! Cuts a word into the longest pieces of a vocabulary, from the left.

use super::words::Letter;
use crate::parts::{Node, Trie, Vocabulary};
use crate::text::Span;

/// Starts a piece that continues a word.
pub const CONTINUATION: &str = "##";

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
    pub fn new(vocabulary: &Vocabulary, unknown: u32, max_chars: usize) -> Self {
        let trie = Trie::new(vocabulary.tokens().zip(0..));
        let shape = |token: &str| {
            let rest = token.strip_prefix(CONTINUATION);
            Shape { bytes: rest.unwrap_or(token).len() as u32, starts_word: rest.is_none() }
        };
        let continuation = trie.walk(CONTINUATION).map(|(node, _)| node);
        Self { trie, continuation, shapes: vocabulary.tokens().map(shape).collect(), unknown, max_chars }
    }

    #[inline]
    pub fn shape(&self, id: u32) -> Shape {
        self.shapes[id as usize]
    }

    /// Replaces `pieces` by the ids and spans of `word`. One that is too long, or that pieces do not
    /// cover, is the unknown token as a whole.
    #[inline]
    pub fn cut(&self, word: &[Letter], pieces: &mut Vec<(u32, Span)>) {
        pieces.clear();
        if word.len() > self.max_chars || self.cover(word, pieces).is_none() {
            pieces.clear();
            pieces.push((self.unknown, span(word)));
        }
    }

    #[inline]
    fn cover(&self, mut rest: &[Letter], pieces: &mut Vec<(u32, Span)>) -> Option<()> {
        let mut from = Some(self.trie.root());
        while !rest.is_empty() {
            let (len, id) = self.trie.longest_from(from?, rest.iter().map(|letter| letter.c))?;
            pieces.push((id, span(&rest[..len])));
            (from, rest) = (self.continuation, &rest[len..]);
        }
        Some(())
    }
}

fn span(letters: &[Letter]) -> Span {
    Span { start: letters[0].span.start, end: letters[letters.len() - 1].span.end }
}
