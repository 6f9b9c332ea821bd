//! The fields of SentencePiece's model file that bear on tokenizing.

use prost::{Enumeration, Message};

#[derive(Message)]
pub struct ModelProto {
    #[prost(message, repeated, tag = "1")]
    pub pieces: Vec<Piece>,
    #[prost(message, optional, tag = "2")]
    pub trainer_spec: Option<TrainerSpec>,
    #[prost(message, optional, tag = "3")]
    pub normalizer_spec: Option<NormalizerSpec>,
    #[prost(message, optional, tag = "5")]
    pub denormalizer_spec: Option<NormalizerSpec>,
}

impl ModelProto {
    pub fn parse(file: &[u8]) -> Result<Self, String> {
        let invalid = |cause: &dyn std::fmt::Display| {
            format!(
                "this is not a SentencePiece model, or it is incomplete ({cause}); check the path, or download the \
                 file again"
            )
        };
        let model = Self::decode(file).map_err(|error| invalid(&error))?;
        match &model {
            Self { pieces, .. } if pieces.is_empty() => Err(invalid(&"it has no pieces")),
            // A file cut between two pieces still parses, but has lost the specs that follow them.
            Self { trainer_spec: None, normalizer_spec: None, .. } => {
                Err(invalid(&"it ends in the middle of its list of pieces"))
            }
            _ => Ok(model),
        }
    }
}

#[derive(Message)]
pub struct Piece {
    #[prost(string, tag = "1")]
    pub text: String,
    #[prost(float, tag = "2")]
    pub score: f32,
    #[prost(enumeration = "PieceType", optional, tag = "3", default = "Normal")]
    pub piece_type: Option<i32>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Enumeration)]
#[repr(i32)]
pub enum PieceType {
    Normal = 1,
    Unknown = 2,
    Control = 3,
    UserDefined = 4,
    Unused = 5,
    Byte = 6,
}

#[derive(Message)]
pub struct TrainerSpec {
    #[prost(enumeration = "ModelType", optional, tag = "3", default = "Unigram")]
    pub model_type: Option<i32>,
    #[prost(bool, optional, tag = "24")]
    pub treat_whitespace_as_suffix: Option<bool>,
    #[prost(bool, optional, tag = "35")]
    pub byte_fallback: Option<bool>,
    #[prost(string, optional, tag = "44", default = " \u{2047} ")]
    pub unk_surface: Option<String>,
    #[prost(string, tag = "46")]
    pub bos_piece: String,
    #[prost(string, tag = "47")]
    pub eos_piece: String,
    #[prost(string, tag = "48")]
    pub pad_piece: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Enumeration)]
#[repr(i32)]
pub enum ModelType {
    Unigram = 1,
    Bpe = 2,
    Word = 3,
    Char = 4,
}

#[derive(Message)]
pub struct NormalizerSpec {
    #[prost(bytes = "vec", tag = "2")]
    pub precompiled_charsmap: Vec<u8>,
    #[prost(bool, optional, tag = "3", default = "true")]
    pub add_dummy_prefix: Option<bool>,
    #[prost(bool, optional, tag = "4", default = "true")]
    pub remove_extra_whitespaces: Option<bool>,
    #[prost(bool, optional, tag = "5", default = "true")]
    pub escape_whitespaces: Option<bool>,
}
