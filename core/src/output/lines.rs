//! Results as the lines of a corpus: tokens or ids with spaces between them, plain text, JSON Lines, or array rows.

use std::marker::PhantomData;

use super::json::{self, JsonWriter};
use crate::algorithms::{TokenBytes, Vocabulary};
use crate::engine::{Batch, Encoding, Item, Run, Sink};
use crate::model::{Field, TextRun, TokenizeError};
use crate::text::Buffer;

pub struct LineSink<E>(Format, PhantomData<fn() -> E>);

enum Format {
    /// Tokens or ids between spaces. Holds each id's token and a space, ready to be copied.
    Spaced(TokenBytes),
    Json(JsonWriter),
    /// Ids in little-endian order, of this many bytes each.
    Packed(usize),
    Count,
}

/// How many tokens a line has, and how many of them are the unknown one.
#[derive(Clone, Copy, Default)]
pub struct Length {
    pub tokens: usize,
    pub unknown: usize,
}

/// A token holds a space, so its line would not read back as the same tokens.
pub struct SpaceInToken;

/// The lines of one chunk, without their ends.
pub struct Lines<E> {
    bytes: Buffer,
    /// For each item: where its line ends in `bytes`, and its length.
    lines: Vec<(usize, Result<Length, E>)>,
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

    pub fn packed(id_bytes: usize) -> Self {
        Self(Format::Packed(id_bytes), PhantomData)
    }

    pub fn count() -> Self {
        Self(Format::Count, PhantomData)
    }

    fn push(&self, item: Item, out: &mut Buffer) -> Result<Length, SpaceInToken> {
        match (&self.0, item) {
            (Format::Spaced(known), Item::Encoded(encoding)) => push_spaced(known, &encoding, out)?,
            (Format::Json(writer), Item::Encoded(encoding)) => writer.encoding(&encoding, out),
            (Format::Json(_), Item::Decoded { text, offsets, .. }) => json::push_text(text, offsets, out),
            (&Format::Packed(id_bytes), Item::Encoded(encoding)) => encoding.for_each_run(|run| match run {
                Run::Text { rows, .. } => pack_ids(&encoding.tokens().ids[rows], id_bytes, out),
                Run::Special { id, .. } | Run::Padding { id, .. } => {
                    (0..run.count()).for_each(|_| pack_ids(&[id], id_bytes, out));
                }
            }),
            (Format::Count, Item::Encoded(encoding)) => push_count(encoding.count(), out),
            (_, Item::Decoded { text, .. }) => out.extend_from_slice(text.as_bytes()),
        }
        let unknown = if let Item::Encoded(encoding) = item { encoding.unknown_count() } else { 0 };
        Ok(Length { tokens: item.tokens(), unknown })
    }
}

impl<E: From<TokenizeError> + From<SpaceInToken> + Send> Sink for LineSink<E> {
    type Chunk = Lines<E>;
    type Error = E;

    fn write(&self, _: usize, item: Result<Item, E>, chunk: &mut Lines<E>) -> Result<(), E> {
        chunk.push(|out| Ok(self.push(item?, out)?));
        Ok(())
    }

    fn begin(&self, _: Option<&Batch>, bytes: usize, chunk: &mut Lines<E>) {
        chunk.bytes.reserve(2 * bytes);
    }
}

impl<E> Default for Lines<E> {
    fn default() -> Self {
        Self { bytes: Buffer::default(), lines: Vec::new() }
    }
}

impl<E> Lines<E> {
    /// Adds the line that `write` appends, or its error.
    pub fn push(&mut self, write: impl FnOnce(&mut Buffer) -> Result<Length, E>) {
        let length = write(&mut self.bytes);
        self.lines.push((self.bytes.len(), length));
    }

    /// Each line, or the error in its place.
    pub fn iter(&self) -> impl Iterator<Item = Result<(&[u8], Length), &E>> {
        let starts = [0].into_iter().chain(self.lines.iter().map(|(end, _)| *end));
        starts.zip(&self.lines).map(|(start, (end, length))| length.as_ref().map(|&it| (&self.bytes[start..*end], it)))
    }
}

fn push_spaced(known: &TokenBytes, encoding: &Encoding, out: &mut Buffer) -> Result<(), SpaceInToken> {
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
pub fn spaced_line(count: usize, out: &mut Buffer, push: impl FnOnce(&mut Buffer)) -> Result<(), SpaceInToken> {
    let start = out.len();
    push(out);
    // One count for the line is cheaper than a search in each token.
    if memchr::memchr_iter(b' ', &out[start..]).count() > count {
        return Err(SpaceInToken);
    }
    if out.len() > start {
        out.strip(b' ');
    }
    Ok(())
}

pub fn push_token(token: &str, out: &mut Buffer) {
    out.extend_from_slice(token.as_bytes());
    out.push(b' ');
}

pub fn push_ids(ids: &[u32], out: &mut Buffer) {
    let start = out.len();
    json::push_numbers(ids, out);
    out[start..].iter_mut().for_each(|byte| *byte = if *byte == b',' { b' ' } else { *byte });
}

pub fn push_count(count: usize, out: &mut Buffer) {
    json::push_numbers(&[count as u32], out);
    out.strip(b',');
}

/// Each id must fit in `id_bytes`, which is 1, 2 or 4.
pub fn pack_ids(ids: &[u32], id_bytes: usize, out: &mut Buffer) {
    fn pack<const BYTES: usize>(ids: &[u32], room: &mut [u8]) -> usize {
        let packed = room.as_chunks_mut::<BYTES>().0.iter_mut().zip(ids);
        packed.for_each(|(bytes, id)| bytes.copy_from_slice(&id.to_le_bytes()[..BYTES]));
        ids.len() * BYTES
    }
    out.write_with(ids.len() * id_bytes, |room| match id_bytes {
        1 => pack::<1>(ids, room),
        2 => pack::<2>(ids, room),
        _ => pack::<4>(ids, room),
    });
}
