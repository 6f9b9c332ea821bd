//! Gives Chinese and Japanese their own punctuation back, which a model that applies NFKC never writes.

use super::draft::Draft;
use crate::document::characters::is_unspaced;

const NARROW: [char; 7] = [',', '?', '!', ':', ';', '(', ')'];
const WIDE: [&str; 7] = ["，", "？", "！", "：", "；", "（", "）"];

/// Widens each mark that touches such text, or ends a sentence of it. `3,5` and `Hello, world` stay.
pub fn widen(draft: &mut Draft) {
    let (text, mut edits, mut done, mut brackets) = (&draft.text, Vec::new(), 0, Vec::new());
    let first = text.find(is_unspaced).unwrap_or(usize::MAX);
    for (at, mark) in text.match_indices(NARROW) {
        let (before, after) = (text[done..at].trim_end_matches(' '), text[at + 1..].trim_start_matches(' '));
        let follows_wide = before.is_empty() && done > 0;
        let touches = before.ends_with(is_unspaced) || after.starts_with(is_unspaced) || follows_wide;
        let is_wide = match mark {
            "(" => *brackets.push_mut(touches),
            ")" => brackets.pop().unwrap_or(touches),
            _ => touches || after.is_empty() && first < at,
        };
        if is_wide {
            let index = NARROW.iter().position(|&narrow| mark.starts_with(narrow)).expect("it matched one");
            edits.push((done + before.len()..text.len() - after.len(), WIDE[index]));
            done = text.len() - after.len();
        }
    }
    draft.edit(edits);
}
