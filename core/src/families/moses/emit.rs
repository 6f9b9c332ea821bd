//! Makes tokens of words: escapes them, and cuts them into subwords.

use std::ops::Range;

use super::words::{SPLIT_DASH, Word};
use super::{Moses, escape};
use crate::families::bpe;
use crate::model::Context;
use crate::model::{TokenizeError, Tokens};
use crate::text::{AlignedString, Span};

#[derive(Default)]
pub struct Workspace {
    /// The text, and after it the words that are not written as they stand.
    spelled: AlignedString,
    /// Each word's part of `spelled`.
    parts: Vec<Span>,
    subwords: bpe::Workspace,
}

impl Moses {
    /// Appends the tokens of the `words` of `edited`.
    pub(super) fn emit(
        &self,
        edited: &AlignedString,
        words: &[Word],
        context: &mut Context,
        work: &mut Workspace,
        out: &mut Tokens,
    ) -> Result<(), TokenizeError> {
        let (text, wants_offsets) = (edited.as_str(), out.positions.wants_offsets());
        work.spelled.reset(wants_offsets);
        self.spell(text, words, work);
        let Workspace { spelled, parts, subwords } = work;
        let place = |part| if wants_offsets { edited.source(origin(text, spelled, part)) } else { Span::default() };
        if let Some(bpe) = &self.bpe {
            return bpe.encode(spelled.as_str(), parts, place, (context, subwords), out);
        }
        let stored = out.store(spelled.as_str());
        (0..).zip(&*parts).for_each(|(word_id, &part)| out.push_stored(place(part), word_id, stored, part.range()));
        Ok(())
    }

    fn spell(&self, text: &str, words: &[Word], Workspace { spelled, parts, .. }: &mut Workspace) {
        spelled.copy(text, 0);
        let mut plain_end = if self.escapes { escape::plain_len(text) } else { text.len() };
        parts.clear();
        parts.extend(words.iter().map(|word| {
            let (range, start) = (word.span.range(), spelled.as_str().len());
            if word.is_split_dash {
                SPLIT_DASH.chars().for_each(|c| spelled.put(c, range.start));
            } else if range.end > plain_end {
                plain_end = range.end + escape::plain_len(&text[range.end..]);
                escape::escape(&text[range.clone()], range.start, spelled);
            } else {
                return word.span;
            }
            Span::new(start, spelled.as_str().len())
        }));
    }
}

/// The characters of `text` that a `part` of its spelling stands for, be it only in part. A
/// vocabulary can leave a word's last piece empty.
fn origin(text: &str, spelled: &AlignedString, part: Span) -> Span {
    let Range { start, end } = part.range();
    let after = text.ceil_char_boundary(spelled.origin(end - 1) as usize + 1);
    Span::new(if start == end { after } else { spelled.origin(start) as usize }, after)
}
