//! Turns a segmentation into tokens: finds their offsets, and deals with the unknown ones.
//!
//! An unknown character comes as [`UNKNOWN`], or else already as the pieces of its bytes. Each of those has the
//! length zero, and stands for one byte of the text.

use std::ops::Range;

use super::SentencePiece;
use super::pieces::{Fallback, MARKER};
use crate::algorithms::unigram::{UNKNOWN, has_unknown};
use crate::model::Tokens;
use crate::text::{AlignedString, Span};

impl SentencePiece {
    /// `text` is normalized. Its `alignment` is only read if positions are wanted.
    #[inline]
    pub(super) fn emit(&self, text: &str, alignment: &AlignedString, segments: &[u32], tokens: &mut Tokens) {
        if !tokens.positions.are_wanted() && !has_unknown(segments) {
            return tokens.ids.extend_from_slice(segments);
        }
        self.emit_each(text, alignment, segments, tokens);
    }

    fn emit_each(&self, text: &str, normalized: &AlignedString, mut segments: &[u32], tokens: &mut Tokens) {
        let (mut locator, mut at) = (Locator::new(self, normalized, tokens), 0);
        loop {
            let known = segments.iter().map_while(|&id| self.pieces.lens.get(id as usize));
            if tokens.positions.are_wanted() {
                for &len in known.take_while(|&&len| len > 0) {
                    let (span, word) = locator.locate(at..at + usize::from(len));
                    tokens.push(segments[0], span, word);
                    (at, segments) = (at + usize::from(len), &segments[1..]);
                }
            } else {
                let count = known.map(|&len| at += usize::from(len).max(1)).count();
                tokens.ids.extend_from_slice(&segments[..count]);
                segments = &segments[count..];
            }
            if segments.is_empty() {
                return;
            }
            let (count, len) = self.first_unknown(&text[at..], segments);
            self.emit_unknown(&text[at..at + len], locator.locate(at..at + len), tokens);
            (at, segments) = (at + len, &segments[count..]);
        }
    }

    /// How many of `segments`, and how many bytes of `text`, the unknown text at their start takes.
    fn first_unknown(&self, text: &str, segments: &[u32]) -> (usize, usize) {
        let extend = |len: usize| len + self.algorithm.first_unit(&text[len..]).len();
        match self.pieces.fallback {
            // A run of unknown text is one token.
            Fallback::Unknown(_) => segments
                .iter()
                .take_while(|&&id| id == UNKNOWN)
                .fold((0, 0), |(count, len), _| (count + 1, extend(len))),
            Fallback::Bytes(_) if segments[0] == UNKNOWN => (1, extend(0)),
            Fallback::Bytes(_) => (extend(0), extend(0)),
        }
    }

    fn emit_unknown(&self, text: &str, (span, word): (Span, u32), tokens: &mut Tokens) {
        match &self.pieces.fallback {
            Fallback::Unknown(id) => {
                tokens.push(*id, span, word);
                tokens.set_last_text(|token| token.extend(self.marked(text)));
            }
            Fallback::Bytes(ids) => {
                for c in self.marked(text) {
                    for byte in c.encode_utf8(&mut [0; 4]).bytes() {
                        tokens.push(ids[usize::from(byte)], Span { end: span.start, ..span }, word);
                    }
                }
                // Only the last byte covers any text.
                if let Some(last) = tokens.positions.offsets.as_mut().and_then(|offsets| offsets.last_mut()) {
                    *last = span;
                }
            }
        }
    }

    /// Normalized text as the library writes it.
    fn marked(&self, text: &str) -> impl Iterator<Item = char> {
        text.chars().map(|c| if c == self.pieces.marker { MARKER } else { c })
    }
}

/// Finds the span and the word of each token in turn, as far as they are wanted.
struct Locator<'a> {
    normalized: &'a AlignedString,
    wants_offsets: bool,
    wants_words: bool,
    space_ends_word: bool,
    word: u32,
}

impl<'a> Locator<'a> {
    fn new(model: &SentencePiece, normalized: &'a AlignedString, tokens: &Tokens) -> Self {
        let (wants_offsets, wants_words) = (tokens.positions.wants_offsets(), tokens.positions.word_ids.is_some());
        Self { normalized, wants_offsets, wants_words, space_ends_word: model.space_ends_word, word: 0 }
    }

    #[inline]
    fn locate(&mut self, Range { start, end }: Range<usize>) -> (Span, u32) {
        if self.wants_words && start > 0 {
            let edge = start - usize::from(self.space_ends_word);
            self.word += u32::from(self.normalized.as_str().as_bytes()[edge] == b' ');
        }
        let origin = |at| if self.wants_offsets { self.normalized.origin(at) } else { 0 };
        (Span { start: origin(start), end: origin(end) }, self.word)
    }
}
