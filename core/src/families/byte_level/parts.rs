//! Cuts Chinese, Japanese and Korean words where no token reaches across.
//!
//! Such a "word" is a whole clause, and seldom comes twice. Its parts do, and so they can be cached.

use std::ops::RangeInclusive;

use crate::algorithms::Neighbours;
use crate::text::Span;

/// The first bytes of those scripts' characters, which all take three.
const LEADS: RangeInclusive<u8> = 0xe3..=0xef;
const CHAR_BYTES: usize = 3;

/// Whether so much of `text` is in those scripts that it pays to cut it into parts.
#[inline]
pub fn are_needed(text: &str) -> bool {
    let count =
        |bytes: &[u8]| usize::from(bytes.iter().fold(0u8, |count, byte| count + u8::from(LEADS.contains(byte))));
    text.as_bytes().chunks(128).map(count).sum::<usize>() * CHAR_BYTES > text.len() / 8
}

/// What tokens have of the two characters around such a character's start: the last bytes of
/// one, and the first of the other.
pub struct Crossings(Neighbours);

impl Crossings {
    pub fn new<'t>(tokens: impl Iterator<Item = &'t [u8]>) -> Self {
        let mut pairs = Neighbours::default();
        for token in tokens {
            for (before, after) in
                (1..token.len()).filter(|&at| LEADS.contains(&token[at])).map(|at| token.split_at(at))
            {
                let before = &before[before.len().saturating_sub(CHAR_BYTES)..];
                pairs.insert(number(before), number(&after[..after.len().min(CHAR_BYTES)]));
            }
        }
        Self(pairs)
    }

    /// Appends the parts of the `words` of `text`, which is at the byte `offset` of a longer one.
    #[inline]
    pub fn cut(&self, text: &[u8], offset: usize, words: &[Span], parts: &mut Vec<Span>) {
        if !text.iter().fold(false, |any, byte| any | LEADS.contains(byte)) {
            return parts.extend_from_slice(words);
        }
        for &Span { mut start, end } in words {
            let (first, word) = (start as usize, &text[start as usize - offset..end as usize - offset]);
            let mut at = CHAR_BYTES;
            while at < word.len() {
                let is_lead = LEADS.contains(&word[at]);
                if is_lead && !self.is_crossed(&word[at - CHAR_BYTES..at], &word[at..at + CHAR_BYTES]) {
                    parts.push(Span::new(start as usize, first + at));
                    start = (first + at) as u32;
                }
                at += if is_lead { CHAR_BYTES } else { 1 };
            }
            parts.push(Span { start, end });
        }
    }

    #[inline]
    fn is_crossed(&self, before: &[u8], after: &[u8]) -> bool {
        let (before, after) = (number(before), number(after));
        let ends = [before, before & 0xffff, before & 0xff];
        let crosses = |start: u32| ends.iter().fold(false, |any, &end| any | self.0.may_contain(end, start));
        crosses(after) | crosses(after >> 8) | crosses(after >> 16)
    }
}

#[inline]
fn number(bytes: &[u8]) -> u32 {
    bytes.iter().fold(0, |number, &byte| number << 8 | u32::from(byte))
}
