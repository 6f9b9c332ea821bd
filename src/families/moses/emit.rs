//! Makes tokens of words: escapes them, and cuts them into subwords.

use std::ops::Range;

use super::words::{SPLIT_DASH, Word};
use super::{Moses, escape};
use crate::families::bpe;
use crate::model::{Refusal, Tokens};
use crate::parts::memo::Memo;
use crate::text::{Draft, Rewritten, Span};

#[derive(Default)]
pub struct Workspace {
    respelled: Rewritten,
    subwords: bpe::Workspace,
}

impl Moses {
    /// Appends the tokens of the `words` of `draft`.
    pub(super) fn emit(
        &self,
        draft: &Draft,
        words: &[Word],
        memo: &mut Memo,
        work: &mut Workspace,
        out: &mut Tokens,
    ) -> Result<(), Refusal> {
        let (text, Workspace { respelled, subwords }) = (draft.as_str(), work);
        let wants_offsets = out.places.wants_offsets();
        let mut plain_end = if self.escapes { escape::plain_len(text) } else { text.len() };
        for (word_id, word) in (0..).zip(words) {
            let Range { start, end } = word.span.range();
            let is_plain = end <= plain_end && !word.is_split_dash;
            if !is_plain {
                respell(text, word, wants_offsets, respelled);
            }
            if end > plain_end {
                plain_end = end + escape::plain_len(&text[end..]);
            }
            let spelling = if is_plain { &text[start..end] } else { respelled.as_str() };
            let mut push = |piece: Range<usize>, separator: &str| {
                let span = match (wants_offsets, is_plain) {
                    (false, _) => Span::default(),
                    (true, true) => draft.source(Span::new(start + piece.start, start + piece.end)),
                    (true, false) => draft.source(origin(text, respelled, &piece)),
                };
                out.push_spelled(span, word_id, |token| {
                    token.push_str(&spelling[piece]);
                    if !separator.is_empty() {
                        token.push_str(separator);
                    }
                });
            };
            match &self.bpe {
                Some(bpe) => bpe.cut(spelling, memo, subwords)?.for_each(|piece| push(piece.range, piece.separator)),
                None => push(0..spelling.len(), ""),
            }
        }
        Ok(())
    }
}

fn respell(text: &str, word: &Word, tracking: bool, respelled: &mut Rewritten) {
    let range = word.span.range();
    respelled.reset(tracking);
    if word.is_split_dash {
        SPLIT_DASH.chars().for_each(|c| respelled.put(c, range.start));
    } else {
        escape::escape(&text[range.clone()], range.start, respelled);
    }
}

/// The characters of `text` that a `piece` of a respelled word stands for, be it only in part. A
/// vocabulary can leave a word's last piece empty.
fn origin(text: &str, respelled: &Rewritten, piece: &Range<usize>) -> Span {
    let end = text.ceil_char_boundary(respelled.origin(piece.end - 1) as usize + 1);
    Span::new(if piece.is_empty() { end } else { respelled.origin(piece.start) as usize }, end)
}
