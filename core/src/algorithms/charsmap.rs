//! SentencePiece's compiled normalization rules: a Darts-clone trie over bytes, whose values point at
//! NUL-terminated replacements. Every read is checked, so a damaged map cannot panic.

use std::ops::RangeInclusive;

use foldhash::HashSet;

use crate::text::CharMap;
use crate::text::scan::{self, Shifter};

/// The character is rewritten by itself.
const TRIGGERS: u8 = 1;
/// The character is the second of some rule.
const FOLLOWS: u8 = 2;
/// Real maps have under 100,000 beginnings of two characters; one with a cycle may have billions.
const MAX_RULE_BEGINNINGS: usize = 2_000_000;
const DAMAGED: &str = "the model's normalization rules (`precompiled_charsmap`) are damaged; download the model again";

/// A node of the trie: the index around which its children lie.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct State(usize);

pub struct CharsMap {
    units: Vec<u32>,
    replacements: String,
}

/// The characters at which a rule can first be seen to apply. Most texts have none.
pub struct Triggers {
    flags: CharMap<u8>,
    /// First bytes that no flagged character has: those around ASCII's, Cyrillic's and Chinese's. Each may be empty.
    inert_bytes: [RangeInclusive<u8>; 3],
}

impl Triggers {
    fn new(flags: CharMap<u8>) -> Self {
        // A byte that starts no character ends a range.
        let mut is_inert: [bool; 256] = std::array::from_fn(|byte| matches!(byte, 0x20..0x7F | 0xC2..0xF0));
        for c in ('\0'..='\u{FFFF}').filter(|&c| flags.get(c) != 0) {
            is_inert[usize::from(c.encode_utf8(&mut [0; 3]).as_bytes()[0])] = false;
        }
        let around = |byte: u8| {
            let is_inert = |byte: &u8| is_inert[usize::from(*byte)];
            let (first, last) =
                ((0..=byte).rev().take_while(is_inert).last(), (byte..=u8::MAX).take_while(is_inert).last());
            first.unwrap_or(byte + 1)..=last.unwrap_or(byte)
        };
        Self { inert_bytes: [b'a', 0xD0, 0xE5].map(around), flags }
    }

    /// The length of a prefix of `text` that no rule changes, whatever follows, and that has no two spaces in a row.
    #[inline]
    pub fn inert_len(&self, text: &str) -> usize {
        let bytes = text.as_bytes();
        let clean = if self.inert_bytes[0] == (b' '..=b'~') { scan::clean_ascii_len(bytes) } else { 0 };
        if clean == text.len() {
            return clean;
        }
        let (start, mut spaces_before) = (clean.saturating_sub(1), Shifter::default());
        let doubtful = scan::positions(&bytes[start..], |block| {
            let spaces = block.within([b' '..=b' ']);
            !(block.within(self.inert_bytes.clone()) | block.continuations()) | (spaces & spaces_before.shift(spaces))
        });
        for at in doubtful.map(|at| start + at) {
            match text[at..].chars().next().map_or(0, |c| self.flags.get(c)) {
                0 if bytes[at] != b' ' || !bytes[..at].ends_with(b" ") => {}
                0 | TRIGGERS => return at,
                // The last character passed may turn out to start a rule.
                _ => return text.floor_char_boundary(at.saturating_sub(1)),
            }
        }
        text.len()
    }
}

impl CharsMap {
    /// The blob is the trie's size in bytes, the trie, and the replacements. An empty one has no rules.
    pub fn parse(blob: &[u8]) -> Result<Self, &'static str> {
        if blob.is_empty() {
            return Ok(Self { units: Vec::new(), replacements: String::new() });
        }
        let (size, rest) = blob.split_first_chunk().ok_or(DAMAGED)?;
        let (trie, replacements) = rest.split_at_checked(u32::from_le_bytes(*size) as usize).ok_or(DAMAGED)?;
        let replacements = String::from_utf8(replacements.into()).map_err(|_| DAMAGED)?;
        if trie.is_empty() || trie.len() % 1024 != 0 || !replacements.ends_with('\0') {
            return Err(DAMAGED);
        }
        Ok(Self { units: trie.as_chunks().0.iter().map(|&unit| u32::from_le_bytes(unit)).collect(), replacements })
    }

    /// The longest rule that matches at the start of `text`: the bytes it takes, and what it gives.
    #[inline]
    pub fn longest_rule(&self, text: &str) -> Option<(usize, &str)> {
        let (len, leaf) = self.rules(text).last()?;
        Some((len, self.replacement(leaf)?))
    }

    /// What the shortest such rule gives. No rule starts with NUL.
    pub fn shortest_rule(&self, text: &str) -> Option<&str> {
        self.replacement(self.rules(text).next().filter(|_| !text.starts_with('\0'))?.1)
    }

    /// The length and the leaf of each rule that matches at the start of `text`.
    #[inline]
    fn rules(&self, text: &str) -> impl Iterator<Item = (usize, State)> {
        let steps =
            text.bytes().scan(self.root(), |state, byte| self.step(*state, byte).inspect(|step| *state = step.0));
        let ends = (1..).zip(steps).filter(|&(len, (_, ends_rule))| ends_rule && text.is_char_boundary(len));
        ends.map(|(len, (leaf, _))| (len, leaf))
    }

    #[inline]
    fn replacement(&self, State(leaf): State) -> Option<&str> {
        let replacement = self.replacements.get((self.units.get(leaf)? & 0x7FFF_FFFF) as usize..)?;
        Some(&replacement[..replacement.bytes().position(|byte| byte == 0)?])
    }

    /// The triggers of these rules, and `others`.
    pub fn triggers(&self, others: impl IntoIterator<Item = char>) -> Result<Triggers, &'static str> {
        let mut flags = CharMap::new(0);
        others.into_iter().for_each(|c| *flags.get_mut(c) = TRIGGERS);
        let mut after_first = HashSet::default();
        self.for_each_char(self.root(), &mut |c, state, ends_rule| {
            *flags.get_mut(c) |= if ends_rule { TRIGGERS } else { 0 };
            after_first.insert(state);
        });
        let mut beginnings = 0;
        for state in after_first {
            self.for_each_char(state, &mut |c, _, _| {
                *flags.get_mut(c) |= FOLLOWS;
                beginnings += 1;
            });
            if beginnings > MAX_RULE_BEGINNINGS {
                return Err(
                    "the model has more normalization rules (`precompiled_charsmap`) than tokend can load; the file \
                     may be damaged",
                );
            }
        }
        Ok(Triggers::new(flags))
    }

    fn root(&self) -> State {
        State(self.units.first().map_or(0, |&unit| offset(unit)))
    }

    /// The state after `byte`, and whether a rule ends there.
    #[inline]
    fn step(&self, State(base): State, byte: u8) -> Option<(State, bool)> {
        let index = base ^ usize::from(byte);
        let unit = *self.units.get(index)?;
        (unit & 0x8000_00FF == u32::from(byte)).then(|| (State(index ^ offset(unit)), unit & 0x100 != 0))
    }

    /// Visits each character that can follow `state`, with what [`Self::step`] says of its last byte.
    fn for_each_char(&self, state: State, visit: &mut impl FnMut(char, State, bool)) {
        self.extend_char(state, [0; 4], 0, visit);
    }

    fn extend_char(&self, state: State, mut utf8: [u8; 4], len: usize, visit: &mut impl FnMut(char, State, bool)) {
        for byte in if len == 0 { 0x00..=0xF4 } else { 0x80..=0xBF } {
            let Some((next, ends_rule)) = self.step(state, byte) else { continue };
            utf8[len] = byte;
            match str::from_utf8(&utf8[..=len]) {
                Ok(text) => text.chars().for_each(|c| visit(c, next, ends_rule)),
                Err(error) if error.error_len().is_none() => self.extend_char(next, utf8, len + 1, visit),
                Err(_) => {}
            }
        }
    }
}

#[inline]
fn offset(unit: u32) -> usize {
    ((unit >> 10) << ((unit & 0x200) >> 6)) as usize
}
