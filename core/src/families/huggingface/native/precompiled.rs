//! SentencePiece's normalization rules as the library applies them, which is not as SentencePiece does.
//!
//! A short grapheme is replaced whole by the shortest rule that it starts with. In any other, each
//! character is replaced by itself.

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use unicode_segmentation::UnicodeSegmentation;

use crate::algorithms::charsmap::{CharsMap, Triggers};

const MAX_WHOLE_BYTES: usize = 5;

pub struct Precompiled {
    rules: CharsMap,
    triggers: Triggers,
}

impl Precompiled {
    pub fn parse(base64: &str) -> Option<Self> {
        let rules = CharsMap::parse(&BASE64_STANDARD.decode(base64).ok()?).ok()?;
        Some(Self { triggers: rules.triggers([]).ok()?, rules })
    }

    #[inline]
    pub fn may_change(&self, text: &str) -> bool {
        self.triggers.inert_len(text) < text.len()
    }

    /// The new characters, each with its change in their number.
    pub fn changes(&self, text: &str) -> Vec<(char, isize)> {
        let mut changes = Vec::with_capacity(text.len());
        for grapheme in text.graphemes(true) {
            match Some(grapheme).filter(|it| it.len() <= MAX_WHOLE_BYTES).and_then(|it| self.rules.shortest_rule(it)) {
                Some(new) => replace(grapheme, new, &mut changes),
                None => grapheme.split_inclusive(|_| true).for_each(|old| {
                    replace(old, self.rules.shortest_rule(old).unwrap_or(old), &mut changes);
                }),
            }
        }
        changes
    }
}

/// What is dropped counts against the last new character. At the very start there is none, and the
/// library's offsets then lag by that much.
fn replace(old: &str, new: &str, changes: &mut Vec<(char, isize)>) {
    let (old_count, first) = (old.chars().count(), changes.len());
    changes.extend(new.chars().enumerate().map(|(index, c)| (c, isize::from(index >= old_count))));
    let dropped = old_count.saturating_sub(changes.len() - first);
    changes.last_mut().into_iter().for_each(|(_, change)| *change -= dropped as isize);
}
