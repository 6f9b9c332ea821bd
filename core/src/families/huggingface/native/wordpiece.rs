//! A file of BERT's steps.

use super::Parts;
use super::model::Algorithm;
use super::steps::{Decoder, Normalizer, PreTokenizer};
use crate::algorithms::wordpiece::{CONTINUATION, WordPiece};
use crate::families::bert::{Bert, Splitter};
use crate::model::Pipeline;

const NAME: &str = "WordPiece";

pub fn pipeline(parts: Parts) -> Result<Pipeline, String> {
    let has_normalized_tokens = parts.has_normalized_tokens();
    let Parts { steps, algorithm, vocabulary, model_len, unknown, .. } = parts;
    let (Algorithm::WordPiece { max_chars }, Some(unknown)) = (algorithm, unknown) else {
        return Err(format!("{NAME} without an unknown token"));
    };
    let [Normalizer::Bert { clean_text: true, handle_chinese_chars, strip_accents, lowercase }] = steps.normalizers[..]
    else {
        return Err(steps.other_normalizer(NAME));
    };
    if !matches!(steps.pre_tokenizers[..], [PreTokenizer::Bert]) {
        return Err(steps.other_pre_tokenizer(NAME));
    }
    if !matches!(&steps.decoders[..], [Decoder::WordPiece { prefix, cleanup: true }] if prefix == CONTINUATION) {
        return Err(steps.other_decoder(NAME));
    }
    let splitter = Splitter {
        lowercases: lowercase,
        strips_accents: strip_accents.unwrap_or(lowercase),
        isolates_chinese: handle_chinese_chars,
        ..Splitter::default()
    };
    let pieces = (0..).zip(vocabulary.tokens()).map(|(id, token)| if id < model_len { token } else { "" });
    let wordpiece = WordPiece::new(pieces, unknown, max_chars);
    if !has_normalized_tokens {
        return Ok(Pipeline::new(Bert::new(vocabulary, splitter, wordpiece)));
    }
    let pipeline = Pipeline::new(Bert::new(vocabulary, Splitter::default(), wordpiece));
    Ok(Pipeline { normalizers: vec![Box::new(move |text, _| splitter.normalize(text))], ..pipeline })
}
