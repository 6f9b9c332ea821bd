//! Applies a model's normalization rules and whitespace flags.
//!
//! The plain way takes one rule or one character at a time. Most characters are touched by no rule,
//! so the fast way finds runs of those first and copies them whole.

use super::pieces::MARKER;
use super::proto::NormalizerSpec;
use crate::algorithms::Trie;
use crate::algorithms::charsmap::{CharsMap, Triggers};
use crate::text::AlignedString;

#[derive(Clone, Copy, PartialEq)]
enum DummySpace {
    None,
    Prefix,
    /// A prefix in place of the spaces that a text is written with, where those are dropped.
    WrittenPrefix,
    Suffix,
}

pub struct Normalizer {
    rules: CharsMap,
    /// User-defined symbols, which the rules leave alone.
    user_defined: Trie<()>,
    dummy_space: DummySpace,
    collapses_spaces: bool,
    escapes_spaces: bool,
    /// The start of a user-defined symbol is one too.
    triggers: Triggers,
}

impl Normalizer {
    pub fn new(spec: &NormalizerSpec, space_as_suffix: bool, user_defined: Vec<&str>) -> Result<Self, String> {
        let rules = CharsMap::parse(&spec.precompiled_charsmap)?;
        let starts = user_defined.iter().filter_map(|symbol| symbol.chars().next());
        Ok(Self {
            triggers: rules.triggers(starts.chain([MARKER]))?,
            rules,
            user_defined: Trie::new(user_defined.into_iter().map(|symbol| (symbol, ()))),
            dummy_space: match (spec.add_dummy_prefix(), space_as_suffix) {
                (false, _) => DummySpace::None,
                (true, false) => DummySpace::Prefix,
                (true, true) => DummySpace::Suffix,
            },
            collapses_spaces: spec.remove_extra_whitespaces(),
            escapes_spaces: spec.escape_whitespaces(),
        })
    }

    pub fn drop_dummy_prefix(&mut self) {
        self.dummy_space = DummySpace::WrittenPrefix;
    }

    /// Writes the normal form of `text` to `out`, which is empty.
    pub fn normalize(&self, text: &str, out: &mut AlignedString) {
        self.normalize_with(text, out, |rest, after_space| self.inert_len(rest, after_space));
    }

    /// Appends the normal form of `text` to `out`. `spare` is a buffer.
    #[inline]
    pub fn append(&self, text: &str, spare: &mut AlignedString, out: &mut String) {
        let is_trimmed = !text.is_empty() && !text.starts_with(' ') && !text.ends_with(' ');
        if is_trimmed && self.dummy_space != DummySpace::Suffix && self.triggers.inert_len(text) == text.len() {
            out.extend((self.dummy_space == DummySpace::Prefix).then_some(' '));
            return out.push_str(text);
        }
        spare.reset(false);
        self.normalize(text, spare);
        out.push_str(spare.as_str());
    }

    #[cfg(test)]
    pub fn normalize_plainly(&self, text: &str, out: &mut AlignedString) {
        self.normalize_with(text, out, |_, _| 0);
    }

    #[inline]
    fn normalize_with(&self, text: &str, out: &mut AlignedString, inert_len: impl Fn(&str, bool) -> usize) {
        // `after_space` is only ever true where spaces collapse.
        let mut after_space = self.collapses_spaces;
        let mut inert = &text[..inert_len(text, after_space)];
        let mut at = if inert.is_empty() { self.leading_spaces(text) } else { 0 };
        if at == text.len() {
            return;
        }
        let drops_prefix = || at > 0 && text.starts_with([' ', MARKER]);
        if self.dummy_space == DummySpace::Prefix || (self.dummy_space == DummySpace::WrittenPrefix && drops_prefix()) {
            out.put(' ', at);
        }
        loop {
            if !inert.is_empty() {
                out.copy(inert, at);
                at += inert.len();
                after_space = self.collapses_spaces && inert.ends_with(' ');
            }
            if at == text.len() {
                break;
            }
            let (len, replacement) = self.rewrite_first(&text[at..]);
            let replacement = if after_space { replacement.trim_start_matches(' ') } else { replacement };
            for c in replacement.chars() {
                out.put(if c == MARKER && self.escapes_spaces { ' ' } else { c }, at);
                after_space = self.collapses_spaces && c == ' ';
            }
            at += len;
            inert = &text[at..at + inert_len(&text[at..], after_space)];
        }
        if self.collapses_spaces {
            at = out.trim_end_spaces().unwrap_or(at);
        }
        if self.dummy_space == DummySpace::Suffix {
            out.put(' ', at);
        }
        out.finish(at);
    }

    /// The length of the prefix that is dropped for being spaces.
    fn leading_spaces(&self, text: &str) -> usize {
        let mut at = 0;
        while self.collapses_spaces
            && let (len, " ") = self.rewrite_first(&text[at..])
        {
            at += len;
        }
        at
    }

    /// How many bytes the next step takes from `text`, and what it gives for them.
    #[inline]
    fn rewrite_first<'a>(&'a self, text: &'a str) -> (usize, &'a str) {
        if let Some((symbol, ())) = self.user_defined.longest_prefix(text) {
            return (symbol.len(), symbol);
        }
        self.rules.longest_rule(text).unwrap_or_else(|| {
            let len = text.chars().next().map_or(0, char::len_utf8);
            (len, &text[..len])
        })
    }

    /// The length of a prefix of `text` that is its own normal form, whatever follows it.
    #[inline]
    fn inert_len(&self, text: &str, after_space: bool) -> usize {
        if after_space && text.starts_with(' ') { 0 } else { self.triggers.inert_len(text) }
    }
}
