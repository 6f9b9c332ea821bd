//! Writes tokens or ids with a space between them. A line that would not read back as the same
//! tokens is an error.

use std::ops::Range;

use super::error::LineError;
use crate::model::{Encoding, Field, Run, Tokens};
use crate::parts::{Snippets, Vocabulary};
use crate::service::json::push_numbers;

/// Holds one model's tokens ready to be copied.
pub struct SpacedWriter {
    /// Each id's token, and a space.
    known: Snippets,
}

impl SpacedWriter {
    pub fn new(vocabulary: Option<&Vocabulary>) -> Self {
        Self { known: Snippets::new(vocabulary.into_iter().flat_map(Vocabulary::tokens), push_token) }
    }

    /// Appends the ids if they were asked for, or else the tokens.
    pub fn encoding(&self, encoding: &Encoding, out: &mut Vec<u8>) -> Result<(), LineError> {
        let (tokens, wants_ids) = (encoding.tokens(), encoding.options().fields.contains(Field::Ids));
        line(encoding.len(), out, |out| {
            encoding.for_each_run(|run| match run {
                Run::Frame { ids, .. } if wants_ids => push_ids(ids, out),
                Run::Text { rows, .. } if wants_ids => push_ids(&tokens.ids[rows], out),
                Run::Frame { ids, .. } => self.known.append(ids, out),
                Run::Text { rows, .. } => self.tokens(tokens, rows, out),
                // A corpus is not padded.
                Run::Padding { .. } => {}
            });
        })
    }

    fn tokens(&self, tokens: &Tokens, rows: Range<usize>, out: &mut Vec<u8>) {
        if let Some((text, parts)) = tokens.all_spelled() {
            return parts[rows].iter().for_each(|part| push_token(&text[part.range()], out));
        }
        let mut next = rows.start;
        for (row, text) in tokens.spelled(rows.clone()) {
            self.known.append(&tokens.ids[next..row], out);
            push_token(text, out);
            next = row + 1;
        }
        self.known.append(&tokens.ids[next..rows.end], out);
    }
}

/// Lets `push` append `count` tokens or ids, each with a space after it, and takes back the last space.
pub fn line(count: usize, out: &mut Vec<u8>, push: impl FnOnce(&mut Vec<u8>)) -> Result<(), LineError> {
    let start = out.len();
    push(out);
    // One count for the line is cheaper than a search in each token.
    if memchr::memchr_iter(b' ', &out[start..]).count() > count {
        return Err(LineError::SpaceInToken);
    }
    if out.len() > start {
        out.pop();
    }
    Ok(())
}

pub fn push_token(token: &str, out: &mut Vec<u8>) {
    out.extend_from_slice(token.as_bytes());
    out.push(b' ');
}

pub fn push_ids(ids: &[u32], out: &mut Vec<u8>) {
    let start = out.len();
    push_numbers(ids, out);
    out[start..].iter_mut().for_each(|byte| *byte = if *byte == b',' { b' ' } else { *byte });
}
