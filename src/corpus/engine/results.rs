//! What an engine makes of the texts of a chunk.

use tokend_core::output::lines::{Length, Lines};
use tokend_core::text::{Span, python};

use crate::corpus::error::LineError;

#[derive(Default)]
pub struct Results {
    pub(super) lines: Vec<Lines<LineError>>,
    /// The characters that became the unknown token. `None` if the model has no such token.
    pub lost: Option<String>,
}

impl Results {
    /// Each text's result in the task's format, or the error in its place.
    pub fn iter(&self) -> impl Iterator<Item = Result<(&[u8], Length), &LineError>> {
        self.lines.iter().flat_map(Lines::iter)
    }
}

/// Appends the characters of `text` in these `spans` of bytes. Several tokens may share one character.
pub fn push_lost(text: &str, spans: impl Iterator<Item = Span>, lost: &mut String) {
    let mut done = 0;
    for Span { start, end } in spans {
        let new = text.get(start.max(done) as usize..end as usize).unwrap_or_default();
        lost.extend(new.split(python::is_space));
        done = done.max(end);
    }
}

/// The size of the narrowest unsigned integer that holds every id. `is_id` tells whether the vocabulary reaches one.
pub fn id_bytes<E>(mut is_id: impl FnMut(u32) -> Result<bool, E>) -> Result<usize, E> {
    Ok(match (is_id(1 << 8)?, is_id(1 << 16)?) {
        (_, true) => 4,
        (true, _) => 2,
        _ => 1,
    })
}
