//! Turns a segmentation into tokens: finds their positions, and deals with the unknown characters.

use super::Metaspace;
use crate::algorithms::unigram::{UNKNOWN, has_unknown};
use crate::model::{Sampling, Tokens};
use crate::text::{AlignedString, Span};

/// What a character becomes that is no piece.
pub enum Fallback {
    /// The unknown token: one for each character, or if it `fuses` one for each run of them.
    Unknown { id: u32, fuses: bool },
    /// The token of each of its bytes.
    Bytes(Vec<u32>),
}

impl Metaspace {
    /// `spaced` is the alignment of `text`, and is only read if offsets are wanted.
    #[inline]
    pub(super) fn emit(&self, text: &str, spaced: &AlignedString, segments: &[u32], tokens: &mut Tokens) {
        if !tokens.positions.are_wanted() && !has_unknown(segments) {
            return tokens.ids.extend_from_slice(segments);
        }
        let is_unigram = self.method.sampling() == Sampling::Unigram;
        let fuses = is_unigram || matches!(self.fallback, Fallback::Unknown { fuses: true, .. });
        let (mut at, mut word) = (0, 0);
        for run in segments.chunk_by(|&one, &next| fuses && one == UNKNOWN && next == UNKNOWN) {
            let start = at;
            at += match run[0] {
                UNKNOWN => text[at..].chars().take(run.len()).map(char::len_utf8).sum(),
                id => self.lens[id as usize] as usize,
            };
            word += u32::from(self.spacing.splits_words && start > 0 && text.as_bytes()[start] == b' ');
            let span = spaced.source(Span::new(start, at));
            match (run[0], &self.fallback) {
                (UNKNOWN, Fallback::Bytes(ids)) => {
                    text[start..at].bytes().for_each(|byte| tokens.push(ids[usize::from(byte)], span, word));
                }
                (UNKNOWN, &Fallback::Unknown { id, .. }) => {
                    tokens.push(id, span, word);
                    if is_unigram {
                        tokens.set_last_text(|token| token.push_str(&text[start..at]));
                    }
                }
                (id, _) => tokens.push(id, span, word),
            }
        }
    }
}
