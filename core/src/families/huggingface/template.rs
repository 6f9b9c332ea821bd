//! Derives a file's template by watching its post-processor add the special tokens.

use tokenizers::models::wordlevel::WordLevel;
use tokenizers::{Encoding, PostProcessorWrapper, Token, Tokenizer};

use super::json::TokenizerJson;
use crate::algorithms::Vocabulary;
use crate::model::{Slot, Template};

/// Ids that stand for a text and its pair.
const TEXT: u32 = u32::MAX;
const PAIR: u32 = u32::MAX - 1;

pub fn post_processor(json: &TokenizerJson, vocabulary: &Vocabulary) -> Result<Option<PostProcessorWrapper>, String> {
    let numbered = json.numbered_post_processor(vocabulary).to_string();
    serde_json::from_str(&numbered).map_err(|error| format!("this is not a valid tokenizer.json: {error}"))
}

pub fn of(json: &TokenizerJson, vocabulary: &Vocabulary) -> Result<Template, String> {
    let mut library = Tokenizer::new(WordLevel::default());
    library.with_post_processor(post_processor(json, vocabulary)?);
    let stand_in = |id, type_id| Encoding::from_tokens(vec![Token::new(id, "x".into(), (0, 1))], type_id);
    let slots = |pair, texts: &[u32]| {
        let processed = library.post_process(stand_in(TEXT, 0), pair, true).map_err(|error| error.to_string())?;
        // An id that the vocabulary lacks counts as a text here, and so spoils the order.
        if !processed.get_ids().iter().filter(|&&id| id as usize >= vocabulary.len()).eq(texts) {
            return Err("tokend does not support this tokenizer's post-processor, which must output the first text \
                        once, then the second text once, and add only tokens of the vocabulary"
                .into());
        }
        let slot = |&id: &u32| match id {
            TEXT => Slot::Text,
            PAIR => Slot::Pair,
            id => Slot::Token(id),
        };
        Ok::<_, String>(processed.get_ids().iter().map(slot).zip(processed.get_type_ids().iter().copied()).collect())
    };
    Ok(Template {
        single: slots(None, &[TEXT])?,
        pair: slots(Some(stand_in(PAIR, 1)), &[TEXT, PAIR])?,
        repeats_end: true,
    })
}
