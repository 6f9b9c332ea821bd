//! Turns a segmentation into tokens: finds their offsets, and deals with the unknown ones.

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
        match &self.pieces.fallback {
            _ if tokens.positions.are_wanted() => self.emit_each(text, alignment, segments, tokens),
            _ if !has_unknown(segments) => tokens.ids.extend_from_slice(segments),
            Fallback::Bytes(byte_ids) => self.emit_with_bytes(text, segments, byte_ids, &mut tokens.ids),
            Fallback::Unknown(_) => self.emit_each(text, alignment, segments, tokens),
        }
    }

    /// [`Self::emit_each`] without positions. A small vocabulary spells much of a Chinese text in bytes.
    fn emit_with_bytes(&self, mut text: &str, segments: &[u32], byte_ids: &[u32; 256], ids: &mut Vec<u32>) {
        let mut at = 0;
        for &id in segments {
            if id != UNKNOWN {
                at += usize::from(self.pieces.lens[id as usize]);
                ids.push(id);
                continue;
            }
            let unit = self.algorithm.first_unit(&text[at..]);
            (text, at) = (&text[at + unit.len()..], 0);
            let spell = |byte: u8| byte_ids[usize::from(byte)];
            for byte in unit.bytes() {
                match char::from(byte) == self.pieces.marker {
                    true => ids.extend(MARKER.encode_utf8(&mut [0; 4]).bytes().map(spell)),
                    false => ids.push(spell(byte)),
                }
            }
        }
    }

    fn emit_each(&self, text: &str, normalized: &AlignedString, segments: &[u32], tokens: &mut Tokens) {
        let mut locator = Locator::new(self, normalized, tokens);
        let mut segments = segments.iter().copied().peekable();
        let mut at = 0;
        while let Some(id) = segments.next() {
            let start = at;
            if id != UNKNOWN {
                at += usize::from(self.pieces.lens[id as usize]);
                let (span, word) = locator.locate(start..at);
                tokens.push(id, span, word);
                continue;
            }
            at += self.algorithm.first_unit(&text[at..]).len();
            match &self.pieces.fallback {
                Fallback::Unknown(id) => {
                    // A run of unknown text is one token, which keeps its text.
                    while segments.next_if_eq(&UNKNOWN).is_some() {
                        at += self.algorithm.first_unit(&text[at..]).len();
                    }
                    let (span, word) = locator.locate(start..at);
                    tokens.push(*id, span, word);
                    tokens.set_last_text(|token| token.extend(self.marked(&text[start..at])));
                }
                Fallback::Bytes(ids) => {
                    let (span, word) = locator.locate(start..at);
                    for c in self.marked(&text[start..at]) {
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
