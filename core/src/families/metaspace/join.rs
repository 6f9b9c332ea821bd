//! The library's ways of joining such pieces into text.

use std::iter;

use super::MARKER;
use crate::model::byte_of;

pub enum Join {
    /// A file without a decoder: the pieces as they are.
    WithSpaces,
    /// Each `▁` is a space, but for those of the first piece if it `drops_first`.
    Unmarked { drops_first: bool },
    /// Llama's: each `▁` is a space, and a piece such as `<0x0A>` is a byte.
    WithBytes { drops_prefix: bool },
}

impl Join {
    /// `bytes` is an empty buffer.
    pub(super) fn write<'p>(
        &self,
        pieces: impl Iterator<Item = &'p str>,
        is_partial: bool,
        bytes: &mut Vec<u8>,
        text: &mut String,
    ) {
        let start = text.len();
        for (index, piece) in pieces.enumerate() {
            match (self, byte_of(piece)) {
                (Self::WithSpaces, _) => text.extend([if index == 0 { "" } else { " " }, piece]),
                (Self::Unmarked { drops_first: true }, _) if index == 0 => text.extend(piece.split(MARKER)),
                (Self::WithBytes { .. }, Some(byte)) => bytes.push(byte),
                _ => {
                    flush(bytes, text);
                    text.extend(piece.chars().map(|c| if c == MARKER { ' ' } else { c }));
                }
            }
        }
        // One more byte could spoil those before it.
        if is_partial {
            bytes.clear()
        } else {
            flush(bytes, text)
        }
        if matches!(self, Self::WithBytes { drops_prefix: true }) && text[start..].starts_with(' ') {
            text.remove(start);
        }
    }
}

/// One invalid byte spoils its whole run.
#[inline]
fn flush(bytes: &mut Vec<u8>, text: &mut String) {
    if !bytes.is_empty() {
        match str::from_utf8(bytes) {
            Ok(valid) => text.push_str(valid),
            Err(_) => text.extend(iter::repeat_n(char::REPLACEMENT_CHARACTER, bytes.len())),
        }
        bytes.clear();
    }
}
