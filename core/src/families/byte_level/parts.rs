//! Cuts Chinese, Japanese and Korean words where no token reaches across.
//!
//! Such a "word" is a whole clause, and seldom comes twice. Its parts do, and so they can be cached.

use std::ops::RangeInclusive;

use crate::algorithms::Neighbours;
use crate::text::Span;

/// The first bytes of those scripts' characters, which all take three.
const LEADS: RangeInclusive<u8> = 0xe3..=0xef;
const CHAR_BYTES: usize = 3;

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

    #[inline]
    pub fn cut<'a>(&self, text: &[u8], words: &'a [Span], parts: &'a mut Vec<Span>) -> &'a [Span] {
        if !text.iter().fold(false, |any, byte| any | LEADS.contains(byte)) {
            return words;
        }
        parts.clear();
        for word in words {
            // A word that ends in ASCII, as most do among many texts, is seldom worth cutting.
            if text[word.range()].last().is_none_or(u8::is_ascii) {
                parts.push(*word);
                continue;
            }
            let (Span { mut start, end }, mut at) = (*word, word.start as usize + CHAR_BYTES);
            while at < end as usize {
                let is_lead = LEADS.contains(&text[at]);
                if is_lead && !self.is_crossed(&text[at - CHAR_BYTES..at], &text[at..at + CHAR_BYTES]) {
                    parts.push(Span { start, end: at as u32 });
                    start = at as u32;
                }
                at += if is_lead { CHAR_BYTES } else { 1 };
            }
            parts.push(Span { start, end });
        }
        parts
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
