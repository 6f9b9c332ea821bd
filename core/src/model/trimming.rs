//! Takes a byte-level token's spaces out of its offsets, as RoBERTa's post-processor does.

use super::tokens::Tokens;
use crate::algorithms::{Vocabulary, byte_level};
use crate::text::Span;

pub struct Trimming {
    /// Whether one space at the start of a text is left, as one that the model put there.
    pub keeps_prefix_space: bool,
    /// The added tokens that take in the spaces around them.
    pub stripping: Vec<u32>,
}

impl Trimming {
    /// Trims the tokens from `first` on, which are those of `text`.
    pub(super) fn apply(&self, text: &str, vocabulary: &Vocabulary, first: usize, tokens: &mut Tokens) {
        let Some(offsets) = &mut tokens.positions.offsets else { return };
        let space = byte_level::char_of(b' ');
        let is_space = |c: &char| *c == space || c.is_whitespace();
        for (row, (span, id)) in offsets[first..].iter_mut().zip(&tokens.ids[first..]).enumerate() {
            let (mut start, mut end) = (span.start as usize, span.end as usize);
            let token = if self.stripping.contains(id) { &text[start..end] } else { vocabulary.token(*id) };
            let (leading, trailing) = (token.chars().take_while(is_space), token.chars().rev().take_while(is_space));
            let (leading, trailing) = (leading.count(), trailing.count());
            if !(self.keeps_prefix_space && leading == 1 && (row == 0 || start == 0)) {
                start += text[start..end].chars().take(leading).map(char::len_utf8).sum::<usize>();
            }
            if let Some((at, _)) = trailing.checked_sub(1).and_then(|last| text[..end].char_indices().nth_back(last)) {
                end = at.max(start);
            }
            *span = Span::new(start, end);
        }
    }
}
