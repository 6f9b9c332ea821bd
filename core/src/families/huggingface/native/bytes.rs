//! A file whose last pre-tokenizer is `ByteLevel`.

use super::model::Algorithm;
use super::steps::{Decoder, Pattern, PreTokenizer};
use super::{Parts, normalizer};
use crate::algorithms::split::{GPT2, Split, Syntax};
use crate::algorithms::word_cache::CacheId;
use crate::algorithms::{TokenBytes, byte_level};
use crate::families::byte_level::{ByteBpe, ByteLevel};
use crate::model::Pipeline;

const NAME: &str = "byte-level BPE";

pub fn pipeline(Parts { steps, algorithm, vocabulary, model_len, unknown, .. }: Parts) -> Result<Pipeline, String> {
    let Algorithm::Bpe(model) = algorithm else { return Err("the pre-tokenizer `ByteLevel` before unigram".into()) };
    let (splits, adds_prefix_space) = splits(&steps.pre_tokenizers).ok_or_else(|| steps.other_pre_tokenizer(NAME))?;
    if !matches!(steps.decoders[..], [Decoder::ByteLevel]) {
        return Err(steps.other_decoder(NAME));
    }
    let mut ordinary = Vec::new();
    let bytes = TokenBytes::new((0..).zip(vocabulary.tokens()), |(id, token), bytes| {
        ordinary.extend((byte_level::append_bytes(token, bytes) && id < model_len).then_some(id));
    });
    let merges = model.merges(&vocabulary, |id| id < model_len)?;
    let bpe = ByteBpe::new(bytes, &ordinary, Some(merges), model.ignore_merges);
    if bpe.missing_byte().is_some() && (unknown.is_some() || model.byte_fallback || vocabulary.find("Ġ").is_none()) {
        return Err(format!("{NAME} with a fallback for the bytes that it lacks"));
    }
    let segmenter =
        ByteLevel { vocabulary, bpe, splits, adds_prefix_space, cache_ids: [(); _].map(|()| CacheId::unique()) };
    Ok(Pipeline { normalizers: normalizer::compile(&steps.normalizers)?, ..Pipeline::new(segmenter) })
}

/// With whether a text gets a space before it.
fn splits(steps: &[PreTokenizer]) -> Option<(Vec<Split>, bool)> {
    let (&PreTokenizer::ByteLevel { add_prefix_space, use_regex }, earlier) = steps.split_last()? else { return None };
    let earlier = earlier.iter().map(|step| match step {
        // Each of their words would get a space.
        _ if add_prefix_space => None,
        &PreTokenizer::Digits { individual_digits } => Some(Split::Digits { one_by_one: individual_digits }),
        PreTokenizer::Split { pattern, behavior, invert } => {
            let drops_rest = match (behavior.as_str(), invert) {
                ("Isolated", _) => false,
                ("Removed", true) => true,
                _ => return None,
            };
            let pattern = match pattern {
                Pattern::String(text) => &regex::escape(text),
                Pattern::Regex(pattern) => pattern,
            };
            Split::new(pattern, Syntax::Oniguruma, drops_rest).ok()
        }
        _ => None,
    });
    let own = (use_regex != Some(false)).then(|| Split::new(GPT2, Syntax::Oniguruma, false).ok());
    Some((earlier.chain(own).collect::<Option<_>>()?, add_prefix_space))
}
