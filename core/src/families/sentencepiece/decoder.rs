//! Turns ids or pieces back into text.

use super::normalizer::Normalizer;
use super::pieces::{self, MARKER, Pieces};
use super::proto::{NormalizerSpec, PieceType, TrainerSpec};
use crate::algorithms::TokenBytes;
use crate::model::{Encoded, JoinOptions};
use crate::text::{AlignedString, Buffer};

/// How many of the markers that start a text are dropped.
#[derive(Clone, Copy, PartialEq)]
enum Strip {
    Nothing,
    /// The dummy prefix.
    First,
    /// The first of each piece, until there is some text.
    All,
}

pub struct Decoder {
    /// What each id reads as, bytes aside.
    surfaces: TokenBytes,
    /// By id. It spares a text's first token two cache misses.
    starts_with_marker: Vec<bool>,
    /// No byte or control piece has an id from here on.
    first_ordinary: u32,
    /// Each byte piece's id and byte, by id.
    bytes: Vec<(u32, u8)>,
    strip: Strip,
    denormalizer: Option<(Normalizer, bool)>,
}

#[derive(Default)]
pub struct Workspace {
    bytes: Buffer,
    ids: Vec<u32>,
    denormalized: AlignedString,
}

impl Decoder {
    pub fn new(
        pieces: &Pieces,
        trainer: &TrainerSpec,
        normalizer: &NormalizerSpec,
        denormalizer: Option<&NormalizerSpec>,
    ) -> Result<Self, String> {
        let (surfaces, mut unmarked) = (pieces.vocabulary.tokens().zip(&pieces.types), String::new());
        let surfaces = TokenBytes::new(surfaces, |(piece, &piece_type), out| match piece_type {
            PieceType::Unknown => out.extend_from_slice(trainer.unk_surface().as_bytes()),
            _ => {
                unmarked.clear();
                pieces::push_unmarked(piece, &mut unmarked);
                out.extend_from_slice(unmarked.as_bytes());
            }
        });
        let special = pieces.of_type(PieceType::Byte).chain(pieces.of_type(PieceType::Control));
        let bytes = pieces.of_type(PieceType::Byte);
        let denormalizer = denormalizer.filter(|spec| !spec.precompiled_charsmap.is_empty());
        Ok(Self {
            surfaces,
            starts_with_marker: pieces.vocabulary.tokens().map(|piece| piece.starts_with(MARKER)).collect(),
            first_ordinary: special.max().map_or(0, |id| id + 1),
            bytes: bytes.filter_map(|id| Some((id, pieces::byte_of(pieces.vocabulary.token(id))?))).collect(),
            strip: match (normalizer.remove_extra_whitespaces(), normalizer.add_dummy_prefix()) {
                (true, _) => Strip::All,
                (false, true) => Strip::First,
                (false, false) => Strip::Nothing,
            },
            denormalizer: denormalizer
                .map(|spec| Normalizer::new(spec, false, Vec::new()).map(|rules| (rules, spec.escape_whitespaces())))
                .transpose()?,
        })
    }

    pub fn prefetch(&self, ids: &[u32]) {
        self.surfaces.prefetch(ids);
    }

    pub fn decode(
        &self,
        pieces: &Pieces,
        encoded: Encoded,
        options: JoinOptions,
        work: &mut Workspace,
        text: &mut String,
    ) {
        let start = text.len();
        work.bytes.clear();
        work.ids.clear();
        let mut writer = Writer {
            decoder: self,
            pieces,
            skips_control: options.skip_special_tokens,
            strip: self.strip,
            bytes: &mut work.bytes,
            start,
            text,
        };
        match encoded {
            Encoded::Ids(ids) => writer.known(ids),
            Encoded::Tokens(tokens) => {
                for piece in tokens.iter() {
                    if let Some(id) = pieces.vocabulary.id(piece) {
                        work.ids.push(id);
                    } else {
                        writer.known(work.ids.drain(..).as_slice());
                        writer.unknown(piece);
                    }
                }
                writer.known(&work.ids);
            }
        }
        writer.flush_bytes();

        if let Some((denormalizer, escapes_spaces)) = &self.denormalizer {
            // A rule may take in the rest of the word.
            if options.is_partial {
                text.truncate(start + text[start..].rfind(' ').unwrap_or(0));
            }
            work.denormalized.reset(false);
            denormalizer.normalize(&text[start..], &mut work.denormalized);
            text.truncate(start);
            text.extend(
                work.denormalized.as_str().chars().map(|c| if c == ' ' && *escapes_spaces { MARKER } else { c }),
            );
        }
    }
}

struct Writer<'a> {
    decoder: &'a Decoder,
    pieces: &'a Pieces,
    skips_control: bool,
    /// What is still to be stripped.
    strip: Strip,
    /// The current run of byte pieces.
    bytes: &'a mut Buffer,
    /// Where this text starts in `text`.
    start: usize,
    text: &'a mut String,
}

impl Writer<'_> {
    /// Past the start of the text, a run of ordinary pieces is just their surfaces.
    fn known(&mut self, mut ids: &[u32]) {
        while let Some((&first, rest)) = ids.split_first() {
            let mut ordinary = 0;
            if let Some(skipped) = self.take(first) {
                let is_past_start = self.text.len() > self.start || self.decoder.surfaces.get(first).len() > skipped;
                ordinary = rest.iter().take_while(|&&id| is_past_start && self.is_ordinary(id)).count();
                self.surfaces(&ids[..=ordinary], skipped);
            }
            ids = &rest[ordinary..];
        }
    }

    #[inline]
    fn is_ordinary(&self, id: u32) -> bool {
        id >= self.decoder.first_ordinary || !matches!(self.pieces.type_of(id), PieceType::Byte | PieceType::Control)
    }

    /// Appends the surfaces of `ids`, less their first `skipped` bytes. No byte piece may be pending.
    fn surfaces(&mut self, ids: &[u32], skipped: usize) {
        self.decoder.surfaces.append(ids, self.bytes);
        self.text.push_str(&simdutf8::basic::from_utf8(self.bytes).expect("each surface is text")[skipped..]);
        self.bytes.clear();
    }

    /// If the surface of `id` is to be written, returns how many of its bytes are skipped.
    #[inline]
    fn take(&mut self, id: u32) -> Option<usize> {
        let piece_type = self.pieces.type_of(id);
        if piece_type == PieceType::Byte {
            if let Ok(index) = self.decoder.bytes.binary_search_by_key(&id, |&(id, _)| id) {
                self.bytes.push(self.decoder.bytes[index].1);
            }
            return None;
        }
        self.flush_bytes();
        (piece_type != PieceType::Control || !self.skips_control).then(|| {
            let stripped = self.strip != Strip::Nothing && self.strips(self.decoder.starts_with_marker[id as usize]);
            usize::from(stripped && piece_type != PieceType::Unknown)
        })
    }

    /// The library leaves the markers in a piece that it does not know; here they become spaces.
    fn unknown(&mut self, piece: &str) {
        self.flush_bytes();
        let skipped = if self.strips(piece.starts_with(MARKER)) { MARKER.len_utf8() } else { 0 };
        pieces::push_unmarked(&piece[skipped..], self.text);
    }

    /// Whether the next piece loses its first marker.
    fn strips(&mut self, starts_with_marker: bool) -> bool {
        let at_start = self.text.len() == self.start;
        let strips = self.strip != Strip::Nothing && at_start && starts_with_marker;
        if !at_start || (strips && self.strip == Strip::First) {
            self.strip = Strip::Nothing;
        }
        strips
    }

    /// Each byte that is not part of a character becomes one U+FFFD.
    #[inline]
    fn flush_bytes(&mut self) {
        if self.bytes.is_empty() {
            return;
        }
        for chunk in self.bytes.utf8_chunks() {
            self.text.push_str(chunk.valid());
            self.text.extend(chunk.invalid().iter().map(|_| char::REPLACEMENT_CHARACTER));
        }
        self.bytes.clear();
    }
}
