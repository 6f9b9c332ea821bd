//! Cuts a word into the longest pieces of a vocabulary, from the left.

use super::word_cache::NewWords;
use super::{Greedy, Node, Trie};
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
    /// The token's length. It saturates, since a longer token is never cached.
    pub bytes: u8,
    pub starts_word: bool,
}

impl Shape {
    #[inline]
    pub fn new(bytes: usize, starts_word: bool) -> Self {
        Self { bytes: bytes.try_into().unwrap_or(u8::MAX), starts_word }
    }
}

pub struct WordPiece {
    trie: Trie<u32>,
    /// The trie's node after [`CONTINUATION`].
    continuation: Option<Node>,
    shapes: Vec<Shape>,
    unknown: u32,
    max_chars: usize,
}

/// Buffers for cutting many words at once.
#[derive(Default)]
pub struct Workspace {
    greedy: Greedy<u32>,
    /// For each word in `greedy`, its index among the new words.
    indexes: Vec<usize>,
    ids: Vec<u32>,
}

impl WordPiece {
    /// `tokens` come in the order of their ids. An empty one is never found.
    pub fn new<'t>(tokens: impl Iterator<Item = &'t str> + Clone, unknown: u32, max_chars: usize) -> Self {
        let trie = Trie::new(tokens.clone().zip(0..));
        let shape = |token: &str| {
            let rest = token.strip_prefix(CONTINUATION);
            Shape::new(rest.unwrap_or(token).len(), rest.is_none())
        };
        let continuation = trie.walk(CONTINUATION).map(|(node, _)| node);
        Self { trie, continuation, shapes: tokens.map(shape).collect(), unknown, max_chars }
    }

    #[inline]
    pub fn shape(&self, id: u32) -> Shape {
        self.shapes[id as usize]
    }

    /// Replaces `pieces` by the ids and spans of `word`. A word that is too long, or that pieces do not
    /// cover, is the unknown token as a whole.
    #[inline]
    pub fn cut(&self, word: &[impl Letter], pieces: &mut Vec<(u32, Span)>) {
        pieces.clear();
        if word.len() > self.max_chars || self.cover(word, pieces).is_none() {
            pieces.clear();
            pieces.push((self.unknown, span(word)));
        }
    }

    /// Cuts those `new_words` of `text` that `letter` takes every character of, spaces before them aside,
    /// and caches them with `payload`. Unknown words are left out.
    pub fn cache_words(
        &self,
        text: &str,
        new_words: &mut NewWords,
        letter: impl Fn(char) -> Option<char>,
        payload: u16,
        work: &mut Workspace,
    ) {
        let (Some(continuation), Workspace { greedy, indexes, ids }) = (self.continuation, work) else { return };
        let letters = |index| text[new_words.range(index)].trim_start_matches(' ').chars().map(&letter);
        greedy.clear();
        indexes.clear();
        indexes.extend((0..new_words.len()).filter(|&index| greedy.add(&self.trie, letters(index))));
        greedy.run(&self.trie, continuation);
        for (number, &index) in indexes.iter().enumerate() {
            if greedy.keys(number, ids).is_some_and(|chars| chars <= self.max_chars) {
                new_words.insert(index, ids, payload);
            }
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
