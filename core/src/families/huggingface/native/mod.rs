//! Makes a pipeline on our own engines of a `tokenizer.json`, if it has only steps that they have.
//!
//! An error here is no fault of the file's: it says which step is left to the library.

mod added_tokens;
mod bytes;
mod metaspace;
mod model;
mod normalizer;
mod precompiled;
mod steps;
#[cfg(test)]
mod tests;
mod wordpiece;

use super::json::TokenizerJson;
use super::roles::{NamedTokens, Roles};
use super::template;
use crate::algorithms::Vocabulary;
use crate::model::{AddedToken, Decoder, Dialect, Normalize, Pipeline, SpecialTokens, Trimming};
use crate::text::AlignedString;
use model::{Algorithm, Model};
use steps::{PreTokenizer, Steps};

/// What an engine is made from.
struct Parts<'a> {
    steps: Steps,
    algorithm: Algorithm<'a>,
    /// The model's tokens, and after them the added ones.
    vocabulary: Vocabulary,
    /// How many of those are the model's.
    model_len: u32,
    added: &'a [(u32, AddedToken)],
    unknown: Option<u32>,
}

impl Parts<'_> {
    /// Whether any added token is looked for after normalizing, so that a segmenter cannot take that over.
    fn has_normalized_tokens(&self) -> bool {
        self.added.iter().any(|(_, token)| token.normalized)
    }
}

pub fn pipeline(json: &TokenizerJson, named: &NamedTokens) -> Result<Pipeline, String> {
    let steps = Steps::parse(json)?;
    let Model { algorithm, mut vocabulary, unknown } = Model::parse(json.model.get())?;
    let model_len = vocabulary.len() as u32;
    let added = added_tokens::number(&json.added_tokens, &mut vocabulary)?;
    let roles = Roles { vocabulary: &vocabulary, added: &added, unknown, pad_token: json.pad_token() };
    let (unknown_token, roles) = (roles.unknown(), roles.find(named)?);
    let template = template::of(json, &vocabulary)?;
    let trimming = steps.trims_offsets.map(|keeps_prefix_space| {
        let stripping = added.iter().filter(|(_, token)| token.lstrip || token.rstrip).map(|&(id, _)| id).collect();
        Trimming { keeps_prefix_space, stripping }
    });
    let special = added.iter().filter(|(_, token)| token.special).map(|&(id, _)| id);
    let decoder = Decoder::skipping(&vocabulary, special.filter(|&id| Some(id) != unknown_token));

    let is_byte_level = matches!(steps.pre_tokenizers.last(), Some(PreTokenizer::ByteLevel { .. }));
    let parts = Parts { steps, algorithm, vocabulary, model_len, added: &added, unknown };
    let pipeline = match parts.algorithm {
        Algorithm::WordPiece { .. } => wordpiece::pipeline(parts)?,
        _ if is_byte_level => bytes::pipeline(parts)?,
        _ => metaspace::pipeline(parts)?,
    };

    let added = added.into_iter().map(|(id, token)| (id, normal_form(token, &pipeline.normalizers)));
    let special_tokens = SpecialTokens::from_added(added.collect(), roles, Dialect::Tokenizers);
    let mut special_tokens = special_tokens.map_err(|error| error.to_string())?;
    special_tokens.unknown = unknown_token;
    Ok(Pipeline { special_tokens, template, decoder, trimming, ..pipeline })
}

fn normal_form(mut token: AddedToken, normalizers: &[Box<Normalize>]) -> AddedToken {
    if token.normalized {
        let mut text = AlignedString::default();
        text.set(&token.content, false);
        normalizers.iter().for_each(|normalize| normalize(&mut text, Default::default()));
        token.content = text.as_str().into();
    }
    token
}
