//! Results as the lines of a corpus: tokens or ids with a space between them, plain text, or JSON Lines.

use std::marker::PhantomData;

use super::json::{self, JsonWriter};
use crate::algorithms::{TokenBytes, Vocabulary};
use crate::engine::{Batch, Encoding, Item, Run, Sink};
use crate::model::{Field, TextRun, TokenizeError};

pub struct LineSink<E>(Format, PhantomData<fn() -> E>);

enum Format {
    /// Tokens or ids between spaces. Holds each id's token and a space, ready to be copied.
    Spaced(TokenBytes),
    Json(JsonWriter),
}

/// A token holds a space, so its line would not read back as the same tokens.
pub struct SpaceInToken;

/// The lines of one chunk, without their ends.
pub struct Lines<E> {
    bytes: Vec<u8>,
    /// For each item: where its line ends in `bytes`, and its number of tokens.
    lines: Vec<(usize, Result<usize, E>)>,
}

impl<E> LineSink<E> {
    /// Writes ids if a plan asks for them, and else the tokens of `vocabulary`.
    pub fn spaced(vocabulary: Option<&Vocabulary>) -> Self {
        Self(
            Format::Spaced(TokenBytes::new(vocabulary.into_iter().flat_map(Vocabulary::tokens), push_token)),
            PhantomData,
        )
    }

    pub fn json(writer: JsonWriter) -> Self {
        Self(Format::Json(writer), PhantomData)
    }

    /// Returns the number of tokens.
    fn push(&self, item: Item, out: &mut Vec<u8>) -> Result<usize, SpaceInToken> {
        match (&self.0, item) {
            (Format::Spaced(known), Item::Encoded(encoding)) => push_spaced(known, &encoding, out)?,
            (Format::Spaced(_), Item::Decoded { text, .. }) => out.extend_from_slice(text.as_bytes()),
            (Format::Json(writer), Item::Encoded(encoding)) => writer.encoding(&encoding, out),
            (Format::Json(_), Item::Decoded { text, offsets, .. }) => json::push_text(text, offsets, out),
        }
        Ok(item.tokens())
    }
}

impl<E: From<TokenizeError> + From<SpaceInToken> + Send> Sink for LineSink<E> {
    type Chunk = Lines<E>;
    type Error = E;

    fn write(&self, _: usize, item: Result<Item, E>, chunk: &mut Lines<E>) -> Result<(), E> {
        let tokens = item.and_then(|item| Ok(self.push(item, &mut chunk.bytes)?));
        chunk.lines.push((chunk.bytes.len(), tokens));
        Ok(())
    }

    fn begin(&self, _: Option<&Batch>, bytes: usize, chunk: &mut Lines<E>) {
        chunk.bytes.reserve(2 * bytes);
    }
}

impl<E> Default for Lines<E> {
    fn default() -> Self {
        Self { bytes: Vec::new(), lines: Vec::new() }
    }
}

impl<E> Lines<E> {
    /// Visits each line with its number of tokens, or the error in its place.
    pub fn for_each(self, mut visit: impl FnMut(Result<(&[u8], usize), E>)) {
        let mut start = 0;
        for (end, tokens) in self.lines {
            visit(tokens.map(|tokens| (&self.bytes[start..end], tokens)));
            start = end;
        }
    }
}

fn push_spaced(known: &TokenBytes, encoding: &Encoding, out: &mut Vec<u8>) -> Result<(), SpaceInToken> {
    let (tokens, wants_ids) = (encoding.tokens(), encoding.plan().fields.contains(Field::Ids));
    spaced_line(encoding.count(), out, |out| {
        encoding.for_each_run(|run| match run {
            Run::Text { rows, .. } if wants_ids => push_ids(&tokens.ids[rows], out),
            Run::Text { rows, .. } => tokens.for_each_text(rows, |texts| match texts {
                TextRun::Ids(ids) => known.append(ids, out),
                TextRun::One(token) => push_token(token, out),
                TextRun::Parts(text, parts) => parts.iter().for_each(|part| push_token(&text[part.range()], out)),
            }),
            Run::Special { id, .. } | Run::Padding { id, .. } => (0..run.count())
                .for_each(|_| if wants_ids { push_ids(&[id], out) } else { out.extend_from_slice(known.get(id)) }),
        });
    })
}

/// Lets `push` append `count` tokens or ids, each with a space after it, and takes back the last space.
pub fn spaced_line(count: usize, out: &mut Vec<u8>, push: impl FnOnce(&mut Vec<u8>)) -> Result<(), SpaceInToken> {
    let start = out.len();
    push(out);
    // One count for the line is cheaper than a search in each token.
    if memchr::memchr_iter(b' ', &out[start..]).count() > count {
        return Err(SpaceInToken);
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
    json::push_numbers(ids, out);
    out[start..].iter_mut().for_each(|byte| *byte = if *byte == b',' { b' ' } else { *byte });
}
