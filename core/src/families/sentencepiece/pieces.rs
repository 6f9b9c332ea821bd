//! A model's pieces, checked as the library checks them.

use foldhash::HashSet;

use super::proto::{ModelType, Piece, PieceType, TrainerSpec};
use crate::algorithms::{Vocabulary, side_by_side};
use crate::model::Role;
use crate::text::Strings;

/// How the library writes a space.
pub const MARKER: char = '▁';

const MAX_PIECE_BYTES: usize = 7999;

pub struct Pieces {
    pub vocabulary: Vocabulary,
    pub types: Vec<PieceType>,
    /// How many bytes of normalized text each piece covers. Zero for a byte piece.
    pub lens: Vec<u16>,
    pub fallback: Fallback,
    pub unknown: Option<u32>,
    /// What stands for [`MARKER`] in normalized text: a space, or in the rare model that does not
    /// escape its spaces, the marker itself.
    pub marker: char,
}

/// What becomes of text that no piece covers.
pub enum Fallback {
    Unknown(u32),
    /// The id of each byte's piece.
    Bytes(Box<[u32; 256]>),
}

/// The pieces that text can match, for building a segmenter.
pub struct Matchable {
    /// By id, as they stand in normalized text; empty for one that never does.
    keys: Strings,
    scores: Vec<f32>,
    /// The worst and the best score of a normal piece, before any restriction.
    pub score_range: (f32, f32),
}

impl Matchable {
    /// Each piece's id and text.
    pub fn iter(&self) -> impl Iterator<Item = (u32, &str)> + Clone {
        (0..).zip(self.keys.iter()).filter(|(_, key)| !key.is_empty())
    }

    pub fn key(&self, id: u32) -> &str {
        &self.keys[id as usize]
    }

    pub fn scores(&self) -> &[f32] {
        &self.scores
    }
}

impl Pieces {
    pub fn new(list: Vec<Piece>, trainer: &TrainerSpec, escapes_spaces: bool) -> Result<(Self, Matchable), String> {
        let check = |(id, piece)| checked_type(piece, trainer).map_err(|cause| format!("piece {id} {cause}"));
        let types = list.iter().enumerate().map(check).collect::<Result<Vec<_>, _>>()?;
        let (keys, vocabulary) = side_by_side(|| keys(&list, &types, escapes_spaces), || vocabulary(&list, &types));
        let vocabulary = vocabulary?;
        let mut unknowns = (0..).zip(&types).filter(|(_, known)| **known == PieceType::Unknown).map(|(id, _)| id);
        let unknown = unknowns.next();
        if let Some(second) = unknowns.next() {
            return Err(format!("piece {second} is a second unknown piece, but a model must have exactly one"));
        }
        let fallback = match trainer.byte_fallback() {
            true => Fallback::Bytes(byte_ids(&vocabulary, &types)?),
            false => Fallback::Unknown(unknown.ok_or("the model has no unknown piece, but it must have exactly one")?),
        };
        let lens = keys.iter().map(|key| key.len() as u16).collect();
        let marker = if escapes_spaces { ' ' } else { MARKER };
        let scores = list.iter().map(|piece| piece.score).collect();
        let normal =
            || list.iter().zip(&types).filter(|(_, known)| **known == PieceType::Normal).map(|(piece, _)| piece.score);
        let score_range = (normal().fold(f32::MAX, f32::min), normal().fold(f32::MIN_POSITIVE, f32::max));
        Ok((Self { vocabulary, types, lens, fallback, unknown, marker }, Matchable { keys, scores, score_range }))
    }

    /// Leaves in use only the ordinary pieces that are `allowed` or are one character.
    pub fn restrict(&mut self, allowed: &HashSet<String>, trainer: &TrainerSpec) -> Result<(), String> {
        if !matches!(trainer.model_type(), ModelType::Unigram | ModelType::Bpe) {
            return Err("only a unigram or BPE model can be restricted to a vocabulary; remove `vocabulary`".into());
        }
        for (piece, piece_type) in self.vocabulary.tokens().zip(&mut self.types) {
            if matches!(piece_type, PieceType::Normal | PieceType::Unused) {
                let used = allowed.contains(piece) || piece.chars().count() == 1;
                *piece_type = if used { PieceType::Normal } else { PieceType::Unused };
            }
        }
        Ok(())
    }

    #[inline]
    pub fn type_of(&self, id: u32) -> PieceType {
        self.types[id as usize]
    }

    pub fn of_type(&self, wanted: PieceType) -> impl Iterator<Item = u32> {
        (0..).zip(&self.types).filter(move |(_, known)| **known == wanted).map(|(id, _)| id)
    }

    pub fn roles(&self, trainer: &TrainerSpec) -> Vec<(Role, u32)> {
        let control = |name: &str, default: &str| {
            let id = self.vocabulary.id(if name.is_empty() { default } else { name })?;
            (self.type_of(id) == PieceType::Control).then_some(id)
        };
        let roles = [
            (Role::Unk, self.unknown),
            (Role::Pad, control(&trainer.pad_piece, "<pad>")),
            (Role::Bos, control(&trainer.bos_piece, "<s>")),
            (Role::Eos, control(&trainer.eos_piece, "</s>")),
        ];
        roles.into_iter().filter_map(|(role, id)| Some((role, id?))).collect()
    }
}

/// Appends `piece` with a space for each marker.
pub fn push_unmarked(piece: &str, text: &mut String) {
    let rest = piece.strip_prefix(MARKER).inspect(|_| text.push(' ')).unwrap_or(piece);
    // Few pieces have a marker inside, or any other character with its first byte.
    match rest.bytes().any(|byte| byte == 0xE2) {
        true => text.extend(rest.chars().map(|c| if c == MARKER { ' ' } else { c })),
        false => text.push_str(rest),
    }
}

/// Each piece as it stands in normalized text, or empty if it never does.
fn keys(list: &[Piece], types: &[PieceType], escapes_spaces: bool) -> Strings {
    let mut keys = Strings::default();
    for (piece, &piece_type) in list.iter().zip(types) {
        let matches = !is_reserved(piece_type) && piece.text != "\0" && !(escapes_spaces && piece.text.contains(' '));
        keys.push_with(|key| match (matches, escapes_spaces) {
            (false, _) => {}
            (true, false) => key.push_str(&piece.text),
            (true, true) => push_unmarked(&piece.text, key),
        });
    }
    keys
}

/// The byte that a piece such as `<0x41>` stands for.
pub fn byte_of(piece: &str) -> Option<u8> {
    let byte = u8::from_str_radix(piece.get(3..5)?, 16).ok()?;
    (piece == byte_piece(byte)).then_some(byte)
}

fn byte_piece(byte: u8) -> String {
    format!("<0x{byte:02X}>")
}

fn is_reserved(piece_type: PieceType) -> bool {
    matches!(piece_type, PieceType::Unknown | PieceType::Control | PieceType::Byte)
}

fn checked_type(piece: &Piece, trainer: &TrainerSpec) -> Result<PieceType, &'static str> {
    match (piece.text.as_str(), piece.piece_type()) {
        ("", _) => Err("is empty"),
        // Some converters add this piece, and the library passes over it.
        ("\0", piece_type) if trainer.byte_fallback() || piece_type == PieceType::Unused => Ok(PieceType::Unused),
        (text, _) if text.contains('\0') => Err("contains a NUL"),
        (text, _) if text.len() > MAX_PIECE_BYTES => Err("is too long"),
        (_, PieceType::Byte) if !trainer.byte_fallback() => Err("is a byte piece, but the model has no byte fallback"),
        (text, PieceType::Byte) if byte_of(text).is_none() => Err("is a byte piece, but is not of the form <0x41>"),
        (_, piece_type) => Ok(piece_type),
    }
}

/// A piece may be listed once as reserved and once as not. Its text then names the reserved one.
fn vocabulary(list: &[Piece], types: &[PieceType]) -> Result<Vocabulary, String> {
    let mut vocabulary = Vocabulary::new(list.iter().map(|piece| &piece.text).collect());
    for id in vocabulary.shadowed() {
        let text = &list[id as usize].text;
        let other = vocabulary.id(text).unwrap_or(id);
        match [id, other].map(|id| is_reserved(types[id as usize])) {
            [true, false] => vocabulary.prefer(id),
            [false, true] => {}
            _ => return Err(format!("pieces {id} and {other} are both {text:?}")),
        }
    }
    Ok(vocabulary)
}

fn byte_ids(vocabulary: &Vocabulary, types: &[PieceType]) -> Result<Box<[u32; 256]>, String> {
    let mut ids = Box::new([0; 256]);
    for (byte, slot) in (0..=u8::MAX).zip(ids.iter_mut()) {
        let piece = byte_piece(byte);
        let id = vocabulary.id(&piece).filter(|&id| types[id as usize] == PieceType::Byte);
        *slot = id.ok_or_else(|| format!("the model has byte fallback, but no piece {piece}"))?;
    }
    Ok(ids)
}
