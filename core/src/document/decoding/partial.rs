//! How much of an unfinished hypothesis is settled, whatever tokens follow.

use crate::document::characters::is_unspaced;
use crate::document::layout::SegmentLayout;
use crate::document::stand_ins;
use crate::document::whitespace::is_space;

/// The length of the part of `text` that is read in the same way in any longer hypothesis.
pub fn settled_len(segment: &SegmentLayout, stem: Option<&str>, widens: bool, text: &str) -> usize {
    // Tags and line breaks go where the whole sentence puts them.
    if !segment.tags.is_empty() || !segment.line_breaks.is_empty() {
        return 0;
    }
    // An unknown token that comes later would close this gap.
    let mut text = text.split("  ").next().unwrap_or_default();
    let is_unfinished = |c: char| match c {
        _ if is_unspaced(c) => false,
        _ if c.is_alphanumeric() => !segment.respelled.is_empty() || !segment.escape.is_text(),
        _ => widens || !segment.escape.is_text(),
    };
    let stem = segment.index().ok().and_then(|index| Some(index.shape?.0)).or(stem);
    // A word that is held back in part is held back whole, or `&amp;` would show as `&amp`.
    let without_word = |text: &str| text.trim_end_matches(|c| !is_space(c) && is_unfinished(c)).len();
    loop {
        text = text[..without_word(text)].trim_end_matches(is_space);
        let start = stem.map_or(text.len(), |stem| stand_ins::unfinished_start(text, stem));
        if start == text.len() && !text.ends_with(|c: char| !c.is_alphanumeric() && is_unfinished(c)) {
            return text.len();
        }
        text = &text[..start];
    }
}
