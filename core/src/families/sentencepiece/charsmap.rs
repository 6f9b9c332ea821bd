//! A model's compiled normalization rules: a Darts-clone trie over bytes, whose values point at
//! NUL-terminated replacements. Every read is checked, so a damaged map cannot panic.

const DAMAGED: &str = "the model's normalization map is damaged";

/// A node of the trie: the index around which its children lie.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct State(usize);

pub struct CharsMap {
    units: Vec<u32>,
    replacements: String,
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
        let (mut state, mut longest) = (self.root(), None);
        for (len, byte) in (1..).zip(text.bytes()) {
            let Some((next, ends_rule)) = self.step(state, byte) else { break };
            if ends_rule && text.is_char_boundary(len) {
                longest = Some((len, next));
            }
            state = next;
        }
        let (len, State(leaf)) = longest?;
        let replacement = self.replacements.get((self.units.get(leaf)? & 0x7FFF_FFFF) as usize..)?;
        Some((len, &replacement[..replacement.bytes().position(|byte| byte == 0)?]))
    }

    pub fn root(&self) -> State {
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
    pub fn for_each_char(&self, state: State, visit: &mut impl FnMut(char, State, bool)) {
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
