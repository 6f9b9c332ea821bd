//! Turns ids or pieces back into text.

use super::normalizer::Normalizer;
use super::pieces::{self, MARKER, Pieces};
use super::proto::{NormalizerSpec, PieceType, TrainerSpec};
use crate::model::{DecodeOptions, Encoded};
use crate::text::{Rewritten, Strings};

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
    surfaces: Strings,
    /// Each byte piece's id and byte, by id.
    bytes: Vec<(u32, u8)>,
    strip: Strip,
    denormalizer: Option<(Normalizer, bool)>,
}

#[derive(Default)]
pub struct Workspace {
    bytes: Vec<u8>,
    denormalized: Rewritten,
}

impl Decoder {
    pub fn new(
        pieces: &Pieces,
        trainer: &TrainerSpec,
        normalizer: &NormalizerSpec,
        denormalizer: Option<NormalizerSpec>,
    ) -> Result<Self, String> {
        let mut surfaces = Strings::default();
        for (piece, piece_type) in pieces.vocabulary.tokens().zip(&pieces.types) {
            match piece_type {
                PieceType::Unknown => surfaces.push(trainer.unk_surface()),
                _ => surfaces.push_with(|surface| pieces::push_unmarked(piece, surface)),
            }
        }
        let bytes = pieces.of_type(PieceType::Byte);
        let denormalizer = denormalizer.filter(|spec| !spec.precompiled_charsmap.is_empty());
        Ok(Self {
            surfaces,
            bytes: bytes.filter_map(|id| Some((id, pieces::byte_of(pieces.vocabulary.token(id))?))).collect(),
            strip: match (normalizer.remove_extra_whitespaces(), normalizer.add_dummy_prefix()) {
                (true, _) => Strip::All,
                (false, true) => Strip::First,
                (false, false) => Strip::Nothing,
            },
            denormalizer: denormalizer
                .map(|spec| Normalizer::new(&spec, false, Vec::new()).map(|rules| (rules, spec.escape_whitespaces())))
                .transpose()?,
        })
    }

    pub fn decode(
        &self,
        pieces: &Pieces,
        encoded: Encoded,
        options: &DecodeOptions,
        work: &mut Workspace,
        text: &mut String,
    ) {
        let start = text.len();
        work.bytes.clear();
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
            Encoded::Ids(ids) => ids.iter().for_each(|&id| writer.known(id)),
            Encoded::Tokens(tokens) => tokens.iter().for_each(|piece| match pieces.vocabulary.id(piece) {
                Some(id) => writer.known(id),
                None => writer.unknown(piece),
            }),
        }
        writer.flush_bytes();

        if let Some((denormalizer, escapes_spaces)) = &self.denormalizer {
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
    bytes: &'a mut Vec<u8>,
    /// Where this text starts in `text`.
    start: usize,
    text: &'a mut String,
}

impl Writer<'_> {
    #[inline]
    fn known(&mut self, id: u32) {
        let piece_type = self.pieces.type_of(id);
        if piece_type == PieceType::Byte {
            let found = self.decoder.bytes.binary_search_by_key(&id, |&(id, _)| id);
            return self.bytes.extend(found.map(|index| self.decoder.bytes[index].1));
        }
        self.flush_bytes();
        if piece_type != PieceType::Control || !self.skips_control {
            let stripped = self.strip != Strip::Nothing && self.strips(self.pieces.vocabulary.token(id));
            let surface = &self.decoder.surfaces[id as usize];
            self.text.push_str(if stripped && piece_type != PieceType::Unknown { &surface[1..] } else { surface });
        }
    }

    /// The library leaves the markers in a piece that it does not know; here they become spaces.
    fn unknown(&mut self, piece: &str) {
        self.flush_bytes();
        let skipped = if self.strips(piece) { MARKER.len_utf8() } else { 0 };
        pieces::push_unmarked(&piece[skipped..], self.text);
    }

    /// Whether `piece`, which comes next, loses its first marker.
    fn strips(&mut self, piece: &str) -> bool {
        let at_start = self.text.len() == self.start;
        let strips = self.strip != Strip::Nothing && at_start && piece.starts_with(MARKER);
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
