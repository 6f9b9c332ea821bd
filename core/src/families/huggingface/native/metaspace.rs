//! A file that writes its spaces as `▁`: a SentencePiece model as Transformers converts it.

use super::model::Algorithm;
use super::steps::{self, Decoder, Normalizer, PreTokenizer, PrependScheme, Steps};
use super::{Parts, normalizer};
use crate::algorithms::Vocabulary;
use crate::families::metaspace::{Fallback, Join, MARKER, Metaspace, Method, Prefix, Spacing};
use crate::model::Pipeline;

pub fn pipeline(parts: Parts) -> Result<Pipeline, String> {
    let has_normalized_tokens = parts.has_normalized_tokens();
    let Parts { mut steps, algorithm, vocabulary, model_len, added, unknown } = parts;
    let name = if matches!(algorithm, Algorithm::Bpe(_)) { "BPE" } else { "unigram" };
    let spacing = spacing(&steps).ok_or_else(|| steps.other_pre_tokenizer(name))?;
    let join = join(&steps.decoders).ok_or_else(|| steps.other_decoder(name))?;
    if vocabulary.find("▁").is_none_or(|id| id >= model_len) {
        return Err(format!("{name} without the token `▁`"));
    }
    // The segmenter marks spaces itself, and at no cost.
    steps.normalizers.pop_if(|last| marks_spaces(last) && !spacing.splits_whitespace && !has_normalized_tokens);

    let pieces = (0..model_len).map(|id| (id, vocabulary.token(id))).filter(|&(id, _)| Some(id) != unknown);
    let (method, fallback) = match algorithm {
        Algorithm::Unigram { scores, byte_fallback } => {
            let is_special = |id| added.binary_search_by_key(&id, |&(id, _)| id).is_ok_and(|at| added[at].1.special);
            let method = Method::unigram(pieces.filter(|&(id, _)| !is_special(id)), scores, spacing);
            (method.ok_or("unigram with positive scores")?, fallback(&vocabulary, unknown, byte_fallback, true)?)
        }
        Algorithm::Bpe(model) if !model.ignore_merges => {
            let fallback = fallback(&vocabulary, unknown, model.byte_fallback, model.fuse_unk)?;
            let is_ordinary = |id| id < model_len && Some(id) != unknown && !vocabulary.token(id).starts_with("<0x");
            (Method::bpe(pieces, model.merges(&vocabulary, is_ordinary)?, spacing), fallback)
        }
        _ => return Err("`ignore_merges` without `ByteLevel`".into()),
    };
    let segmenter = Metaspace::new(vocabulary, spacing, method, fallback, join);
    Ok(Pipeline { normalizers: normalizer::compile(&steps.normalizers)?, ..Pipeline::new(segmenter) })
}

fn spacing(steps: &Steps) -> Option<Spacing> {
    let is_marked = steps.normalizers.last().is_some_and(marks_spaces);
    let unsplit = Spacing { splits_whitespace: false, prefix: Prefix::Never, splits_words: false };
    let (splits_whitespace, metaspace) = match &steps.pre_tokenizers[..] {
        [PreTokenizer::Metaspace(metaspace)] => (false, metaspace),
        [PreTokenizer::WhitespaceSplit, PreTokenizer::Metaspace(metaspace)] => (true, metaspace),
        [] if is_marked => return Some(unsplit),
        // Gemma splits at spaces when none is left.
        [PreTokenizer::Split { pattern, invert: false, .. }] if is_marked && pattern.is(" ") => return Some(unsplit),
        _ => return None,
    };
    let spacing =
        Spacing { splits_whitespace, prefix: prefix(metaspace)?, splits_words: metaspace.split != Some(false) };
    let is_known = match spacing.prefix {
        _ if splits_whitespace => spacing.prefix == Prefix::Always && spacing.splits_words,
        Prefix::AtStart => steps.normalizers.iter().all(keeps_start),
        _ => true,
    };
    is_known.then_some(spacing)
}

fn prefix(metaspace: &steps::Metaspace) -> Option<Prefix> {
    match (metaspace.prepend_scheme, metaspace.add_prefix_space) {
        _ if metaspace.replacement != MARKER => None,
        (PrependScheme::Never, _) => Some(Prefix::Never),
        (_, Some(false)) => None,
        (PrependScheme::First, _) => Some(Prefix::AtStart),
        (PrependScheme::Always, _) => Some(Prefix::Always),
    }
}

fn marks_spaces(normalizer: &Normalizer) -> bool {
    matches!(normalizer, Normalizer::Replace { pattern, content } if pattern.is(" ") && content == "▁")
}

/// The library knows the start of a text by its offset, so a text that has lost its first character gets no prefix.
fn keeps_start(normalizer: &Normalizer) -> bool {
    match normalizer {
        Normalizer::Replace { content, .. } => content.starts_with([' ', MARKER]),
        Normalizer::Strip { strip_left, .. } => !strip_left,
        other => *other != Normalizer::StripAccents,
    }
}

fn join(decoders: &[Decoder]) -> Option<Join> {
    match decoders {
        [] => Some(Join::WithSpaces),
        [Decoder::Metaspace(metaspace)] => Some(Join::Unmarked { drops_first: prefix(metaspace)? != Prefix::Never }),
        [Decoder::Replace { pattern, content }, Decoder::ByteFallback, Decoder::Fuse, rest @ ..]
            if pattern.is("▁") && content == " " =>
        {
            match rest {
                [] => Some(Join::WithBytes { drops_prefix: false }),
                [Decoder::Strip { content: ' ', start: 1, stop: 0 }] => Some(Join::WithBytes { drops_prefix: true }),
                _ => None,
            }
        }
        _ => None,
    }
}

fn fallback(vocabulary: &Vocabulary, unknown: Option<u32>, has_bytes: bool, fuses: bool) -> Result<Fallback, String> {
    if !has_bytes {
        return unknown.map(|id| Fallback::Unknown { id, fuses }).ok_or("a model without an unknown token".into());
    }
    // A character that is a token needs none for its byte.
    let own = |byte: u8| vocabulary.find(char::from(byte).encode_utf8(&mut [0; 4])).filter(|_| byte.is_ascii());
    let ids = (0..=255).map(|byte| vocabulary.find(&format!("<0x{byte:02X}>")).or_else(|| own(byte)));
    ids.collect::<Option<_>>().map(Fallback::Bytes).ok_or("`byte_fallback` without a token for each byte".into())
}
